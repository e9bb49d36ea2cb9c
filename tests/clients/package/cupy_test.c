/* The blocks of CuPy's pool. The assertions of most tests are in programs/arrays.py. */
#include "tests/clients/package/package.h"

static void use_cupy(void)
{
    use_package();
    use_outside("cupy");
    setenv("LD_LIBRARY_PATH", sh_ok("printf %%s $SIM/complete:$T/libraries/cupy:$SIM").out, 1);
}

TestSuite(cupy_pool, .init = use_cupy, .timeout = 300);

SCENE(cupy_pool, arrays, blocks_are_recorded_on_every_thread)
SCENE(cupy_pool, arrays, a_pool_that_was_in_use_before_the_import_is_recorded_from_then_on)
SCENE(cupy_pool, arrays, the_users_allocator_is_respected)
SCENE(cupy_pool, arrays, a_block_behaves_as_it_does_without_us)

Test(cupy_pool, the_work_areas_of_cached_plans_are_suppressed)
{
    expect_status(sh("LD_PRELOAD=$LIB:$T/package/libplans.so python3 -S arrays.py "
                     "the_work_areas_of_cached_plans_are_suppressed"),
                  0);
}

Test(cupy_pool, the_import_alone_shows_a_leak_that_does_not_make_the_pool_grow)
{
    const struct ran ran = traced("python3 -S arrays.py leak_inside_the_pool");
    expect_status(ran, 0);
    expect_text(ran.err, "");
    json_t *const report = sh_json("gputrace leaks --format json t.gtrace");
    expect_int(int_at(report, "unchecked_bytes"), 0);
    expect_text(text_at(report, "findings.0.type"), "growth");
    expect_text(text_at(report, "findings.0.api"), "CuPy");
    expect_int(int_at(report, "findings.0.bytes"), 400 * (64 * KIB));
    expect_contains(text_at(report, "findings.0.site"),
                    text_of("arrays.py:%d", line_of(OWN_PROGRAMS "arrays.py", "# the leak")));
    expect_lacks(sh_ok("gputrace export --format folded --weight allocated t.gtrace").out,
                 "_cupy.py");
}

Test(cupy_pool, without_the_recorder_cupy_is_left_alone)
{
    expect_text(sh_ok("python3 -S -c 'import gputrace, cupy; "
                      "print(type(cupy.empty(1).data.mem).__name__)'")
                    .out,
                "PooledMemory\n");
}
