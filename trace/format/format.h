/* format: the layout of a trace and of its live file, as in docs/internals/trace-format.md. */
#pragma once

#include <stdatomic.h>

#include "trace/format/bytes.h"
#include "trace/format/event.h"

#define GT_FORMAT_VERSION 2
#define GT_LIVE_SUFFIX ".live"
#define GT_NEXT_SUFFIX ".next" /* the file that is about to replace a rolling trace */
#define GT_ASK_SUFFIX ".ask"   /* an empty file that asks a running process for a census */

/*
 * A recorder moves its trace to this descriptor or a higher one, because programs count on the low
 * ones, and dup2 over them without looking.
 */
#define GT_LOWEST_OWN_FD 700

/* The headers and an appendix's ends are zstd skippable frames, so that the zstd command can test a
 * trace. */
#define GT_FILE_MAGIC 0x184d2a5aU
#define GT_CHUNK_MAGIC 0x184d2a5bU
#define GT_APPENDIX_START_MAGIC 0x184d2a5cU
#define GT_APPENDIX_END_MAGIC 0x184d2a5dU
#define GT_CHECKPOINT_MAGIC 0x184d2a5eU
#define GT_FILE_SIGNATURE "GPUTRACE"
#define GT_LIVE_SIGNATURE "GPUTLIVE"

struct gt_file_header {
    uint32_t magic, rest_bytes;
    char signature[8];
    uint32_t version;
    uint32_t stop_errno; /* why the writer gave up, or 0 */
    uint64_t trace_id, run_id;
    uint64_t committed_bytes; /* a shorter file was cut; later bytes may be half written */
    uint64_t check;
};

#define GT_CHUNK_READ_AHEAD 1U /* holds records that earlier items depend on */
#define GT_CHUNK_OF_CHECKPOINT 2U
#define GT_MAX_CHUNK_SLOTS 32768U
#define GT_MAX_CHUNK_BYTES (4U << 20)

struct gt_chunk_header {
    uint32_t magic, rest_bytes;
    uint64_t first_seq;
    uint32_t slots, packed_bytes, raw_bytes, flags;
    uint64_t check;
};

/* A checkpoint is this header and some chunks. It stands for all the items below `seq`. */
struct gt_checkpoint_header {
    uint32_t magic, rest_bytes;
    uint64_t trace_id, seq;
    uint64_t time_ns, event_ns; /* the latest time of those items, and of the events among them */
    uint64_t body_bytes;        /* of its chunks */
    uint64_t lag_bytes;         /* the chunk that starts at `seq` lies this far before the header */
    uint64_t rules;             /* the version of the rules by which it was worked out */
    uint64_t check;
};

/* An appendix is an empty skippable frame, a zstd frame, and this. */
struct gt_appendix_end {
    uint32_t magic, rest_bytes;
    uint64_t packed_bytes;
    uint32_t names_bytes, live_bytes;
    uint64_t check;
};

#define GT_HEADER_CHECK(header) gt_hash_bytes(header, sizeof *(header) - sizeof(header)->check)

enum gt_column {
    GT_COL_CODE_LOW,
    GT_COL_CODE_HIGH,
    GT_COL_ADDRESS_LOW,
    GT_COL_ADDRESS_HIGH,
    GT_COL_TIME_LOW,
    GT_COL_TIME_HIGH,
    GT_COL_SIZES,
    GT_COL_NEW_ADDRESSES,
    GT_COL_SHAPES,
    GT_COL_RECORDS,
    GT_COLUMN_COUNT
};

enum { GT_CODE_RECORD, GT_CODE_NEW_SHAPE, GT_CODE_FIRST_SHAPE };
enum { GT_ADDRESS_NONE, GT_ADDRESS_NEW, GT_ADDRESS_FIRST_KNOWN };

#define GT_RING_SLOTS 65536U
#define GT_SLOT_BYTES 64U

enum gt_slot_status {
    GT_SLOT_EMPTY,
    GT_SLOT_EVENT,    /* value: the call's result */
    GT_SLOT_PENDING,  /* an event whose call has not returned */
    GT_SLOT_TAKEN,    /* a pending event that the packer could not wait for */
    GT_SLOT_RECORD,   /* value: the record's length; it runs on through the next slots */
    GT_SLOT_BOOKMARK, /* only in a buffer; value: its number */
};

struct gt_slot {
    _Atomic uint64_t state;
    union {
        struct gt_event event;
        uint8_t bytes[GT_SLOT_BYTES];
    };
};

/* Converts clock ticks to nanoseconds since the trace began, as one point and a slope. */
struct gt_clock_line {
    uint64_t tick, ns;
    double ns_per_tick;
};

/*
 * The live file of format 1. A reader turns a later live file (see buffers.h) into this form too,
 * and it is what an appendix stores.
 */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each counter has its own cache line */
struct gt_ring {
    char signature[8];
    uint64_t trace_id;
    /* There are two, so that a kill while one is being written leaves the other whole. */
    _Atomic uint64_t line_index;
    struct gt_clock_line lines[2];
    uint64_t version; /* always 0, which tells it from a later live file */
    /* If it is not 0, the writer may put the items from this seq on in a slightly different order.
     */
    uint64_t agreed_seq_plus_1;
    _Alignas(128) _Atomic uint64_t head;   /* the next sequence number */
    _Alignas(128) _Atomic uint64_t packed; /* everything below is in the trace */
    _Alignas(128) struct gt_slot slots[GT_RING_SLOTS];
};

_Static_assert(sizeof(struct gt_event) == GT_SLOT_BYTES, "an event fills one slot");
_Static_assert(sizeof(struct gt_file_header) == 56 && sizeof(struct gt_chunk_header) == 40 &&
                   sizeof(struct gt_appendix_end) == 32 &&
                   sizeof(struct gt_checkpoint_header) == 72 &&
                   offsetof(struct gt_ring, slots) == 384,
               "the layouts are published");

static inline struct gt_slot *gt_ring_slot(struct gt_ring *ring, uint64_t seq)
{
    return &ring->slots[seq % GT_RING_SLOTS];
}

static inline uint64_t gt_slot_state(uint64_t seq, enum gt_slot_status status, uint32_t value)
{
    return seq << 24 | (uint64_t)status << 20 | (value & 0xfffff);
}

static inline enum gt_slot_status gt_slot_status_of(uint64_t state)
{
    return (enum gt_slot_status)(state >> 20 & 15);
}

/* The low 40 bits of the slot's seq. */
static inline uint64_t gt_slot_seq(uint64_t state)
{
    return state >> 24;
}

/* What an earlier lap of the ring left in the slot reads as empty. */
static inline enum gt_slot_status gt_slot_status(uint64_t state, uint64_t seq)
{
    return (state ^ seq << 24) >> 24 ? GT_SLOT_EMPTY : gt_slot_status_of(state);
}

static inline uint32_t gt_slot_value(uint64_t state)
{
    return state & 0xfffff;
}

static inline uint32_t gt_slots_for(size_t record_bytes)
{
    return (uint32_t)((record_bytes + GT_SLOT_BYTES - 1) / GT_SLOT_BYTES);
}

static inline void gt_ring_copy_record(struct gt_ring *ring, uint64_t seq, uint8_t *out,
                                       size_t size_bytes)
{
    for (size_t at = 0; at < size_bytes; at += GT_SLOT_BYTES) {
        const size_t left = size_bytes - at;
        memcpy(out + at, gt_ring_slot(ring, seq++)->bytes,
               left < GT_SLOT_BYTES ? left : GT_SLOT_BYTES);
    }
}

static inline uint64_t gt_clock_line_ns(const struct gt_clock_line *line, uint64_t tick)
{
    const double offset = (double)(int64_t)(tick - line->tick) * line->ns_per_tick;
    if (!(offset > -0x1p62 && offset < 0x1p62))
        return 0;
    const uint64_t ns = line->ns + (uint64_t)(int64_t)offset;
    return (int64_t)ns < 0 ? 0 : ns;
}
