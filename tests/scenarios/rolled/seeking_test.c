/* A verb that starts from a checkpoint gives what it would after reading every event. */
#include "tests/scenarios/rolled/long_run.h"
#include "tests/scenarios/summary/summarise.h"

TestSuite(seeking, .timeout = 300);

/* --by range makes summary read from the start, and only adds its own rows. */
static void expect_same_as_whole_pass(const char *options)
{
    json_t *const whole = summary_with(text_of("--by range %s", options));
    json_object_del(whole, "ranges");
    json_t *const sought = summary_with(options);
    const char *key;
    json_t *value;
    json_object_foreach(whole, key, value)
        cr_expect(json_equal(value, json_object_get(sought, key)), "%s: %s differs", options, key);
}

Test(seeking, summary_is_the_same_at_any_moment)
{
    use_long_run("whole");
    json_t *const process = summary_with("");
    cr_expect_null(at(process, "events_from_ns"));
    cr_expect(json_is_true(at(process, "contexts.0.unused")));
    expect_same_as_whole_pass("");
    expect_same_as_whole_pass("--at -1ms");
    for (int third = 1; third < 3; third++)
        expect_same_as_whole_pass(
            text_of("--at %ldns", int_at(process, "duration_ns") * third / 3));
}

Test(seeking, since_counts_what_the_events_of_that_time_show)
{
    use_long_run("whole");
    const int64_t since_ns = int_at(summary_with(""), "duration_ns") * 2 / 3;
    const char *const counts =
        sh_ok("gputrace csv t.gtrace | LC_ALL=C grep -F ,alloc, | awk -F, '$2 >= %ld { all++; "
              "kept += /remember/ } END { print all, kept }'",
              since_ns)
            .out;
    char *rest;
    const int64_t all = strtoll(counts, &rest, 10), kept = strtoll(rest, NULL, 10);
    expect_int(int_at(summary_with(text_of("--since %ldns", since_ns)), "held.0.blocks"), kept);
    json_t *const by_range = summary_with(text_of("--by range --since %ldns", since_ns));
    expect_int(count_at(by_range, "ranges"), 1);
    expect_text(text_at(by_range, "ranges.0.range"), "epoch / job / step");
    expect_int(int_at(by_range, "ranges.0.allocations"), all);
    expect_int(int_at(by_range, "ranges.0.held_blocks"), kept);
}

Test(seeking, a_neighbour_is_shown_as_it_was_at_the_failure)
{
    sh_ok("GPUTRACE_OUTPUT=%%p.gtrace LD_PRELOAD=$LIB " LONG_RUN " 30000 sibling 25000");
    json_t *const report = sh_json("gputrace leaks --format json .");
    expect_int(int_at(report, "findings.0.neighbours.0.held_bytes"), (64 + 300) * MIB);
}
