/*
 * roll: adds checkpoints to the trace file, and replaces the file with a shorter one.
 *
 * One thread calls these, while another goes on appending chunks. They return 0 or a negative
 * errno, and after a failure the trace is as it was.
 */
#pragma once

#include "trace/write/output.h"

/* A checkpoint in memory. Its header's check and its place in the file are filled in later. */
struct gt_packed_checkpoint {
    struct gt_checkpoint_header header;
    uint8_t *body;
    uint64_t resume_offset; /* where the file has the chunk that starts at header.seq */
};

static inline uint64_t gt_checkpoint_bytes(const struct gt_packed_checkpoint *checkpoint)
{
    return sizeof checkpoint->header + checkpoint->header.body_bytes;
}

/* Reads committed bytes of the trace. */
int gt_output_read(struct gt_output *output, void *out, size_t size_bytes, uint64_t offset);

int gt_output_add_checkpoint(struct gt_output *output,
                             const struct gt_packed_checkpoint *checkpoint);

/*
 * Writes a new file that has the checkpoint and the chunks after it, and renames that over the
 * trace. So the path leads to a whole trace at every moment, and a reader that has the old file
 * open can finish it. Appends wait only while the last few chunks are copied.
 */
int gt_output_roll(struct gt_output *output, const struct gt_packed_checkpoint *checkpoint);

/*
 * Call this, with a shield raised, when the process is about to end. It then leaves neither half a
 * checkpoint nor half a new file. It is signal-safe. While the trace is sealed, the two functions
 * above return -ECANCELED.
 */
void gt_output_seal(struct gt_output *output, bool is_sealed);
