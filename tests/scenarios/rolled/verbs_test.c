/* What the verbs say about a trace that has dropped its oldest events. */
#include "tests/scenarios/rolled/long_run.h"
#include "tests/scenarios/summary/summarise.h"

TestSuite(rolled_verbs, .timeout = 300);

#define KEEPS "keeps every event from"
#define WHOLE_RUN "totals, leaks, peaks and growth cover the whole run"

static int64_t use_rolled_trace(void)
{
    use_long_run("rolled");
    return int_at(summary_with(""), "events_from_ns");
}

Test(rolled_verbs, every_report_says_from_when_it_has_every_event)
{
    const int64_t from_ns = use_rolled_trace();
    const char *const reports[] = { "leaks",
                                    "leaks --format json",
                                    "leaks --format markdown",
                                    "leaks --format github",
                                    "leaks --format valgrind",
                                    "leaks --format sanitizer",
                                    "summary",
                                    "summary --format json",
                                    "report",
                                    "diff t.gtrace",
                                    "diff --format json t.gtrace" };
    for (size_t i = 0; i < sizeof reports / sizeof *reports; i++)
        cr_expect(strstr(sh("gputrace %s t.gtrace", reports[i]).out, WHOLE_RUN), "%s", reports[i]);
    const char *const lists[] = { "csv",
                                  "kernels",
                                  "export --format rmm",
                                  "export --format massif",
                                  "export --format callgrind",
                                  "export --format folded",
                                  "export --format torch-snapshot",
                                  text_of("export --format perfetto --until %ldns",
                                          from_ns + 1000) };
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        expect_contains(sh_ok("gputrace %s -o /dev/null t.gtrace", lists[i]).err, KEEPS);
    expect_contains(sh_ok("cp t.gtrace u.gtrace; gputrace summary t.gtrace u.gtrace").out,
                    "2 of the 2 traces dropped old events");

    json_t *const report = sh_json("gputrace leaks --format json t.gtrace");
    expect_int(int_at(report, "processes.0.events_from_ns"), from_ns);
    cr_expect_geq(number_from(sh("gputrace csv t.gtrace | sed -n '2{p;q}' | cut -d, -f2")),
                  from_ns);
}

Test(rolled_verbs, dropped_events_are_a_gap_only_for_a_question_that_needs_them)
{
    const int64_t from_ns = use_rolled_trace();
    expect_status(sh("gputrace leaks --fail-on none t.gtrace"), 0);
    expect_status(sh("gputrace leaks --range step t.gtrace"), 1);
    expect_status(sh("gputrace leaks --range step --fail-on none t.gtrace"), 3);
    const struct ran dropped = sh("gputrace leaks --range load --fail-on leak t.gtrace");
    expect_int(dropped.status, 3);
    expect_contains(dropped.out, "before then was not checked");
    /* A range that was already open is judged by the rest, and not by the weights before it. */
    json_t *const open = sh_json("gputrace leaks --range job --format json t.gtrace");
    const int64_t since = int_at(summary_with(text_of("--since %ldns", from_ns)), "held.0.bytes");
    cr_expect(since > 0 && since < LEAKS * MIB);
    expect_int(int_at(open, "leaked_bytes"), since);

    const struct ran early = sh("gputrace summary --at %ldns t.gtrace", from_ns - 1);
    expect_int(early.status, 2);
    expect_text(early.out, "");
    expect_contains(early.err, "--at is too early");
    expect_int(int_at(summary_with(text_of("--at %ldns", from_ns)), "duration_ns"), from_ns);
    expect_int(int_at(summary_with("--since 1ns"), "held.0.bytes"), LEAKS * MIB);
    expect_status(sh("gputrace export --format perfetto --until 1ms -o out t.gtrace"), 2);
}

static json_t *row_of(json_t *process, const char *range)
{
    json_t *const rows = rows_where(at(process, "ranges"), "range", range);
    cr_assert_eq(json_array_size(rows), 1, "%s", range);
    return json_array_get(rows, 0);
}

Test(rolled_verbs, by_range_blames_no_range_for_what_came_before_the_kept_events)
{
    use_rolled_trace();
    json_t *const process = summary_with("--by range");
    expect_int(count_at(process, "ranges"), 2);
    json_t *const dropped = row_of(process, "(before the kept events)");
    json_t *const kept = row_of(process, "epoch / job / step");
    expect_int(int_at(dropped, "at_peak_bytes"), PEAK_BYTES);
    expect_int(int_at(kept, "at_peak_bytes"), 0);
    expect_int(int_at(kept, "allocations"),
               number_from(sh_ok("gputrace csv t.gtrace | LC_ALL=C grep -Fc ,alloc,")));
    expect_int(int_at(dropped, "allocations") + int_at(kept, "allocations"), 2 + STEPS + LEAKS);
    expect_int(int_at(dropped, "held_bytes") + int_at(kept, "held_bytes"), LEAKS * MIB);
    expect_contains(text_at(process, "notes.0"), "ranges are known only from then");
}

/* The weight of the folded stack that ends in this function. */
static int64_t folded(const char *options, const char *function)
{
    return number_from(sh_ok("gputrace export --format folded %s t.gtrace | "
                             "awk '/;%s[^;]*$/ { sum += $NF } END { printf \"%%.0f\", sum }'",
                             options, function));
}

Test(rolled_verbs, exports_cover_the_whole_run_and_stay_well_formed)
{
    use_rolled_trace();
    expect_int(folded("", "warm_up"), 1024 * MIB);
    expect_int(folded("", ""), PEAK_BYTES);
    expect_int(folded("--weight live", ""), LEAKS * MIB);
    expect_int(folded("--weight allocated --blocks", "compute"), STEPS);

    const char *const callgrind = sh_ok("gputrace export --format callgrind t.gtrace").out;
    expect_contains(callgrind, text_of("totals: %lld 2 %lld %d ", PEAK_BYTES, LEAKS * MIB, LEAKS));
    expect_lacks(callgrind, "short-lived");
    const char *const massif = sh_ok("gputrace export --format massif t.gtrace").out;
    expect_contains(massif, text_of("heap_tree=peak\nn2: %lld ", PEAK_BYTES));
    expect_contains(massif, "[short-lived memory]");

    /* Every free has an earlier allocation of its size, and what is left is what leaked. */
    expect_int(number_from(sh_ok("gputrace export --format rmm t.gtrace | awk -F, '"
                                 "$3 == \"allocate\" { if ($4 in live) exit 1; live[$4] = $5 } "
                                 "$3 == \"free\" { if (live[$4] != $5) exit 1; delete live[$4] } "
                                 "END { for (each in live) count++; print count }'")),
               LEAKS);
}

Test(rolled_verbs, run_keeps_its_trace_small_and_stores_the_names_of_dropped_events)
{
    expect_status(sh("gputrace run --keep 4095KiB -- true"), 2);
    expect_status(sh("gputrace run --keep much -- true"), 2);
    const struct ran ran = sh("cp " LONG_RUN " app\n"
                              "gputrace run --keep 4MiB --error-exitcode 9 -o t.gtrace -- ./app %d",
                              STEPS);
    expect_int(ran.status, 9);
    expect_contains(ran.err, KEEPS);
    expect_lacks(ran.err, "no names were stored");
    sh_ok("rm app");
    json_t *const process = summary_with("");
    expect_contains(text_at(process, "devices.0.peak_holders.0.site"), "warm_up");
    expect_contains(text_at(process, "out_of_memory.site"), "ask_too_much");
    expect_contains(sh_ok("gputrace symbolize t.gtrace").err, "already has names");
}

Test(rolled_verbs, a_neighbour_that_dropped_the_moment_of_a_failure_gives_no_figures)
{
    sh_ok("GPUTRACE_KEEP=4MiB GPUTRACE_OUTPUT=%%p.gtrace LD_PRELOAD=$LIB " LONG_RUN " sibling %d",
          STEPS);
    json_t *const report = sh_json("gputrace leaks --format json .");
    expect_text(text_at(report, "findings.0.type"), "out_of_memory");
    expect_int(count_at(report, "findings.0.neighbours"), 0);
    expect_contains(json_dumps(at(report, "notes"), 0), "no longer has the events of that moment");
}

Test(rolled_verbs, follow_has_every_event_while_the_trace_rolls)
{
    sh_ok("mkfifo go paused\n"
          "GPUTRACE_KEEP=4MiB GPUTRACE_OUTPUT=t.gtrace LD_PRELOAD=$LIB " LONG_RUN
          " wait $(printf '4000 wait %%.0s' {1..12}) <go >paused &\n"
          "exec 3>go 4<paused; read -u 4\n"
          "(gputrace csv --follow t.gtrace 2>warnings |\n"
          " LC_ALL=C grep -F --line-buffered ,alloc, >rows) 3>&- & follower=$!\n"
          "shown() { until [[ $(grep -sc ,7777, rows) = $1 ]]; do\n"
          "    kill -0 $follower; sleep 0.1; done; }\n"
          "shown 1\n"
          "for part in {2..13}; do echo >&3; read -u 4; shown $part; done\n"
          "echo >&3; wait $follower");
    cr_expect_gt(int_at(summary_with(""), "events_from_ns"), 0);
    expect_lacks(sh_ok("cat warnings").out, "events");
    expect_int(number_from(sh_ok("grep -c compute rows")), 48000);
}

Test(rolled_verbs, follow_says_at_once_that_it_has_fallen_behind)
{
    sh_ok("mkfifo go paused\n"
          "GPUTRACE_KEEP=4MiB GPUTRACE_OUTPUT=t.gtrace LD_PRELOAD=$LIB " LONG_RUN
          " wait 100000 wait <go >paused &\n"
          "exec 3>go 4<paused; read -u 4\n"
          "gputrace csv --follow t.gtrace 2>warnings >rows 3>&- & follower=$!\n"
          "until grep -qs ,7777, rows; do kill -0 $follower; sleep 0.1; done\n"
          "kill -STOP $follower; echo >&3; read -u 4; kill -CONT $follower\n"
          "for try in {1..300}; do grep -q 'have no rows' warnings && break; sleep 0.1; done\n"
          "cp warnings while_running; echo >&3; wait $follower");
    expect_contains(sh_ok("cat while_running").out, "it rolled faster than it was read");
}
