/* report: the findings of one or many traces, and the verdict on them. */
#pragma once

#include "decoder/check/policy.h"
#include "decoder/replay/restored.h"
#include "decoder/replay/runs.h"

enum gt_verdict { GT_CLEAN, GT_FAILED, GT_INCONCLUSIVE };

struct gt_reported_process {
    const char *label, *path, *host, *program;
    int64_t rank;
    uint64_t pid, parent_pid, duration_ns, peak_bytes, leaked_bytes;
    uint64_t events_from_ns; /* 0 unless its trace has rolled */
    bool is_idle;            /* it only asked whether there is a GPU, as launchers do */
};

struct gt_library_total {
    const char *library;
    struct gt_amount amount;
    bool is_pool; /* leaks inside a pool cannot be seen */
};

struct gt_report {
    const struct gt_policy *policy;
    enum gt_verdict verdict;
    bool is_complete, used_cuda, has_running_process;
    uint64_t lost_events, peak_bytes, unchecked_bytes;
    uint64_t ranges_started, ranges_ended; /* of those that the policy names */
    struct gt_amount leaked, live;
    uint64_t live_device_bytes;
    size_t working_processes; /* those that are not idle */
    gt_findings findings;     /* fatal ones, then failing ones, then by size */
    gt_findings held;         /* the findings of type GT_HELD */
    gt_findings suppressed;
    GT_LIST(struct gt_library_total) libraries;
    GT_LIST(struct gt_reported_process) processes;
    gt_texts gaps; /* the reasons why the check is incomplete */
    gt_texts notes;
    gt_texts advice;         /* those of the notes that say what to change in the program */
    const char *rolled_note; /* the note that says from when every event is kept, or NULL */
    gt_texts warnings;       /* about the input, such as a binary that was rebuilt */

    /* Private. */
    struct gt_table index;
    struct gt_runs runs;
    struct gt_rolled_traces rolled;
    bool may_miss_releases, has_census;
    size_t trace_count;
};

/*
 * Reads and judges the traces. Returns false if one is unreadable, and gives the reason as a
 * warning. Release the report in either case.
 */
bool gt_report_build(struct gt_report *report, const struct gt_policy *policy,
                     const gt_texts *traces);

/* The same, but also calls `visit` with each trace's model before destroying that model. */
bool gt_report_build_with(struct gt_report *report, const struct gt_policy *policy,
                          const gt_texts *traces,
                          void (*visit)(void *context, struct gt_model *model), void *context);

/* Adds a gap that only the caller knows of, and updates the verdict. */
void gt_report_add_gap(struct gt_report *report, const char *gap);

/* The first failure for lack of memory that ended a process, or NULL. */
const struct gt_exhaustion *gt_report_exhaustion(const struct gt_report *report);

void gt_report_release(struct gt_report *report);

const char *gt_verdict_word(enum gt_verdict verdict);
