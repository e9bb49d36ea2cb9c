#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "trace/format/path.h"
#include "trace/format/system.h"
#include "trace/read/internal.h"
#include "trace/read/live.h"

void gt_reader_note_damage(struct gt_reader *reader, const char *format, ...)
{
    if (*reader->status.damage)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(reader->status.damage, sizeof reader->status.damage, format, args);
    va_end(args);
}

static bool read_at(struct gt_reader *reader, void *out, size_t size_bytes, uint64_t offset)
{
    return offset + size_bytes <= reader->status.file_bytes &&
           gt_read_at(reader->file.fd, out, size_bytes, offset);
}

/* The header is read before the size: the writer changes them in the other order. */
static void refresh_extent(struct gt_reader *reader)
{
    struct gt_file_header *const header = &reader->file.header;
    struct stat file = { 0 };
    const bool is_whole = gt_read_file_header(reader->file.fd, header);
    fstat(reader->file.fd, &file);
    const uint64_t joined_offset = reader->status.joined_offset,
                   size_bytes = joined_offset ? joined_offset : (uint64_t)file.st_size,
                   appendix_bytes = reader->file.appendix.stored_bytes;
    reader->status.file_bytes = size_bytes > appendix_bytes ? size_bytes - appendix_bytes : 0;
    reader->committed_bytes = is_whole ? header->committed_bytes : reader->status.file_bytes;
    if (joined_offset)
        gt_reader_note_damage(reader,
                              "another trace is joined to it at byte %" PRIu64
                              ", and was not read; keep each trace in a file of its own",
                              joined_offset);
    if (is_whole)
        reader->status.stop_errno = (int)(header->stop_errno & 0xffff);
    else
        gt_reader_note_damage(reader, "the file header is damaged");
    if (reader->committed_bytes > reader->status.file_bytes)
        gt_reader_note_damage(reader,
                              "the file is truncated: %" PRIu64 " of %" PRIu64 " bytes are there",
                              reader->status.file_bytes, reader->committed_bytes);
}

/* Finds the first whole chunk of items at or after *offset, passing over anything else. */
static bool find_chunk(struct gt_reader *reader, uint64_t *offset, struct gt_chunk_header *header)
{
    uint64_t at = *offset;
    while (read_at(reader, header, sizeof *header, at)) {
        if (gt_chunk_header_is_valid(header)) {
            if (!(header->flags & GT_CHUNK_OF_CHECKPOINT))
                break;
            at += sizeof *header + header->packed_bytes;
            continue;
        }
        if (at >= reader->committed_bytes)
            return false; /* being written, or half written at a kill */
        const struct gt_frames frames = gt_reader_frames(reader);
        const struct gt_checkpoint_place checkpoint = gt_frames_checkpoint_at(&frames, at);
        if (checkpoint.offset) {
            at = gt_checkpoint_end(&checkpoint);
            continue;
        }
        gt_reader_note_damage(reader, "the chunk header at byte %" PRIu64 " is damaged", at);
        at = gt_frames_search_chunk(reader->file.fd, at + 1, reader->committed_bytes);
    }
    *offset = at;
    if (at + sizeof *header <= reader->status.file_bytes && gt_chunk_header_is_valid(header) &&
        at + sizeof *header + header->packed_bytes <= reader->status.file_bytes)
        return true;
    if (at < reader->committed_bytes)
        gt_reader_note_damage(reader, "the chunk at byte %" PRIu64 " is incomplete", at);
    return false;
}

static enum gt_unpack_result unpack_chunk(struct gt_reader *reader, uint64_t offset,
                                          const struct gt_chunk_header *header, gt_item_sink *sink)
{
    if (!read_at(reader, reader->frame, header->packed_bytes, offset + sizeof *header))
        return GT_UNPACK_MALFORMED;
    return gt_unpack(reader->unpacker, header, reader->frame, sink, reader);
}

static bool collect_late_result(void *context, const struct gt_item *item)
{
    struct gt_reader *const reader = context;
    if (item->record && item->record->type == GT_REC_LATE_RESULT)
        gt_index_put(&reader->late_results, item->record->field[GT_LATE_SEQ] + 1,
                     (uint32_t)item->record->field[GT_LATE_RESULT] + 1ULL);
    return true;
}

static void read_ahead(struct gt_reader *reader, struct gt_ring *ring)
{
    struct gt_chunk_header header;
    while (find_chunk(reader, &reader->scanned_offset, &header)) {
        if (header.flags & GT_CHUNK_READ_AHEAD)
            unpack_chunk(reader, reader->scanned_offset, &header, collect_late_result);
        reader->scanned_offset += sizeof header + header.packed_bytes;
    }
    if (ring)
        gt_live_unpack(ring, ring->packed, false, collect_late_result, reader);
}

static inline bool pass_on(struct gt_reader *reader, const struct gt_item *item)
{
    if (!reader->sink(reader->context, item))
        return false;
    reader->next_seq = item->seq + 1;
    return true;
}

/*
 * Delivers an event after filling in a late result or correcting its time. Time can step back
 * between chunks, since each converts ticks to nanoseconds with its own clock line.
 */
static bool deliver_amended(struct gt_reader *reader, const struct gt_item *item)
{
    struct gt_item amended = *item;
    struct gt_event event = *item->event;
    amended.event = &event;
    if (item->result == GT_IN_FLIGHT) {
        const uint64_t late = gt_index_get(&reader->late_results, item->seq + 1);
        if (!late)
            return !reader->waits_for_calls;
        amended.result = (uint32_t)(late - 1);
    }
    if (event.time < reader->time_ns)
        event.time = reader->time_ns;
    reader->time_ns = event.time;
    return pass_on(reader, &amended);
}

static bool deliver(void *context, const struct gt_item *item)
{
    struct gt_reader *const reader = context;
    if (GT_UNLIKELY(item->seq < reader->next_seq))
        return true;
    if (item->event) {
        if (GT_UNLIKELY(item->result == GT_IN_FLIGHT || item->event->time < reader->time_ns))
            return deliver_amended(reader, item);
        reader->time_ns = item->event->time;
    }
    return pass_on(reader, item);
}

static void expect_seq(struct gt_reader *reader, uint64_t seq)
{
    if (seq <= reader->packed_seq)
        return;
    gt_reader_note_damage(reader, "items %" PRIu64 " to %" PRIu64 " are missing",
                          reader->packed_seq, seq - 1);
    reader->status.lost_events += seq - reader->packed_seq;
    reader->packed_seq = seq;
}

/* Returns false if the sink stopped it. */
static bool deliver_chunks(struct gt_reader *reader)
{
    struct gt_chunk_header header;
    while (find_chunk(reader, &reader->offset, &header)) {
        expect_seq(reader, header.first_seq);
        if (header.first_seq < reader->packed_seq)
            gt_reader_note_damage(reader, "the chunk at byte %" PRIu64 " is out of order",
                                  reader->offset);
        const enum gt_unpack_result result = unpack_chunk(reader, reader->offset, &header, deliver);
        if (result == GT_UNPACK_STOPPED)
            return false;
        if (result == GT_UNPACK_MALFORMED) {
            if (reader->offset >= reader->committed_bytes)
                break;
            gt_reader_note_damage(reader, "the chunk at byte %" PRIu64 " is corrupt",
                                  reader->offset);
            expect_seq(reader, header.first_seq + header.slots);
        }
        if (header.first_seq + header.slots > reader->packed_seq)
            reader->packed_seq = header.first_seq + header.slots;
        reader->offset += sizeof header + header.packed_bytes;
        reader->status.read_bytes = reader->offset;
    }
    return true;
}

static int copy_live(const struct gt_reader *reader, struct gt_ring **ring)
{
    const struct gt_appendix *const appendix = &reader->file.appendix;
    if ((*ring = gt_appendix_copy_live(appendix)))
        return 0;
    const int err = gt_live_copy(reader->file.live_path, reader->status.trace_id, ring);
    return err && appendix->live_bytes ? -EILSEQ : err;
}

/* Moves on to the file that has replaced ours, at the first chunk that is still to be delivered. */
static bool follow_roll(struct gt_reader *reader, struct gt_successor successor)
{
    if (reader->has_begun && successor.first_seq > reader->packed_seq) {
        /* The results that the old file lacks will never be written to it. */
        const bool waited = reader->waits_for_calls;
        reader->waits_for_calls = false;
        refresh_extent(reader);
        read_ahead(reader, NULL);
        const bool is_drained = deliver_chunks(reader);
        reader->waits_for_calls = waited;
        if (!is_drained) {
            close(successor.fd);
            return false;
        }
        if (successor.first_seq > reader->packed_seq)
            gt_reader_note_damage(reader,
                                  "it rolled faster than it was read, so events are missing");
    }
    gt_reader_switch(reader, successor);
    refresh_extent(reader);
    struct gt_chunk_header header;
    while (reader->has_begun && find_chunk(reader, &reader->offset, &header) &&
           header.first_seq < reader->packed_seq)
        reader->offset += sizeof header + header.packed_bytes;
    reader->scanned_offset = reader->offset;
    return true;
}

/* Returns false if the sink stopped it. */
static bool keep_up_with_rolls(struct gt_reader *reader)
{
    const struct gt_successor successor = gt_reader_open_successor(reader);
    return successor.fd < 0 || follow_roll(reader, successor);
}

int gt_reader_copy_live(struct gt_reader *reader, struct gt_ring **ring)
{
    /* Whatever has left the live file by the time of the copy is in the file that we then find. */
    const int err = copy_live(reader, ring);
    if (keep_up_with_rolls(reader))
        return err;
    free(*ring);
    *ring = NULL;
    return -ECANCELED;
}

void gt_reader_read(struct gt_reader *reader, enum gt_read_mode mode, gt_item_sink *sink,
                    void *context)
{
    reader->status.is_running =
        gt_path_is_locked(reader->file.path) || gt_path_is_locked(reader->file.live_path);
    reader->waits_for_calls = mode != GT_READ_ALL && reader->status.is_running;
    reader->sink = sink;
    reader->context = context;

    struct gt_ring *ring = NULL;
    const int live_err = mode != GT_READ_PACKED       ? gt_reader_copy_live(reader, &ring)
                         : keep_up_with_rolls(reader) ? 0
                                                      : -ECANCELED;
    if (live_err == -ECANCELED)
        return;
    if (live_err == -EILSEQ)
        gt_reader_note_damage(reader, "the live file is damaged or unreadable");
    reader->status.has_live_file = ring;
    refresh_extent(reader);
    if (!reader->has_begun)
        gt_reader_begin(reader);
    read_ahead(reader, ring);
    const bool is_drained = deliver_chunks(reader);
    /* A result comes after its event, so a reader that follows a trace need not keep old ones. */
    if (is_drained && mode == GT_READ_PACKED)
        gt_index_destroy(&reader->late_results);
    if (is_drained && ring) {
        expect_seq(reader, ring->packed);
        if (gt_live_unpack(ring, reader->packed_seq, reader->waits_for_calls, deliver, reader) ==
            GT_UNPACK_MALFORMED)
            gt_reader_note_damage(reader, "the live file is corrupt");
    }
    free(ring);
    if (reader->file.appendix.is_damaged)
        gt_reader_note_damage(reader,
                              "its stored names are truncated or corrupt ('gputrace symbolize' "
                              "stores them anew)");
}

static bool deliver_record(void *context, const struct gt_item *item)
{
    const struct gt_reader *const reader = context;
    if (item->record)
        reader->sink(reader->context, item);
    return true;
}

void gt_reader_read_records(struct gt_reader *reader, gt_item_sink *sink, void *context)
{
    reader->sink = sink;
    reader->context = context;
    struct gt_ring *ring;
    copy_live(reader, &ring);
    refresh_extent(reader);
    if (reader->base.offset)
        gt_reader_unpack_checkpoint(reader, &reader->base, sink, context);
    struct gt_chunk_header header;
    uint64_t end_seq = 0;
    for (uint64_t at = reader->offset; find_chunk(reader, &at, &header);
         at += sizeof header + header.packed_bytes) {
        if (read_at(reader, reader->frame, header.packed_bytes, at + sizeof header) &&
            gt_unpack_records(reader->unpacker, &header, reader->frame, deliver_record, reader) ==
                GT_UNPACK_DONE)
            end_seq = header.first_seq + header.slots;
    }
    if (ring)
        gt_live_unpack(ring, end_seq > ring->packed ? end_seq : ring->packed, false, deliver_record,
                       reader);
    free(ring);
}
