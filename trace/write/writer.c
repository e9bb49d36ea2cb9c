#include "trace/write/writer.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "trace/format/record.h"
#include "trace/write/fork.h"
#include "trace/write/guest.h"
#include "trace/write/output.h"
#include "trace/write/pack.h"

#define TICK_MS 100
#define PACK_INTERVAL_NS 1000000000U
/* How long the end of the process waits for a thread that is in the middle of an item. */
#define DRAIN_PATIENCE_NS 2000000000U
/*
 * How long a full ring waits for such a thread. It counts waits of TICK_MS, and not time, so that a
 * pause by SIGSTOP does not use it up.
 */
#define STALL_PATIENCE_TICKS 100

struct gt_writer_state gt_writer;

static struct {
    atomic_bool is_packing; /* locks the fields below; a signal handler may try it */
    _Atomic unsigned wakeups;
    struct gt_output output;
    struct gt_packer *packer;
    uint64_t max_bytes;
    uint8_t record[GT_MAX_RECORD_BYTES];
} self;

static const struct gt_clock_line *renew_clock_line(struct gt_ring *ring)
{
    const uint64_t index = !atomic_load(&ring->line_index);
    ring->lines[index] = gt_clock_line();
    atomic_store(&ring->line_index, index);
    return &ring->lines[index];
}

/*
 * Adds the item at seq to the chunk and returns how many slots it took: 0 if it is not ready or
 * does not fit. A release can block for as long as a kernel runs, so one that holds up much of the
 * ring is taken as it is, and its result follows in a record of its own.
 */
static uint32_t pack_item(uint64_t seq, uint64_t room, const struct gt_clock_line *line,
                          bool is_urgent)
{
    struct gt_ring *const ring = gt_writer.ring;
    struct gt_slot *const slot = gt_ring_slot(ring, seq);
    uint64_t state = atomic_load_explicit(&slot->state, memory_order_acquire);
    if (gt_slot_status(state, seq) == GT_SLOT_PENDING) {
        if (!is_urgent && atomic_load(&ring->head) - seq < GT_WAKE_SLOTS)
            return 0;
        const uint64_t taken = gt_slot_state(seq, GT_SLOT_TAKEN, GT_IN_FLIGHT);
        if (atomic_compare_exchange_strong(&slot->state, &state, taken))
            state = taken;
    }

    const uint32_t value = gt_slot_value(state);
    switch (gt_slot_status(state, seq)) {
    case GT_SLOT_EVENT:
    case GT_SLOT_TAKEN:
        gt_packer_add_event(self.packer, &slot->event, gt_clock_line_ns(line, slot->event.time),
                            value);
        return 1;
    case GT_SLOT_RECORD:
        if (gt_slots_for(value) > room || value > sizeof self.record)
            return 0;
        gt_ring_copy_record(ring, seq, self.record, value);
        gt_packer_add_record(self.packer, self.record, value);
        return gt_slots_for(value);
    default:
        return 0;
    }
}

static bool is_filled(uint64_t seq)
{
    return gt_slot_status(atomic_load(&gt_ring_slot(gt_writer.ring, seq)->state), seq);
}

/* Call while holding is_packing. */
static void stop(int cause, const char *explanation)
{
    atomic_store(&gt_writer.mode, GT_WRITER_OFF);
    gt_output_mark_stopped(&self.output, cause);
    gt_say("cannot write %s: %s; tracing stops here and the program runs on", self.output.path,
           explanation);
}

static bool pack_chunk(bool is_urgent)
{
    struct gt_ring *const ring = gt_writer.ring;
    const uint64_t first = atomic_load(&ring->packed), limit = first + GT_MAX_CHUNK_SLOTS;
    const uint64_t head = atomic_load(&ring->head), end = head < limit ? head : limit;
    if (first == end || !is_filled(first))
        return false;

    const struct gt_clock_line line = *renew_clock_line(ring);
    gt_packer_begin(self.packer, first);
    uint64_t seq = first;
    for (uint32_t slots = 1; slots && seq < end; seq += slots)
        slots = pack_item(seq, limit - seq, &line, is_urgent);
    if (seq == first)
        return false;

    size_t size_bytes = 0;
    const void *const chunk = gt_packer_finish(self.packer, &size_bytes);
    const int err = gt_output_append(&self.output, chunk, size_bytes);
    if (err) {
        stop(-err, strerror(-err));
        return false;
    }
    atomic_store(&ring->packed, seq);
    if (self.output.header.committed_bytes > self.max_bytes)
        atomic_compare_exchange_strong(&gt_writer.size_state, &(int){ GT_UNDER_SIZE },
                                       GT_OVER_SIZE);
    return true;
}

/* Call under a shield. Returns whether anything was packed. */
static bool try_packing(bool is_urgent)
{
    if (atomic_exchange(&self.is_packing, true))
        return false;
    const bool packed = gt_writer_is_on() && pack_chunk(is_urgent);
    atomic_store(&self.is_packing, false);
    return packed;
}

/* Packs, or waits for whoever is packing, until everything below seq is in the trace. */
static bool pack_up_to(uint64_t seq, uint64_t patience_ns)
{
    struct gt_shield shield;
    gt_shield_raise(&shield);
    const uint64_t start_ns = gt_clock_now_ns();
    bool done;
    while (!(done = atomic_load(&gt_writer.ring->packed) >= seq) && gt_writer_is_on() &&
           gt_clock_now_ns() - start_ns < patience_ns) {
        if (!try_packing(true))
            usleep(50);
    }
    gt_shield_lower(&shield);
    return done;
}

/* A signal handler that jumps away or never returns can leave a claimed slot unfilled for good. */
static void stop_waiting_for(uint64_t seq)
{
    struct gt_shield shield;
    gt_shield_raise(&shield);
    if (!atomic_exchange(&self.is_packing, true)) {
        if (gt_writer_is_on() && atomic_load(&gt_writer.ring->packed) == seq && !is_filled(seq))
            stop(EDEADLK, "a thread was interrupted in the middle of an event and did not go on");
        atomic_store(&self.is_packing, false);
    }
    gt_shield_lower(&shield);
}

bool gt_writer_make_room(uint64_t first_seq, uint64_t end_seq)
{
    if ((first_seq ^ end_seq) >= GT_WAKE_SLOTS)
        gt_wake(&self.wakeups);
    if (end_seq - atomic_load(&gt_writer.ring->packed) <= GT_RING_SLOTS)
        return true;
    /* We wait in short turns, so that the program's signals get through in between. */
    uint64_t awaited = GT_NO_SEQ;
    for (unsigned ticks = 0; !pack_up_to(end_seq - GT_RING_SLOTS, TICK_MS * 1000000ULL);) {
        if (!gt_writer_is_on())
            return false;
        const uint64_t packed = atomic_load(&gt_writer.ring->packed);
        ticks = packed == awaited ? ticks + 1 : 0;
        awaited = packed;
        if (ticks >= STALL_PATIENCE_TICKS)
            stop_waiting_for(awaited);
    }
    return true;
}

void gt_writer_flush(void)
{
    if (gt_writer_is_on())
        pack_up_to(atomic_load(&gt_writer.ring->head), DRAIN_PATIENCE_NS);
}

void gt_writer_finish(void)
{
    /* A thread that misses the new mode has already claimed its slot, so the head covers it. */
    int mode = GT_WRITER_BUFFERED;
    if (!atomic_compare_exchange_strong(&gt_writer.mode, &mode, GT_WRITER_DIRECT))
        gt_writer_flush();
    else if (pack_up_to(atomic_load(&gt_writer.ring->head), DRAIN_PATIENCE_NS))
        gt_output_remove_live(&self.output);
}

static void pack_in_background(void)
{
    struct gt_ring *const ring = gt_writer.ring;
    uint64_t due_ns = TICK_MS * 1000000ULL;
    while (atomic_load(&gt_writer.mode) == GT_WRITER_BUFFERED) {
        const unsigned wakeups = atomic_load(&self.wakeups);
        const bool is_due = gt_clock_now_ns() >= due_ns;
        const uint64_t packed = atomic_load(&ring->packed);
        const bool is_filling = atomic_load(&ring->head) - packed >= GT_WAKE_SLOTS / 2;
        if (is_due)
            due_ns = gt_clock_now_ns() + PACK_INTERVAL_NS;
        if ((is_due || is_filling) && try_packing(is_due))
            continue;
        gt_wait_on(&self.wakeups, wakeups, TICK_MS);
        if (atomic_load(&self.wakeups) == wakeups && gt_guest_is_alone())
            break;
    }
}

/* Maps the ring, in private memory if need be. Returns 0, or why there is no live file. */
static int map_ring(void)
{
    const int err = gt_output_map_live(&self.output, &gt_writer.ring);
    if (err)
        gt_writer.ring = mmap(NULL, sizeof *gt_writer.ring, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (gt_writer.ring == MAP_FAILED) {
        gt_writer.ring = NULL;
        return err;
    }
    gt_writer.ring->trace_id = self.output.header.trace_id;
    renew_clock_line(gt_writer.ring);
    memcpy(gt_writer.ring->signature, GT_LIVE_SIGNATURE, sizeof gt_writer.ring->signature);
    return err;
}

int gt_writer_open(const char *path, uint64_t run_id, uint64_t max_bytes)
{
    if (!(self.packer = gt_packer_create()))
        return -ENOMEM;
    self.max_bytes = max_bytes;

    struct gt_shield shield;
    gt_shield_raise(&shield);
    const int err = gt_output_create(&self.output, path, run_id);
    const int live_err = err ? 0 : map_ring();
    gt_shield_lower(&shield);
    if (!gt_writer.ring)
        return err ? err : -ENOMEM;

    atomic_store(&gt_writer.mode, GT_WRITER_BUFFERED);
    if (live_err)
        gt_writer_note(GT_NOTE_GENERAL, 0,
                       "there was no live file (%s), so a kill can cost the last second of events",
                       strerror(-live_err));
    return 0;
}

void gt_writer_start_packing(void)
{
    /* Without the thread, callers pack when the ring fills. */
    gt_guest_start_thread("gputrace-pack", pack_in_background);
}

struct gt_output *gt_writer_output(void)
{
    return &self.output;
}

const char *gt_writer_path(void)
{
    return self.output.path;
}

uint64_t gt_writer_trace_id(void)
{
    return self.output.header.trace_id;
}

bool gt_writer_is_gone(void)
{
    return gt_output_is_gone(&self.output);
}

/* The child lets go of the parent's trace without writing to it. */
static void reset_in_child(void)
{
    atomic_store(&gt_writer.mode, GT_WRITER_OFF);
    if (gt_writer.ring) {
        munmap(gt_writer.ring, sizeof *gt_writer.ring);
        gt_output_close(&self.output);
    }
    if (self.packer)
        gt_packer_destroy(self.packer);
    gt_writer.ring = NULL;
    self.packer = NULL;
    atomic_store(&gt_writer.size_state, GT_UNDER_SIZE);
    atomic_store(&self.is_packing, false);
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);

static void copy_into_slots(uint64_t seq, size_t offset, const uint8_t *data, size_t size_bytes)
{
    while (size_bytes) {
        const size_t within = offset % GT_SLOT_BYTES, room = GT_SLOT_BYTES - within;
        const size_t count = size_bytes < room ? size_bytes : room;
        memcpy(gt_ring_slot(gt_writer.ring, seq + offset / GT_SLOT_BYTES)->bytes + within, data,
               count);
        offset += count;
        data += count;
        size_bytes -= count;
    }
}

void gt_writer_put_record(enum gt_record_type type, const uint64_t *fields, size_t field_count,
                          const void *text, size_t text_bytes)
{
    uint8_t head[GT_MAX_RECORD_HEAD_BYTES];
    const size_t head_bytes = gt_record_encode_head(head, type, fields, field_count);
    if (text_bytes > GT_MAX_TEXT_BYTES)
        text_bytes = GT_MAX_TEXT_BYTES;
    const uint64_t seq = gt_writer_claim(gt_slots_for(head_bytes + text_bytes));
    if (seq == GT_NO_SEQ)
        return;
    copy_into_slots(seq, 0, head, head_bytes);
    copy_into_slots(seq, head_bytes, text, text_bytes);
    gt_writer_publish(seq, GT_SLOT_RECORD, (uint32_t)(head_bytes + text_bytes));
}

void gt_writer_note(enum gt_note_topic topic, uint64_t value, const char *format, ...)
{
    char text[512];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    gt_writer_put_record(GT_REC_NOTE, (uint64_t[]){ topic, value }, GT_NOTE_FIELDS, text,
                         strlen(text));
}

void gt_writer_note_size_limit(void)
{
    if (atomic_exchange(&gt_writer.size_state, GT_OVER_SIZE_NOTED) == GT_OVER_SIZE)
        gt_writer_note(GT_NOTE_SIZE_LIMIT, self.max_bytes,
                       "the trace passed GPUTRACE_MAX_SIZE, so later launches, GPU activity, "
                       "ranges and samples are left out; memory events are all there");
}

void gt_writer_settle(uint64_t seq, uint32_t result)
{
    if (seq == GT_NO_SEQ || !gt_writer.ring)
        return;
    uint64_t pending = gt_slot_state(seq, GT_SLOT_PENDING, GT_IN_FLIGHT);
    if (!atomic_compare_exchange_strong(&gt_ring_slot(gt_writer.ring, seq)->state, &pending,
                                        gt_slot_state(seq, GT_SLOT_EVENT, result)))
        gt_writer_put_record(GT_REC_LATE_RESULT, (uint64_t[]){ seq, result }, GT_LATE_FIELDS, NULL,
                             0);
}
