/*
 * keeper: decides when a trace gets a checkpoint, and when it rolls.
 *
 * To keep a trace within a size, the keeper takes a checkpoint once the file has filled a quarter
 * of it, and holds that in memory. The next file will be this checkpoint and what follows it. The
 * trace rolls just before the two files would together be too large. The trace itself therefore
 * varies between about one third and two thirds of the size.
 */
#pragma once

#include "preload/checkpoint/follower.h"

struct gt_keeper {
    struct gt_output *output;
    uint64_t keep_bytes; /* 0 if the trace does not roll */

    bool needs_model; /* set it to have a model even of a short trace */

    /* Private. */
    struct gt_follower follower;      /* it has no model until the trace is long enough */
    struct gt_packed_checkpoint base; /* the start of the next file; it has no body until taken */
    uint64_t roll_offset;             /* the trace rolls when the follower gets here */
    uint64_t checkpoint_seq, checkpoint_bytes, bytes_since_checkpoint, longest_chunk_bytes;
    bool has_outgrown, has_failed_to_roll;
};

/* This holds back the output's chunks when need be, so call it before many have been written. */
void gt_keeper_init(struct gt_keeper *keeper, struct gt_output *output, uint64_t keep_bytes);

/*
 * Works through the chunks that have been appended since the last call. It needs an entered
 * session. Returns false if the trace cannot be read back.
 */
bool gt_keeper_catch_up(struct gt_keeper *keeper);

/* Frees the keeper's memory, and lets the trace grow freely. */
void gt_keeper_release(struct gt_keeper *keeper);
