/* What only Arm has, and how traces and packages get from one processor to the other. */
#include <signal.h>

#include "decoder/base/version.h"
#include "tests/clients/arm/arm.h"

#define HAZARDS "$T/arm/hazards "
#define DIST "$ARM/../dist/"
#define ARM_ROOT "$SRC/build/outside/arm/root"

TestSuite(arm, .timeout = 600, .init = use_arm);

static json_t *report(void)
{
    return sh_json("gputrace leaks --format json t.gtrace");
}

Test(arm, a_stack_with_signed_addresses_is_walked_once_and_then_confirmed)
{
    expect_text(sh_ok(HAZARDS "describe_machine").out, "signed 4096\n");
    expect_text(traced(HAZARDS "repeated_stacks").out, "0\n0\n");
    expect_int(int_at(report(), "findings.0.blocks"), 2000);
    expect_text(text_at(report(), "findings.0.stack.0.function"), "repeat_a_stack");
}

Test(arm, a_memo_holds_addresses_of_48_bits)
{
    expect_text(sh_ok("$T/arm/wide_memos").out, "7 7 0 0\n");
}

Test(arm, a_walk_passes_generated_code_or_else_stops_with_no_false_frame)
{
    expect_status(traced(HAZARDS "generated_code"), 0);
    json_t *const findings = at(report(), "findings");
    expect_text(text_at(findings, "0.stack.2.function"), "with_frame_pointer");
    expect_text(text_at(findings, "0.stack.3.function"), "generated_code");
    expect_text(text_at(findings, "1.stack.2.function"), "without_frame_pointer");
    expect_int(count_at(findings, "1.stack"), 3);
}

Test(arm, the_hooks_are_branch_targets)
{
    expect_status(sh(HAZARDS "guarded_code_with_no_target"), 128 + SIGILL);
    expect_status(traced(HAZARDS "guarded_hooks"), 0);
    expect_int(int_at(report(), "leaked_bytes"), 4096);
}

Test(arm, pythons_layout_is_that_of_its_headers_for_arm)
{
    need_outside("arm/python/3.14/bin/python3", "Python 3.14 for Arm");
    expect_status(sh("for include in $SRC/build/outside/arm/python/*/include/python3* " ARM_ROOT
                     "/usr/include/python3*; do\n"
                     "aarch64-linux-gnu-gcc --sysroot=" ARM_ROOT " -w -I$SRC -isystem $include "
                     "$SRC/tests/clients/python/programs/layout.c; qemu-aarch64 a.out; done"),
                  0);
}

Test(arm, nvidias_real_runtime_behaves_the_same_and_its_failed_call_is_recorded)
{
    need_outside("arm/nvidia", "NVIDIA's runtime for Arm");
    unsetenv("LD_LIBRARY_PATH");
    const int no_driver = 35;
    expect_status(sh("$T/arm/real_static"), no_driver);
    expect_status(traced("$T/arm/real_static"), no_driver);
    expect_status(sh("$T/arm/real_shared"), no_driver);
    expect_status(traced("$T/arm/real_shared"), no_driver);
    json_t *const rows =
        rows_where(parse_csv(sh_ok("gputrace csv t.gtrace").out), "event", "alloc");
    expect_text(joined_column(rows, "api"), "cudaMalloc");
    expect_text(joined_column(rows, "result"), "35");
    expect_contains(joined_column(rows, "site"), "any_runtime.c:7)");
}

static void expect_same_output(const char *arguments)
{
    const struct ran here = sh("gputrace %s", arguments), there = sh("$ARM/gputrace %s", arguments);
    cr_expect_gt(strlen(here.out), 100, "%s", arguments);
    expect_text(there.out, here.out);
    expect_int(there.status, here.status);
}

Test(arm, the_command_for_arm_reads_every_golden_trace_as_this_one_does)
{
    sh_ok("cp $SRC/tests/golden/*.gtrace* . && zstd -dq --rm *.zst");
    for (char *rest = sh_ok("ls *.gtrace").out; *rest;) {
        const char *const trace = strsep(&rest, "\n");
        expect_same_output(text_of("leaks --format json %s", trace));
        expect_same_output(text_of("summary --format json %s", trace));
        expect_same_output(text_of("csv %s", trace));
    }
}

Test(arm, and_finds_names_and_lines_in_binaries_for_x86_64)
{
    sh_ok("LD_LIBRARY_PATH=$HOST_T/../sim GPUTRACE_OUTPUT=t.gtrace "
          "LD_PRELOAD=$HOST_T/../libgputrace.so $HOST_T/watch/service 300 65536 0 exit");
    expect_contains(sh("$ARM/gputrace leaks t.gtrace").out, "service.c:");
    expect_same_output("leaks t.gtrace");
    expect_same_output("metrics t.gtrace");
}

/* The command is run with only the files of its package, and a glibc. */
static void expect_package_to_work(const char *prefix, const char *root)
{
    expect_status(
        sh("GPUTRACE_OUTPUT=t.gtrace LD_PRELOAD=$PWD/%s/libexec/gputrace/libgputrace.so " HAZARDS
           "generated_code",
           prefix),
        0);
    const struct ran ran = sh("qemu-aarch64 -L %s %s/bin/gputrace leaks t.gtrace", root, prefix);
    expect_status(ran, 1);
    expect_contains(ran.out, "    with_frame_pointer (");
    expect_contains(
        sh_ok("qemu-aarch64 -L %s %s/bin/gputrace top --once t.gtrace", root, prefix).out,
        "hazards");
}

Test(arm, the_wheel_works_on_the_glibc_of_its_tag)
{
    need_outside("toolchain/aarch64/packages.txt", "the wheel's toolchain for Arm");
    sh_ok(
        "PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --no-index --no-compile "
        "--target wheel "
        "--platform manylinux_2_34_aarch64 --only-binary :all: " DIST "*.whl\n"
        "cd wheel/share/doc/gputrace/bundled && ls libdw1/copyright libevent/ORIGIN LGPL-3.0.txt");
    expect_package_to_work(
        "wheel", "$SRC/build/outside/toolchain/aarch64/prefix/aarch64-conda-linux-gnu/sysroot");
}

Test(arm, the_deb_names_its_libraries_and_works_with_them)
{
    const char *const fields = sh_ok("dpkg-deb -x " DIST "gputrace_" GT_VERSION "_arm64.deb deb && "
                                     "dpkg-deb -f " DIST "gputrace_" GT_VERSION "_arm64.deb")
                                   .out;
    expect_contains(fields, "Architecture: arm64\n");
    expect_contains(fields, " libdw1 ");
    expect_package_to_work("deb/usr", ARM_ROOT);
}
