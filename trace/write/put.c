#include "trace/write/put.h"

#include <stdarg.h>
#include <stdio.h>

#include "trace/format/record.h"
#include "trace/write/fork.h"
#include "trace/write/gather.h"
#include "trace/write/leases.h"
#include "trace/write/room.h"

__thread struct gt_leased gt_leased;

/* The buffer that this thread used last, for records and for events without a lease. */
static __thread struct gt_cursor latest;

/* For records that could not wait. If other items could use it too, they would never wait either.
 */
static __thread struct gt_cursor overdraft;

static _Atomic uint32_t bookmark_count;

static struct gt_cursor enter_new(uint32_t number)
{
    if (number == GT_NO_BUFFER)
        return (struct gt_cursor){ 0 };
    struct gt_buffer *const buffer = gt_pool_buffer(number);
    return (struct gt_cursor){ buffer, atomic_fetch_or(&buffer->state, GT_BUFFER_BUSY) };
}

/*
 * Makes the buffer busy, if it has that many slots left and nobody has changed it. So a thread does
 * not own a buffer between items: it needs no destructor, and a signal handler takes another one.
 */
static bool enter(struct gt_cursor cursor, uint32_t slots)
{
    return cursor.buffer &&
           gt_position_slots(gt_buffer_position(cursor.state)) + slots <= GT_BUFFER_SLOTS &&
           atomic_compare_exchange_strong(&cursor.buffer->state, &cursor.state,
                                          cursor.state | GT_BUFFER_BUSY);
}

struct gt_cursor gt_writer_claim(enum gt_priority priority, uint32_t slots)
{
    const struct gt_cursor cursor = latest;
    if (gt_writer_is_on() && !gt_writer_drops(priority) && enter(cursor, slots))
        return cursor;
    return enter_new(gt_room_wait_for(priority));
}

/* Makes the item in the claimed slots visible, and leaves the buffer in *kept for the next. */
static void publish(struct gt_cursor cursor, uint32_t slots, struct gt_cursor *kept)
{
    cursor.state += 2ULL * slots;
    atomic_store_explicit(&cursor.buffer->state, cursor.state, memory_order_release);
    *kept = cursor;
    gt_writer_after_put();
}

/* A thread counts as busy once it has filled a buffer. */
static bool may_keep_a_buffer(enum gt_priority priority)
{
    const uint32_t slots = gt_position_slots(gt_buffer_position(latest.state));
    return !gt_leased.is_in_use && gt_pool.live && gt_writer_is_on() &&
           !gt_writer_drops(priority) && gt_lease_is_held(slots == GT_BUFFER_SLOTS);
}

uint64_t gt_writer_put_unleased(enum gt_priority priority, const struct gt_event *event,
                                uint32_t result)
{
    if (may_keep_a_buffer(priority)) {
        gt_leased_use(true);
        /* A signal handler may have taken one since the caller looked. */
        const uint32_t number = gt_leased.cursor.buffer ? GT_NO_BUFFER : gt_room_try();
        if (number != GT_NO_BUFFER && number >= GT_LIVE_BUFFERS) {
            gt_pool_free(number); /* a spare one that is kept would read as items at risk */
        } else if (number != GT_NO_BUFFER) {
            gt_leased.cursor = enter_new(number);
            gt_leased.cursor.state |= GT_BUFFER_BUSY;
            gt_lease_cover(gt_leased.cursor);
        }
        if (gt_leased.cursor.buffer)
            return gt_leased_put(event, result);
        gt_leased_use(false);
    }
    const struct gt_cursor cursor = gt_writer_claim(priority, 1);
    if (!cursor.buffer)
        return GT_NO_TICKET;
    gt_arch_finish_instructions(); /* so that the tick is later than those before it in the buffer
                                    */
    const uint64_t ticket = gt_slot_fill(gt_cursor_slot(cursor), event, result);
    publish(cursor, 1, &latest);
    return ticket;
}

static struct gt_cursor claim_at_once(uint32_t slots, struct gt_cursor **kept)
{
    struct gt_cursor cursor = latest;
    if (enter(cursor, slots) || (cursor = enter_new(gt_room_try())).buffer)
        return cursor;
    *kept = &overdraft;
    cursor = overdraft;
    return enter(cursor, slots) ? cursor : enter_new(gt_room_overdraw());
}

static enum gt_priority priority_of(enum gt_record_type type)
{
    switch (type) {
    case GT_REC_KERNEL:
    case GT_REC_COPY:
    case GT_REC_MEMSET:
    case GT_REC_SAMPLE:
    case GT_REC_POOL_SAMPLE:
    case GT_REC_CENSUS:
    case GT_REC_RETAINER:
    case GT_REC_CENSUS_END:
        return GT_PRIORITY_DETAIL;
    case GT_REC_THREAD_END:
        return GT_PRIORITY_MEMORY;
    default:
        return GT_PRIORITY_VITAL;
    }
}

/* Returns false if there are not enough buffers, in which case tracing has stopped. */
static bool put_parts(const uint8_t *head, size_t head_bytes, const uint8_t *text,
                      size_t text_bytes, uint16_t *numbers)
{
    for (; text_bytes; head_bytes = 0) {
        const uint32_t number = gt_room_overdraw();
        if (number == GT_NO_BUFFER)
            return false;
        *numbers++ = (uint16_t)number;
        const size_t room = GT_BUFFER_BYTES - head_bytes;
        const size_t count = text_bytes < room ? text_bytes : room;
        /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a taken buffer exists */
        memcpy(mempcpy(gt_pool_buffer(number)->slots, head, head_bytes), text, count);
        text += count;
        text_bytes -= count;
    }
    return true;
}

void gt_writer_put_record(enum gt_record_type type, const uint64_t *fields, size_t field_count,
                          const void *text, size_t text_bytes)
{
    if (!gt_writer_is_on())
        return;
    uint8_t head[GT_MAX_RECORD_HEAD_BYTES];
    const size_t head_bytes = gt_record_encode_head(head, type, fields, field_count);
    if (text_bytes > GT_MAX_TEXT_BYTES)
        text_bytes = GT_MAX_TEXT_BYTES;
    const uint32_t size_bytes = (uint32_t)(head_bytes + text_bytes);
    const uint32_t slots = gt_buffer_slots_for(size_bytes),
                   part_count = gt_record_parts(size_bytes);
    uint16_t parts[GT_MAX_RECORD_PARTS];
    if (part_count && !put_parts(head, head_bytes, text, text_bytes, parts))
        return;

    const enum gt_priority priority = priority_of(type);
    struct gt_cursor *kept = &latest;
    const struct gt_cursor cursor = priority == GT_PRIORITY_VITAL
                                        ? claim_at_once(slots, &kept)
                                        : gt_writer_claim(priority, slots);
    if (!cursor.buffer)
        return;
    struct gt_slot *const slot = gt_cursor_slot(cursor);
    slot->event.time = gt_clock_tick();
    uint8_t *const bytes = gt_slot_record(slot);
    if (part_count) {
        memcpy(bytes, parts, part_count * sizeof *parts);
    } else {
        memcpy(bytes, head, head_bytes);
        if (text_bytes)
            memcpy(bytes + head_bytes, text, text_bytes);
    }
    atomic_store_explicit(&slot->state, gt_slot_state(0, GT_SLOT_RECORD, size_bytes),
                          memory_order_relaxed);
    publish(cursor, slots, kept);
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

uint32_t gt_writer_put_bookmark(void)
{
    if (gt_writer_drops(GT_PRIORITY_MEMORY))
        return 0;
    const struct gt_cursor cursor = gt_writer_claim(GT_PRIORITY_VITAL, 1);
    if (!cursor.buffer)
        return 0;
    const uint32_t number = 1 + bookmark_count++ % (GT_BOOKMARKS - 1);
    gt_cursor_slot(cursor)->event.time = gt_clock_tick();
    gt_cursor_slot(cursor)->state = gt_slot_state(0, GT_SLOT_BOOKMARK, number);
    publish(cursor, 1, &latest);
    return number;
}

/* The packer keeps the slot's buffer until the slot no longer says that it was taken. */
void gt_writer_settle(uint64_t ticket, uint32_t result)
{
    if (ticket == GT_NO_TICKET || !gt_pool.spare)
        return;
    struct gt_slot *const slot = (struct gt_slot *)(uintptr_t)ticket;
    const uint64_t settled = gt_slot_state(0, GT_SLOT_EVENT, result);
    uint64_t state = gt_slot_state(0, GT_SLOT_PENDING, GT_IN_FLIGHT);
    if (atomic_compare_exchange_strong(&slot->state, &state, settled))
        return;
    gt_writer_put_record(GT_REC_LATE_RESULT, (uint64_t[]){ gt_gather_seq_of(state), result },
                         GT_LATE_FIELDS, NULL, 0);
    slot->state = settled;
}

static void reset_in_child(void)
{
    latest = overdraft = gt_leased.cursor = (struct gt_cursor){ 0 };
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
