/* That the benchmark measures what it says. No test here judges a time. */
#include "tests/clients/corpus/pytorch.h"
#include "tests/support/support.h"

#define WORKLOAD "LD_LIBRARY_PATH=$SIM/fast GPUTRACE_CUPTI=off $T/bench/workload "
#define BENCH "python3 -B $SRC/tests/bench --events 8192 --runs 1 "

TestSuite(bench, .timeout = 300);

static void need_heaptrack(void)
{
    if (sh("command -v heaptrack").status)
        skip_for_want_of("heaptrack");
}

static size_t distinct_sites(json_t *rows)
{
    json_t *const sites = json_object(), *row;
    size_t i;
    json_array_foreach(rows, i, row)
        json_object_set(sites, text_at(row, "site"), json_true());
    return json_object_size(sites);
}

Test(bench, the_workload_has_256_sites_20_frames_deep_and_1024_live_blocks)
{
    expect_status(traced(WORKLOAD "churn 20000 2"), 0);
    json_t *const rows = parse_csv(sh_ok("gputrace csv t.gtrace").out);
    json_t *const allocations = rows_where(rows, "event", "alloc");
    json_t *const frees = rows_where(rows, "event", "free");
    expect_int(json_array_size(allocations) + json_array_size(frees), 20000);
    expect_int(distinct_sites(allocations), 256);
    expect_int(distinct_sites(frees), 256);

    json_t *const report = sh_json("gputrace leaks --format json t.gtrace");
    expect_int(int_at(report, "leaked_blocks"), 1024);
    expect_text(text_at(report, "findings.0.stack.19.function"), "layer_19");
    expect_text(text_at(report, "findings.0.stack.20.function"), "churn");
}

Test(bench, every_part_gives_its_rows_and_says_that_the_driver_is_simulated)
{
    need_heaptrack();
    const char *const table = sh_ok(BENCH "--build $T/.. --without training").out;
    const char *const wanted[] = { "Simulated driver",
                                   "full stacks, two threads",
                                   "per launch",
                                   "trace size",
                                   "heaptrack_print",
                                   "million rows/s",
                                   "start-up",
                                   "recorder's peak memory",
                                   "`summary` at 10",
                                   "30 Python frames",
                                   "from its first event",
                                   "for the last 1%",
                                   "256 busy threads, against 2" };
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        expect_contains(table, wanted[i]);
}

Test(bench, a_name_picks_one_part)
{
    need_heaptrack();
    const char *const table = sh_ok(BENCH "--build $T/.. launch").out;
    expect_contains(table, "per launch");
    expect_lacks(table, "allocate+free");
    expect_status(sh(BENCH "lunch"), 2);
}

Test(bench, the_training_step_is_measured_beside_pytorchs_recorder_and_with_a_rolling_trace)
{
    need_heaptrack();
    use_pytorch();
    const struct ran ran = sh_ok(BENCH "--build $T/.. --keep 4MiB training launch");
    expect_contains(ran.out, "`_record_memory_history`: ");
    expect_contains(ran.out, "added to the training step, GPUTRACE_KEEP=4MiB");
    expect_contains(ran.out, "two threads, GPUTRACE_KEEP=4MiB");
    if (!strstr(ran.err, "perf cannot run"))
        expect_contains(ran.out, "share of the training step's CPU samples |");
}

Test(bench, a_sample_is_ours_if_we_caused_it_and_not_if_we_only_forwarded_the_call)
{
    write_file("judge.py",
               "from samples import is_ours\n"
               "hook, main = ('hook', '/x/libgputrace.so'), ('main', '/bin/app')\n"
               "kernel, libc = ('fault', '[kernel.kallsyms]'), ('memcpy', '/lib/libc.so.6')\n"
               "assert is_ours('gputrace-pack', [kernel])\n"
               "assert is_ours('app', [hook, main]) and is_ours('app', [kernel, libc, hook])\n"
               "assert is_ours('app', [libc, ('cuCtxGetCurrent', '/x/libcuda.so.1'), hook])\n"
               "assert not is_ours('app', [libc, ('cuLaunchKernel', '/x/libcuda.so.1'), hook])\n"
               "assert not is_ours('app', [kernel, libc, main])\n");
    expect_status(sh("PYTHONPATH=$SRC/tests/bench python3 -B judge.py"), 0);
}

Test(bench, a_library_that_records_nothing_gets_no_figure)
{
    need_heaptrack();
    sh_ok("ln -s $T tests && ln -s $SIM sim && cc -shared -xc /dev/null -o libgputrace.so");
    const struct ran ran = sh(BENCH "--build . launch");
    expect_status(ran, 1);
    expect_contains(ran.err, "gputrace recorded nothing");
    expect_lacks(ran.out, "per launch");
}
