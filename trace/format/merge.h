/*
 * merge: puts the items of many buffers in order, for the writer's packer and for a reader of the
 * live file alike. The order is that of their ticks, and then of their buffers' numbers.
 *
 * It uses no memory but its own struct, and trusts nothing in the buffers.
 */
#pragma once

#include "trace/format/buffers.h"

/* The writer has these too, in its own memory. They are numbered after those of the live file. */
#define GT_SPARE_BUFFERS 4096U
#define GT_ALL_BUFFERS (GT_LIVE_BUFFERS + GT_SPARE_BUFFERS)

/* The slots of one buffer that are still to be merged. */
struct gt_run {
    uint64_t tick; /* of the item at `slot` */
    struct gt_slot *slot, *end;
    uint32_t number;
};

struct gt_merge {
    struct gt_buffer *live, *spare; /* either may be NULL */
    uint64_t *bookmarks;
    uint64_t positions[GT_ALL_BUFFERS]; /* how far each buffer has been merged */
    uint32_t run_count;
    struct gt_run runs[GT_ALL_BUFFERS]; /* a heap, with the earliest item first */
    uint8_t record[GT_MAX_RECORD_BYTES];
};

/* Returns NULL if there is no such buffer. */
static inline struct gt_buffer *gt_buffer_numbered(struct gt_buffer *live, struct gt_buffer *spare,
                                                   uint32_t number)
{
    if (number < GT_LIVE_BUFFERS)
        return live ? live + number : NULL;
    return spare && number < GT_ALL_BUFFERS ? spare + (number - GT_LIVE_BUFFERS) : NULL;
}

/* Adds what the buffer holds below end_position, and has not been merged yet. */
void gt_merge_add(struct gt_merge *merge, uint32_t number, uint64_t end_position);

/* Moves the first run to its place in the heap, or removes it if it has ended. */
void gt_merge_reorder(struct gt_merge *merge);

/* Passes over the earliest item, runs[0].slot, which takes that many slots of its buffer. */
static inline void gt_merge_advance(struct gt_merge *merge, uint32_t slots)
{
    struct gt_run *const run = merge->runs;
    merge->positions[run->number] += slots;
    if (GT_UNLIKELY((run->slot += slots) >= run->end)) {
        gt_merge_reorder(merge);
        return;
    }
    run->tick = run->slot->event.time;
    if ((merge->run_count > 1 && run[1].tick <= run->tick) ||
        (merge->run_count > 2 && run[2].tick <= run->tick))
        gt_merge_reorder(merge);
}

/*
 * A thread that has to refer to a place in the trace puts a bookmark there, and uses its number in
 * place of a seq. Bookmark 0 stands for the place of the item that refers to it.
 */
static inline uint64_t gt_merge_seq_of(const struct gt_merge *merge, uint64_t bookmark,
                                       uint64_t own_seq)
{
    return bookmark ? merge->bookmarks[bookmark % GT_BOOKMARKS] : own_seq;
}

static inline bool gt_event_has_bookmark(const struct gt_event *event)
{
    return event->type == GT_RESET && event->flags & GT_LAST;
}

/*
 * Returns the earliest item, a record of *size_bytes, as it will be in a chunk at that seq. This
 * can change its size. Returns NULL if the record is not all there.
 */
const uint8_t *gt_merge_record(struct gt_merge *merge, uint64_t seq, size_t *size_bytes);
