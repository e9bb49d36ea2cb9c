/* gputrace.track(). The assertions of most tests are in programs/tracking.py. */
#include <signal.h>

#include "tests/clients/package/package.h"

TestSuite(track, .init = use_package, .timeout = 300);

TEST_EACH_VERSION(track, what_is_left_and_the_peak_are_given_by_line_and_holder)
{
    expect_status(traced("%s tracking.py %s", python(version), __func__), 0);
}

SCENE(track, tracking, cudas_own_blocks_count_but_segments_do_not)
SCENE(track, tracking, blocks_nest_and_cover_every_thread)
SCENE(track, tracking, threads_can_track_at_once)
SCENE(track, tracking, garbage_is_collected_only_if_something_is_left)
SCENE(track, tracking, an_exception_passes_through_and_the_block_is_measured)
SCENE(track, tracking, a_forked_child_leaves_the_parents_tracker_alone)
SCENE(track, tracking, suppressions_apply_and_mistakes_are_explained)
SCENE(track, tracking, names_from_the_program_stay_text)
SCENE(track, tracking, a_killed_judge_is_an_error_and_is_replaced)
SCENE(track, tracking, a_free_that_another_thread_is_still_in_is_waited_for)

Test(track, a_trace_may_roll_within_a_block_and_between_blocks)
{
    expect_status(traced("GPUTRACE_KEEP=4MiB python3 -S tracking.py "
                         "a_trace_may_roll_within_a_block_and_between_blocks"),
                  0);
}

Test(track, lost_events_never_pass_silently)
{
    expect_status(traced("GPUTRACE_KEEP=4MiB python3 -S tracking.py "
                         "events_that_roll_away_unread_make_only_that_block_incomplete"),
                  0);
    expect_status(sh("OBSTACLE=stalled_disk LD_PRELOAD=$LIB:$T/durability/obstacle.so python3 -S "
                     "tracking.py dropped_events_make_only_that_block_incomplete"),
                  0);
    expect_status(
        traced("GPUTRACE_TENSORS=0 python3 -S tracking.py without_tensors_a_block_is_incomplete"),
        0);
}

Test(track, the_judge_is_untraced_sleeps_between_blocks_and_ends_with_its_parent)
{
    const struct ran ran =
        traced("python3 -S tracking.py the_judge_is_untraced_and_sleeps_between_blocks");
    expect_status(ran, 128 + SIGKILL);
    /* Its command line is empty once it has ended, even if nobody reaps it. */
    expect_status(
        sh("timeout 60 sh -c 'while grep -qs judge /proc/%d/cmdline; do sleep 0.05; done'",
           (int)strtol(ran.out, NULL, 10)),
        0);
}

Test(track, without_the_recorder_the_error_gives_a_command_that_works)
{
    const char *const interpreters[] = { "python3", python("3.9") };
    write_file("my app.py", "import gputrace, sys\n"
                            "with gputrace.track() as tracked: pass\n"
                            "print(sys.argv[1], tracked.left_bytes)\n");
    for (size_t i = 0; i < sizeof interpreters / sizeof *interpreters; i++) {
        const struct ran ran = sh("%s -S 'my app.py' 'a b'", interpreters[i]);
        expect_contains(ran.err, "NotRecordingError");
        cr_assert(strstr(ran.err, "\n\n    "), "%s", ran.err);
        expect_text(sh_ok("%s", strstr(ran.err, "\n\n    ")).out, "a b 0\n");
    }
}

Test(track, a_process_with_no_trace_is_an_error)
{
    const struct ran ran = sh("GPUTRACE_OUTPUT=/dev/null/t LD_PRELOAD=$LIB python3 -S -c "
                              "'import gputrace; gputrace.track().__enter__()'");
    expect_contains(ran.err, "this process has no trace");
}

/* Each layout has a copy of the command, and none of them is on the PATH. */
Test(track, the_command_is_found_wherever_pip_puts_it)
{
    const char *const layouts[][2] = { { "venv", "venv/lib/python3.11/site-packages" },
                                       { "target", "target" } };
    const char *const find = "python=$(python3 -c 'import sys; print(sys.executable)'); "
                             "PATH=/nowhere PYTHONPATH=%s %s $python -S -c "
                             "'import gputrace; gputrace.load_findings(\"t.gtrace\")' 2>&1 || true";
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        const char *const prefix = layouts[i][0], *const site = layouts[i][1];
        sh_ok("mkdir -p %s %s/bin && cp -r $SRC/python/gputrace %s", site, prefix, site);
        expect_contains(sh_ok(find, site, "").out, "install gputrace again");
        sh_ok("printf '#!/bin/sh\\necho ran %s >&2; exit 2' >%s/bin/gputrace; chmod +x %s/bin/*",
              prefix, prefix, prefix);
        expect_contains(sh_ok(find, site, "").out, text_of("ran %s", prefix));
    }
    sh_ok("install -D $LIB venv/libexec/gputrace/libgputrace.so");
    expect_contains(sh_ok(find, "target", "LD_PRELOAD=venv/libexec/gputrace/libgputrace.so").out,
                    "ran venv");
}
