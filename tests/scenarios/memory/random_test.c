/* The model against the simulator's ledger, with which it shares no code. */
#include "tests/scenarios/memory/judge.h"

#define CHECKPOINTS_PER_RUN 40

TestSuite(memory_random, .timeout = 5 * SLOW_MACHINE_SECONDS);

/* The seed fixes each thread's calls, and how they interleave is left to chance. There are no
 * stacks, since naming them at each checkpoint would take most of the time. */
static void check_seed(unsigned seed, const char *settings)
{
    const struct ran ran =
        traced("GPUTRACE_STACK_DEPTH=0 SIM_DEVICES=3 SEED=%u %s $T/memory/scenarios random_calls",
               seed, settings);
    cr_assert_eq(ran.status, 0, "seed %u: %s", seed, ran.err);
    cr_assert_eq(json_array_size(checkpoints()), CHECKPOINTS_PER_RUN);
    live_at_checkpoints(ran.out);

    json_t *const leaks = sh_json("gputrace leaks --format json t.gtrace");
    cr_expect(json_is_true(at(leaks, "complete")));
    expect_int(json_array_size(rows_where(at(leaks, "findings"), "type", "bad_free")), 0);
    expect_same_results_after_rolling("t.gtrace", 1, 97);
    sh_ok("rm t.gtrace");
}

/* MEMORY_SEED picks another seed, for a longer search. */
Test(memory_random, live_bytes_match_the_ledger_throughout)
{
    const char *const seed = getenv("MEMORY_SEED");
    check_seed(seed ? (unsigned)strtoul(seed, NULL, 10) : 1, "");
}

Test(memory_random, live_bytes_match_the_ledger_without_cupti)
{
    check_seed(2, "GPUTRACE_CUPTI=off");
}

Test(memory_random, live_bytes_match_the_ledger_when_frees_return_late)
{
    check_seed(3, "SIM_LINGER=cuMemFree:300");
}

Test(memory_random, live_bytes_match_the_ledger_when_graph_launches_return_late)
{
    check_seed(4, "SIM_LINGER=cuGraphLaunch:300");
}

Test(memory_random, live_bytes_match_the_ledger_when_unmaps_return_late)
{
    check_seed(5, "SIM_LINGER=cuMemUnmap:300");
}
