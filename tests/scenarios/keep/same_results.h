/* Compares the reports on a whole trace with those on the same trace after it has rolled. */
#pragma once

#include "tests/support/support.h"

static inline void remove_notes_on_rolling(json_t *notes)
{
    for (size_t i = json_array_size(notes); i--;) {
        const char *const note = json_string_value(json_array_get(notes, i));
        if (note && strstr(note, "keeps every event from"))
            json_array_remove(notes, i);
    }
}

/* Returns the report without what only a rolled trace has, and sets *has_rolled. */
static inline json_t *report_in(const char *folder, const char *verb, bool *has_rolled)
{
    json_t *const report = sh_json("cd %s; gputrace %s --format json t.gtrace", folder, verb);
    json_t *const process = at(report, "processes.0");
    *has_rolled = !json_object_del(process, "events_from_ns");
    remove_notes_on_rolling(at(report, "notes"));
    remove_notes_on_rolling(at(process, "notes"));
    return report;
}

/* The arguments after the path are those of programs/reroll.c. */
static inline void expect_same_results_after_rolling(const char *path, long long keep_bytes,
                                                     int chunk_items)
{
    sh_ok("rm -rf whole rolled; mkdir whole rolled; cp %s whole/t.gtrace\n"
          "$T/keep/reroll whole/t.gtrace rolled/t.gtrace %lld %d",
          path, keep_bytes, chunk_items);
    static const char *const verbs[] = { "leaks --kinds all --min-growth 0",
                                         "summary --by category" };
    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++) {
        bool has_whole_rolled, has_rolled;
        json_t *const whole = report_in("whole", verbs[i], &has_whole_rolled);
        json_t *const rolled = report_in("rolled", verbs[i], &has_rolled);
        cr_expect(has_rolled && !has_whole_rolled, "%s is too short to roll", path);
        if (json_equal(whole, rolled))
            continue;
        json_dump_file(whole, "whole.json", JSON_INDENT(1));
        json_dump_file(rolled, "rolled.json", JSON_INDENT(1));
        cr_expect_fail("%s differs for %s:\n%s", verbs[i], path,
                       sh("diff -U 5 whole.json rolled.json | sed -n 1,60p").out);
    }
    sh_ok("rm -r whole rolled");
}
