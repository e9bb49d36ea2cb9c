#include "trace/read/live.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "trace/format/record.h"
#include "trace/format/system.h"
#include "trace/read/live_buffers.h"

#define HEADER_BYTES offsetof(struct gt_ring, slots)

/*
 * The writer of format 1 may be running, so the slots are read twice. A slot counts only if the
 * first reading shows it as filled, and its contents come from the second. `packed` is read last,
 * and tells which slots may have been reused meanwhile.
 */
static int copy_slots(int fd, struct gt_ring *ring)
{
    struct gt_slot *const first = malloc(sizeof ring->slots);
    uint64_t packed = 0;
    const bool ok = first && gt_read_at(fd, first, sizeof ring->slots, HEADER_BYTES) &&
                    gt_read_at(fd, ring->slots, sizeof ring->slots, HEADER_BYTES) &&
                    gt_read_at(fd, &packed, sizeof packed, offsetof(struct gt_ring, packed));
    for (size_t i = 0; ok && i < GT_RING_SLOTS; i++)
        ring->slots[i].state = first[i].state;
    ring->packed = packed;
    free(first);
    return ok && packed < 1ULL << 62 ? 0 : -EILSEQ;
}

int gt_live_copy(const char *live_path, uint64_t trace_id, struct gt_ring **out)
{
    *out = NULL;
    const int fd = open(live_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return errno == ENOENT ? -ENOENT : -EILSEQ;

    struct gt_ring *const ring = aligned_alloc(_Alignof(struct gt_ring), sizeof *ring);
    int err;
    if (!ring)
        err = -EILSEQ;
    else if (!gt_read_at(fd, ring, HEADER_BYTES, 0) || ring->trace_id != trace_id ||
             memcmp(ring->signature, GT_LIVE_SIGNATURE, sizeof ring->signature))
        err = -ENOENT; /* another trace's, or one that was still being set up */
    else if (ring->version)
        err = gt_live_merge_buffers(fd, memset(ring, 0, sizeof *ring)) ? 0 : -EILSEQ;
    else
        err = copy_slots(fd, ring);
    close(fd);
    if (err)
        free(ring);
    else
        *out = ring;
    return err;
}

enum gt_unpack_result gt_live_unpack(struct gt_ring *ring, uint64_t first_seq, bool stop_at_gap,
                                     gt_item_sink *sink, void *context)
{
    const struct gt_clock_line *const line = &ring->lines[ring->line_index & 1];
    const uint64_t limit = ring->packed + GT_RING_SLOTS;
    const uint64_t end = ring->head < limit ? ring->head : limit;
    uint8_t bytes[GT_MAX_RECORD_BYTES];

    /*
     * A running writer may yet order these items otherwise, so a follower waits for their chunk.
     * If it has packed more since the copy, we cannot tell which items those were.
     */
    if (ring->agreed_seq_plus_1 && (stop_at_gap || first_seq >= ring->agreed_seq_plus_1))
        return GT_UNPACK_STOPPED;

    for (uint64_t seq = first_seq; seq < end;) {
        const struct gt_slot *const slot = gt_ring_slot(ring, seq);
        const enum gt_slot_status status = gt_slot_status(slot->state, seq);
        const uint32_t value = gt_slot_value(slot->state);
        struct gt_item item = { .seq = seq++, .result = value };
        struct gt_event event;
        struct gt_record record;
        if (status == GT_SLOT_EMPTY) {
            if (stop_at_gap)
                return GT_UNPACK_STOPPED;
            continue;
        }
        if (status == GT_SLOT_RECORD) {
            if (value > sizeof bytes)
                return GT_UNPACK_MALFORMED;
            gt_ring_copy_record(ring, item.seq, bytes, value);
            if (!gt_record_decode(&record, bytes, value))
                return GT_UNPACK_MALFORMED;
            item.record = &record;
            seq = item.seq + gt_slots_for(value);
        } else if (status < GT_SLOT_RECORD) {
            event = slot->event;
            event.time = gt_clock_line_ns(line, event.time);
            item.event = &event;
        } else {
            return GT_UNPACK_MALFORMED;
        }
        if (!sink(context, &item))
            return GT_UNPACK_STOPPED;
    }
    return GT_UNPACK_DONE;
}
