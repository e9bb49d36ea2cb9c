/*
 * writer: writes this process's trace.
 *
 * Items go into a ring of slots in the live file, which is mapped into memory. A background thread
 * packs them into compressed chunks and appends those to the trace. So once a put returns, its item
 * is readable even if the process is killed.
 *
 * Any thread may put at any time. When the ring is full, the caller packs it or waits, and nothing
 * is dropped. The writer gives up if the file cannot be written, or if a full ring waits ten
 * seconds for a slot to be filled. It then says so once, marks the trace and ignores further items.
 */
#pragma once

#include "trace/write/clock.h"

/* The packing thread is woken each time this many slots have been claimed. */
#define GT_WAKE_SLOTS (GT_RING_SLOTS / 4)

enum gt_writer_mode {
    GT_WRITER_OFF,
    GT_WRITER_BUFFERED,
    GT_WRITER_DIRECT, /* after exit: the live file is gone, so each item is packed at once */
};

enum gt_size_state { GT_UNDER_SIZE, GT_OVER_SIZE, GT_OVER_SIZE_NOTED };

struct gt_writer_state {
    struct gt_ring *ring;
    _Atomic int mode;
    _Atomic int size_state; /* enum gt_size_state */
};
extern struct gt_writer_state gt_writer;

/* Returns 0 or a negative errno. Call gt_writer_start_packing next, with no lock held. */
int gt_writer_open(const char *path, uint64_t run_id, uint64_t max_bytes);
void gt_writer_start_packing(void);
struct gt_output *gt_writer_output(void);
const char *gt_writer_path(void);
uint64_t gt_writer_trace_id(void);

/* Whether the path no longer leads to the file that is being written. */
bool gt_writer_is_gone(void);

/* Packs everything and removes the live file. It is signal-safe and waits two seconds at most. */
void gt_writer_finish(void);

/* Packs what is in the ring now. It is as safe as gt_writer_finish. */
void gt_writer_flush(void);

void gt_writer_put_record(enum gt_record_type type, const uint64_t *fields, size_t field_count,
                          const void *text, size_t text_bytes);
void gt_writer_note(enum gt_note_topic topic, uint64_t value, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Completes an event that was put with GT_IN_FLIGHT. */
void gt_writer_settle(uint64_t seq, uint32_t result);

#define GT_NO_SEQ UINT64_MAX

/* The slow half of gt_writer_claim. */
bool gt_writer_make_room(uint64_t first_seq, uint64_t end_seq);

static inline bool gt_writer_is_on(void)
{
    return atomic_load_explicit(&gt_writer.mode, memory_order_acquire) != GT_WRITER_OFF;
}

void gt_writer_note_size_limit(void);

/* Returns false once the trace is past its size limit. Then only what the verdict needs is put. */
static inline bool gt_writer_takes_detail(void)
{
    const int state = atomic_load_explicit(&gt_writer.size_state, memory_order_relaxed);
    if (GT_UNLIKELY(state == GT_OVER_SIZE))
        gt_writer_note_size_limit();
    return state == GT_UNDER_SIZE;
}

static inline uint64_t gt_writer_claim(uint32_t slots)
{
    if (GT_UNLIKELY(!gt_writer_is_on()))
        return GT_NO_SEQ;
    struct gt_ring *const ring = gt_writer.ring;
    const uint64_t seq = atomic_fetch_add(&ring->head, slots), end = seq + slots;
    const uint64_t packed = atomic_load_explicit(&ring->packed, memory_order_acquire);
    if (GT_UNLIKELY((seq ^ end) >= GT_WAKE_SLOTS || end - packed > GT_RING_SLOTS) &&
        !gt_writer_make_room(seq, end))
        return GT_NO_SEQ;
    return seq;
}

static inline void gt_writer_publish(uint64_t seq, enum gt_slot_status status, uint32_t value)
{
    atomic_store_explicit(&gt_ring_slot(gt_writer.ring, seq)->state,
                          gt_slot_state(seq, status, value), memory_order_release);
    if (GT_UNLIKELY(atomic_load(&gt_writer.mode) == GT_WRITER_DIRECT))
        gt_writer_flush();
}

/* Stamps the event with the time and returns its sequence number, or GT_NO_SEQ. */
static inline uint64_t gt_writer_put_event(const struct gt_event *event, uint32_t result)
{
    const uint64_t tick = gt_clock_tick();
    const uint64_t seq = gt_writer_claim(1);
    if (GT_UNLIKELY(seq == GT_NO_SEQ))
        return seq;
    /*
     * The packing thread's core last had these cache lines, so fetch a slot ahead of time.
     * Otherwise the next claim would wait for each store that misses the cache.
     */
    const char *const ahead = (const char *)gt_ring_slot(gt_writer.ring, seq + 4);
    gt_arch_prefetch_for_write(ahead, ahead + sizeof(struct gt_slot) - 1);
    struct gt_event *const slot = &gt_ring_slot(gt_writer.ring, seq)->event;
    *slot = *event;
    slot->time = tick;
    gt_writer_publish(seq, result == GT_IN_FLIGHT ? GT_SLOT_PENDING : GT_SLOT_EVENT, result);
    return seq;
}
