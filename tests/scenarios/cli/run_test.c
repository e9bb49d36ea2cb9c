/* gputrace run: the command behaves as it would alone, and the report follows. */
#include <signal.h>

#include "tests/scenarios/routes/reading.h"

#define LEAKY "$T/routes/scenes one_leak"
#define TIDY "$T/routes/scenes tidy"

TestSuite(run, .timeout = 120);

Test(run, reports_on_stderr_and_leaves_the_commands_streams_alone)
{
    const struct ran ran = sh_ok("echo in | gputrace run -o t.gtrace -- sh -c 'cat; " LEAKY "'");
    expect_text(ran.out, "in\n");
    expect_contains(ran.err, "one_leak");
    expect_contains(ran.err, "4.0 KiB");
    expect_int(int_at(leak_report(), "leaked_bytes"), 4096);
}

Test(run, options_after_the_command_are_the_commands)
{
    expect_text(sh_ok("gputrace run printf '%%s ' -o --help -- 'a b'").out, "-o --help -- a b ");
}

Test(run, exits_as_the_command_did)
{
    expect_status(sh("gputrace run -- " LEAKY), 0);
    expect_status(sh("gputrace run -- sh -c '" TIDY "; exit 42'"), 42);
    expect_status(sh("gputrace run -- sh -c 'kill -KILL $$'"), 128 + SIGKILL);
    expect_status(sh("gputrace run -- ./absent"), 127);
    expect_status(sh("touch plain; gputrace run -- ./plain"), 126);
}

Test(run, error_exitcode_is_for_a_command_that_succeeded_without_being_clean)
{
    expect_status(sh("gputrace run --error-exitcode 9 -- " TIDY), 0);
    expect_status(sh("gputrace run --error-exitcode 9 -- " LEAKY), 9);
    expect_status(sh("gputrace run --error-exitcode 9 -- true"), 9);
    expect_status(sh("gputrace run --error-exitcode 9 -- sh -c '" LEAKY "; exit 5'"), 5);
}

Test(run, a_process_that_could_not_be_traced_keeps_the_run_from_being_clean)
{
    expect_status(sh("touch file; gputrace run --error-exitcode 9 -- sh -c '" TIDY
                     "; GPUTRACE_OUTPUT=file/t.gtrace " LEAKY "'"),
                  9);
}

Test(run, judges_its_own_processes_wherever_they_wrote_and_no_others)
{
    sh_ok("gputrace run -- " LEAKY);
    expect_status(sh("gputrace run --error-exitcode 9 -- " TIDY), 0);
    const struct ran ran =
        sh_ok("gputrace run -- sh -c '" LEAKY "; mkdir below; cd below; " LEAKY "'");
    expect_contains(ran.err, "8.0 KiB");
}

Test(run, processes_that_share_an_output_name_are_all_judged)
{
    const struct ran ran =
        sh("gputrace run -o t.gtrace --error-exitcode 9 -- sh -c '" LEAKY "; " TIDY "; " TIDY "'");
    expect_status(ran, 9);
    expect_contains(ran.err, "4.0 KiB");
}

Test(run, leaves_nothing_behind_but_traces)
{
    sh_ok("mkdir tmp; TMPDIR=$PWD/tmp gputrace run -o t.gtrace -- " LEAKY);
    expect_text(sh_ok("find . ! -type d").out, "./t.gtrace\n");
}

Test(run, keeps_what_was_already_preloaded)
{
    const char *const list = sh_ok("ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=libm.so.6 "
                                   "gputrace run -- printenv LD_PRELOAD")
                                 .out;
    expect_contains(list, "libgputrace.so");
    expect_contains(list, "libm.so.6");
}

Test(run, finds_the_library_beside_itself_or_says_that_it_cannot)
{
    /* The wheel's command also needs the libraries that come with it. */
    sh_ok("command=$(command -v gputrace); mkdir -p bin libexec/gputrace; cp \"$command\" bin\n"
          "ln -s \"${command%%/*}/../libexec/gputrace/bundled\" libexec/gputrace\n"
          "ln -s bin/gputrace link");
    const struct ran alone = sh("env -u GPUTRACE_LIBRARY ./link run -- touch ran");
    expect_status(alone, 2);
    expect_contains(alone.err, "libgputrace.so");
    expect_status(sh("test -e ran"), 1);
    expect_contains(sh_ok("GPUTRACE_LIBRARY=$LIB ./link run -- " LEAKY).err, "one_leak");
    expect_contains(sh_ok("cp $LIB bin; env -u GPUTRACE_LIBRARY ./link run -- " LEAKY).err,
                    "one_leak");
}

/* With job control, since a shell otherwise starts its background jobs with SIGINT ignored. */
Test(run, passes_signals_on)
{
    static const char *const names[] = { "TERM", "INT", "HUP", "QUIT", "USR1", "USR2" };
    sh_ok("mkfifo ready");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        expect_status(sh("set -m; env --default-signal gputrace run -- sh -c 'trap \"exit 33\" %s; "
                         "echo >ready; for i in $(seq 2000); do sleep 0.05; done' & "
                         "read <ready; kill -%s $!; wait $!",
                         names[i], names[i]),
                      33);
}

Test(run, the_command_inherits_the_same_signal_state_and_descriptors)
{
    static const char show[] = "grep -E 'Sig(Blk|Ign)' /proc/self/status";
    static const char launcher[] = "env --ignore-signal=HUP,CHLD --block-signal=USR1";
    expect_text(sh_ok("%s gputrace run -- %s", launcher, show).out,
                sh_ok("%s %s", launcher, show).out);
    expect_text(sh_ok("gputrace run -- ls /proc/self/fd").out, sh_ok("ls /proc/self/fd").out);
}

Test(run, still_reports_when_the_command_is_killed)
{
    const struct ran ran = sh("mkfifo steps answers\n"
                              "gputrace run -- $T/cli/stepper <steps >answers &\n"
                              "exec 3>steps 4<answers\n"
                              "echo 4096 >&3; read -u 4; kill -TERM $!; wait $!");
    expect_status(ran, 128 + SIGTERM);
    cr_expect(strcasestr(ran.err, "inconclusive"), "%s", ran.err);
    expect_contains(ran.err, "4.0 KiB");
}

#define AS_FIRST_PROCESS "unshare --map-root-user --pid --fork --mount-proc "

Test(run, as_a_containers_first_process_it_reaps_orphans_and_exits_as_the_command_did)
{
    if (sh(AS_FIRST_PROCESS "true").status)
        skip_on_this_machine("user and pid namespaces");
    write_file("orphan.sh", "orphan=$(sh -c 'sleep 0.1 >/dev/null & echo $!')\n"
                            "for i in $(seq 2000); do\n"
                            "    [ -e /proc/$orphan ] || exit 21\n"
                            "    sleep 0.05\n"
                            "done\n");
    expect_status(sh(AS_FIRST_PROCESS "gputrace run -- sh orphan.sh"), 21);
    expect_status(sh(AS_FIRST_PROCESS "gputrace run -- sh -c 'kill -TERM 1; exec sleep 100'"),
                  128 + SIGTERM);
}

Test(run, a_folder_as_output_gets_the_default_names)
{
    sh_ok("mkdir old && gputrace run -o old -- " LEAKY " && gputrace run -o new/ -- " LEAKY);
    expect_status(sh("gputrace leaks old/scenes.*.gtrace"), 1);
    expect_status(sh("gputrace leaks new/scenes.*.gtrace"), 1);
}

Test(run, a_trace_that_could_not_be_created_is_not_taken_for_no_cuda)
{
    const struct ran ran = sh("gputrace run --error-exitcode 9 -o /dev/null/t.gtrace -- " TIDY);
    expect_status(ran, 9);
    expect_contains(ran.err, "left no readable trace");
    expect_lacks(ran.err, "no process used CUDA");
}

Test(run, a_file_that_is_no_trace_is_not_taken_for_one)
{
    const struct ran ran = sh("echo keep >page.html; gputrace run -o page.html -- touch ran");
    expect_status(ran, 2);
    expect_contains(ran.err, "page.html exists and is not a trace");
    expect_text(sh_ok("cat page.html*; test ! -e ran").out, "keep\n");
}

/*
 * gputrace takes pending signals in the order of their numbers, so when the answer to a SIGWINCH
 * comes, it has dealt with any earlier SIGTERM.
 */
#define SETTLE "kill -WINCH $!; read -u 3 count pid; "

/* gputrace is held until the command has taken its own signal, or a second one could merge with it.
 */
#define TO_GROUP "kill -STOP $!; kill -TERM -$!; kill -WINCH $pid; read -u 3; kill -CONT $!"

/* How many SIGTERMs reached the command. It settles first, as the probe starts after the command.
 */
static const char *count_signals(const char *verb, const char *how, const char *send)
{
    return sh_ok("rm -f said; mkfifo said; set -m\n"
                 "gputrace %s $T/cli/signal_counter %s >said & exec 3<said; read -u 3 count "
                 "pid\n" SETTLE "%s; " SETTLE "kill -HUP $!; wait -f $! || true; echo $count",
                 verb, how, send)
        .out;
}

Test(run, a_signal_to_the_process_group_arrives_once)
{
    expect_text(count_signals("run", "", TO_GROUP), "1\n");
    expect_text(count_signals("sanitizer --log-file log", "", TO_GROUP), "1\n");
    expect_text(count_signals("run", "leave_group", TO_GROUP), "1\n");
}

Test(run, a_signal_to_gputrace_alone_is_passed_on_after_one_to_the_group)
{
    expect_text(count_signals("run", "", TO_GROUP "; " SETTLE "kill -TERM $!"), "2\n");
}

Test(run, a_report_that_crashes_leaves_the_commands_status_and_is_never_a_pass)
{
#define CRASHING "--report r.txt -- sh -c '" TIDY "; prlimit --pid $PPID --fsize=0 --core=0; exit "
    /* Through a pipe, since the limit would apply to a file that took the messages too. */
    const struct ran ran = sh("gputrace run " CRASHING "5' 2>&1 | cat");
    expect_status(ran, 5);
    expect_contains(ran.out, "the report could not be made");
    expect_status(sh("gputrace run " CRASHING "0' 2>&1 | cat"), 0);
    expect_status(sh("gputrace run --error-exitcode 9 " CRASHING "0' 2>&1 | cat"), 9);
}

Test(run, a_report_that_runs_out_of_memory_leaves_the_commands_status)
{
    skip_with_sanitizers("hang when address space runs out");
    /* 14 MiB more is enough to open the trace, but not to follow 200,000 live blocks. */
    write_file("starve.sh", "yes 512 | head -200000 | $T/cli/stepper >/dev/null\n"
                            "read pages rest </proc/$PPID/statm\n"
                            "prlimit --pid $PPID --as=$((pages * 4096 + (14 << 20)))\n"
                            "exit $1\n");
    const struct ran ran = sh("gputrace run -- sh starve.sh 5");
    expect_status(ran, 5);
    expect_contains(ran.err, "out of memory");
    expect_status(sh("gputrace run --error-exitcode 9 -- sh starve.sh 0"), 9);
}

Test(run, a_report_file_that_cannot_be_written_is_an_error)
{
    expect_status(sh("gputrace run --report /dev/full -- " TIDY), 2);
}
