/* RMM's own pool, out of the wheels of each release that the recorder knows. */
#include "tests/clients/libraries/libraries.h"

#include <signal.h>
#include <stdlib.h>

#include "tests/scenarios/keep/same_results.h"

TestSuite(rmm, .timeout = 120);

static const char *const releases[] = { "26.6", "26.8", "26.10" };
#define FOR_EACH_RELEASE(release) \
    for (const char *const *release = releases; \
         release < releases + sizeof releases / sizeof *releases; release++)

static const char *wheels_of(const char *release)
{
    if (sh("test -d $SRC/build/outside/rmm/%s", release).status)
        skip_for_want_of(text_of("build/outside/rmm/%s", release));
    return text_of("$SRC/build/outside/rmm/%s", release);
}

/* The device has room for a context and the pool's 64 MiB, and 26 MiB more. */
static json_t *report_of(const char *release, const char *how)
{
    wheels_of(release);
    if (strcmp(how, "growing"))
        setenv("SIM_DEVICE_BYTES", text_of("%lld", 390 * MIB), 1);
    const struct ran ran =
        sh("rm -f t.gtrace*; gputrace run -o t.gtrace -- $T/libraries/rmm/%s/use_rmm %s", release,
           how);
    /* A program that aborts leaves its few events in the live file, where they cannot be rolled. */
    if (ran.status != 128 + SIGABRT)
        expect_same_results_after_rolling("t.gtrace", 1, 1);
    return sh_json("gputrace leaks --fail-on leak,growth,out_of_memory --format json t.gtrace");
}

static json_t *newest(const char *how)
{
    return report_of("26.10", how);
}

static int64_t peak_of_blocks(void)
{
    return int_at(sh_json("gputrace summary --format json t.gtrace"),
                  "processes.0.devices.0.tensors.peak_bytes");
}

static void expect_leak(json_t *report, const char *mark, int64_t blocks)
{
    expect_found_at(report, "use_rmm.cc", mark);
    expect_int(int_at(report, "leaked_bytes"), blocks * MIB);
    expect_text(text_at(report, "findings.0.type"), "leak");
    expect_int(int_at(report, "findings.0.blocks"), blocks);
    expect_int(int_at(report, "findings.0.bytes"), blocks * MIB);
    expect_int(int_at(report, "unchecked_bytes"), 0);
}

static void expect_explained(const char *why, const char *advice)
{
    const char *const texts[] = { sh("gputrace leaks t.gtrace").out,
                                  sh("gputrace summary t.gtrace").out };
    for (size_t i = 0; i < 2; i++) {
        expect_contains(texts[i], why);
        expect_contains(texts[i], advice);
        cr_expect_null(strcasestr(texts[i], "torch"), "%s", texts[i]);
    }
    expect_lacks(texts[0], "tensor");
}

Test(rmm, each_hooked_name_is_defined_by_one_release_and_called_through_the_linker)
{
    sh_ok("nm -D --defined-only $LIB | grep -o '_ZN3rmm.*' | sort >hooks");
    FOR_EACH_RELEASE(release) {
        const char *const wheels = wheels_of(*release);
        sh_ok("nm -D --defined-only %s/librmm/lib64/librmm.so | grep -owFf hooks | sort >defined; "
              "readelf -rW %s/librmm/lib64/librmm.so %s/rmm/pylibrmm/memory_resource/*.so | "
              "grep JUMP_SLOT | grep -owFf hooks | sort -u >called; cat defined >>all",
              wheels, wheels, wheels);
        expect_text(sh_ok("wc -l <defined").out, "3\n");
        expect_text(sh_ok("cat called").out, sh_ok("cat defined").out);
    }
    expect_text(sh_ok("sort all").out, sh_ok("cat hooks").out);
}

Test(rmm, a_healthy_pool_is_clean_and_checked_even_if_it_is_never_used)
{
    const char *const uses[] = { "healthy", "unused" };
    for (size_t i = 0; i < 2; i++) {
        json_t *const report = newest(uses[i]);
        expect_no_findings(report);
        expect_int(int_at(report, "unchecked_bytes"), 0);
    }
}

Test(rmm, a_block_that_is_never_freed_is_a_leak_though_the_pool_is_destroyed)
{
    FOR_EACH_RELEASE(release)
        expect_leak(report_of(*release, "leaking"), "// the leak", 3);
    expect_contains(sh("gputrace leaks t.gtrace").out,
                    "leak: 3.0 MiB in 3 blocks of RMM's pool on device 0; never freed, but swept "
                    "up when its pool was destroyed");
    expect_status(sh("gputrace leaks --kinds device t.gtrace"), 1);
    expect_status(sh("gputrace leaks --kinds pinned t.gtrace"), 0);
}

Test(rmm, of_a_pool_that_is_kept_only_the_free_part_is_suppressed)
{
    json_t *const report = newest("kept");
    expect_leak(report, "// the leak", 3);
    expect_suppressed(report, "RMM", 61 * MIB);
}

Test(rmm, a_pool_of_pinned_memory_is_checked_as_pinned_memory)
{
    expect_leak(newest("pinned"), "// the leak", 3);
    expect_status(sh("gputrace leaks --kinds device t.gtrace"), 0);
    newest("pinned_limited");
    expect_explained("a limit of its own", "maximum_pool_size");
    expect_contains(sh("gputrace leaks t.gtrace").out, "30.0 MiB of pinned host memory");
    expect_contains(sh("gputrace leaks t.gtrace").out, "40.0 MiB  1 block from");
}

Test(rmm, threads_can_share_a_pool)
{
    json_t *const report = newest("threads");
    expect_found_at(report, "use_rmm.cc", "// the leak");
    expect_int(int_at(report, "leaked_bytes"), 20 * MIB);
}

Test(rmm, kept_blocks_are_growth_at_their_line_and_the_pools_growth_is_not_reported)
{
    json_t *const report = newest("growing");
    expect_found_at(report, "use_rmm.cc", "// the result");
    expect_int(count_at(report, "findings"), 1);
    expect_text(text_at(report, "findings.0.type"), "growth");
    expect_int(int_at(report, "findings.0.bytes"), 100 * MIB);
}

Test(rmm, a_block_that_is_freed_after_a_reset_is_no_leak)
{
    expect_no_findings(newest("reset"));
}

Test(rmm, an_exception_that_ends_the_program_is_explained)
{
    FOR_EACH_RELEASE(release) {
        json_t *const report = report_of(*release, "limited");
        expect_found_at(report, "use_rmm.cc", "// the request");
        expect_text(text_at(report, "findings.0.type"), "out_of_memory");
        expect_int(int_at(report, "findings.0.bytes"), 30 * MIB);
        expect_explained("a limit of its own", "raise the maximum_pool_size");
    }
}

Test(rmm, each_cause_of_running_out_gets_advice_that_suits_rmm)
{
    newest("full");
    expect_explained("the memory was in use",
                     text_of("use_rmm.cc:%d), or free it before this request",
                             line_of(PROGRAMS "use_rmm.cc", "// the table")));
    newest("fragmented");
    expect_explained("in no one piece (the largest was 8.0 MiB)", "a larger initial_pool_size");
    newest("outside");
    expect_explained("the memory was cached", "make this request through RMM too");
}

Test(rmm, the_program_catches_the_same_exceptions_and_is_recorded_afterwards)
{
    FOR_EACH_RELEASE(release) {
        expect_leak(report_of(*release, "recovering"), "// the leak", 3);
        expect_contains(sh("gputrace leaks t.gtrace").out, "ran out of memory 3 times");
        expect_contains(sh("gputrace leaks t.gtrace").out, "and recovered;");
        const char *const command =
            text_of("$T/libraries/rmm/%s/use_rmm recovering 2>&1 | grep ^caught", *release);
        expect_text(sh_ok("LD_PRELOAD=$LIB %s", command).out, sh_ok("%s", command).out);
    }
}

Test(rmm, a_pool_on_a_pool_counts_once)
{
    expect_no_findings(newest("nested"));
    FOR_EACH_RELEASE(release) {
        expect_leak(report_of(*release, "nested_leaking"), "// the leak", 3);
        expect_int(peak_of_blocks(), 4 * MIB);
    }
    expect_leak(newest("nested_whole"), "// the whole segment", 1);
    expect_found_at(newest("nested_limited"), "use_rmm.cc", "// the request");
    expect_lacks(sh("gputrace summary t.gtrace").out, "earlier failure");
}

Test(rmm, regions_in_a_block_take_its_place_and_end_with_it)
{
    expect_no_findings(newest("announcing"));
    expect_text(
        sh_ok("gputrace export --format rmm --memory tensor t.gtrace | cut -d, -f3,5 | xargs").out,
        "Action,Size allocate,16777216 free,16777216 allocate,1048576 allocate,1048576 "
        "free,1048576 free,1048576 allocate,33554432 free,33554432\n");
}

Test(rmm, what_another_resource_keeps_of_the_pool_is_unchecked_and_no_leak)
{
    json_t *const report = newest("fixed_size");
    expect_no_findings(report);
    expect_int(int_at(report, "unchecked_bytes"), 8 * MIB);
}

Test(rmm, with_tensors_turned_off_the_pool_is_unchecked)
{
    setenv("GPUTRACE_TENSORS", "0", 1);
    json_t *const report = newest("leaking");
    expect_no_findings(report);
    expect_int(int_at(report, "unchecked_bytes"), 64 * MIB);
}

/* Python loads librmm with RTLD_LOCAL. The package needs NumPy and CUDA's bindings, as numba does.
 */
Test(rmm, the_python_package_gets_leaks_and_growth_by_line)
{
    if (sh("test -d $SRC/build/outside/numba").status)
        skip_for_want_of("build/outside/numba");
    if (sh("python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'").status)
        skip_on_this_machine("Python 3.11 or later");
    FOR_EACH_RELEASE(release) {
        const struct ran ran = sh(
            "gputrace run --fail-on leak,growth --format json --report r.json -- env "
            "LD_LIBRARY_PATH=$SIM/complete:$SIM PYTHONPATH=%s:$SRC/build/outside/numba python3 -B "
            "-S $SRC/" PROGRAMS "use_rmm.py $T/libraries/rmm/%s/librmm_device.so",
            wheels_of(*release), *release);
        expect_text(ran.out, "refused\n");
        json_t *const findings = at(sh_json("cat r.json"), "findings");
        expect_int(json_array_size(findings), 2);
        const struct {
            const char *type, *mark;
            int64_t bytes;
        } expected[] = { { "leak", "# the leak", 3 * MIB },
                         { "growth", "# the result", 100 * MIB } };
        for (size_t i = 0; i < 2; i++) {
            json_t *const found = rows_where(findings, "type", expected[i].type);
            expect_int(int_at(found, "0.bytes"), expected[i].bytes);
            expect_contains(
                text_at(found, "0.site"),
                text_of("use_rmm.py:%d)", line_of(PROGRAMS "use_rmm.py", expected[i].mark)));
        }
    }
}
