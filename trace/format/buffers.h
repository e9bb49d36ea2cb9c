/*
 * buffers: the layout of the live file from format 2 on.
 *
 * The file is a pool of small buffers. A thread fills one at a time, so threads share no counter
 * and never wait for each other. Items have no `seq` yet: they get one when the buffers are merged
 * by their ticks (see merge.h).
 */
#pragma once

#include "trace/format/format.h"

#define GT_LIVE_BUFFERS 1024U
#define GT_BUFFER_SLOTS 63U
#define GT_BOOKMARKS 1024U

/* A record's bytes follow its tick. A longer one is put in whole buffers, which its slot lists. */
#define GT_BUFFER_BYTES (GT_BUFFER_SLOTS * GT_SLOT_BYTES)
#define GT_MAX_SHORT_RECORD_BYTES (GT_BUFFER_BYTES - sizeof(uint64_t))
#define GT_MAX_RECORD_PARTS ((GT_MAX_RECORD_BYTES + GT_BUFFER_BYTES - 1) / GT_BUFFER_BYTES)

/*
 * A position is 64 times the number of times that the buffer has been emptied, plus a number of
 * slots. The state is twice the position up to which it is filled, plus 1 while a thread writes.
 */
struct gt_buffer {
    _Alignas(64) _Atomic uint64_t state;
    uint8_t unused[GT_SLOT_BYTES];
    struct gt_slot slots[GT_BUFFER_SLOTS];
};

#define GT_BUFFER_BUSY 1U

/* How much of each buffer is in the trace, once its chunks reach end_seq. */
struct gt_progress {
    _Atomic uint64_t end_seq;
    uint64_t positions[GT_LIVE_BUFFERS];
};

struct gt_live_header {
    char signature[8];
    uint64_t trace_id;
    /* There are two, so that a kill while one is being written leaves the other whole. */
    _Atomic uint64_t line_index;
    struct gt_clock_line lines[2];
    uint64_t version; /* 0 in format 1 */
    /*
     * Its lowest bit picks a progress. The other one is older, or is for the next chunk. It only
     * rises, so a reader that sees one value twice knows that it did not change in between.
     */
    _Atomic uint64_t progress_index;
    _Atomic uint64_t has_spilled; /* some items are only in the process's own memory */
    _Atomic uint64_t dropped[GT_LOSS_COUNTS];
    uint64_t unused[2];
    uint64_t bookmarks[GT_BOOKMARKS]; /* the seq at which each was last merged */
    struct gt_progress progress[2];
};

struct gt_live_file {
    struct gt_live_header header;
    _Alignas(4096) struct gt_buffer buffers[GT_LIVE_BUFFERS];
};

_Static_assert(sizeof(struct gt_buffer) == 4608 &&
                   offsetof(struct gt_live_header, version) == offsetof(struct gt_ring, version) &&
                   offsetof(struct gt_live_header, bookmarks) == 128 &&
                   offsetof(struct gt_live_file, buffers) == 28672,
               "the layout is published");

static inline uint64_t gt_buffer_position(uint64_t state)
{
    return state >> 1;
}

static inline uint32_t gt_position_slots(uint64_t position)
{
    return position % (GT_BUFFER_SLOTS + 1);
}

/* The slots that a record takes in a buffer, which may be one more than it takes in a chunk. */
static inline uint32_t gt_buffer_slots_for(size_t record_bytes)
{
    return record_bytes > GT_MAX_SHORT_RECORD_BYTES ? 1
                                                    : gt_slots_for(sizeof(uint64_t) + record_bytes);
}

static inline uint32_t gt_record_parts(size_t record_bytes)
{
    return record_bytes > GT_MAX_SHORT_RECORD_BYTES
               ? (uint32_t)((record_bytes + GT_BUFFER_BYTES - 1) / GT_BUFFER_BYTES)
               : 0;
}

/* Where the slot's record starts. It runs on over the next slots, and over their states too. */
static inline uint8_t *gt_slot_record(struct gt_slot *slot)
{
    return (uint8_t *)slot + offsetof(struct gt_slot, bytes) + sizeof(uint64_t);
}

/* The number of the buffer that holds one part of a long record. */
static inline uint32_t gt_slot_part(struct gt_slot *slot, uint32_t index)
{
    uint16_t number;
    memcpy(&number, gt_slot_record(slot) + index * sizeof number, sizeof number);
    return number;
}
