#include "tests/fuzz/live_files.h"

#include <unistd.h>

#include "tests/fuzz/checked_model.h"
#include "tests/fuzz/files.h"
#include "tests/fuzz/items.h"
#include "trace/format/buffers.h"

#define MAX_BUFFERS 16

static void take_bytes(struct gt_span *in, void *out, size_t size_bytes)
{
    const size_t count = GT_MIN(size_bytes, (size_t)(in->end - in->at));
    memcpy(out, in->at, count);
    in->at += count;
}

void write_ring(struct gt_span in)
{
    static struct gt_ring ring = { .signature = GT_LIVE_SIGNATURE, .trace_id = TRACE_ID };
    ring.packed = gt_get_varint(&in);
    ring.head = ring.packed + gt_get_varint(&in);
    ring.line_index = gt_get_varint(&in);
    ring.lines[0] = (struct gt_clock_line){ 0 };
    take_bytes(&in, &ring.lines[0], sizeof ring.lines[0]);
    write_at(live_path, &ring, offsetof(struct gt_ring, slots), 0);
    INSIST(!truncate(live_path, sizeof ring));
    for (uint64_t seq = ring.packed; in.at < in.end; seq++) {
        struct gt_slot slot = { 0 };
        const unsigned status = gt_get_varint(&in) % 16;
        slot.state = gt_slot_state(seq, status, (uint32_t)gt_get_varint(&in));
        take_bytes(&in, slot.bytes, gt_get_varint(&in) % (sizeof slot.bytes + 1));
        write_at(live_path, &slot, sizeof slot,
                 offsetof(struct gt_ring, slots[seq % GT_RING_SLOTS]));
    }
    write_trace(1, "", 0);
}

static void fill_slot(struct gt_slot *slot, struct gt_span *in)
{
    const unsigned status = gt_get_varint(in) % 8;
    slot->state = gt_slot_state(0, status, (uint32_t)gt_get_varint(in));
    slot->event.time = generate_number(in);
    if (status == GT_SLOT_RECORD) {
        take_bytes(in, gt_slot_record(slot),
                   gt_get_varint(in) % (GT_SLOT_BYTES - sizeof(uint64_t)));
        return;
    }
    slot->event.type = (uint8_t)gt_get_varint(in);
    slot->event.kind = (uint8_t)gt_get_varint(in);
    slot->event.flags = (uint16_t)gt_get_varint(in);
    slot->event.address = slot->event.bytes = slot->event.parent = generate_number(in);
}

static void write_buffer(struct gt_live_header *header, struct gt_span *in)
{
    const size_t number = generate_number(in) % GT_LIVE_BUFFERS;
    const uint64_t start = generate_number(in) * (GT_BUFFER_SLOTS + 1);
    for (size_t i = 0; i < GT_COUNT_OF(header->progress); i++)
        header->progress[i].positions[number] = start + generate_number(in);
    const uint32_t count = gt_position_slots(gt_get_varint(in));
    struct gt_buffer buffer = { .state =
                                    (start + count) << 1 | (generate_number(in) & GT_BUFFER_BUSY) };
    for (uint32_t i = 0; i < count; i++)
        fill_slot(&buffer.slots[i], in);
    write_at(live_path, &buffer, sizeof buffer, offsetof(struct gt_live_file, buffers[number]));
}

void write_buffers(struct gt_span in)
{
    struct gt_live_header header = { .signature = GT_LIVE_SIGNATURE,
                                     .trace_id = TRACE_ID,
                                     .version = GT_FORMAT_VERSION };
    header.line_index = generate_number(&in);
    header.lines[0] = (struct gt_clock_line){ .tick = generate_number(&in), .ns_per_tick = 1 };
    header.progress_index = generate_number(&in);
    header.has_spilled = generate_number(&in);
    for (size_t i = 0; i < GT_LOSS_COUNTS; i++)
        header.dropped[i] = generate_number(&in);
    for (size_t i = 0; i < GT_COUNT_OF(header.progress); i++)
        header.progress[i].end_seq = generate_number(&in);
    header.bookmarks[1] = generate_number(&in);
    for (int i = 0; i < MAX_BUFFERS && in.at < in.end; i++)
        write_buffer(&header, &in);
    write_at(live_path, &header, sizeof header, 0);
    INSIST(!truncate(live_path, sizeof(struct gt_live_file)));
    write_trace(GT_FORMAT_VERSION, "", 0);
}
