/*
 * spans: what the parts of a run that the Python package has marked allocated, and still hold.
 *
 * A span takes the GPU memory that any thread allocates while the span is counting, and follows it
 * until it is freed. It takes tensors, and those of CUDA's blocks that are not segments, so no byte
 * counts twice. Spans may overlap in any way.
 */
#pragma once

#include "decoder/model/model.h"

/* A span's blocks of one group. */
struct gt_span_share {
    const struct gt_group *group;
    struct gt_amount live;
    struct gt_saved at_peak;
};

/* "gt_span" is taken, by a run of bytes. */
struct gt_marked_span {
    uint64_t id;
    uint64_t marks; /* how many of its records have been read */
    bool is_counting;

    /* These are up to date after gt_span_catch_up. */
    uint64_t live_bytes, peak_bytes, peak_count;
    GT_LIST(struct gt_span_share *) shares;

    /* How many memory events the recorder had dropped when the span began. */
    uint64_t dropped_before;

    /* Private. */
    struct gt_table share_index, members;
    size_t plain_members; /* those that are not tensors */
    GT_LIST(struct gt_span_change) changes;
    uint64_t applied_changes;
    struct gt_census latest_census; /* only its description; the members have the paths */
};

struct gt_span_watch {
    struct gt_model *model;
    GT_LIST(struct gt_marked_span *) open;
};

/* Call it before the replay runs. `spans` must not move afterwards. */
void gt_span_watch_observe(struct gt_span_watch *spans, struct gt_model *model);
void gt_span_watch_release(struct gt_span_watch *spans);

/* Records of a span that is not open are ignored, so open it before they are written. */
struct gt_marked_span *gt_span_open(struct gt_span_watch *spans, uint64_t id);
void gt_span_close(struct gt_span_watch *spans, struct gt_marked_span *span);

void gt_span_catch_up(struct gt_marked_span *span);

static inline struct gt_amount gt_span_share_at_peak(const struct gt_marked_span *span,
                                                     const struct gt_span_share *share)
{
    return gt_saved_amount(&share->at_peak, span->peak_count, share->live);
}

/*
 * Returns what the latest census says of the span's live blocks. Its `occasion` is 0 if there has
 * been none since the span stopped counting. The caller releases it.
 */
struct gt_census gt_span_census(const struct gt_marked_span *span);
