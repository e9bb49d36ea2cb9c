/*
 * put: adds items to the trace. Any thread may do so at any time, in a signal handler too.
 *
 * Once a put returns, its item is readable even if the process is killed, or else the live file
 * says that something is missing. When the packer is behind, a put sleeps until there is room, for
 * as long as its patience lasts (see patience.h). After that nobody waits until the packer has
 * written a chunk again: detail is dropped, and memory events go to spare buffers until those are
 * full too. All that is dropped is counted.
 *
 * A record that other items may refer to, such as a definition, never waits and is never dropped.
 * It may therefore be put while holding a lock.
 */
#pragma once

#include "trace/write/clock.h"
#include "trace/write/patience.h"
#include "trace/write/pool.h"

enum gt_writer_mode {
    GT_WRITER_OFF,
    GT_WRITER_BUFFERED,
    GT_WRITER_DIRECT, /* after exit: the live file is gone, so each item is packed at once */
};

enum gt_priority {
    GT_PRIORITY_DETAIL, /* launches, GPU activity, ranges and samples */
    GT_PRIORITY_MEMORY, /* what the verdict rests on */
    GT_PRIORITY_VITAL,  /* what later items would be misread without */
};

enum gt_size_state { GT_UNDER_SIZE, GT_OVER_SIZE, GT_OVER_SIZE_NOTED };

/* Every put reads this, and it seldom changes. */
struct gt_writer_state {
    _Alignas(128) _Atomic int mode;
    _Atomic int size_state;     /* enum gt_size_state */
    _Atomic int least_priority; /* lower ones are dropped */
};
extern struct gt_writer_state gt_writer;

static inline bool gt_writer_is_on(void)
{
    return atomic_load_explicit(&gt_writer.mode, memory_order_acquire) != GT_WRITER_OFF;
}

static inline bool gt_writer_drops(enum gt_priority priority)
{
    return (int)priority < atomic_load_explicit(&gt_writer.least_priority, memory_order_relaxed);
}

/* Counts an item as dropped. Puts do this themselves. */
void gt_writer_count_dropped(enum gt_priority priority);

void gt_writer_put_record(enum gt_record_type type, const uint64_t *fields, size_t field_count,
                          const void *text, size_t text_bytes);
void gt_writer_note(enum gt_note_topic topic, uint64_t value, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/*
 * Returns a number for this place in the trace. The `parent` of a reset with GT_LAST, and a
 * sample's GT_SAMPLE_SINCE_SEQ, must be such a number, which becomes the place's seq.
 */
uint32_t gt_writer_put_bookmark(void);

/* A ticket stands for an event that was put. */
#define GT_NO_TICKET UINT64_MAX

/* Completes an event that was put with GT_IN_FLIGHT. */
void gt_writer_settle(uint64_t ticket, uint32_t result);

/* A buffer, and its state before or between items. */
struct gt_cursor {
    struct gt_buffer *buffer;
    uint64_t state;
};

/* The buffer that a thread with a lease keeps (see leases.h). It is busy, and has a free slot. */
struct gt_leased {
    struct gt_cursor cursor;
    bool is_in_use; /* a signal handler must then leave it alone */
};
extern __thread struct gt_leased gt_leased;

static inline struct gt_slot *gt_cursor_slot(struct gt_cursor cursor)
{
    return &cursor.buffer->slots[gt_position_slots(gt_buffer_position(cursor.state))];
}

/* Returns a busy buffer with room for the item, or a NULL one if the item is not to be put. */
struct gt_cursor gt_writer_claim(enum gt_priority priority, uint32_t slots);

/* Packs what is in the buffers now. It is signal-safe, and waits two seconds at most. */
void gt_writer_flush(void);

static inline void gt_writer_after_put(void)
{
    if (GT_UNLIKELY(atomic_load(&gt_writer.mode) == GT_WRITER_DIRECT) &&
        !gt_writer_drops(GT_PRIORITY_DETAIL))
        gt_writer_flush();
}

/* Fills the slot, and returns the event's ticket. */
__attribute__((always_inline)) static inline uint64_t
gt_slot_fill(struct gt_slot *slot, const struct gt_event *event, uint32_t result)
{
    /*
     * The packing thread's core last had these cache lines, so fetch a slot ahead of time.
     * Otherwise later stores would queue up behind each one that misses the cache.
     */
    const char *const ahead = (const char *)slot + 4 * sizeof *slot;
    gt_arch_prefetch_for_write(ahead, ahead + sizeof *slot - 1);
    slot->event = *event;
    const enum gt_slot_status status = result == GT_IN_FLIGHT ? GT_SLOT_PENDING : GT_SLOT_EVENT;
    atomic_store_explicit(&slot->state, gt_slot_state(0, status, result), memory_order_relaxed);
    slot->event.time = gt_clock_loose_tick();
    return (uintptr_t)slot;
}

static inline void gt_leased_use(bool is_in_use)
{
    atomic_signal_fence(memory_order_seq_cst);
    gt_leased.is_in_use = is_in_use;
    atomic_signal_fence(memory_order_seq_cst);
}

/* Call it with gt_leased in use. The thread lets go of the buffer with its last slot. */
__attribute__((always_inline)) static inline uint64_t gt_leased_put(const struct gt_event *event,
                                                                    uint32_t result)
{
    const struct gt_cursor cursor = gt_leased.cursor;
    const uint64_t ticket = gt_slot_fill(gt_cursor_slot(cursor), event, result);
    const uint64_t state = cursor.state + 2;
    const bool is_full = gt_position_slots(gt_buffer_position(state)) == GT_BUFFER_SLOTS;
    atomic_store_explicit(&cursor.buffer->state, state - is_full, memory_order_release);
    gt_leased.cursor = (struct gt_cursor){ is_full ? NULL : cursor.buffer, state };
    gt_leased_use(false);
    gt_writer_after_put();
    return ticket;
}

/* The slow half of gt_writer_put_loosely. */
uint64_t gt_writer_put_unleased(enum gt_priority priority, const struct gt_event *event,
                                uint32_t result);

/*
 * Puts an event that may be merged a fraction of a microsecond early, before another thread's item
 * that this thread has only just learnt of. That is faster than gt_writer_put_event_as.
 */
__attribute__((always_inline)) static inline uint64_t
gt_writer_put_loosely(enum gt_priority priority, const struct gt_event *event, uint32_t result)
{
    if (!GT_UNLIKELY(!gt_writer_is_on() || gt_writer_drops(priority) || gt_leased.is_in_use)) {
        gt_leased_use(true);
        if (!GT_UNLIKELY(!gt_leased.cursor.buffer))
            return gt_leased_put(event, result);
        gt_leased_use(false);
    }
    /* With a copy here, the caller's event need never be in memory. */
    const struct gt_event copy = *event;
    return gt_writer_put_unleased(priority, &copy, result);
}

/* Stamps the event with the time. Returns its ticket, or GT_NO_TICKET if it was dropped. */
__attribute__((always_inline)) static inline uint64_t
gt_writer_put_event_as(enum gt_priority priority, const struct gt_event *event, uint32_t result)
{
    gt_arch_finish_instructions();
    return gt_writer_put_loosely(priority, event, result);
}

static inline uint64_t gt_writer_put_event(const struct gt_event *event, uint32_t result)
{
    return gt_writer_put_event_as(GT_PRIORITY_MEMORY, event, result);
}
