#include "preload/checkpoint/follower.h"

#include "decoder/model/checkpoint/checkpoint.h"
#include "preload/intercept/call.h"

void gt_follower_init(struct gt_follower *follower, struct gt_output *output)
{
    *follower = (struct gt_follower){ .output = output, .offset = sizeof output->header };
    follower->model = gt_model_create();
    follower->unpacker = gt_checked(gt_unpacker_create());
    follower->frame = gt_checked(malloc(GT_MAX_CHUNK_BYTES));
}

void gt_follower_release(struct gt_follower *follower)
{
    if (follower->model)
        gt_model_destroy(follower->model);
    gt_unpacker_destroy(follower->unpacker);
    free(follower->frame);
    gt_table_clear(&follower->late_results, free);
    gt_table_clear(&follower->assumed, NULL);
    *follower = (struct gt_follower){ 0 };
}

/* Moves *offset past any checkpoints, and reads the header of the chunk there. */
static enum gt_follower_step find_chunk(const struct gt_follower *follower, uint64_t *offset,
                                        struct gt_chunk_header *header)
{
    for (struct gt_checkpoint_header checkpoint; *offset < follower->output->file_bytes;
         *offset += sizeof checkpoint + checkpoint.body_bytes) {
        if (gt_output_read(follower->output, header, sizeof *header, *offset))
            return GT_UNREADABLE;
        if (gt_chunk_header_is_valid(header))
            return GT_FOLLOWED;
        if (gt_output_read(follower->output, &checkpoint, sizeof checkpoint, *offset) ||
            checkpoint.check != GT_HEADER_CHECK(&checkpoint))
            return GT_UNREADABLE;
    }
    return GT_CAUGHT_UP;
}

static bool read_frame(struct gt_follower *follower, uint64_t offset,
                       const struct gt_chunk_header *header)
{
    return !gt_output_read(follower->output, follower->frame, header->packed_bytes,
                           offset + sizeof *header);
}

static bool collect_late_result(void *context, const struct gt_item *item)
{
    struct gt_follower *const follower = context;
    const uint64_t *const field = item->record->field;
    if (item->record->type != GT_REC_LATE_RESULT)
        return true;
    if (gt_table_get(&follower->assumed, field[GT_LATE_SEQ])) {
        gt_table_remove(&follower->assumed, field[GT_LATE_SEQ]);
        if (field[GT_LATE_RESULT])
            gt_call_put_blind_spot("a release that failed after the trace had rolled past it",
                                   false);
    } else if (field[GT_LATE_SEQ] >= follower->seq) {
        *(uint32_t *)gt_table_ensure(&follower->late_results, field[GT_LATE_SEQ],
                                     sizeof(uint32_t)) = (uint32_t)field[GT_LATE_RESULT];
    }
    return true;
}

/* Collects the late results from the chunks that have been written since the last search. */
static bool read_ahead(struct gt_follower *follower)
{
    uint64_t *const offset = &follower->searched_offset;
    *offset = GT_MAX(*offset, follower->offset);
    struct gt_chunk_header header;
    enum gt_follower_step found;
    for (; (found = find_chunk(follower, offset, &header)) == GT_FOLLOWED;
         *offset += sizeof header + header.packed_bytes) {
        if (header.flags & GT_CHUNK_READ_AHEAD &&
            (!read_frame(follower, *offset, &header) ||
             gt_unpack_records(follower->unpacker, &header, follower->frame, collect_late_result,
                               follower) != GT_UNPACK_DONE))
            return false;
    }
    return found == GT_CAUGHT_UP;
}

/* Fills in a late result and keeps time from stepping back, as a reader does. */
static bool apply_amended(struct gt_follower *follower, const struct gt_item *item)
{
    struct gt_event event = *item->event;
    struct gt_item amended = { .seq = item->seq, .event = &event, .result = item->result };
    if (item->result == GT_IN_FLIGHT) {
        uint32_t *const late = gt_table_get(&follower->late_results, item->seq);
        if (!late && !follower->may_assume) {
            follower->awaited_seq = item->seq + 1;
            return false;
        }
        if (!late)
            *gt_table_slot(&follower->assumed, item->seq) = follower;
        amended.result = late ? *late : 0;
        gt_table_remove(&follower->late_results, item->seq);
        free(late);
    }
    follower->event_ns = event.time = GT_MAX(event.time, follower->event_ns);
    gt_model_apply(follower->model, &amended);
    return true;
}

static bool apply(void *context, const struct gt_item *item)
{
    struct gt_follower *const follower = context;
    if (GT_UNLIKELY(item->seq + 1 < follower->awaited_seq))
        return true;
    if (item->event) {
        if (GT_UNLIKELY(item->result == GT_IN_FLIGHT || item->event->time < follower->event_ns))
            return apply_amended(follower, item);
        follower->event_ns = item->event->time;
    }
    gt_model_apply(follower->model, item);
    return true;
}

enum gt_follower_step gt_follower_step(struct gt_follower *follower, bool may_assume)
{
    struct gt_chunk_header header;
    const enum gt_follower_step found = find_chunk(follower, &follower->offset, &header);
    if (found != GT_FOLLOWED)
        return found;
    if (header.first_seq != follower->seq || !read_ahead(follower))
        return GT_UNREADABLE;
    if (follower->awaited_seq && !may_assume &&
        !gt_table_get(&follower->late_results, follower->awaited_seq - 1))
        return GT_AWAITS;
    if (!read_frame(follower, follower->offset, &header))
        return GT_UNREADABLE;

    follower->may_assume = may_assume;
    const enum gt_unpack_result result =
        gt_unpack(follower->unpacker, &header, follower->frame, apply, follower);
    if (result != GT_UNPACK_DONE)
        return result == GT_UNPACK_STOPPED ? GT_AWAITS : GT_UNREADABLE;
    follower->awaited_seq = 0;
    follower->seq += header.slots;
    follower->chunk_bytes = sizeof header + header.packed_bytes;
    follower->offset += follower->chunk_bytes;
    gt_model_forget_now_and_then(follower->model);
    return GT_FOLLOWED;
}

void gt_follower_move(struct gt_follower *follower, uint64_t old_offset, uint64_t new_offset)
{
    follower->searched_offset =
        GT_MAX(follower->searched_offset, follower->offset) - old_offset + new_offset;
    follower->offset = follower->offset - old_offset + new_offset;
}
