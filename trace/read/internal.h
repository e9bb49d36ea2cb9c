/* internal: what the reader's parts share. */
#pragma once

#include "trace/format/index.h"
#include "trace/read/frames.h"
#include "trace/read/reader.h"

struct gt_reader {
    struct gt_reader_file file;
    struct gt_reader_status status;
    struct gt_unpacker *unpacker;
    uint8_t *frame;

    uint64_t committed_bytes;
    uint64_t offset, scanned_offset; /* the next chunk to deliver, and to read ahead in */
    uint64_t packed_seq;             /* the end of the chunks delivered */
    uint64_t next_seq;               /* items below it have been delivered */
    uint64_t time_ns;
    struct gt_index late_results; /* seq + 1 to result + 1 */

    struct gt_checkpoint_place base; /* the one with which a rolled trace starts */
    bool has_begun, wants_seek;
    uint64_t seek_ns, seek_rules;

    bool waits_for_calls;
    gt_item_sink *sink;
    void *context;
};

static inline struct gt_frames gt_reader_frames(const struct gt_reader *reader)
{
    const uint64_t file_bytes = reader->status.file_bytes;
    return (struct gt_frames){ reader->file.fd, reader->status.trace_id,
                               reader->committed_bytes < file_bytes ? reader->committed_bytes
                                                                    : file_bytes };
}

/* reader.c */
void gt_reader_note_damage(struct gt_reader *reader, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* open.c */
bool gt_read_file_header(int fd, struct gt_file_header *header);

/* The file that has replaced the reader's, because the trace has rolled. */
struct gt_successor {
    int fd; /* negative if there is none */
    uint64_t first_seq;
};
struct gt_successor gt_reader_open_successor(const struct gt_reader *reader);

/* Closes the reader's file, and goes on with the chunks of this one. */
void gt_reader_switch(struct gt_reader *reader, struct gt_successor successor);

/* checkpoints.c */

/* Passes on the checkpoint's records. Returns false if some are damaged. The sink may be NULL. */
bool gt_reader_unpack_checkpoint(struct gt_reader *reader, const struct gt_checkpoint_place *place,
                                 gt_item_sink *sink, void *context);

/* Delivers the checkpoint at which reading starts, if any, and moves to the chunks after it. */
void gt_reader_begin(struct gt_reader *reader);
