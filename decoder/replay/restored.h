/*
 * restored: what analyses need to know about a replay that begins at a checkpoint.
 *
 * A replay begins at one if it was told to seek, or if the trace has "rolled", which means that the
 * recorder dropped its oldest events to stay within GPUTRACE_KEEP.
 */
#pragma once

#include "decoder/replay/replay.h"

/* Whether this is the item that tells observers that a checkpoint has been restored. */
static inline bool gt_item_ends_checkpoint(const struct gt_item *item)
{
    return item->record && item->record->type == GT_REC_CHECKPOINT_END;
}

/* Starts from the newest checkpoint and reads to the end, for a caller that needs no events. */
void gt_replay_run_to_end(struct gt_replay *replay);

/*
 * Reads no more than it takes to describe the process: the checkpoint that a seek to that time
 * finds, or else the first few records. The replay must not be run afterwards.
 */
void gt_replay_peek(struct gt_replay *replay, uint64_t time_ns);

/* Returns from when the file has every event, which is 0 unless the trace has rolled. */
uint64_t gt_replay_events_from_ns(const struct gt_replay *replay);

/*
 * Returns a sentence such as "the trace keeps every event from 2026-01-31 03:12:45 UTC (6.03 h into
 * the run)", or NULL if the trace has not rolled.
 */
const char *gt_replay_rolled_text(const struct gt_replay *replay);

/* The last part of that sentence, from the date on. */
const char *gt_moment_in_run_text(uint64_t start_wall_ns, uint64_t time_ns);

/* Warns with that sentence, followed by what it means for the output, if the trace has rolled. */
void gt_replay_warn_if_rolled(const struct gt_replay *replay, const char *consequence);

/* Those of a report's traces that have rolled, and the one whose events begin last. */
struct gt_rolled_traces {
    size_t count;
    uint64_t start_wall_ns, events_from_ns;
};

/* Counts a trace, unless its events_from_ns is 0. */
void gt_rolled_traces_add(struct gt_rolled_traces *rolled, uint64_t start_wall_ns,
                          uint64_t events_from_ns);

/* Returns one sentence for them all, like that of gt_replay_rolled_text. */
const char *gt_rolled_traces_text(const struct gt_rolled_traces *rolled, size_t trace_count);

#define GT_COVERS_WHOLE_RUN "totals, leaks, peaks and growth cover the whole run"
