/* CuPy, numba and JAX. needs.sh installs them with `pip --target`, outside any site-packages. */
#include "tests/clients/libraries/libraries.h"

#include <stdlib.h>

TestSuite(python_libraries, .timeout = 300);

/* Runs programs/use_LIBRARY.py. With -S, Python sees no package that the machine happens to have.
 */
static struct outcome run_script(const char *library, const char *arguments)
{
    if (sh("test -d $SRC/build/outside/%s", library).status)
        skip_for_want_of(text_of("build/outside/%s", library));
    return run_gated(text_of("-- env LD_LIBRARY_PATH=$SIM/complete:$T/libraries/%s:$SIM "
                             "PYTHONPATH=$SRC/build/outside/%s "
                             "python3 -B -S $SRC/" PROGRAMS "use_%s.py %s",
                             library, library, library, arguments));
}

static struct outcome run_jax(const char *allocator, const char *arguments)
{
    setenv("JAX_PLATFORMS", "cuda", 1);
    setenv("JAX_SKIP_CUDA_CONSTRAINTS_CHECK", "1", 1);
    setenv("XLA_PYTHON_CLIENT_ALLOCATOR", allocator, 1);
    setenv("SIM_DEVICES", "1", 1);
    return run_script("jax", arguments);
}

static void expect_growth(struct outcome run, const char *script, int64_t bytes)
{
    expect_found_at(run.report, script, "# the result");
    expect_text(text_at(run.report, "findings.0.type"), "growth");
    expect_int(int_at(run.report, "findings.0.bytes"), bytes);
}

Test(python_libraries, cupys_pool_is_not_a_leak_and_is_unchecked)
{
    const struct outcome run = run_script("cupy", "healthy");
    expect_no_findings(run.report);
    expect_suppressed(run.report, "CuPy", int_at(run.counters, "pool_bytes"));
    expect_int(int_at(run.report, "unchecked_bytes"), int_at(run.counters, "pool_bytes"));
}

Test(python_libraries, the_holder_of_cupy_arrays_is_named_with_their_shape)
{
    setenv("GPUTRACE_HOLDERS", "1", 1);
    json_t *const holders = at(run_script("cupy", "leaking no_pool").report, "findings.0.holders");
    expect_text(json_dumps(holders, JSON_COMPACT),
                "[{\"path\":\"kept[*]\",\"bytes\":62914560,\"blocks\":60,\"dtype\":\"uint8\","
                "\"shape\":[1048576],\"has_other_shapes\":false}]");
}

Test(python_libraries, kept_cupy_arrays_that_make_the_pool_grow_are_found_at_their_line)
{
    const struct outcome run = run_script("cupy", "leaking");
    expect_growth(run, "use_cupy.py", int_at(run.counters, "kept_bytes"));
}

Test(python_libraries, without_its_pool_each_cupy_array_is_checked)
{
    json_t *const healthy = run_script("cupy", "healthy no_pool").report;
    expect_no_findings(healthy);
    expect_int(int_at(healthy, "unchecked_bytes"), 0);

    const struct outcome run = run_script("cupy", "leaking no_pool");
    expect_growth(run, "use_cupy.py", int_at(run.counters, "kept_bytes"));
}

Test(python_libraries, the_frees_that_numba_put_off_are_not_a_leak)
{
    const struct outcome run = run_script("numba", "healthy");
    expect_no_findings(run.report);
    expect_suppressed(run.report, "numba", int_at(run.counters, "pending_bytes"));
    expect_int(int_at(run.report, "unchecked_bytes"), 0);
}

Test(python_libraries, kept_numba_arrays_are_found_at_their_line)
{
    const struct outcome run = run_script("numba", "leaking");
    expect_growth(run, "use_numba.py", int_at(run.counters, "kept_bytes"));
    expect_int(count_at(run.report, "findings"), 1);
}

/* Despite its name, `platform` is a pool too in JAX 0.10. */
Test(python_libraries, xlas_pool_is_not_a_leak_and_is_unchecked)
{
    const char *const allocators[] = { "default", "platform" };
    for (size_t i = 0; i < sizeof allocators / sizeof *allocators; i++) {
        const struct outcome run = run_jax(allocators[i], "healthy");
        expect_no_findings(run.report);
        cr_expect_gt(int_at(run.counters, "pool_bytes"), 0);
        expect_int(int_at(run.report, "unchecked_bytes"), int_at(run.counters, "pool_bytes"));
    }
}

Test(python_libraries, with_cuda_async_each_jax_array_is_checked)
{
    setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false", 1);
    const struct outcome healthy = run_jax("cuda_async", "healthy");
    expect_no_findings(healthy.report);
    expect_int(int_at(healthy.report, "unchecked_bytes"), 0);
    cr_expect_lt(int_at(healthy.report, "peak_bytes"), GIB);

    const struct outcome leaking = run_jax("cuda_async", "leaking");
    expect_growth(leaking, "use_jax.py",
                  int_at(leaking.counters, "kept_bytes") - int_at(healthy.counters, "kept_bytes"));
}
