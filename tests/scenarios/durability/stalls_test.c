/* The disk stands still until the program lets it go on, so a call that waited for it would hang.
 */
#include <signal.h>

#include "tests/scenarios/durability/tally.h"

#define STALLS "GPUTRACE_CUPTI=off GPUTRACE_QUIET=1 $T/durability/stalls "

TestSuite(stalls, .timeout = 300);

static struct ran stalled(const char *scenario)
{
    return traced_against("stalled_disk", text_of(STALLS "%s", scenario));
}

static const char *notes_of(json_t *report)
{
    return json_dumps(at(report, "notes"), 0);
}

Test(stalls, launches_are_dropped_first_and_the_verdict_stands)
{
    const struct ran ran = stalled("launches");
    expect_status(ran, 0);
    expect_text(ran.err, "");
    expect_all_pairs(10000);
    const struct tally tally = tally_of("t.gtrace");
    cr_expect_lt(tally.launches, GT_RING_SLOTS);
    /* A few samples may have been dropped too. */
    const uint64_t total = tally.launches + tally.dropped[GT_LOSS_DETAIL];
    cr_expect(total >= 100001 && total < 100100, "%lu", total);
    expect_contains(notes_of(expect_verdict("t.gtrace", "clean")), "items of launches");
    expect_contains(sh_ok("gputrace csv t.gtrace | grep -E ',(launch|free),' | tail -n 1").out,
                    ",launch,");
}

Test(stalls, memory_events_that_must_go_are_counted_and_recording_resumes)
{
    const struct ran ran = stalled("memory");
    expect_status(ran, 0);
    expect_one_line(ran.err, "memory events were dropped");
    const struct tally tally = tally_of("t.gtrace");
    const uint64_t dropped = tally.dropped[GT_LOSS_MEMORY];
    cr_expect_gt(dropped, 0);
    expect_int(tally.allocs + tally.frees + dropped, 2 * 150001 + 1);
    json_t *const report = expect_verdict("t.gtrace", "inconclusive");
    expect_int(int_at(report, "lost_events"), dropped);
    expect_contains(notes_of(report), "memory events");

    /* The stack was first needed while events were being dropped. */
    expect_contains(sh_ok("gputrace export --format folded --weight live t.gtrace").out,
                    "first_seen_in_the_stall");
}

Test(stalls, after_a_kill_the_live_file_says_how_many_events_were_dropped)
{
    expect_status(stalled("memory kill"), 128 + SIGKILL);
    json_t *const report = expect_verdict("t.gtrace", "inconclusive");
    cr_expect_gt(int_at(report, "lost_events"), 0);
    expect_int(count_at(report, "findings"), 0);
}

Test(stalls, after_a_kill_the_live_file_says_that_events_were_only_in_memory)
{
    expect_status(stalled("launches kill"), 128 + SIGKILL);
    expect_contains(notes_of(expect_verdict("t.gtrace", "inconclusive")),
                    "only in the memory of the process");
}

Test(stalls, the_first_call_does_not_wait_for_the_trace_to_be_created)
{
    expect_status(stalled("from_the_start"), 0);
    expect_all_pairs(1000);
    expect_verdict("t.gtrace", "clean");
}

Test(stalls, dropped_ranges_do_not_misnest_the_rest)
{
    expect_status(stalled("ranges"), 0);
    json_t *const rows =
        parse_csv(sh_ok("gputrace csv t.gtrace | grep -E '^seq|,(range_.*|alloc),'").out);
    expect_text(joined_column(rows, "event"),
                "range_start, range_start, range_start, range_end, range_end, "
                "range_start, range_end, alloc, range_end");
    expect_text(joined_column(rows_where(rows, "event", "range_end"), "name"),
                "ends in the stall too, ends in the stall, inner, outer");
}
