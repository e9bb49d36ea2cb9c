/* Opens a trace, and finds where its chunks start and end. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "trace/format/path.h"
#include "trace/format/system.h"
#include "trace/read/internal.h"

bool gt_read_file_header(int fd, struct gt_file_header *header)
{
    /* A running writer rewrites it in place, so one bad reading proves nothing. */
    for (int tries = 0; tries < 3; tries++) {
        if (gt_read_at(fd, header, sizeof *header, 0) && header->check == GT_HEADER_CHECK(header))
            return true;
    }
    return false;
}

static struct gt_checkpoint_place base_of(int fd, uint64_t trace_id)
{
    return gt_frames_checkpoint_at(&(struct gt_frames){ fd, trace_id, UINT64_MAX },
                                   sizeof(struct gt_file_header));
}

static void find_start(struct gt_reader *reader)
{
    reader->base = base_of(reader->file.fd, reader->status.trace_id);
    reader->status.has_rolled = reader->base.offset;
    reader->status.first_ns = reader->base.header.time_ns;
    reader->offset = reader->scanned_offset =
        reader->base.offset ? gt_checkpoint_end(&reader->base) : sizeof(struct gt_file_header);
}

/* After `cat a.gtrace b.gtrace`, the appendix at the file's end is b's, and a's lies before b. */
static void find_end(struct gt_reader *reader, uint64_t file_bytes, uint64_t committed_bytes)
{
    struct gt_appendix *const appendix = &reader->file.appendix;
    *appendix = gt_appendix_read(reader->file.fd, file_bytes, committed_bytes);
    if (committed_bytes < sizeof(struct gt_file_header) ||
        (!appendix->is_damaged && committed_bytes + appendix->stored_bytes == file_bytes))
        return;
    const uint64_t next =
        gt_frames_search_file_header(reader->file.fd, committed_bytes, file_bytes);
    if (next == file_bytes)
        return;
    reader->status.joined_offset = next;
    free(appendix->content);
    *appendix = gt_appendix_read(reader->file.fd, next, committed_bytes);
}

static bool identify(struct gt_reader *reader, char *error, size_t error_bytes)
{
    struct gt_file_header header = { 0 };
    struct stat file;
    if (reader->file.fd < 0 || fstat(reader->file.fd, &file)) {
        snprintf(error, error_bytes, "%s", strerror(errno));
        return false;
    }
    const bool is_whole = gt_read_file_header(reader->file.fd, &header);
    if (!S_ISREG(file.st_mode))
        snprintf(error, error_bytes, "not a regular file");
    else if (!memcmp(&header, GT_LIVE_SIGNATURE, sizeof header.signature))
        snprintf(error, error_bytes, "a live file; name the trace beside it");
    else if (memcmp(header.signature, GT_FILE_SIGNATURE, sizeof header.signature) &&
             gt_frames_search_chunk(reader->file.fd, sizeof header, GT_MAX_CHUNK_BYTES) ==
                 GT_MAX_CHUNK_BYTES)
        snprintf(error, error_bytes, "not a gputrace trace%s",
                 file.st_size ? "" : " (it is empty)");
    else if (file.st_size < (off_t)sizeof header)
        snprintf(error, error_bytes, "truncated inside its header");
    else if (is_whole && (!header.version || header.version > GT_FORMAT_VERSION))
        snprintf(error, error_bytes, "trace format %u needs a newer gputrace", header.version);
    else
        *error = '\0';
    reader->status.trace_id = header.trace_id;
    reader->status.run_id = header.run_id;
    if (*error)
        return false;
    find_start(reader);
    find_end(reader, (uint64_t)file.st_size, is_whole ? header.committed_bytes : 0);
    return true;
}

struct gt_successor gt_reader_open_successor(const struct gt_reader *reader)
{
    const int fd = open(reader->file.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const struct gt_checkpoint_place base = base_of(fd, reader->status.trace_id);
    if (base.offset && base.header.seq > reader->base.header.seq)
        return (struct gt_successor){ fd, base.header.seq };
    if (fd >= 0)
        close(fd);
    return (struct gt_successor){ .fd = -1 };
}

void gt_reader_switch(struct gt_reader *reader, struct gt_successor successor)
{
    close(reader->file.fd);
    reader->file.fd = successor.fd;
    free(reader->file.appendix.content);
    struct gt_file_header header = { 0 };
    struct stat file = { 0 };
    const bool is_whole = gt_read_file_header(successor.fd, &header);
    fstat(successor.fd, &file);
    find_start(reader);
    find_end(reader, (uint64_t)file.st_size, is_whole ? header.committed_bytes : 0);
}

struct gt_reader *gt_reader_open(const char *path, char *error, size_t error_bytes)
{
    struct gt_reader *const reader = calloc(1, sizeof *reader);
    if (!reader) {
        snprintf(error, error_bytes, "%s", strerror(ENOMEM));
        return NULL;
    }
    reader->file.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (identify(reader, error, error_bytes)) {
        reader->file.path = realpath(path, NULL); /* the live file lies beside a link's target */
        reader->file.live_path = gt_path_live(reader->file.path ? reader->file.path : path);
        reader->unpacker = gt_unpacker_create();
        reader->frame = malloc(GT_MAX_CHUNK_BYTES);
        if (reader->file.path && reader->file.live_path && reader->unpacker && reader->frame)
            return reader;
        snprintf(error, error_bytes, "%s", strerror(errno));
    }
    gt_reader_close(reader);
    return NULL;
}

void gt_reader_close(struct gt_reader *reader)
{
    if (!reader)
        return;
    if (reader->file.fd >= 0)
        close(reader->file.fd);
    gt_index_destroy(&reader->late_results);
    gt_unpacker_destroy(reader->unpacker);
    free(reader->frame);
    free(reader->file.appendix.content);
    free(reader->file.live_path);
    free(reader->file.path);
    free(reader);
}

const struct gt_reader_status *gt_reader_status(const struct gt_reader *reader)
{
    return &reader->status;
}

const struct gt_reader_file *gt_reader_file(const struct gt_reader *reader)
{
    return &reader->file;
}
