/*
 * frames: finds the headers in a trace file without unpacking anything.
 *
 * A trace has no index. Every header can be recognised by its magic number and its check, so a
 * search can start at any byte. That is how a reader gets past damage, and how it finds a
 * checkpoint by bisecting the file.
 */
#pragma once

#include "trace/format/format.h"

/* The part of a file in which to look. */
struct gt_frames {
    int fd;
    uint64_t trace_id, end;
};

struct gt_checkpoint_place {
    uint64_t offset; /* of the header, or 0 if there is no such checkpoint */
    struct gt_checkpoint_header header;
};

static inline uint64_t gt_checkpoint_end(const struct gt_checkpoint_place *place)
{
    return place->offset + sizeof place->header + place->header.body_bytes;
}

/* Returns the checkpoint that starts at `offset`. Its body may reach past the end. */
struct gt_checkpoint_place gt_frames_checkpoint_at(const struct gt_frames *frames, uint64_t offset);

/* Returns the last checkpoint that starts below `limit` and is not later than time_ns. */
struct gt_checkpoint_place gt_frames_last_checkpoint(const struct gt_frames *frames, uint64_t limit,
                                                     uint64_t time_ns);

/* These return the offset of the first such header from `at` on, or `limit` if none starts below.
 */
uint64_t gt_frames_search_chunk(int fd, uint64_t at, uint64_t limit);
uint64_t gt_frames_search_file_header(int fd, uint64_t at, uint64_t limit);
