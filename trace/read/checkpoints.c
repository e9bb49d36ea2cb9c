/* Chooses the checkpoint at which reading starts, and delivers it. */
#include "trace/format/system.h"
#include "trace/read/internal.h"

/* Each try unpacks a checkpoint. After this many damaged ones we read from the start. */
#define MAX_TRIES 4

struct delivery {
    gt_item_sink *sink;
    void *context;
    uint64_t seq;
};

static bool deliver(void *context, const struct gt_item *item)
{
    const struct delivery *const delivery = context;
    if (delivery->sink)
        delivery->sink(delivery->context,
                       &(struct gt_item){ .seq = delivery->seq, .record = item->record });
    return true;
}

bool gt_reader_unpack_checkpoint(struct gt_reader *reader, const struct gt_checkpoint_place *place,
                                 gt_item_sink *sink, void *context)
{
    const int fd = reader->file.fd;
    struct delivery delivery = { sink, context, place->header.seq - (place->header.seq > 0) };
    const uint64_t end = gt_checkpoint_end(place);
    bool is_whole = true;
    struct gt_chunk_header header;
    for (uint64_t at = place->offset + sizeof place->header; at < end;
         at += sizeof header + header.packed_bytes) {
        if (!gt_read_at(fd, &header, sizeof header, at) || !gt_chunk_header_is_valid(&header) ||
            !gt_read_at(fd, reader->frame, header.packed_bytes, at + sizeof header))
            return false;
        is_whole &= gt_unpack_records(reader->unpacker, &header, reader->frame, deliver,
                                      &delivery) == GT_UNPACK_DONE;
    }
    return is_whole;
}

/* A rolled trace can have checkpoints whose next events have rolled away. They are of no use. */
static struct gt_checkpoint_place choose(struct gt_reader *reader)
{
    const struct gt_frames frames = gt_reader_frames(reader);
    uint64_t limit = frames.end;
    for (int tries = 0; reader->wants_seek && tries < MAX_TRIES; tries++) {
        const struct gt_checkpoint_place place =
            gt_frames_last_checkpoint(&frames, limit, reader->seek_ns);
        if (place.offset < reader->offset || place.header.rules != reader->seek_rules ||
            place.header.lag_bytes > place.offset - reader->offset)
            break;
        if (gt_checkpoint_end(&place) <= frames.end &&
            gt_reader_unpack_checkpoint(reader, &place, NULL, NULL))
            return place;
        limit = place.offset;
    }
    return reader->base;
}

void gt_reader_begin(struct gt_reader *reader)
{
    reader->has_begun = true;
    const struct gt_checkpoint_place place = choose(reader);
    if (!place.offset)
        return;
    if (!gt_reader_unpack_checkpoint(reader, &place, reader->sink, reader->context))
        gt_reader_note_damage(reader, "the checkpoint that stands for its early events is corrupt");
    if (place.offset != reader->base.offset)
        reader->offset = reader->scanned_offset = place.offset - place.header.lag_bytes;
    reader->packed_seq = reader->next_seq = place.header.seq;
    reader->time_ns = place.header.event_ns;
}

void gt_reader_seek(struct gt_reader *reader, uint64_t time_ns, uint64_t rules)
{
    reader->wants_seek = true;
    reader->seek_ns = time_ns;
    reader->seek_rules = rules;
}
