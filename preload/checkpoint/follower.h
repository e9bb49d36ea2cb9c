/*
 * follower: reads this process's own trace back, a chunk at a time, into the decoder's model.
 *
 * A checkpoint must give the same results as reading every event, so it is worked out by the same
 * rules. Reading the file, and not the ring, keeps that work away from the program's threads and
 * lets it fall behind without holding them up. It needs an entered session (see base/session.h).
 */
#pragma once

#include "decoder/model/model.h"
#include "trace/read/unpack.h"
#include "trace/write/roll.h"

struct gt_follower {
    struct gt_output *output;
    struct gt_model *model;
    uint64_t offset;      /* of the next chunk */
    uint64_t seq;         /* the items below it have been applied */
    uint64_t event_ns;    /* the time of the latest event */
    uint64_t chunk_bytes; /* of the chunk that was applied last */

    /* Private. */
    struct gt_unpacker *unpacker;
    uint8_t *frame;
    uint64_t searched_offset;
    struct gt_table late_results; /* by seq, the result + 1 */
    struct gt_table assumed;      /* the seqs of releases that were taken to have succeeded */
    uint64_t awaited_seq;         /* the seq + 1 of the release at which it stopped, or 0 */
    bool may_assume;
};

enum gt_follower_step {
    GT_FOLLOWED,   /* a chunk was applied, so a checkpoint can be made */
    GT_CAUGHT_UP,  /* there is no further chunk yet */
    GT_AWAITS,     /* it stopped at a release whose call has not returned */
    GT_UNREADABLE, /* the file is not as it was written */
};

void gt_follower_init(struct gt_follower *follower, struct gt_output *output);
void gt_follower_release(struct gt_follower *follower);

/*
 * With may_assume, a release that has not returned is taken to have succeeded. If it later fails,
 * the trace gets a blind spot.
 */
enum gt_follower_step gt_follower_step(struct gt_follower *follower, bool may_assume);

/* Call this when a roll has moved the chunks that lay at old_offset to new_offset. */
void gt_follower_move(struct gt_follower *follower, uint64_t old_offset, uint64_t new_offset);
