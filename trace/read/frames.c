#include "trace/read/frames.h"

#include "trace/format/system.h"
#include "trace/read/unpack.h"

#define SEARCH_BYTES 16384

union header {
    struct gt_file_header file;
    struct gt_chunk_header chunk;
    struct gt_checkpoint_header checkpoint;
};

static bool is_chunk(const union header *header)
{
    return gt_chunk_header_is_valid(&header->chunk);
}

static bool is_file(const union header *header)
{
    return header->file.magic == GT_FILE_MAGIC &&
           header->file.check == GT_HEADER_CHECK(&header->file);
}

static bool is_checkpoint(const union header *header)
{
    const struct gt_checkpoint_header *const checkpoint = &header->checkpoint;
    return checkpoint->magic == GT_CHECKPOINT_MAGIC &&
           checkpoint->check == GT_HEADER_CHECK(checkpoint) && checkpoint->seq < 1ULL << 62 &&
           checkpoint->body_bytes < 1ULL << 62;
}

static bool is_chunk_or_checkpoint(const union header *header)
{
    return is_chunk(header) || is_checkpoint(header);
}

/* What lies past the end of the file reads as zeros. */
static union header read_header(int fd, uint64_t offset)
{
    union header header;
    memset(&header, 0, sizeof header);
    (void)!pread(fd, &header, sizeof header, (off_t)offset);
    return header;
}

static uint64_t search(int fd, uint64_t at, uint64_t limit, bool (*is_wanted)(const union header *))
{
    /* The magic numbers differ only in their first byte. */
    static const uint8_t common[] = { 0x2a, 0x4d, 0x18 };
    uint8_t window[SEARCH_BYTES];
    for (ssize_t count; at < limit; at += (size_t)count - sizeof common) {
        if ((count = pread(fd, window, sizeof window, (off_t)at)) <= (ssize_t)sizeof common)
            break;
        const uint8_t *const end = window + count;
        for (const uint8_t *found = window;
             (found = memmem(found + 1, (size_t)(end - found - 1), common, sizeof common));) {
            const uint64_t offset = at + (size_t)(found - 1 - window);
            const union header header = read_header(fd, offset);
            if (offset >= limit || is_wanted(&header))
                return offset < limit ? offset : limit;
        }
    }
    return limit;
}

uint64_t gt_frames_search_chunk(int fd, uint64_t at, uint64_t limit)
{
    return search(fd, at, limit, is_chunk);
}

uint64_t gt_frames_search_file_header(int fd, uint64_t at, uint64_t limit)
{
    return search(fd, at, limit, is_file);
}

struct gt_checkpoint_place gt_frames_checkpoint_at(const struct gt_frames *frames, uint64_t offset)
{
    const union header header = read_header(frames->fd, offset);
    const bool is_there = offset + sizeof header.checkpoint <= frames->end &&
                          is_checkpoint(&header) && header.checkpoint.trace_id == frames->trace_id;
    return is_there ? (struct gt_checkpoint_place){ offset, header.checkpoint }
                    : (struct gt_checkpoint_place){ 0 };
}

static struct gt_checkpoint_place first_checkpoint(const struct gt_frames *frames, uint64_t at,
                                                   uint64_t limit)
{
    while (at < limit) {
        const union header header = read_header(frames->fd, at);
        if (is_chunk(&header)) {
            at += sizeof header.chunk + header.chunk.packed_bytes;
            continue;
        }
        const struct gt_checkpoint_place place = gt_frames_checkpoint_at(frames, at);
        if (place.offset)
            return place;
        at = search(frames->fd, at + 1, limit, is_chunk_or_checkpoint);
    }
    return (struct gt_checkpoint_place){ 0 };
}

struct gt_checkpoint_place gt_frames_last_checkpoint(const struct gt_frames *frames, uint64_t limit,
                                                     uint64_t time_ns)
{
    struct gt_checkpoint_place best = { 0 };
    for (uint64_t low = sizeof(struct gt_file_header), high = limit; low < high;) {
        const uint64_t middle = low + (high - low) / 2;
        const struct gt_checkpoint_place place = first_checkpoint(frames, middle, high);
        if (place.offset && place.header.time_ns <= time_ns) {
            best = place;
            low = gt_checkpoint_end(&place);
        } else {
            high = middle;
        }
    }
    return best;
}
