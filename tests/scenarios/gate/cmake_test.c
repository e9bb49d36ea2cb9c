#include "tests/scenarios/gate/gate.h"

TestSuite(cmake, .timeout = 300);

static void configure(const char *options)
{
    unsetenv("MAKEFLAGS");
    sh_ok("cp -r $SRC/tests/scenarios/gate/project 'my source' && cmake -S 'my source' -B build "
          "-DCMAKE_BUILD_TYPE=Debug -Dgputrace_DIR=$(dirname $LIB)/cmake/gputrace %s",
          options);
}

static bool passes(const char *target)
{
    return !sh("cmake --build build --target %s", target).status;
}

Test(cmake, a_leak_check_is_red_for_a_leak_and_green_once_it_is_mended)
{
    configure("");
    sh_ok("touch build/fault");
    cr_expect_not(passes("app-leak-check"));
    expect_contains(sh_ok("cat build/gputrace/app-leak-check.txt").out, "app.c:11");
    cr_expect_not(passes("gputrace-leak-checks"));
    cr_expect_not(passes("family"));
    cr_expect_not(passes("searched"));
    expect_contains(sh_ok("cat build/gputrace/searched.txt").out, "(all lost)");
    cr_expect(passes("parent accepted budgeted elsewhere kept gputrace-profiles"));
    expect_contains(sh_ok("cat build/gputrace/kept.txt").out, "still reachable from g_kept");
    expect_valid_junit("'build/my reports/accepted.xml'");
    expect_contains(sh_ok("cat build/gputrace/app-profile.summary.txt").out, "4.0 KiB");

    sh_ok("rm -r build/fault build/gputrace");
    cr_expect(passes("gputrace-all"));
    expect_status(sh("cd build/gputrace && ls app-profile.csv family.txt"), 0);

    sh_ok("touch 'my source/other fault'");
    cr_expect_not(passes("elsewhere"));

    sh_ok("touch build/fault && cmake -DGPUTRACE_ENABLED=OFF build");
    cr_expect(passes("gputrace-all app-leak-check"));
}

Test(cmake, ctest_memcheck_counts_a_leak_and_fails_its_test_alone)
{
    configure("");
    sh_ok("cmake --build build && touch build/fault");
    const struct ran red = sh("cd build && ctest -T memcheck");
    cr_expect_neq(red.status, 0);
    expect_contains(red.out, "1 tests failed out of 3");
    expect_contains(red.out, "uses_cuda (Failed)");
    expect_contains(red.out, "Memory leak - 1\n");
    expect_text(xpath("build/Testing/*/DynamicAnalysis.xml", "sum(//Results/Defect)"), "1");

    sh_ok("cmake '-DMEMORYCHECK_COMMAND_OPTIONS=--max-leak 4KiB' build");
    expect_status(sh("cd build && ctest -T memcheck -R uses_cuda"), 0);

    sh_ok("rm build/fault && cmake -DMEMORYCHECK_COMMAND_OPTIONS= build");
    expect_status(sh("cd build && ctest -T memcheck"), 0);
    expect_text(xpath("build/Testing/*/DynamicAnalysis.xml", "sum(//Results/Defect)"), "0");
}

Test(cmake, the_sanitizer_log_has_a_record_for_each_failure)
{
    expect_status(sh("gputrace --log-file log --tool memcheck --leak-check full " APP
                     "weights=8 double_free"),
                  1);
    const char *const log = sh_ok("cat log").out;
    expect_contains(log, "========= Leaked 8 bytes at 0x");
    expect_contains(log, "on CUDA API call to cudaFree.\n");
    expect_contains(log, "========= ERROR SUMMARY: 2 errors\n");
    expect_status(sh("gputrace --tool memcheck sh -c 'exit 7'"), 7);
}
