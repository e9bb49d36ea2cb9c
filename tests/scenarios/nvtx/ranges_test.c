#include "tests/support/support.h"

TestSuite(ranges, .timeout = 120);

#define SCENE "$T/nvtx/ranges "

static json_t *rows_of(const char *event)
{
    return rows_where(parse_csv(sh_ok("gputrace csv t.gtrace").out), "event", event);
}

static const char *column_of(const char *event, const char *column)
{
    json_t *const rows = rows_of(event);
    const char *text = "";
    for (size_t i = 0; i < json_array_size(rows); i++)
        text = text_of("%s%s|", text, text_at(json_array_get(rows, i), column));
    return text;
}

static json_t *range_row(json_t *summary, const char *range)
{
    json_t *row;
    size_t i;
    json_array_foreach(at(summary, "processes.0.ranges"), i, row) {
        if (json_equal(at(row, "range"), json_string(range)))
            return row;
    }
    cr_assert_fail("no row for %s", range);
    return NULL;
}

Test(ranges, every_form_of_mark_and_range_is_recorded)
{
    expect_status(traced(SCENE "forms"), 0);
    expect_text(column_of("mark", "name"), "mark A|mark é中😀|mark Ex|kept|kept W|");
    expect_text(column_of("range_start", "range"),
                "start A|start W|start Ex|größe:start|push A|push A / io:read|push W||");
    expect_text(column_of("range_end", "name"),
                "start A|start W|start Ex|start|push A|read|push W||||");
    expect_status(sh("gputrace leaks t.gtrace"), 0);
}

Test(ranges, the_program_sees_what_it_sees_with_no_tool)
{
    expect_status(sh(SCENE "forms"), 0);
    expect_status(traced(SCENE "forms"), 0);
}

Test(ranges, an_allocation_carries_its_ranges_even_those_from_before_the_first_call)
{
    traced(SCENE "steps");
    expect_text(column_of("alloc", "range"),
                "job|job / step 0 / tidy|job / step 0|job / step 1 / tidy|job / step 1|"
                "job / step 2 / tidy|job / step 2||");
    expect_lacks(column_of("range_start", "name"), "before CUDA");
}

Test(ranges, an_end_gives_the_duration)
{
    traced(SCENE "steps");
    json_t *const start = json_array_get(rows_where(rows_of("range_start"), "name", "step 1"), 0);
    json_t *const end = json_array_get(rows_where(rows_of("range_end"), "name", "step 1"), 0);
    expect_int(strtoll(text_at(end, "duration_ns"), NULL, 10),
               strtoll(text_at(end, "time_ns"), NULL, 10) -
                   strtoll(text_at(start, "time_ns"), NULL, 10));
}

Test(ranges, summary_adds_up_by_range)
{
    traced(SCENE "steps");
    json_t *const summary = sh_json("gputrace summary --by range --format json t.gtrace");
    expect_int(int_at(summary, "processes.0.peak_bytes"), 41 * MIB);
    expect_int(int_at(range_row(summary, "job / step 1 / tidy"), "at_peak_bytes"), 32 * MIB);
    expect_int(int_at(range_row(summary, "job"), "at_peak_bytes"), 8 * MIB);
    expect_int(int_at(range_row(summary, "job / step 0"), "at_peak_bytes"), MIB);
    expect_int(int_at(range_row(summary, "job / step 1"), "at_peak_bytes"), 0);
    expect_int(int_at(range_row(summary, "job / step 2 / tidy"), "allocated_bytes"), 4 * MIB);
    expect_int(int_at(range_row(summary, "job"), "held_bytes"), 0);
    const char *const text = sh_ok("gputrace summary --by range t.gtrace | tr -s ' '").out;
    expect_contains(text, "32.0 MiB 0 B 32.0 MiB 1 job / step 1 / tidy\n");
    expect_contains(text, "0 B 0 B 2.0 MiB 1 (outside any range)\n");
    expect_status(sh("gputrace summary --by colour t.gtrace"), 2);
}

Test(ranges, a_job_adds_up_its_processes_ranges)
{
    sh_ok("gputrace run -o 'job/%%p.gtrace' -- sh -c '" SCENE "steps; " SCENE "steps'");
    json_t *const job = sh_json("gputrace summary --by range --format json job");
    expect_text(text_at(job, "ranges.0.range"), "job / step 1 / tidy");
    expect_int(int_at(job, "ranges.0.at_peak_bytes"), 64 * MIB);
    expect_contains(sh_ok("gputrace summary --by range job | tr -s ' '").out,
                    "64.0 MiB 0 B 64.0 MiB 2 job / step 1 / tidy\n");
}

Test(ranges, leaks_reports_what_a_range_left_though_the_program_is_clean)
{
    traced(SCENE "steps");
    expect_status(sh("gputrace leaks t.gtrace"), 0);
    expect_status(sh("gputrace leaks --range tidy t.gtrace"), 0);
    expect_status(sh("gputrace leaks --range 'step *' t.gtrace"), 1);
    json_t *const report = sh_json("gputrace leaks --range 'step *' --format json t.gtrace");
    expect_int(int_at(report, "leaked_bytes"), 3 * MIB);
    expect_int(int_at(report, "range.ended"), 3);
    expect_int(count_at(report, "findings"), 1);
    expect_int(int_at(report, "findings.0.freed_later_blocks"), 3);
    expect_contains(
        json_dumps(at(report, "findings.0.stack"), 0),
        text_of("\"line\": %d,", line_of("tests/scenarios/nvtx/programs/ranges.c", "outlives")));
    expect_int(int_at(sh_json("gputrace leaks --range job --format json t.gtrace"), "leaked_bytes"),
               9 * MIB);
}

Test(ranges, a_name_that_no_range_has_is_not_clean)
{
    traced(SCENE "steps");
    const struct ran ran = sh("gputrace leaks --range stpe t.gtrace");
    expect_status(ran, 3);
    expect_contains(ran.out, "no range is named 'stpe'");
}

Test(ranges, a_pushed_range_covers_its_thread_and_a_started_one_the_process)
{
    traced(SCENE "threads");
    expect_text(column_of("alloc", "range"), "|started|started|");
    expect_contains(sh_ok("gputrace leaks --range pushed t.gtrace").out, "other threads");
    expect_lacks(sh("gputrace leaks --range started t.gtrace").out, "other threads");
    json_t *const report = sh_json("gputrace leaks --range started --format json t.gtrace");
    expect_int(int_at(report, "leaked_bytes"), 2 * MIB);
    expect_int(int_at(report, "range.ended"), 2);
}

Test(ranges, after_a_kill_only_ranges_that_ended_are_judged)
{
    expect_status(traced(SCENE "killed"), 137);
    const struct ran ended = sh("gputrace leaks --range ended t.gtrace");
    expect_status(ended, 1);
    expect_lacks(ended.out, "not leaked");
    const struct ran open = sh("gputrace leaks --range open t.gtrace");
    expect_status(open, 3);
    expect_contains(open.out, "no range named 'open' has ended");
    json_t *const summary = sh_json("gputrace summary --by range --format json t.gtrace");
    expect_int(int_at(range_row(summary, "open"), "held_bytes"), 2 * MIB);
}

Test(ranges, a_process_that_uses_no_cuda_writes_no_trace)
{
    expect_status(traced(SCENE "no_cuda"), 0);
    expect_text(sh_ok("find . -name '*.gtrace*'").out, "");
}

Test(ranges, handles_made_before_a_fork_work_in_the_child)
{
    expect_status(traced(SCENE "forked"), 0);
    expect_text(column_of("alloc", "range"), "io:read|");
    expect_status(sh("gputrace leaks --range read t.gtrace"), 0);
    expect_status(sh("gputrace leaks --range io:read t.gtrace"), 0);
}

Test(ranges, a_tool_that_claimed_nvtx_keeps_it)
{
    const struct ran ran = traced("NVTX_INJECTION64_PATH=$T/nvtx/other_tool.so " SCENE "steps");
    expect_contains(ran.out, "the other tool saw step 2");
    expect_text(column_of("range_start", "name"), "");
    expect_status(sh("gputrace leaks t.gtrace"), 0);
    const struct ran judged = sh("gputrace leaks --range tidy t.gtrace");
    expect_status(judged, 3);
    expect_contains(judged.out, "other_tool.so");
}

Test(ranges, a_child_without_the_preload_is_left_alone)
{
    expect_status(traced("env -u LD_PRELOAD " SCENE "forms"), 0);
    expect_text(sh_ok("find . -name '*.gtrace*'").out, "");
}

Test(ranges, they_reach_a_program_that_a_shell_starts)
{
    expect_status(traced("bash -c 'cd / && " SCENE "no_cuda && cd - && " SCENE "killed'"), 137);
    expect_text(column_of("range_start", "name"), "ended|open|");
}

Test(ranges, they_can_be_turned_off)
{
    expect_status(sh("LD_PRELOAD=$LIB GPUTRACE_NVTX=off printenv NVTX_INJECTION64_PATH"), 1);
    traced("GPUTRACE_NVTX=0 " SCENE "steps");
    expect_text(column_of("range_start", "name"), "");
    expect_contains(sh_ok("gputrace summary --by range t.gtrace").out, "GPUTRACE_NVTX=0");
}

Test(ranges, past_the_size_limit_they_stop_and_are_not_judged_clean)
{
    traced("GPUTRACE_MAX_SIZE=1KiB " SCENE "many");
    expect_status(sh("gputrace leaks t.gtrace"), 0);
    const struct ran ran = sh("gputrace leaks --range step t.gtrace");
    expect_status(ran, 3);
    expect_contains(ran.out, "no ranges from then on");
}

Test(ranges, ever_new_names_do_not_grow_the_program)
{
    const long few_kib = strtol(traced("COUNT=100000 " SCENE "numbered").out, NULL, 10);
    const long many_kib = strtol(traced("COUNT=1000000 " SCENE "numbered").out, NULL, 10);
    cr_assert_gt(few_kib, 0);
    /* Only the longer run makes checkpoints, which takes about 8 MiB. Its names would take 100. */
    cr_expect_lt(many_kib, few_kib + 16 * KIB);
}

Test(ranges, the_smallest_of_very_many_are_summed)
{
    traced("COUNT=12000 " SCENE "numbered");
    json_t *const summary = sh_json("gputrace summary --by range --format json t.gtrace");
    expect_int(count_at(summary, "processes.0.ranges"), 10001);
    expect_int(int_at(range_row(summary, "(other ranges)"), "allocated_bytes"), 2000 * MIB);
}

Test(ranges, a_path_has_a_limit)
{
    traced(SCENE "never_popped");
    expect_text(column_of("alloc", "range"),
                "... / deep / deep / deep / deep / deep / deep / deep / deep|");
}

Test(ranges, a_name_stays_text)
{
    traced(SCENE "hostile");
    cr_expect_eq(column_of("alloc", "range")[0], '\'');
    expect_lacks(sh_ok("gputrace summary --by range t.gtrace").out, "\033");
    expect_contains(text_at(sh_json("gputrace summary --by range --format json t.gtrace"),
                            "processes.0.ranges.0.range"),
                    "=cmd(),\"x\"\n");
}

Test(ranges, a_pop_with_a_payload_ends_its_range)
{
    expect_status(traced("$T/nvtx/payloads pop_like_nccl"), 0);
    expect_text(column_of("alloc", "range"), "lib:init||");
}

Test(ranges, a_payload_names_its_range_or_mark_by_its_message_or_else_by_its_schema)
{
    expect_status(sh("$T/nvtx/payloads forms"), 0);
    expect_status(traced("$T/nvtx/payloads forms"), 0);
    expect_text(column_of("mark", "name"), "record|pointed||");
    expect_text(column_of("alloc", "range"), "|lib:pointed|lib:in place||");
}

Test(ranges, names_whose_hashes_are_partly_alike_are_told_apart)
{
    expect_status(traced(SCENE "similar_hashes"), 0);
    expect_text(column_of("mark", "name"), "lgjoajdolk|didafnbfel|");
}
