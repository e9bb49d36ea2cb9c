/* pytest --gputrace, which is never started under the recorder unless a test says so. */
#include <signal.h>

#include "tests/clients/package/package.h"

#define PYTEST "python3 -S -m pytest "

/* pytest finds the plugin as it does after pip has installed it. */
static void use_plugin(void)
{
    use_package();
    sh_ok("mkdir tmp " PACKAGES "/gputrace-0.dist-info && cd " PACKAGES "/gputrace-0.dist-info && "
          "printf 'Name: gputrace\\nVersion: 0\\n' >METADATA && "
          "printf '[pytest11]\\ngputrace = gputrace.pytest_plugin\\n' >entry_points.txt");
    setenv("TMPDIR", sh_ok("printf %%s $PWD/tmp").out, 1);
    setenv("PYTHONNOUSERSITE", "1", 1);
    unsetenv("GPUTRACE_QUIET");
}

static void use_pytest(void)
{
    use_plugin();
    use_outside("pytest");
}

TestSuite(pytest, .init = use_pytest, .timeout = 300);
TestSuite(oldest_pytest, .init = use_plugin, .timeout = 300);

static const char *xpath(const char *expression)
{
    return sh_ok("xmllint --xpath '%s' r.xml | tr -d '\\n'", expression).out;
}

/* Runs a suite, in which exactly the tests named test_fails_* must fail. Returns the output. */
static const char *judge_suite(const char *command, const char *file)
{
    const struct ran ran = sh("%s --gputrace --strict-markers --junitxml r.xml %s", command, file);
    expect_status(ran, 1);
    expect_text(ran.err, "");
    const char *const planted = sh_ok("grep -c 'def test_fails' %s | tr -d '\\n'", file).out;
    cr_expect_str_eq(xpath("count(//failure)"), planted, "%s", ran.out);
    cr_expect_str_eq(xpath("count(//testcase[failure][starts-with(@name, \"test_fails\")])"),
                     planted, "%s", ran.out);
    cr_expect_str_eq(xpath("count(//error)"), "0", "%s", ran.out);
    return ran.out;
}

static const char *failure_of(const char *test)
{
    return xpath(text_of("string(//testcase[@name=\"test_fails_%s\"]/failure)", test));
}

static void expect_the_suites_results(const char *command)
{
    const char *const out = judge_suite(command, "suite.py");
    const char *const leak = failure_of("for_a_global");
    expect_contains(leak, "GPU memory left behind: 5.0 MiB");
    expect_contains(leak, text_of("test_fails_for_a_global (suite.py:%d)  5.0 MiB in 1 tensor held "
                                  "by suite.cache[*]",
                                  line_of(OWN_PROGRAMS "suite.py", "# the global's leak")));
    expect_contains(failure_of("for_a_wider_fixture"), "held by <fixture model>");
    expect_contains(failure_of("beyond_it"), "2.0 MiB, over the limit of 1.0 MiB");
    expect_contains(failure_of("beyond_it"), "held by self.result");
    expect_contains(failure_of("over_its_limit"), "peak: 15.0 MiB, over the limit of 8.0 MiB");
    expect_contains(failure_of("for_a_bad_size"), "'plenty' is not a size");
    expect_contains(failure_of("for_no_size"), "limit_gpu_leaks takes one size");
    expect_lacks(failure_of("by_itself"), "GPU memory");
    expect_text(xpath("string(//testcase[@name=\"test_clean\"]//"
                      "property[@name=\"gpu_peak_bytes\"]/@value)"),
                "4194304");
    expect_contains(out, "17 tests checked: 15 allocated GPU memory, and 5 leaked\n");
    expect_contains(out,
                    text_of("largest peaks:\n    15.0 MiB  suite.py::test_fails_over_its_limit, "
                            "most from test_fails_over_its_limit (suite.py:%d)\n"
                            "     8.0 MiB  suite.py::test_at_its_limit, most from",
                            line_of(OWN_PROGRAMS "suite.py", "# the peak")));
}

static void expect_no_traces(void)
{
    expect_status(sh("timeout 60 sh -c 'while find . -name \"*.gtrace*\" -o -name "
                     "\"gputrace-pytest-*\" | grep -q .; do sleep 0.05; done'"),
                  0);
}

Test(pytest, exactly_the_tests_that_leak_or_pass_a_limit_fail)
{
    expect_the_suites_results(PYTEST);
    expect_no_traces();
}

Test(pytest, the_results_are_the_same_under_xdist)
{
    expect_the_suites_results(PYTEST "-n 2");
    expect_no_traces();
}

Test(oldest_pytest, the_results_are_the_same_on_the_oldest_python)
{
    use_outside("pytest-oldest");
    expect_the_suites_results(text_of("%s -m pytest", python("3.9")));
}

Test(pytest, another_plugin_can_still_rerun_tests)
{
    write_file("test_flaky.py", "import driver, pytest; driver.start()\n"
                                "sizes = [0, 1 << 20]\n"
                                "@pytest.mark.flaky(reruns=1)\n"
                                "def test_leaks_once():\n"
                                "    size = sizes.pop()\n"
                                "    if size: driver.leak(size)\n");
    expect_contains(sh_ok(PYTEST "--gputrace test_flaky.py").out, "1 passed, 1 rerun");
}

Test(pytest, with_pytorch_workspaces_are_no_leak_and_holders_are_named)
{
    use_outside("pytorch/site-packages");
    /* Recent releases keep their workspaces only on request, and older ones always do. */
    judge_suite("TORCH_CUBLAS_WORKSPACE_CACHE=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 " PYTEST
                "-p gputrace.pytest_plugin",
                "torch_suite.py");
    const char *const graph = failure_of("for_a_loss_with_its_graph");
    expect_contains(graph, text_of("loss_of (torch_suite.py:%d)",
                                   line_of(OWN_PROGRAMS "torch_suite.py", "# the loss")));
    expect_contains(graph, "held by torch_suite.losses[*]");
    expect_contains(failure_of("for_gradients"), "held by <fixture model>");
}

Test(pytest, without_the_option_nothing_changes)
{
    write_file("test_plain.py",
               "import os, pytest\n"
               "@pytest.mark.limit_gpu_memory('plenty')\n"
               "def test_plain(pytestconfig):\n"
               "    assert 'libgputrace' not in open('/proc/self/maps').read()\n"
               "    assert not pytestconfig.pluginmanager.has_plugin('gputrace-checks')\n");
    expect_lacks(sh_ok(PYTEST "--strict-markers test_plain.py").out, "GPU memory");
    expect_no_traces();
}

Test(pytest, a_script_that_calls_pytest_is_refused_with_a_command_that_works)
{
    write_file("script.py", "import pytest, sys\nprint('started')\n"
                            "sys.exit(pytest.main(['--gputrace', 'suite.py::test_clean']))\n");
    const struct ran ran = sh("python3 -S script.py");
    expect_status(ran, 4);
    expect_text(ran.out, "started\n");
    cr_assert(strstr(ran.err, "\n\n    "), "%s", ran.err);
    expect_contains(sh_ok("%s", strstr(ran.err, "\n\n    ")).out, "1 test checked");
}

Test(pytest, traces_are_kept_in_a_chosen_folder_and_the_option_may_be_in_the_settings)
{
    write_file("pytest.ini", "[pytest]\naddopts = --gputrace\n");
    const char *const out =
        sh_ok(PYTEST "--gputrace-output=100%%p --gputrace-peaks=0 suite.py::test_clean").out;
    expect_contains(out, "1 allocated GPU memory");
    expect_lacks(out, "largest peaks");
    expect_contains(sh_ok("gputrace summary 100%%p/").out, "test_clean (suite.py");
}

Test(pytest, a_kill_leaves_no_temporary_trace)
{
    write_file("test_kill.py", "import glob, os\ndef test_kill():\n"
                               "    assert glob.glob('tmp/*/*.gtrace')\n"
                               "    os.kill(os.getpid(), 9)\n");
    expect_status(sh(PYTEST "--gputrace test_kill.py"), 128 + SIGKILL);
    expect_no_traces();
}

Test(pytest, suppressions_apply_and_bad_input_is_one_error)
{
    write_file("known.supp", "leak:test_fails_for_a_global\n");
    sh_ok(PYTEST "--gputrace --gputrace-suppressions=known.supp suite.py -k for_a_global");
    const char *const cases[][2] = {
        { PYTEST "--gputrace-suppressions=none.supp", "none.supp: No such file" },
        { PYTEST "--gputrace-output=/dev/null/x", "has no trace" },
        { "GPUTRACE_LIBRARY=none.so " PYTEST, "none.so: No such file" },
        { "GPUTRACE_LIBRARY=$T/package/libplans.so " PYTEST, "did not load the recorder" },
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct ran ran = sh("%s --gputrace suite.py", cases[i][0]);
        expect_status(ran, 4);
        expect_contains(ran.err, cases[i][1]);
    }
}

Test(pytest, tests_that_could_not_be_checked_are_named_and_fail_the_run)
{
    const struct ran blind = sh("GPUTRACE_TENSORS=0 " PYTEST "--gputrace suite.py::test_clean");
    expect_status(blind, 1);
    expect_contains(blind.out, "1 test could not be checked, so the run fails: GPUTRACE_TENSORS=0");

    write_file("conftest.py", "import pytest\n"
                              "def pytest_runtest_protocol(item):\n"
                              "    item.ihook.pytest_runtest_logreport(report=pytest.TestReport(\n"
                              "        item.nodeid, item.location, {}, 'passed', None, 'call'))\n"
                              "    return True\n");
    const struct ran bypassed = sh(PYTEST "--gputrace suite.py::test_clean");
    expect_status(bypassed, 1);
    expect_contains(bypassed.out, "another plugin ran them");
    expect_contains(bypassed.out, "\n    suite.py::test_clean\n");
}

Test(pytest, under_a_protocol_that_reports_at_once_a_leak_is_an_error)
{
    write_file("conftest.py", "from _pytest.runner import runtestprotocol\n"
                              "def pytest_runtest_protocol(item, nextitem):\n"
                              "    return runtestprotocol(item, nextitem=nextitem)\n");
    const struct ran ran = sh(PYTEST "--gputrace suite.py::test_fails_for_a_global");
    expect_status(ran, 1);
    expect_contains(ran.out, "ERROR at teardown");
    expect_contains(ran.out, "held by suite.cache[*]");
}
