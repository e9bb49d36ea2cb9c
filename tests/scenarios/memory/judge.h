/*
 * judge: runs the scenario that has the current test's name, and puts the reports into short text.
 *
 * At every checkpoint of a scenario, the model's live bytes must equal the simulator's own. The
 * reports must also be the same if the trace rolls after every item.
 */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#include "tests/scenarios/keep/same_results.h"

#define SLOW_MACHINE_SECONDS 120

/* The time of each checkpoint, in order. */
static inline json_t *checkpoints(void)
{
    json_t *const rows = parse_csv(sh_ok("gputrace csv t.gtrace").out);
    return rows_where(rows_where(rows, "event", "export"), "result", "1");
}

static inline json_t *device_entry(json_t *process, int device)
{
    size_t i;
    json_t *entry;
    json_array_foreach(at(process, "devices"), i, entry) {
        if (int_at(entry, "device") == device)
            return entry;
    }
    return NULL;
}

/* Gives MiB, as in "3 0, 1 0" for two checkpoints on two devices. */
static inline const char *live_at_checkpoints(const char *ledger)
{
    const char *text = "";
    size_t i;
    json_t *mark, *const marks = checkpoints();
    json_array_foreach(marks, i, mark) {
        json_t *const report =
            sh_json("gputrace summary --format json --at %sns t.gtrace", text_at(mark, "time_ns"));
        for (int device = 0; !device || *ledger == ' '; device++) {
            json_t *const entry = device_entry(at(report, "processes.0"), device);
            const long long model = entry ? int_at(entry, "live_bytes") : 0;
            char *end;
            const long long simulated = strtoll(ledger, &end, 10);
            ledger = end;
            cr_expect_eq(model, simulated, "checkpoint %zu, device %d: %lld bytes, not %lld", i,
                         device, model, simulated);
            text = text_of("%s%s%g", text, device ? " " : i ? ", " : "", (double)model / MIB);
        }
    }
    cr_expect_leq(strlen(ledger), 1, "the trace lacks checkpoints");
    return text;
}

static inline const char *describe_finding(json_t *finding)
{
    const char *const type = text_at(finding, "type");
    if (!strcmp(type, "bad_free"))
        return text_of("bad_free %s", text_at(finding, "api"));
    const char *text = text_of("%s %s", type, text_at(finding, "kind"));
    if (json_is_integer(at(finding, "device")))
        text = text_of("%s on %d", text, (int)int_at(finding, "device"));
    if (int_at(finding, "bytes"))
        text = text_of("%s, %g MiB", text, (double)int_at(finding, "bytes") / MIB);
    if (int_at(finding, "blocks") != 1)
        text = text_of("%s, %d blocks", text, (int)int_at(finding, "blocks"));
    if (json_is_string(at(finding, "held_by")))
        text = text_of("%s, by %s", text, text_at(finding, "held_by"));
    return json_is_true(at(finding, "swept")) ? text_of("%s, swept", text) : text;
}

static inline int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* In alphabetical order, as in "leak device on 0, 1 MiB, swept; leak pool on 1, 2 MiB". */
static inline const char *describe_findings(json_t *leaks)
{
    const char *each[64], *text = "";
    const size_t count = count_at(leaks, "findings");
    cr_assert_leq(count, sizeof each / sizeof *each);
    for (size_t i = 0; i < count; i++)
        each[i] = describe_finding(json_array_get(at(leaks, "findings"), i));
    qsort(each, count, sizeof *each, compare_texts);
    for (size_t i = 0; i < count; i++)
        text = text_of("%s%s%s", text, i ? "; " : "", each[i]);
    return text;
}

static inline json_t *expect_findings(const char *options, const char *findings)
{
    json_t *const leaks = sh_json("gputrace leaks --format json %s t.gtrace", options);
    const char *const found = describe_findings(leaks);
    cr_expect_str_eq(found, findings, "\n found: %s\nwanted: %s", found, findings);
    expect_text(text_at(leaks, "verdict"), *findings ? "failed" : "clean");
    return leaks;
}

/* Returns the leak report. */
static inline json_t *judge(const char *live_mib, const char *findings)
{
    const struct ran ran = traced("$T/memory/scenarios %s", criterion_current_test->name);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    const char *const live = live_at_checkpoints(ran.out);
    cr_expect_str_eq(live, live_mib, "\n  live: %s\nwanted: %s", live, live_mib);
    expect_same_results_after_rolling("t.gtrace", 1, 1);
    return expect_findings("", findings);
}

static inline json_t *rows_of(const char *event)
{
    return rows_where(parse_csv(sh_ok("gputrace csv t.gtrace").out), "event", event);
}
