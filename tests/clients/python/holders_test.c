/* The search for what refers to a Python program's memory, on each version of Python. */
#include "tests/clients/python/python.h"

static void install_with_buffers(void)
{
    install();
    sh_ok("mv tensors.py buffers.py " PACKAGES);
    setenv("GPUTRACE_HOLDERS", "1", 1);
}

TestSuite(python_holders, .timeout = 300, .init = install_with_buffers);

static void write_app(const char *script)
{
    write_file("app.py", text_of("import driver; driver.start()\n"
                                 "import gc, os, sys, threading, time\n"
                                 "from buffers import buffer, find_holders\n%s",
                                 script));
}

static const char *holders(void)
{
    return sh_ok("gputrace holders t.gtrace").out;
}

TEST_EACH_VERSION(python_holders, each_way_of_keeping_memory_is_named)
{
    const struct ran ran = traced("%s keepers.py", python(version));
    expect_status(ran, 0);
    expect_text(ran.out, "");
    expect_text(
        sh_ok("gputrace holders t.gtrace | sed 's/.* held \\(.*at exit\\)/\\1/'").out,
        "151.0 MiB in 19 tensors at exit\n"
        "  24.0 MiB in 2 tensors held by sessions[*]\n"
        "  16.0 MiB in 1 tensor held by touchy.inner\n"
        "  14.0 MiB in 1 tensor held by <native code> list[*]\n"
        "  13.0 MiB in 1 tensor held by driver.cache[*]\n"
        "  11.0 MiB in 1 tensor held by slotted.state['weights'][*]\n"
        "  10.0 MiB in 1 tensor held by work.<locals>.batch\n"
        "  9.0 MiB in 1 tensor held by server -> serve.<locals>.reply\n"
        "  8.0 MiB in 1 tensor held by producer -> produce.<locals>.pending\n"
        "  7.0 MiB in 1 tensor held by errors[*].__traceback__ -> fail.<locals>.logits\n"
        "  6.0 MiB in 1 tensor held by unbounded.<lru_cache>[*]\n"
        "  5.0 MiB in 1 tensor held by bounded.<lru_cache>[*]\n"
        "  4.0 MiB in 1 tensor held by callback.<closure>.kept\n"
        "  4.0 MiB in 2 tensors held by trainer.history[*]\n"
        "  3.0 MiB in 1 tensor held by <garbage> Cycle.result\n"
        "  1.0 MiB in 1 tensor held by Trainer.shared[*]\n"
        "  1.0 MiB in 1 tensor held by chain.next.value\n"
        "  15.0 MiB in 1 tensor not explained: no Python object was found that refers to them\n");
}

TEST_EACH_VERSION(python_holders, a_search_keeps_no_reference_and_collects_nothing)
{
    write_app(
        "def run():\n"
        "    local = buffer(1); garbage = [buffer(2)]; garbage.append(garbage); del garbage\n"
        "    gc.callbacks.append(print); before = sys.getrefcount(local); gc.set_threshold(50)\n"
        "    gc.disable(); find_holders(None); assert not gc.isenabled()\n"
        "    gc.callbacks.clear(); gc.collect(); gc.callbacks.append(print); gc.enable()\n"
        "    assert find_holders({'<chosen>': local}) == 0 and gc.isenabled()\n"
        "    gc.callbacks.clear(); assert sys.getrefcount(local) == before\n"
        "    os._exit(0)\n"
        "run()\n");
    const struct ran ran = traced("GPUTRACE_HOLDERS=0 %s -u app.py", python(version));
    expect_status(ran, 0);
    expect_text(ran.out, "");
    expect_contains(holders(), "1.0 MiB in 1 tensor held by <chosen>\n");
}

TEST_EACH_VERSION(python_holders, a_blocked_program_answers_a_request_which_outlives_a_kill)
{
    write_app("queue = [buffer(3)]; open('ready', 'w').close(); threading.Event().wait()\n");
    const struct ran asked = sh_ok(
        "LD_PRELOAD=$LIB GPUTRACE_OUTPUT=t.gtrace %s app.py >log 2>&1 & trap 'kill -9 $!' EXIT\n"
        "until [ -e ready ]; do kill -0 $!; sleep 0.05; done; gputrace holders t.gtrace",
        python(version));
    expect_contains(asked.out, "3.0 MiB in 1 tensor held by queue[*]\n");
    sh_ok("flock t.gtrace true; test ! -e t.gtrace.ask");
    expect_text(holders(), asked.out);
}

Test(python_holders, a_program_that_was_started_without_the_option_says_so_when_asked)
{
    write_app("queue = [buffer(3)]; open('ready', 'w').close(); time.sleep(100)\n");
    const struct ran asked =
        sh("GPUTRACE_HOLDERS=0 LD_PRELOAD=$LIB GPUTRACE_OUTPUT=t.gtrace python3 app.py >log 2>&1 & "
           "trap 'kill -9 $!' EXIT\n"
           "until [ -e ready ]; do kill -0 $!; sleep 0.05; done; gputrace holders t.gtrace");
    expect_status(asked, 3);
    expect_contains(asked.err, "started with --holders");
    sh_ok("test ! -e t.gtrace.ask");
}

TEST_EACH_VERSION(python_holders, a_failure_names_the_variables_of_the_function_that_ran_out)
{
    write_app("def fill():\n"
              "    history = []\n"
              "    while True: history.append(buffer(16))\n"
              "try: fill()\n"
              "except MemoryError: pass\n"
              "sys.exit(1)\n");
    expect_status(traced("SIM_DEVICE_BYTES=$((1330 << 20)) %s app.py", python(version)), 1);
    const char *const report = sh("gputrace leaks t.gtrace").out;
    expect_contains(
        report,
        "  what referred to it:\n    1.0 GiB in 64 tensors held by fill.<locals>.history[*]\n");
    expect_contains(report, "try: fill.<locals>.history keeps them;");
    expect_lacks(report, "--holders");
}

Test(python_holders, doubled_memory_is_looked_at_without_being_asked)
{
    write_app("import subprocess\n"
              "history = [buffer(16), buffer(16)]; plain = dict(os.environ, LD_PRELOAD='')\n"
              "subprocess.run('for i in $(seq 600); do sleep 0.1; cp t.gtrace* copy; "
              "gputrace holders copy/t.gtrace && break; done', shell=True, env=plain)\n"
              "os._exit(0)\n");
    sh_ok("mkdir copy");
    expect_status(traced("python3 app.py"), 0);
    json_t *const process = at(sh_json("gputrace holders --format json t.gtrace"), "processes.0");
    expect_text(text_at(process, "holders_census.occasion"), "doubling");
    expect_text(text_at(process, "holders.0.path"), "history[*]");
}

Test(python_holders, the_programs_own_start_up_and_exit_are_left_alone)
{
    write_file(PACKAGES "/sitecustomize.py", "print('customized')\n");
    write_file("app.py", "import atexit, driver, sys, time; driver.start(); time.sleep(0.01)\n"
                         "print(atexit._ncallbacks(), len(sys._current_frames()), sys.path)\n");
    const char *const plain = sh_ok("%s app.py", python("3.12")).out;
    expect_contains(plain, "customized\n0 1 ");
    expect_text(traced("GPUTRACE_HOLDERS=0 %s app.py", python("3.12")).out, plain);
    expect_status(sh("gputrace holders t.gtrace"), 3);
    const char *const with_option = traced("%s app.py", python("3.12")).out;
    expect_contains(with_option, text_of("customized\n1 1 %s", strchr(plain, '[')));
    expect_contains(holders(), "at exit\n");
}

TEST_EACH_VERSION(python_holders, busy_threads_and_forks_come_to_no_harm)
{
    write_app("def churn(depth):\n"
              "    kept = {'batch': [buffer(1)]}\n"
              "    return churn(depth - 1) if depth else list(kept for _ in range(99))\n"
              "def spin():\n"
              "    while True: churn(5)\n"
              "for _ in range(4): threading.Thread(target=spin, daemon=True).start()\n"
              "sys.setswitchinterval(1e-4)\n"
              "for _ in range(50): assert find_holders(None) == 0; time.sleep(0.001)\n"
              "child = os.fork()\n"
              "if child: assert os.waitpid(child, 0)[1] == 0\n");
    expect_status(traced("PYTHONMALLOC=debug %s -W ignore app.py", python(version)), 0);
}

Test(python_holders, an_unknown_python_says_once_that_it_cannot_be_searched)
{
    write_app("kept = [buffer(1), buffer(2)]; assert find_holders(None)\n");
    const struct ran ran = traced("%s app.py", python("3.14t"));
    expect_status(ran, 0);
    const char *const message = strstr(ran.err, "holders cannot be found: this version or build");
    cr_assert(message, "%s", ran.err);
    expect_lacks(message + 1, "holders cannot");
    expect_contains(sh("gputrace leaks t.gtrace").out, "note: holders could not be found");
}

Test(python_holders, a_report_on_tensors_suggests_the_option)
{
    write_app("history = []\nwhile True: history.append(buffer(16))\n");
    expect_status(traced("GPUTRACE_HOLDERS=0 SIM_DEVICE_BYTES=$((1330 << 20)) python3 app.py"), 1);
    expect_contains(sh("gputrace leaks t.gtrace").out, "record with --holders");
    expect_int(count_at(sh_json("gputrace leaks --format json t.gtrace"), "findings.0.holders"), 0);
}
