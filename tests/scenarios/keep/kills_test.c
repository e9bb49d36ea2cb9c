/* Kills a process while it writes checkpoints and rolls, and holds its trace against its tally. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/scenarios/keep/programs/tally.h"
#include "tests/support/support.h"
#include "trace/format/bytes.h"

TestSuite(roll_kills, .timeout = 3600);

/* Adds up a figure of the sites whose innermost frame is that thread's own function. */
static uint64_t sum_for(json_t *sites, int thread, const char *figure)
{
    uint64_t sum = 0;
    size_t i;
    json_t *site;
    json_array_foreach(sites, i, site) {
        if (!strcmp(text_at(site, "stack.0.function"), text_of("thread_%d", thread)))
            sum += int_at(site, figure);
    }
    return sum;
}

/* Returns whether the trace has rolled. A thread's call in progress may count either way. */
static bool check_trace(const char *run)
{
    struct marathon_tally tally;
    const int fd = open("tally", O_RDONLY);
    cr_assert_eq(read(fd, &tally, sizeof tally), sizeof tally);
    close(fd);
    json_t *const summary = sh_json("gputrace summary --format json .");
    json_t *const process = at(summary, "processes.0");
    uint64_t launches = 0;
    for (int i = 0; i < MARATHON_THREADS; i++) {
        const uint64_t allocations = sum_for(at(process, "busiest_sites"), i, "blocks");
        const uint64_t frees = allocations - sum_for(at(process, "held"), i, "blocks");
        const uint64_t more_allocations = allocations - tally.threads[i].allocations;
        const uint64_t more_frees = frees - tally.threads[i].frees;
        cr_assert(more_allocations <= 1 && more_frees <= 1 - more_allocations,
                  "%s: thread %d has %ld allocations and %ld frees too many", run, i,
                  (long)more_allocations, (long)more_frees);
        launches += tally.threads[i].launches;
    }
    cr_assert_leq(int_at(process, "coverage.launches") - launches, MARATHON_THREADS, "%s", run);
    const bool has_rolled = at(process, "events_from_ns");
    json_decref(summary);

    /* Unlike summary, an export of totals reads every chunk that the file has. */
    const char *const warnings = sh_ok("gputrace export --format folded -o /dev/null t.gtrace").err;
    cr_assert(!strstr(warnings, "damaged"), "%s: %s", run, warnings);
    return has_rolled;
}

static unsigned setting(const char *name, unsigned fallback)
{
    const char *const text = getenv(name);
    return text ? (unsigned)strtoul(text, NULL, 10) : fallback;
}

/* The scenario's argument is from `least` to `most`. Returns how many of the traces had rolled. */
static unsigned kill_at_random(const char *keep, const char *scenario, int least, int most,
                               int status)
{
    const unsigned kills = setting("KILLS_EACH", 2), first_seed = setting("KILL_SEED", 1);
    unsigned seed = first_seed + (unsigned)gt_hash_text(scenario), rolled = 0;
    for (unsigned i = 0; i < kills; i++) {
        const char *const run =
            text_of("%s %d", scenario, least + rand_r(&seed) % (most - least + 1));
        const struct ran ran = sh("rm -f t.gtrace*; timeout -k 1 300 env GPUTRACE_KEEP=%s "
                                  "GPUTRACE_CUPTI=off GPUTRACE_OUTPUT=t.gtrace LD_PRELOAD=$LIB "
                                  "$T/keep/marathon %s",
                                  keep, run);
        cr_assert_eq(ran.status, status, "%s: status %d\n%s", run, ran.status, ran.err);
        cr_assert(status || access("t.gtrace.next", F_OK), "%s left half a roll behind", run);
        rolled += check_trace(run);
    }
    cr_log_info("%s: %u kills with seed %u, %u traces had rolled", scenario, kills, first_seed,
                rolled);
    return rolled;
}

Test(roll_kills, every_call_that_returned_outlives_a_kill_at_any_moment)
{
    cr_expect_gt(kill_at_random("4MiB", "killed_after_calls", 0, 150000, 128 + SIGKILL), 0);
}

/* A roll makes about 18 writes and renames. */
Test(roll_kills, every_call_that_returned_outlives_a_kill_during_a_roll)
{
    kill_at_random("4MiB", "killed_in_write", 1, 40, 128 + SIGKILL);
}

/* A checkpoint is its header, its chunks, and then the file's header. */
Test(roll_kills, every_call_that_returned_outlives_a_kill_during_a_checkpoint)
{
    expect_int(kill_at_random("off", "killed_in_write", 1, 3, 128 + SIGKILL), 0);
}

Test(roll_kills, an_exit_during_a_roll_loses_nothing_and_leaves_no_other_file)
{
    kill_at_random("4MiB", "exits_while_rolling", 0, 1, 0);
}
