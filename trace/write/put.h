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
extern __thread struct gt_cursor gt_own_buffer;

/*
 * Makes the buffer busy, if it has that many slots left and nobody has changed it. So a thread does
 * not own a buffer between items: it needs no destructor, and a signal handler takes another one.
 */
static inline bool gt_cursor_enter(struct gt_cursor cursor, uint32_t slots)
{
    return cursor.buffer &&
           gt_position_slots(gt_buffer_position(cursor.state)) + slots <= GT_BUFFER_SLOTS &&
           atomic_compare_exchange_strong(&cursor.buffer->state, &cursor.state,
                                          cursor.state | GT_BUFFER_BUSY);
}

static inline struct gt_slot *gt_cursor_slot(struct gt_cursor cursor)
{
    return &cursor.buffer->slots[gt_position_slots(gt_buffer_position(cursor.state))];
}

/* The slow half of gt_writer_claim. */
struct gt_cursor gt_writer_claim_anew(enum gt_priority priority);

/* Returns a busy buffer with room for the item, or a NULL one if the item is not to be put. */
static inline struct gt_cursor gt_writer_claim(enum gt_priority priority, uint32_t slots)
{
    const struct gt_cursor cursor = gt_own_buffer;
    if (GT_UNLIKELY(!gt_writer_is_on() || gt_writer_drops(priority) ||
                    !gt_cursor_enter(cursor, slots)))
        return gt_writer_claim_anew(priority);
    return cursor;
}

/* Packs what is in the buffers now. It is signal-safe, and waits two seconds at most. */
void gt_writer_flush(void);

/* Makes the item in the claimed slots visible, and leaves the buffer in *kept for the next. */
static inline void gt_writer_publish(struct gt_cursor cursor, uint32_t slots, uint64_t slot_state,
                                     struct gt_cursor *kept)
{
    atomic_store_explicit(&gt_cursor_slot(cursor)->state, slot_state, memory_order_relaxed);
    cursor.state += 2ULL * slots;
    atomic_store_explicit(&cursor.buffer->state, cursor.state, memory_order_release);
    *kept = cursor;
    if (GT_UNLIKELY(atomic_load(&gt_writer.mode) == GT_WRITER_DIRECT) &&
        !gt_writer_drops(GT_PRIORITY_DETAIL))
        gt_writer_flush();
}

/* Stamps the event with the time. Returns its ticket, or GT_NO_TICKET if it was dropped. */
__attribute__((always_inline)) static inline uint64_t
gt_writer_put_event_as(enum gt_priority priority, const struct gt_event *event, uint32_t result)
{
    const struct gt_cursor cursor = gt_writer_claim(priority, 1);
    if (GT_UNLIKELY(!cursor.buffer))
        return GT_NO_TICKET;
    const uint64_t tick = gt_clock_tick();
    struct gt_slot *const slot = gt_cursor_slot(cursor);
    /*
     * The packing thread's core last had these cache lines, so fetch a slot ahead of time.
     * Otherwise the next claim would wait for each store that misses the cache.
     */
    const char *const ahead = (const char *)slot + 4 * sizeof *slot;
    gt_arch_prefetch_for_write(ahead, ahead + sizeof *slot - 1);
    slot->event = *event;
    slot->event.time = tick;
    gt_writer_publish(
        cursor, 1,
        gt_slot_state(0, result == GT_IN_FLIGHT ? GT_SLOT_PENDING : GT_SLOT_EVENT, result),
        &gt_own_buffer);
    return (uintptr_t)slot;
}

static inline uint64_t gt_writer_put_event(const struct gt_event *event, uint32_t result)
{
    return gt_writer_put_event_as(GT_PRIORITY_MEMORY, event, result);
}
