/* The original is never at risk, and a trace that is being written is never touched. */
#include <signal.h>
#include <unistd.h>

#include "tests/scenarios/symbolize/symbolize.h"

#define START_PAUSED(options) \
    "mkfifo paused resume\n" MISHAP("pause") "gputrace symbolize " options " t.gtrace & slow=$!\n" \
                                             "timeout 200 cat paused || exit\n"
#define RESUME ": >resume; wait $slow\n"

TestSuite(original, .timeout = 240);

static void trace_and_keep(void)
{
    trace_app("cli/sites.shared");
    sh_ok("cp t.gtrace plain");
}

static void expect_untouched(void)
{
    expect_status(sh("cmp plain t.gtrace"), 0);
    expect_text(sh_ok("find . -name '.gputrace*'").out, "");
}

Test(original, a_failed_write_is_named_and_leaves_no_mark)
{
    static const char *const failures[][2] = { { MISHAP("full_disk"), "No space" },
                                               { MISHAP("failed_sync"), "quota" },
                                               { MISHAP("garble"), "Input/output" },
                                               { "prlimit --fsize=200 ", "too large" } };
    trace_and_keep();
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        const struct ran ran = sh("%s gputrace symbolize t.gtrace 2>&1 | cat", failures[i][0]);
        expect_status(ran, 2);
        expect_contains(ran.out, failures[i][1]);
        expect_untouched();
    }
}

Test(original, a_kill_loses_nothing_and_its_leavings_are_not_read_as_a_trace)
{
    trace_and_keep();
    expect_status(sh(MISHAP("kill_in_write") "gputrace symbolize t.gtrace"), 128 + SIGKILL);
    expect_status(sh(MISHAP("kill_at_rename") "gputrace symbolize t.gtrace"), 128 + SIGKILL);
    sh_ok("cmp plain t.gtrace");
    expect_int(count_at(sh_json("gputrace leaks --format json ."), "processes"), 1);
    sh_ok("gputrace symbolize t.gtrace; rm app");
    expect_lines(leaks_with(""));
}

Test(original, a_signal_that_can_wait_lets_the_copy_finish)
{
    trace_and_keep();
    expect_status(sh(MISHAP("terminate") "gputrace symbolize t.gtrace"), 128 + SIGTERM);
    expect_text(sh_ok("rm app; find . -name '.gputrace*'").out, "");
    expect_lines(leaks_with(""));
}

Test(original, a_read_only_folder_is_an_error_that_a_copy_gets_round)
{
    const char *const user = geteuid() ? "" : "setpriv --bounding-set=-dac_override";
    trace_and_keep();
    if (sh("mkdir out; mkdir -m 555 probe; %s sh -c '! touch probe/file'", user).status)
        skip_on_this_machine("a user that permissions apply to");
    const struct ran ran = sh("chmod 555 .; %s gputrace symbolize t.gtrace", user);
    expect_status(sh("%s gputrace symbolize -o out/t.gtrace t.gtrace", user), 0);
    sh_ok("chmod 755 .; rm app");
    expect_status(ran, 2);
    expect_contains(ran.err, "Permission denied");
    expect_untouched();
    expect_lines(sh("gputrace leaks out").out);
}

Test(original, mode_owner_time_and_a_link_to_it_are_kept)
{
    static const char show[] = "stat -c '%a %u %g %y' real/t.gtrace; readlink t.gtrace";
    trace_app("cli/sites.shared");
    sh_ok("mkdir real; mv t.gtrace real; ln -s real/t.gtrace .; "
          "((EUID)) || chown 12:34 t.gtrace; "
          "chmod 440 t.gtrace");
    const char *const before = sh_ok("%s", show).out;
    sh_ok("gputrace symbolize t.gtrace; rm app");
    expect_text(sh_ok("%s", show).out, before);
    expect_lines(leaks_with(""));
}

Test(original, a_copy_never_replaces_a_trace_or_a_special_file)
{
    static const char *const refused[] = { "t.gtrace", "plain", "t.gtrace.live", "pipe",
                                           ".",        "-",     "absent/copy",   "copy plain" };
    trace_and_keep();
    sh_ok("mkfifo pipe; echo live >t.gtrace.live");
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        expect_status(sh("gputrace symbolize -o %s t.gtrace", refused[i]), 2);
    sh_ok("test -p pipe && grep live t.gtrace.live && test ! -e copy");
    expect_untouched();
}

Test(original, one_unreadable_trace_does_not_stop_the_rest)
{
    trace_app("cli/sites.shared");
    expect_status(sh("seq 100 >a.gtrace; gputrace symbolize ."), 2);
    sh_ok("rm app; seq 100 | cmp - a.gtrace");
    expect_lines(leaks_with(""));
}

Test(original, a_running_process_is_left_alone_but_can_be_copied)
{
    const struct ran ran =
        sh_ok(START_STEPPER "ln t.gtrace same; gputrace symbolize t.gtrace || echo $?\n"
                            "gputrace symbolize -o copy t.gtrace\n"
                            "echo 8192 >&3; exec 3>&-; wait $stepper");
    expect_text(ran.out, "2\n");
    expect_contains(ran.err, "still being written");
    sh_ok("test same -ef t.gtrace && rm stepper");
    expect_int(int_at(leak_report(), "leaked_bytes"), 4096 + 8192);
    json_t *const copy = sh_json("gputrace leaks --format json copy");
    expect_int(int_at(copy, "live_bytes"), 4096);
    expect_contains(text_at(copy, "live.0.site"), "stepper.c:");
}

Test(original, an_unfinished_trace_of_another_host_on_a_shared_disk_needs_the_users_word)
{
    trace_killed_process();
    sh_ok("cp t.gtrace plain");
    const struct ran ran = sh(MISHAP("other_host,shared_disk") "gputrace symbolize t.gtrace");
    expect_status(ran, 2);
    expect_contains(ran.err, "--ended");
    expect_untouched();

    static const char *const allowed[] = {
        MISHAP("other_host,shared_disk") "gputrace symbolize --ended t.gtrace",
        MISHAP("other_host,local_disk") "gputrace symbolize t.gtrace",
        MISHAP("shared_disk") "gputrace symbolize t.gtrace",
    };
    for (size_t i = 0; i < COUNT_OF(allowed); i++)
        sh_ok("cp plain t.gtrace; %s && ! cmp -s plain t.gtrace", allowed[i]);
    trace_app("cli/sites.shared");
    sh_ok(MISHAP("other_host,shared_disk") "gputrace symbolize t.gtrace");
}

Test(original, a_rolled_trace_still_tells_its_host_and_whether_its_process_ended)
{
    traced("GPUTRACE_KEEP=4MiB $T/keep/marathon killed_in_write 60");
    expect_contains(sh("gputrace leaks t.gtrace").out, "keeps every event from");
    sh_ok("mv t.gtrace killed.gtrace; rm t.gtrace*");
    const struct ran ran = sh(MISHAP("other_host,shared_disk") "gputrace symbolize killed.gtrace");
    expect_status(ran, 2);
    expect_contains(ran.err, sh_ok("printf 'running on %%s,' $(uname -n)").out);
    sh_ok(MISHAP("shared_disk") "gputrace symbolize killed.gtrace");

    trace_app("cli/sites.shared");
    sh_ok("$T/keep/reroll t.gtrace ended.gtrace 1 1");
    sh_ok(MISHAP("other_host,shared_disk") "gputrace symbolize ended.gtrace");
}

Test(original, a_run_that_starts_meanwhile_keeps_its_own_trace)
{
    trace_app("cli/sites.shared");
    sh_ok(START_PAUSED(
        "") "GPUTRACE_OUTPUT=t.gtrace LD_PRELOAD=$LIB $T/routes/scenes one_leak\n" RESUME);
    sh_ok("rm app");
    expect_lines(leaks_with(""));
    expect_int(int_at(sh_json("gputrace leaks --format json t.1.gtrace"), "leaked_bytes"), 4096);
}

Test(original, a_reader_meanwhile_does_not_take_it_for_running)
{
    trace_killed_process();
    const char *const before = leaks_with("");
    expect_text(sh_ok(START_PAUSED("") "gputrace leaks t.gtrace 2>&1 || true\n" RESUME).out,
                before);
}

Test(original, of_two_at_once_the_slower_keeps_the_names_of_the_faster)
{
    trace_app("cli/sites.shared");
    sh_ok("mkdir full; mv app full");
    sh_ok(START_PAUSED("") "gputrace symbolize --symbol-path full t.gtrace\n" RESUME);
    expect_lines(leaks_with(""));
    expect_text(sh_ok("find . -name '.gputrace*'").out, "");
}

Test(original, a_failure_or_a_crash_under_run_only_warns_after_the_report)
{
    static const char *const mishaps[][2] = { { MISHAP("full_disk"), "no names were stored" },
                                              { MISHAP("kill_in_write"), "cut short" } };
    for (size_t i = 0; i < COUNT_OF(mishaps); i++) {
        const struct ran ran =
            sh_ok("%s gputrace run -o t.gtrace -- $T/cli/sites.shared", mishaps[i][0]);
        const char *const report = strstr(ran.err, "small_leak");
        cr_assert_not_null(report);
        expect_contains(report, mishaps[i][1]);
        expect_status(sh("gputrace leaks t.gtrace"), 1);
        expect_status(sh("%s gputrace run -- sh -c '$T/cli/sites.shared; exit 7'", mishaps[i][0]),
                      7);
    }
}
