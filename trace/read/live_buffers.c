#include "trace/read/live_buffers.h"

#include <stdlib.h>

#include "trace/format/merge.h"
#include "trace/format/record.h"
#include "trace/format/system.h"

#define MAX_HEADER_READS 100

struct copy {
    struct gt_live_file file;
    struct gt_live_header earlier_header, later_header;
    uint64_t first_ends[GT_LIVE_BUFFERS], ends[GT_LIVE_BUFFERS];
    struct gt_merge merge;
    struct gt_ring *ring;
    bool lacks_items;
};

/* A system call does not order the loads of one reading before those of the next. */
static bool read_in_order(int fd, void *data, size_t size_bytes, uint64_t offset)
{
    atomic_thread_fence(memory_order_acquire);
    return gt_read_at(fd, data, size_bytes, offset);
}

static bool read_buffers(int fd, struct copy *copy, uint64_t *ends)
{
    struct gt_buffer *const buffers = copy->file.buffers;
    if (!read_in_order(fd, buffers, sizeof copy->file.buffers,
                       offsetof(struct gt_live_file, buffers)))
        return false;
    for (size_t i = 0; ends && i < GT_LIVE_BUFFERS; i++)
        ends[i] = gt_buffer_position(buffers[i].state);
    return true;
}

/* The words of one reading come in any order, so it counts only between two that agree. */
static bool read_steady_header(int fd, struct copy *copy)
{
    struct gt_live_header *const earlier = &copy->earlier_header, *const later =
                                                                      &copy->later_header;
    for (int tries = 0; tries < MAX_HEADER_READS; tries++) {
        if (!read_in_order(fd, earlier, sizeof *earlier, 0) ||
            !read_in_order(fd, &copy->file.header, sizeof *earlier, 0) ||
            !read_in_order(fd, later, sizeof *later, 0))
            return false;
        if (later->progress_index == earlier->progress_index &&
            later->progress[0].end_seq == earlier->progress[0].end_seq &&
            later->progress[1].end_seq == earlier->progress[1].end_seq)
            return true;
    }
    return false;
}

/*
 * The writer may be running, so the buffers are read three times. The first reading gives the items
 * that must be delivered. The second also has all that those depend on, in whichever buffer, and
 * the third has their contents. The header is read last, and tells which were reused meanwhile.
 */
static bool read_copy(int fd, struct copy *copy)
{
    return read_buffers(fd, copy, copy->first_ends) && read_buffers(fd, copy, copy->ends) &&
           read_buffers(fd, copy, NULL) && read_steady_header(fd, copy);
}

static uint32_t slots_of(const struct gt_slot *slot)
{
    return gt_slot_status_of(slot->state) == GT_SLOT_RECORD
               ? gt_buffer_slots_for(gt_slot_value(slot->state))
               : 1;
}

/* The latest tick among the unpacked items that the first reading showed. */
static uint64_t find_horizon(const struct copy *copy)
{
    uint64_t horizon = 0;
    for (size_t i = 0; i < GT_LIVE_BUFFERS; i++) {
        const uint64_t end = copy->first_ends[i], start = end - gt_position_slots(end);
        const uint64_t packed = copy->merge.positions[i];
        for (uint64_t at = packed > start ? packed : start; at < end;) {
            const struct gt_slot *const slot = &copy->file.buffers[i].slots[gt_position_slots(at)];
            horizon = slot->event.time > horizon ? slot->event.time : horizon;
            at += slots_of(slot);
        }
    }
    return horizon;
}

static void append(struct copy *copy, enum gt_slot_status status, uint32_t value,
                   const void *content, size_t size_bytes)
{
    struct gt_ring *const ring = copy->ring;
    const uint64_t seq = ring->head;
    /* The last slot is kept for the record that says what is missing. */
    if (seq + gt_slots_for(size_bytes) - ring->packed > GT_RING_SLOTS - !copy->lacks_items) {
        copy->lacks_items = true;
        copy->merge.run_count = 0;
        return;
    }
    gt_ring_slot(ring, seq)->state = gt_slot_state(seq, status, value);
    for (size_t at = 0; at < size_bytes; at += GT_SLOT_BYTES) {
        const size_t left = size_bytes - at;
        memcpy(gt_ring_slot(ring, ring->head++)->bytes, (const uint8_t *)content + at,
               left < GT_SLOT_BYTES ? left : GT_SLOT_BYTES);
    }
}

static bool merge_item(struct copy *copy)
{
    struct gt_merge *const merge = &copy->merge;
    const struct gt_slot *const slot = merge->runs->slot;
    const enum gt_slot_status status = gt_slot_status_of(slot->state);
    const uint32_t value = gt_slot_value(slot->state);
    const uint64_t seq = copy->ring->head;
    if (status == GT_SLOT_EMPTY || status > GT_SLOT_BOOKMARK ||
        slots_of(slot) > merge->runs->end - slot)
        return false;

    size_t size_bytes = value;
    const uint8_t *const record =
        status == GT_SLOT_RECORD ? gt_merge_record(merge, seq, &size_bytes) : NULL;
    gt_merge_advance(merge, slots_of(slot));
    if (record) {
        append(copy, status, (uint32_t)size_bytes, record, size_bytes);
    } else if (status == GT_SLOT_RECORD) {
        return copy->file.header.has_spilled; /* then a part may be in a spare buffer */
    } else if (status == GT_SLOT_BOOKMARK) {
        merge->bookmarks[value % GT_BOOKMARKS] = seq;
    } else {
        struct gt_event event = slot->event;
        if (gt_event_has_bookmark(&event))
            event.parent = gt_merge_seq_of(merge, event.parent, seq);
        append(copy, status, value, &event, sizeof event);
    }
    return true;
}

/* Merges the items that lie below the positions, if given, and have ticks up to the horizon. */
static bool merge_up_to(struct copy *copy, const uint64_t *positions, uint64_t horizon)
{
    struct gt_merge *const merge = &copy->merge;
    merge->run_count = 0;
    for (uint32_t i = 0; i < GT_LIVE_BUFFERS && !copy->lacks_items; i++)
        gt_merge_add(merge, i,
                     positions && positions[i] < copy->ends[i] ? positions[i] : copy->ends[i]);
    while (merge->run_count && merge->runs->tick <= horizon) {
        if (!merge_item(copy))
            return false;
    }
    return true;
}

static void append_losses(struct copy *copy)
{
    const struct gt_live_header *const header = &copy->file.header;
    const uint64_t fields[GT_LOSS_FIELDS] = { header->dropped[GT_LOSS_MEMORY],
                                              header->dropped[GT_LOSS_DETAIL],
                                              header->has_spilled || copy->lacks_items };
    if (!fields[GT_LOSS_MEMORY] && !fields[GT_LOSS_DETAIL] && !fields[GT_LOSS_UNCOUNTED])
        return;
    uint8_t record[GT_MAX_RECORD_HEAD_BYTES];
    const size_t size_bytes = gt_record_encode_head(record, GT_REC_LOSS, fields, GT_LOSS_FIELDS);
    copy->lacks_items = true;
    append(copy, GT_SLOT_RECORD, (uint32_t)size_bytes, record, size_bytes);
}

static bool merge_copy(struct copy *copy)
{
    struct gt_ring *const ring = copy->ring;
    struct gt_live_header *const header = &copy->file.header;
    const struct gt_progress *const done = &header->progress[header->progress_index & 1];
    const struct gt_progress *const next = &header->progress[!(header->progress_index & 1)];
    if (done->end_seq >= 1ULL << 62)
        return false;
    memcpy(ring->signature, header->signature, sizeof ring->signature);
    ring->trace_id = header->trace_id;
    ring->lines[0] = header->lines[header->line_index & 1];
    ring->head = ring->packed = done->end_seq;
    copy->merge.live = copy->file.buffers;
    copy->merge.bookmarks = header->bookmarks;
    memcpy(copy->merge.positions, done->positions, sizeof done->positions);
    const uint64_t horizon = find_horizon(copy);

    /* The chunk that was being appended may be in the trace, so its items get the same seqs. */
    if (next->end_seq > done->end_seq) {
        if (next->end_seq - done->end_seq > GT_MAX_CHUNK_SLOTS ||
            !merge_up_to(copy, next->positions, horizon) || ring->head > next->end_seq)
            return false;
        ring->head = next->end_seq;
        for (size_t i = 0; i < GT_LIVE_BUFFERS; i++) {
            if (copy->merge.positions[i] < next->positions[i])
                copy->merge.positions[i] = next->positions[i];
        }
    }
    ring->agreed_seq_plus_1 = ring->head + 1;
    if (!merge_up_to(copy, NULL, horizon))
        return false;
    append_losses(copy);
    return true;
}

bool gt_live_merge_buffers(int fd, struct gt_ring *ring)
{
    struct copy *const copy = aligned_alloc(_Alignof(struct copy), sizeof *copy);
    if (!copy)
        return false;
    copy->ring = ring;
    copy->lacks_items = false;
    copy->merge.spare = NULL;
    const bool is_whole = read_copy(fd, copy) && merge_copy(copy);
    free(copy);
    return is_whole;
}
