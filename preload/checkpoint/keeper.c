#include "preload/checkpoint/keeper.h"

#include <errno.h>

#include "preload/checkpoint/snapshot.h"
#include "trace/write/guest.h"
#include "trace/write/writer.h"

/* A reader applies this many slots in well under a tenth of a second. */
#define SLOTS_BETWEEN_CHECKPOINTS (1U << 20)
/* The events between two checkpoints take at least this many times the bytes of one. */
#define EVENT_BYTES_PER_CHECKPOINT_BYTE 16
/* A shorter trace is quick to read whole, so its process is spared the model's time and memory. */
#define SHORT_TRACE_BYTES (2U << 20)
/* A rolling trace may be this far ahead of the follower, so that no wait for it is long. */
#define MAX_LAG_BYTES (8U << 20)

/* How far the file may grow past the point where it should roll, while that is being done. */
static uint64_t overrun_bytes(const struct gt_keeper *keeper)
{
    return keeper->keep_bytes / 32;
}

/* Where the keeper will next take a base or roll the trace. */
static uint64_t next_task_offset(const struct gt_keeper *keeper)
{
    return keeper->base.body ? keeper->roll_offset : keeper->keep_bytes / 4;
}

static void set_allowance(struct gt_keeper *keeper)
{
    if (!keeper->keep_bytes)
        return;
    const uint64_t at = keeper->follower.offset;
    const uint64_t task_offset = GT_MAX(next_task_offset(keeper), at);
    keeper->output->allowed_bytes = GT_MIN(task_offset + overrun_bytes(keeper), at + MAX_LAG_BYTES);
}

void gt_keeper_init(struct gt_keeper *keeper, struct gt_output *output, uint64_t keep_bytes)
{
    *keeper = (struct gt_keeper){ .output = output, .keep_bytes = keep_bytes };
    set_allowance(keeper);
}

void gt_keeper_release(struct gt_keeper *keeper)
{
    keeper->output->allowed_bytes = UINT64_MAX;
    gt_follower_release(&keeper->follower);
    free(keeper->base.body);
    keeper->base.body = NULL;
}

static void say_outgrown(struct gt_keeper *keeper, uint64_t state_bytes)
{
    if (keeper->has_outgrown)
        return;
    keeper->has_outgrown = true;
    char text[256];
    snprintf(text, sizeof text,
             "the live blocks and their stacks take %.1f MiB, which is too much for GPUTRACE_KEEP "
             "(%.0f MiB); none of them is dropped, so the trace outgrows that size",
             (double)state_bytes / 0x1p20, (double)keeper->keep_bytes / 0x1p20);
    gt_say("%s", text);
    gt_writer_note(GT_NOTE_GENERAL, 0, "%s", text);
}

/*
 * If the checkpoint takes C bytes and stands for the file's first P, then a roll after E more bytes
 * needs P + E for the old file and C + E for the new one.
 */
static void take_base(struct gt_keeper *keeper)
{
    keeper->base = gt_snapshot_take(&keeper->follower);
    const uint64_t state_bytes = gt_checkpoint_bytes(&keeper->base);
    const uint64_t slack_bytes =
        overrun_bytes(keeper) + GT_MAX(2 * keeper->longest_chunk_bytes, keeper->keep_bytes / 32);
    const uint64_t taken_bytes = keeper->follower.offset + state_bytes + 2 * slack_bytes;
    const uint64_t event_bytes = (keeper->keep_bytes - GT_MIN(taken_bytes, keeper->keep_bytes)) / 2;
    /* With fewer events than this, we would do little else than write checkpoints. */
    const uint64_t least_bytes = GT_MAX(keeper->keep_bytes / 16, state_bytes / 4);
    keeper->roll_offset = keeper->follower.offset + GT_MAX(event_bytes, least_bytes);
    set_allowance(keeper);
    if (event_bytes < least_bytes && state_bytes > keeper->keep_bytes / 8)
        say_outgrown(keeper, state_bytes);
}

static void roll(struct gt_keeper *keeper)
{
    struct gt_packed_checkpoint *const base = &keeper->base;
    /* Copying takes time in proportion to the size, so the limit on the lag is lifted for it. */
    keeper->output->allowed_bytes = keeper->roll_offset + overrun_bytes(keeper);
    const int err = gt_output_roll(keeper->output, base);
    if (err == -ECANCELED)
        return; /* if the process goes on after all, the next chunk brings another try */
    if (!err) {
        gt_follower_move(&keeper->follower, base->resume_offset,
                         sizeof(struct gt_file_header) + gt_checkpoint_bytes(base));
    } else if (!keeper->has_failed_to_roll) {
        keeper->has_failed_to_roll = true;
        gt_say("cannot roll %s: %s; it grows past GPUTRACE_KEEP until a later try succeeds",
               keeper->output->path, strerror(-err));
    }
    free(base->body);
    base->body = NULL;
}

static void add_checkpoint_if_due(struct gt_keeper *keeper)
{
    const struct gt_follower *const follower = &keeper->follower;
    if (follower->seq - keeper->checkpoint_seq < SLOTS_BETWEEN_CHECKPOINTS ||
        keeper->bytes_since_checkpoint < EVENT_BYTES_PER_CHECKPOINT_BYTE * keeper->checkpoint_bytes)
        return;
    const struct gt_packed_checkpoint checkpoint = gt_snapshot_take(follower);
    keeper->checkpoint_seq = follower->seq;
    keeper->checkpoint_bytes = gt_checkpoint_bytes(&checkpoint);
    keeper->bytes_since_checkpoint = 0;
    /* Without this one, a reader only has more to read. So a failure needs no message. */
    if (!keeper->keep_bytes ||
        keeper->output->file_bytes + keeper->checkpoint_bytes < next_task_offset(keeper))
        gt_output_add_checkpoint(keeper->output, &checkpoint);
    free(checkpoint.body);
}

static void after_chunk(struct gt_keeper *keeper)
{
    if (keeper->base.body && keeper->follower.offset >= keeper->roll_offset)
        roll(keeper);
    if (keeper->keep_bytes && !keeper->base.body &&
        keeper->follower.offset >= next_task_offset(keeper))
        take_base(keeper);
    set_allowance(keeper);
    add_checkpoint_if_due(keeper);
}

bool gt_keeper_catch_up(struct gt_keeper *keeper)
{
    struct gt_follower *const follower = &keeper->follower;
    if (!follower->model) {
        if (!keeper->needs_model && keeper->output->file_bytes < SHORT_TRACE_BYTES &&
            (!keeper->keep_bytes || keeper->output->file_bytes < next_task_offset(keeper) / 2))
            return true;
        gt_follower_init(follower, keeper->output);
    }
    while (!keeper->output->is_sealed) {
        /* A release can block for hours, and the trace must not stand still until it returns. */
        const enum gt_follower_step step =
            gt_follower_step(follower, !gt_output_has_room(keeper->output));
        if (step != GT_FOLLOWED) {
            set_allowance(keeper);
            return step != GT_UNREADABLE;
        }
        keeper->bytes_since_checkpoint += follower->chunk_bytes;
        /* An unusually long chunk, such as one of definitions, is soon forgotten. */
        keeper->longest_chunk_bytes = GT_MAX(
            keeper->longest_chunk_bytes - keeper->longest_chunk_bytes / 8, follower->chunk_bytes);
        after_chunk(keeper);
    }
    return true;
}
