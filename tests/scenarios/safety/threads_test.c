#include "tests/scenarios/safety/unharmed.h"

#define PROGRAM "$T/safety/threads "

TestSuite(safe_threads, .timeout = 120);

Test(safe_threads, the_smallest_stack_is_enough_to_start_and_to_record)
{
    expect_unharmed(PROGRAM "small_stack");
}

Test(safe_threads, the_smallest_stack_is_enough_to_pack)
{
    expect_status(sh("OBSTACLE=no_helper_threads GPUTRACE_OUTPUT=t.gtrace "
                     "LD_PRELOAD=$LIB:$T/durability/obstacle.so " PROGRAM "small_stack"),
                  0);
    expect_only_the_leak("t.gtrace");
}

Test(safe_threads, signals_are_never_delivered_to_our_threads)
{
    expect_unharmed(PROGRAM "wait_for_signals");
}

Test(safe_threads, nor_to_threads_started_by_libraries_that_we_load)
{
    expect_unharmed("GPUTRACE_CUPTI=$T/safety/thread_starter.so " PROGRAM "wait_for_signals");
}

Test(safe_threads, the_signal_mask_and_handlers_stay_as_the_program_set_them)
{
    expect_unharmed(PROGRAM "print_signal_state");
}

Test(safe_threads, a_program_whose_main_thread_calls_pthread_exit_still_ends)
{
    /* The handlers run on whichever of our threads ends last, so one run would try only one. */
    for (int run = 0; run < 8; run++)
        expect_text(expect_unharmed(PROGRAM "main_thread_exits"), "exit handlers ran\n");
}

Test(safe_threads, a_hook_is_not_a_cancellation_point)
{
    expect_unharmed(PROGRAM "pending_cancellation");
}

Test(safe_threads, exit_from_a_signal_handler_inside_a_call_gives_no_false_leak)
{
    const struct ran ran = traced(PROGRAM "exit_during_a_call");
    expect_status(ran, 0);
    expect_text(ran.out, "exit handlers ran\n");
    expect_status(sh("gputrace leaks t.gtrace"), 3);
}

Test(safe_threads, errno_is_kept)
{
    expect_unharmed(PROGRAM "keep_errno");
}

Test(safe_threads, errno_is_kept_when_the_trace_cannot_be_written)
{
    expect_status(sh("GPUTRACE_OUTPUT=/dev/null/t LD_PRELOAD=$LIB " PROGRAM "keep_errno"), 0);
    expect_status(sh("ulimit -f 16; LD_PRELOAD=$LIB " PROGRAM "keep_errno"), 0);
}

Test(safe_threads, dlerror_is_kept_after_the_first_call)
{
    expect_unharmed(PROGRAM "keep_dlerror");
}

/* By the interpreter's own path, since python3 may be a script that starts other programs. */
Test(safe_threads, cxx_exceptions_and_pthread_exit_work_in_a_library_that_python_loaded)
{
    const char *const python = sh_ok("python3 -c 'import sys; print(end=sys.executable)'").out;
    write_file("load.py", "import ctypes, sys\nsys.exit(ctypes.CDLL(sys.argv[1]).run())\n");
    expect_text(expect_unharmed(text_of("%s load.py $T/safety/unwinding.so", python)),
                "freed: 0\ncaught\nfreed: 0\n");
}
