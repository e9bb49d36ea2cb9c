/* The page of an ordinary run, used with a pointer and with keys. */
#include <inttypes.h>

#include "tests/clients/page/page.h"

TestSuite(page, .timeout = BROWSER_TIMEOUT);

/* Each of the summary's sites has the same bytes in the flame graph, and the two totals agree. */
static void expect_flame_of(json_t *seen, json_t *holders)
{
    size_t i;
    json_t *holder;
    cr_assert_gt(json_array_size(holders), 0);
    json_array_foreach(holders, i, holder) {
        const char *const site = text_at(holder, "site");
        expect_int(sum_where(at(seen, "flame"), "text", site, "bytes"),
                   sum_where(holders, "site", site, "bytes"));
    }
    expect_int(int_at(seen, "flame.0.bytes"), sum_where(holders, "site", "", "bytes"));
    expect_int(int_at(seen, "moment.bytes"), int_at(seen, "flame.0.bytes"));
}

Test(page, the_peak_the_end_the_failure_and_a_clicked_moment_are_as_in_summary)
{
    json_t *const summary = page_of("$T/page/trainer"), *const device = at(summary, "devices.0");
    json_t *const seen =
        browse(text_of("button=End button=Failure point=%" PRId64 " 'button=By library'",
                       int_at(summary, "out_of_memory.time_ns") / 2));
    json_t *const opened = at(seen, "0");
    expect_contains(text_at(opened, "title"), "failed: 5.9 GiB leaked in 10 blocks");
    expect_contains(text_at(opened, "findings.0"), "log_metrics");
    expect_contains(text_at(opened, "findings.0"),
                    text_of("trainer.c:%d", line_of("tests/scenarios/page/programs/trainer.c",
                                                    "    log_metrics();")));
    expect_int(int_at(opened, "figures.Peak"), int_at(device, "peak_bytes"));
    expect_int(int_at(opened, "figures.Live at the end"), int_at(device, "live_bytes"));
    expect_int(int_at(opened, "figures.Driver's highest sample"),
               int_at(device, "driver.used_bytes"));
    cr_expect_gt(count_at(opened, "samples"), 0);
    expect_text(text_at(opened, "marks"), "peak 26.7 GiB\n64.0 GiB failed");
    expect_int(int_at(opened, "failures.0"), int_at(summary, "out_of_memory.time_ns"));
    expect_int(int_at(opened, "moment.time"), int_at(device, "peak_time_ns"));
    expect_flame_of(opened, at(device, "peak_holders"));
    expect_int(int_at(item_named(at(opened, "legend"), "beam_search"), "bytes"), 3 * 2560 * MIB);

    expect_flame_of(at(seen, "1"), at(summary, "held"));
    expect_flame_of(at(seen, "2"), at(summary, "out_of_memory.holders"));
    expect_contains(text_at(seen, "2.moment.notes"), "64.0 GiB ran out of memory");
    expect_contains(text_at(seen, "2.moment.notes"), "evaluate");

    const int64_t shown_ns = int_at(seen, "3.moment.time");
    cr_expect_lt(llabs(shown_ns - int_at(summary, "out_of_memory.time_ns") / 2),
                 int_at(summary, "duration_ns") / 200);
    json_t *const then =
        sh_json("gputrace summary --format json --at %" PRId64 "ns t.gtrace", shown_ns);
    expect_flame_of(at(seen, "3"), at(then, "processes.0.held"));
    expect_int(int_at(item_named(at(seen, "4.legend"), "trainer"), "bytes"),
               int_at(seen, "3.moment.bytes"));
}

Test(page, ranges_and_kernels_zoom_with_the_memory)
{
    json_t *const summary = page_of("$T/page/trainer");
    /* Only the range "evaluate" has kernels this long. */
    const char *const start_ns =
        sh_ok("gputrace csv t.gtrace | awk -F, '$14 == 36002000 { print $2 }'").out;
    const int64_t middle_ns = strtoll(start_ns, NULL, 10) + 18000000;
    const int64_t reach_ns = int_at(summary, "duration_ns") / 50;
    json_t *const seen = browse(
        text_of("drag=%" PRId64 "=%" PRId64 " hover=lanes=%" PRId64 "=2.5 hover=lanes=%" PRId64
                "=0.5 'button=Zoom out' button=Earlier 'button=Whole run' "
                "hover=memory=%" PRId64 "=1e9 wheel=Shift=-300 wheel=Control=-300",
                middle_ns - reach_ns, middle_ns + reach_ns, middle_ns, middle_ns, middle_ns));
    cr_expect_lt(llabs(int_at(seen, "1.range.start") - (middle_ns - reach_ns)), reach_ns / 10);
    cr_expect_lt(llabs(int_at(seen, "1.range.end") - (middle_ns + reach_ns)), reach_ns / 10);
    expect_int(int_at(seen, "1.moment.time"), int_at(seen, "0.moment.time"));
    expect_lacks(text_at(seen, "1.spans"), "load");
    expect_contains(text_at(seen, "2.tooltip"), "softmax\n36.00 ms");
    expect_contains(text_at(seen, "3.tooltip"), "evaluate");
    cr_expect_gt(int_at(seen, "4.range.end") - int_at(seen, "4.range.start"), 3 * reach_ns);
    cr_expect_lt(int_at(seen, "5.range.start"), int_at(seen, "4.range.start"));
    cr_expect(json_equal(at(seen, "6.range"), at(seen, "0.range")));
    expect_contains(text_at(seen, "7.tooltip"), "load_weights");
    cr_expect(json_equal(at(seen, "8.range"), at(seen, "0.range")));
    cr_expect_gt(int_at(seen, "9.range.start"), 0);
}

Test(page, the_table_sorts_and_searches_and_the_flame_graph_zooms)
{
    json_t *const summary = page_of("$T/page/trainer");
    json_t *const seen =
        browse("'button=At the end' button=Site 'click=th button' 'search=EVALUATE forward' "
               "'click=td summary' search=nothing-like-it "
               "'click=#flame :text(\"beam_search\")' 'button=All frames'");
    expect_int(sum_where(at(seen, "0.sites"), "text", "", "peak"), int_at(summary, "peak_bytes"));
    expect_contains(text_at(seen, "0.sites.0.text"), "beam_search");
    expect_contains(text_at(seen, "1.sites.0.text"), "log_metrics");
    expect_int(int_at(seen, "1.sites.0.end"), int_at(summary, "devices.0.live_bytes"));
    expect_contains(text_at(seen, "2.sites.0.text"), "adam_moments");
    expect_contains(text_at(seen, "3.sites.0.text"), "log_metrics");
    expect_int(count_at(seen, "4.sites"), 2);
    expect_contains(text_at(seen, "4.text"), "2 of 10 call stacks");
    expect_contains(text_at(seen, "5.sites.0.text"), "from cuMemAlloc");
    expect_int(count_at(seen, "6.sites"), 0);
    expect_int(count_at(seen, "7.flame"), 4);
    expect_int(int_at(item_named(at(seen, "7.flame"), "beam_search"), "width"),
               int_at(seen, "0.flame.0.width"));
    expect_contains(text_at(seen, "8.flame.1.text"), "_start");
}

Test(page, it_works_by_keyboard_in_a_narrow_dark_window)
{
    page_of("$T/page/trainer");
    json_t *const seen =
        browse("width=360 scheme=dark 'focus=#zoom-all' key=Tab key=ArrowLeft key=ArrowRight key=+ "
               "key=0 'focus=#flame button' key=ArrowDown key=ArrowRight key=Enter");
    expect_int(int_at(seen, "2.overflow"), 0);
    expect_text(text_at(seen, "4.focused"), "plots");
    expect_int(int_at(seen, "5.moment.bytes"), int_at(seen, "0.moment.bytes") - 2560 * MIB);
    expect_contains(text_at(seen, "6.moment.title"), "the peak");
    cr_expect_lt(llabs(2 * (int_at(seen, "7.range.end") - int_at(seen, "7.range.start")) -
                       int_at(seen, "0.range.end")),
                 10);
    cr_expect(json_equal(at(seen, "8.range"), at(seen, "0.range")));
    expect_contains(text_at(seen, "10.focused"), "14.2 GiB");
    expect_contains(text_at(seen, "11.focused"), "8.2 GiB");
    expect_int(int_at(seen, "12.flame.1.bytes"), 6 * (640 + 768) * MIB);
    expect_int(int_at(seen, "12.flame.1.width"), int_at(seen, "12.flame.0.width"));
}

Test(page, tensors_and_segments_are_never_stacked_together)
{
    json_t *const device = at(page_of("$T/page/pool"), "devices.0");
    json_t *const seen = browse("button=Segments button=End scheme=dark");
    expect_flame_of(at(seen, "0"), at(device, "tensors.peak_holders"));
    expect_int(int_at(seen, "0.moment.time"), int_at(device, "tensors.peak_time_ns"));
    expect_int(int_at(item_named(at(seen, "0.legend"), "all traced memory"), "bytes"), 64 * MIB);
    expect_flame_of(at(seen, "1"), at(device, "peak_holders"));
    expect_int(int_at(seen, "1.figures.Peak"), 64 * MIB);
    /* `painted` looks for the colour of the scheme in use. */
    cr_expect_gt(count_at(seen, "3.painted"), 0);
}

Test(page, each_rank_and_device_can_be_picked)
{
    sh_ok("for rank in 0 1 2; do RANK=$rank FIRST_MIB=$((1 + rank %% 2 * 8)) LD_PRELOAD=$LIB "
          "GPUTRACE_OUTPUT=ranks/$rank.gtrace $T/page/scenarios two_devices_and_the_host; done; "
          "gputrace report -o page.html ranks");
    json_t *const seen =
        browse("select=Device=0 select=Device=-1 select=Process=2 select=Device=0");
    expect_int(count_at(seen, "0.processes"), 3);
    expect_contains(text_at(seen, "0.findings.0"), "in all 3 processes");
    expect_int(int_at(seen, "0.figures.Peak"), 20 * MIB);
    expect_int(int_at(seen, "1.figures.Peak"), 9 * MIB); /* it opens on the rank that leaked most */
    expect_int(int_at(seen, "2.figures.Peak"), 5 * MIB);
    expect_int(int_at(seen, "2.flame.0.bytes"), 5 * MIB);
    expect_int(int_at(seen, "4.figures.Peak"), MIB);
}
