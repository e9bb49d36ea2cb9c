/* Choosing a band, a frame or a row, and rows that stand for several call stacks. */
#include <inttypes.h>

#include "tests/clients/page/page.h"

TestSuite(page_filter, .timeout = BROWSER_TIMEOUT);

#define BEAM_BYTES (3 * 2560 * MIB)

static void expect_narrowed_to(json_t *seen, int64_t bytes)
{
    expect_int(int_at(seen, "filter.bytes"), bytes);
    expect_int(int_at(item_named(at(seen, "legend"), "outside the filter"), "bytes"),
               int_at(seen, "moment.bytes") - bytes);
}

static void expect_as_opened(json_t *seen, json_t *opened)
{
    static const char *const parts[] = { "legend", "flame", "sites", "filter", "painted" };
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        cr_expect(json_equal(at(seen, parts[i]), at(opened, parts[i])), "%s differs", parts[i]);
}

Test(page_filter, a_band_filters_the_flame_graph_and_the_table)
{
    const int64_t peak_ns = int_at(page_of("$T/page/trainer"), "devices.0.peak_time_ns");
    json_t *const seen =
        browse(text_of("'click=#legend :text(\"beam_search\")' button=End button=Peak "
                       "'button=Clear filter' double=%" PRId64 "=1e9",
                       peak_ns));
    expect_lacks(text_at(seen, "0.text"), "Clear filter");
    expect_narrowed_to(at(seen, "1"), BEAM_BYTES);
    expect_int(int_at(seen, "1.flame.0.bytes"), BEAM_BYTES);
    expect_int(count_at(seen, "1.sites"), 1);
    expect_contains(text_at(seen, "2.text"), "Nothing within the filter is live");
    expect_as_opened(at(seen, "4"), at(seen, "0"));
    expect_contains(text_at(seen, "5.filter.conditions"), "load_weights");
}

Test(page_filter, a_frame_filters_the_chart_and_the_table_at_every_moment)
{
    page_of("$T/page/trainer");
    json_t *const seen =
        browse("'click=#flame :text(\"beam_search\")' button=End button=Peak "
               "'click=#flame button' 'click=#flame :text(\"beam_search\")' key=Escape");
    expect_narrowed_to(at(seen, "1"), BEAM_BYTES);
    expect_int(sum_where(at(seen, "1.sites"), "text", "", "peak"), BEAM_BYTES);
    expect_int(int_at(seen, "2.filter.bytes"), 0);
    cr_expect(json_equal(at(seen, "3.flame"), at(seen, "1.flame")));
    expect_as_opened(at(seen, "4"), at(seen, "0"));
    expect_as_opened(at(seen, "6"), at(seen, "0"));
}

Test(page_filter, a_row_filters_the_chart_and_the_flame_graph)
{
    page_of("$T/page/trainer");
    json_t *const seen =
        browse("'click=#site-rows td.number' 'click=#site-rows td:last-child button'");
    expect_narrowed_to(at(seen, "1"), BEAM_BYTES);
    expect_int(int_at(seen, "1.flame.0.bytes"), BEAM_BYTES);
    expect_int(count_at(seen, "1.sites"), count_at(seen, "0.sites"));
    expect_as_opened(at(seen, "2"), at(seen, "0"));
}

Test(page_filter, stacks_that_read_the_same_are_one_row_that_unfolds)
{
    page_of("$T/page/scenarios two_ways_to_one_row");
    json_t *const seen = browse("'click=td summary' 'click=.member td.number' 'click=td summary'");
    expect_int(count_at(seen, "0.sites"), 1);
    expect_contains(text_at(seen, "0.sites.0.text"), "2 stacks");
    expect_int(int_at(seen, "0.sites.0.peak"), 5 * MIB);
    /* The two never held their most at the same time. */
    expect_int(int_at(seen, "0.sites.0.most"), 5 * MIB);

    expect_int(count_at(seen, "1.sites"), 3);
    expect_contains(text_at(seen, "1.sites.1.text"), "scenes.c");
    cr_expect_str_neq(text_at(seen, "1.sites.1.text"), text_at(seen, "1.sites.2.text"));
    expect_int(int_at(seen, "1.sites.1.most"), 5 * MIB);
    expect_int(int_at(seen, "1.sites.2.most"), 3 * MIB);
    expect_int(int_at(seen, "2.filter.bytes"), 5 * MIB);
    expect_int(count_at(seen, "3.sites"), 1);
}

Test(page_filter, a_row_of_many_stacks_unfolds_a_few_at_a_time)
{
    page_of("ROUNDS=5000 SITES=512 $T/page/scenarios crowd");
    json_t *const seen = browse("search=descend 'click=td summary' 'button=Show more stacks'");
    /* A row names three callers, and each of them is one of two lines. */
    expect_int(count_at(seen, "1.sites"), 8);
    expect_int(count_at(seen, "2.sites"), 8 + 25);
    expect_int(count_at(seen, "3.sites"), 8 + 512 / 8);
    for (int i = 1; i <= 512 / 8; i++) {
        json_t *const sites = at(seen, "3.sites");
        const char *const text = text_at(json_array_get(sites, i), "text");
        expect_int(json_array_size(rows_where(sites, "text", text)), 1);
    }
}

Test(page_filter, a_program_with_no_model_is_offered_no_choices_that_need_one)
{
    page_of("$T/page/trainer");
    json_t *const seen = browse("find=BEAM find=nothing-like-it");
    expect_text(text_at(seen, "0.pressed"), "By site,My code,Peak");
    static const char *const absent[] = { "By category", "By module", "All Python",
                                          "Largest modules" };
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        expect_lacks(text_at(seen, "0.text"), absent[i]);
    expect_int(int_at(seen, "1.found.bytes"), BEAM_BYTES);
    expect_text(text_at(seen, "2.found.text"), "no frame matches");

    /* This one has Python frames and tensors, but they are not a model's. */
    sh_ok("gputrace report -o page.html $SRC/tests/golden/format-1-stored.gtrace");
    json_t *const old = browse("'button=All Python'");
    expect_contains(text_at(old, "0.pressed"), "Tensors,By site,My code");
    expect_lacks(text_at(old, "0.text"), "By category");
    expect_contains(json_dumps(at(old, "1.flame"), 0), "job.py");
}
