/* The page of a trace that has dropped its oldest events. */
#include "tests/clients/page/page.h"
#include "tests/scenarios/rolled/long_run.h"
#include "tests/scenarios/summary/summarise.h"

TestSuite(page_rolled, .timeout = BROWSER_TIMEOUT);

Test(page_rolled, the_chart_covers_the_dropped_part_with_its_peak_its_failure_and_its_growth)
{
    use_long_run("rolled");
    sh_ok("gputrace report -o page.html t.gtrace");
    json_t *const summary = summary_with("");
    const int64_t from_ns = int_at(summary, "events_from_ns");
    json_t *const seen = browse(
        text_of("button=End button=Failure point=%ld point=%ld", from_ns / 2, from_ns / 10 * 9));
    json_t *const opened = at(seen, "0");
    expect_contains(text_at(opened, "text"), "keeps every event from");
    expect_contains(text_at(opened, "marks"), "every event from here on");
    expect_int(int_at(opened, "moment.bytes"), PEAK_BYTES);
    expect_int(int_at(opened, "moment.time"), int_at(summary, "devices.0.peak_time_ns"));
    expect_int(sum_where(at(opened, "flame"), "text", "warm_up", "bytes"), 1024 * MIB);
    expect_int(int_at(seen, "1.moment.bytes"), LEAKS * MIB);
    expect_int(int_at(seen, "2.moment.bytes"), 64 * MIB);
    expect_contains(text_at(seen, "2.moment.notes"), "ask_too_much");

    expect_contains(text_at(seen, "3.moment.notes"), "events of this time were dropped");
    cr_expect_gt(int_at(item_named(at(seen, "3.legend"), "short-lived"), "bytes"), 0);
    cr_expect_lt(sum_where(at(seen, "3.flame"), "text", "remember", "bytes"),
                 sum_where(at(seen, "4.flame"), "text", "remember", "bytes"));
}
