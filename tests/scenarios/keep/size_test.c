/* What GPUTRACE_KEEP promises, with a bare LD_PRELOAD. */
#include <stdlib.h>

#include "tests/scenarios/keep/same_results.h"

TestSuite(keep, .timeout = 600);

#define MARATHON "GPUTRACE_KEEP=4MiB GPUTRACE_CUPTI=off $T/keep/marathon "
#define LEAK_BYTES 4096

static struct ran run_ok(const char *command)
{
    const struct ran ran = traced("%s", command);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    return ran;
}

static void expect_the_early_leak(const char *path)
{
    json_t *const report = sh_json("gputrace leaks --format json %s", path);
    cr_expect(json_is_true(at(report, "complete")), "%s", json_dumps(at(report, "notes"), 0));
    expect_int(int_at(report, "leaked_bytes"), LEAK_BYTES);
    expect_text(text_at(report, "findings.0.stack.1.function"), "leak");
    cr_expect_gt(int_at(report, "processes.0.events_from_ns"), 0);
}

Test(keep, the_files_stay_within_the_size_and_an_early_leak_keeps_its_stack)
{
    /* A rolling trace has no need of this limit, which would drop its launches. */
    const struct ran ran = run_ok("GPUTRACE_MAX_SIZE=1KiB " MARATHON "leaks_then_rolls 4");
    const long most_bytes = strtol(ran.out, NULL, 10);
    cr_expect(most_bytes > 2 * MIB && most_bytes <= 4 * MIB, "%ld bytes", most_bytes);
    expect_text(sh_ok("ls").out, "t.gtrace\n");
    sh_ok("zstd -qt t.gtrace");
    expect_the_early_leak("t.gtrace");
    expect_lacks(sh("gputrace summary t.gtrace").out, "GPUTRACE_MAX_SIZE");
}

Test(keep, live_blocks_that_outgrow_the_size_are_all_kept_and_the_report_says_so)
{
    const struct ran ran = run_ok(MARATHON "hoards 600000");
    expect_contains(ran.err, "too much for GPUTRACE_KEEP");
    json_t *const report = sh_json("gputrace leaks --format json t.gtrace");
    expect_int(int_at(report, "leaked_bytes"), strtol(ran.out, NULL, 10));
    expect_contains(json_dumps(at(report, "notes"), 0), "too much for GPUTRACE_KEEP");
}

Test(keep, a_million_range_names_take_no_more_memory_than_the_first_fifth)
{
    char *rest;
    const long early_kib = strtol(run_ok(MARATHON "names_its_steps 1000000").out, &rest, 10);
    const long late_kib = strtol(rest, NULL, 10);
    /* Keeping the names would take about 100 MiB. */
    cr_expect_lt(late_kib, early_kib + 16 * KIB, "%ld KiB, then %ld KiB", early_kib, late_kib);
    expect_contains(sh_ok("gputrace csv t.gtrace | grep ,alloc, | tail -n 1").out,
                    "the whole job / step 990000 / now and then");
}

Test(keep, a_free_that_blocks_does_not_keep_the_trace_from_rolling)
{
    run_ok(MARATHON "rolls_past_a_free 0");
    expect_status(sh("gputrace leaks t.gtrace"), 0);
}

Test(keep, a_free_that_fails_after_the_trace_rolled_past_it_is_not_passed_in_silence)
{
    run_ok(MARATHON "rolls_past_a_free 1");
    const struct ran ran = sh("gputrace leaks t.gtrace");
    expect_int(ran.status, 3);
    expect_contains(ran.out, "a release that failed after the trace had rolled past it");
}

Test(keep, a_trace_keeps_its_link_and_its_mode_when_descriptors_are_closed)
{
    sh_ok("mkdir real; ln -s real/t.gtrace t.gtrace");
    run_ok(MARATHON "meddles 'chmod 640 t.gtrace'");
    expect_text(sh_ok("test -L t.gtrace; stat -c %%a real/*").out, "640\n");
    expect_the_early_leak("real");
}

Test(keep, a_descriptor_that_is_closed_and_reused_at_once_is_left_to_the_program)
{
    static const char *const files[] = { "trace", "next" };
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        sh_ok("rm -f own t.gtrace*");
        const char *const command = text_of(MARATHON "closes_what_was_just_opened %s", files[i]);
        expect_lacks(run_ok(command).err, "cannot");
        expect_the_early_leak("t.gtrace");
    }
}

/* These are more events than the live file and the spare buffers hold. */
Test(keep, a_roll_that_takes_long_costs_no_events)
{
    expect_lacks(run_ok(MARATHON "outruns_a_roll 250000").err, "dropped");
    expect_the_early_leak("t.gtrace");
}

Test(keep, an_exec_that_fails_during_a_roll_only_puts_the_roll_off)
{
    expect_lacks(run_ok(MARATHON "fails_to_exec_in_a_roll").err, "cannot roll");
    expect_the_early_leak("t.gtrace");
}

/* On ext4 the rename would send the rest, and no chunk can be appended until it returns. */
Test(keep, a_new_file_is_sent_to_the_disk_before_appends_stop_for_it)
{
    const char *const command =
        "GPUTRACE_KEEP=16MiB GPUTRACE_CUPTI=off $T/keep/marathon rolls_once";
    const long unwritten_bytes = strtol(run_ok(command).out, NULL, 10);
    if (unwritten_bytes < 0)
        skip_on_this_machine("a file system that lists the extents of a file");
    cr_expect_lt(unwritten_bytes, 2 * MIB, "%ld bytes", unwritten_bytes);
}

Test(keep, names_do_not_take_the_ids_of_others_when_the_ids_run_out)
{
    sh_ok("$T/keep/last_names");
    expect_text(joined_column(parse_csv(sh_ok("gputrace csv t.gtrace").out), "name"),
                "first, (too many names), (too many names), (too many names), lasting");
    expect_contains(sh("gputrace leaks t.gtrace").out, "billion names");
}

Test(keep, a_reader_always_finds_a_whole_trace_while_it_rolls)
{
    const struct ran ran =
        sh_ok("GPUTRACE_OUTPUT=t.gtrace LD_PRELOAD=$LIB " MARATHON "leaks_then_rolls 5 >&2 &\n"
              "until [[ -e t.gtrace.live ]]; do kill -0 $!; sleep 0.01; done\n"
              "while kill -0 $!; do gputrace summary t.gtrace; done; wait $!");
    expect_contains(ran.out, "keeps every event from");
    expect_lacks(ran.out, "damaged");
}

Test(keep, a_size_that_is_too_small_or_no_size_gets_one_line)
{
    expect_contains(run_ok("GPUTRACE_KEEP=1KiB $T/keep/marathon leaks_then_rolls 0").err,
                    "GPUTRACE_KEEP=1KiB is less than the smallest size; using 4MiB\n");
    expect_contains(run_ok("GPUTRACE_KEEP=1h $T/keep/marathon leaks_then_rolls 0").err,
                    "GPUTRACE_KEEP=1h is not a size such as 512MiB; the trace will not roll\n");
}

Test(keep, tensors_and_ranges_give_the_same_results_after_rolling)
{
    run_ok("$T/nvtx/pool");
    expect_same_results_after_rolling("t.gtrace", 1, 1);
}
