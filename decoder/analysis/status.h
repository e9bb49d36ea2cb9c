/*
 * status: what one process holds right now, and how fast that grows. `top` and `metrics` show it.
 *
 * A status stays valid after its model is gone. All its texts are kept texts.
 */
#pragma once

#include "decoder/analysis/breakdown.h"
#include "decoder/replay/replay.h"
#include "decoder/symbols/stack.h"

/* A line of code, a category or a module. Tensors count in place of their segments. */
struct gt_status_row {
    const char *name;
    const struct gt_stack *stack; /* of its fastest-growing part, or else its largest */
    struct gt_amount held;
    double per_second;
    uint8_t kind; /* only for a line */

    /* Private: the figures of the part that `stack` is from. */
    uint64_t part_bytes;
    double part_per_second;
};

typedef GT_LIST(struct gt_status_row) gt_status_rows;

/* One GPU, or with GT_NO_DEVICE the process's host memory and any memory on no known device. */
struct gt_place_status {
    int device;
    const char *name, *uuid; /* NULL if unknown */
    uint64_t total_bytes, peak_bytes;
    enum gt_sharing sharing;
    uint64_t live_bytes[GT_KIND_COUNT]; /* of CUDA's own blocks, so tensors have none */
    uint64_t tensor_bytes;
    uint64_t held_bytes;   /* the sum of the rows */
    uint64_t cached_bytes; /* free within an allocator's segments, or within CUDA's pools */
    bool has_usage;
    struct gt_usage usage; /* the driver's latest figure */
    double per_second;
    double seconds_until_full; /* negative if nothing fills it */

    gt_status_rows rows[GT_BY_MODULE + 1]; /* largest first; there are none by range */
};

struct gt_status {
    const char *host, *program, *label;
    const char *name; /* the program, with its script if it has one, as in "python train.py" */
    int64_t rank;
    uint64_t pid, run_id, trace_id;
    enum gt_ending ending;
    uint64_t allocations, launches, failures, lost_events;
    bool has_holes;
    bool has_died_of_failure;
    const char *failure_site; /* of the last failure for lack of memory, or NULL */
    GT_LIST(struct gt_place_status) places;

    uint64_t stamp; /* private: the rows are worked out again only when this changes */
};

/* The status starts as zeros. Without `wants_purposes`, it has rows only by line. */
void gt_status_update(struct gt_status *status, const struct gt_replay *replay,
                      bool wants_purposes);
void gt_status_release(struct gt_status *status);

/* Returns NULL if no line is growing. */
const struct gt_status_row *gt_fastest_line(const struct gt_place_status *place);

/* For qsort: rows by their growth, fastest first, and then by size. */
int gt_status_rows_by_growth(const void *left, const void *right);
