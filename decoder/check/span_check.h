/* span_check: judges what a span left behind, by the usual rules, and its peak. */
#pragma once

#include "decoder/analysis/holders.h"
#include "decoder/analysis/spans.h"
#include "decoder/check/report.h"

struct gt_span_limits {
    uint64_t leak_bytes; /* what may be left */
    uint64_t peak_bytes; /* or GT_NO_LIMIT */
};

/* The groups of a growing model that might be a pool's. Keep it from one check to the next. */
struct gt_pool_candidates {
    GT_LIST(struct gt_group *) groups;
    size_t examined;
};

struct gt_span_check {
    struct gt_report report; /* its findings are what was left */
    struct gt_span_limits limits;
    uint64_t peak_bytes, suppressed_bytes;

    /*
     * The part of the peak that was left and is suppressed. The limit does not cover it, or else
     * whichever test came first would be charged for cuBLAS's workspace.
     */
    uint64_t suppressed_peak_bytes;

    bool leaves_too_much, peaks_too_high;
    gt_holders peak_lines; /* empty unless they were asked for, or the peak is too high */
};

struct gt_span_question {
    const struct gt_policy *policy;
    struct gt_span_limits limits;
    struct gt_pool_candidates *pools;
    bool wants_peak_lines; /* looking up their names can be slow */
};

void gt_span_check_run(struct gt_span_check *check, const struct gt_replay *replay,
                       struct gt_marked_span *span, const struct gt_span_question *question);
void gt_span_check_release(struct gt_span_check *check);
