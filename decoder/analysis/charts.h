/*
 * charts: all that the page draws of one process: memory over time, activity and failures.
 *
 * This takes a second replay of the trace, because what is worth keeping depends on how the run
 * ended: which sites are the largest, which failures are the last, and whether there are GPU times.
 */
#pragma once

#include "decoder/analysis/lanes.h"
#include "decoder/analysis/tracks.h"
#include "decoder/replay/replay.h"

/* A call that failed for lack of memory. The tracks of its place have a pinned state for it. */
struct gt_charted_failure {
    uint64_t number, time_ns;
    int place;
    bool
        was_retried; /* an allocator's attempt, which the model counts as part of a later failure */
    struct gt_event event;
    struct gt_shortage shortage;
};

struct gt_charts {
    struct gt_model *finished; /* from the first replay */
    struct gt_replay replay;   /* the second */
    struct gt_tracks *tracks;
    struct gt_lanes *lanes;
    GT_LIST(struct gt_charted_failure) failures;

    /* Private. */
    uint64_t failures_seen, failures_at_each_end;
    bool has_resumed; /* a checkpoint has been restored in full */
};

/*
 * Of more than max_failures, it keeps the first few and the last few. max_remainders is for
 * gt_tracks_plan. If the trace can no longer be opened, it warns and returns false.
 */
bool gt_charts_read(struct gt_charts *charts, const char *path, struct gt_model *finished,
                    size_t max_failures, size_t max_remainders);
void gt_charts_release(struct gt_charts *charts);
