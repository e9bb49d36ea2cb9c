#include "trace/write/roll.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>

#include "trace/format/system.h"
#include "trace/write/output_internal.h"

#define COPY_BYTES (256U << 10)

static int read_locked(struct gt_output *output, void *out, size_t size_bytes, uint64_t offset)
{
    int err = -EBADF;
    for (int tries = 0; err == -EBADF && tries < GT_DESCRIPTOR_TRIES; tries++) {
        errno = EIO;
        if (!(err = gt_output_recover_descriptor(output)))
            err = gt_read_at(output->fd, out, size_bytes, offset) ? 0 : -errno;
    }
    return err;
}

int gt_output_read(struct gt_output *output, void *out, size_t size_bytes, uint64_t offset)
{
    gt_output_lock(output);
    const int err = read_locked(output, out, size_bytes, offset);
    gt_output_unlock(output);
    return err;
}

static int append_checkpoint(struct gt_output *output,
                             const struct gt_packed_checkpoint *checkpoint, uint64_t lag_bytes)
{
    struct gt_checkpoint_header header = checkpoint->header;
    header.magic = GT_CHECKPOINT_MAGIC;
    header.rest_bytes = sizeof header - 8;
    header.trace_id = output->header.trace_id;
    header.lag_bytes = lag_bytes;
    header.check = GT_HEADER_CHECK(&header);
    const struct iovec parts[] = { { &header, sizeof header },
                                   { checkpoint->body, header.body_bytes } };
    return gt_output_append_locked(output, parts, GT_COUNT_OF(parts));
}

int gt_output_add_checkpoint(struct gt_output *output,
                             const struct gt_packed_checkpoint *checkpoint)
{
    gt_output_lock(output);
    const uint64_t end = output->header.committed_bytes;
    const int err = output->is_sealed || output->header.stop_errno
                        ? -ECANCELED
                        : append_checkpoint(output, checkpoint, end - checkpoint->resume_offset);
    if (err && !gt_output_recover_descriptor(output))
        (void)!ftruncate(output->fd, (off_t)end);
    gt_output_unlock(output);
    return err;
}

/* Call while holding the lock, so that gt_output_seal finds the file if there is one. */
static int create_next(struct gt_output *output, struct gt_output *next)
{
    if (output->is_sealed)
        return -ECANCELED;
    /* The trace's descriptor comes first, so that the new file does not take its number. */
    struct stat trace;
    const bool has_trace = !gt_output_recover_descriptor(output) && !fstat(output->fd, &trace);
    unlink(next->path);
    const int fd = open(next->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    gt_output_adopt(next, fd);
    output->next = next;
    flock(next->fd, LOCK_EX | LOCK_NB);
    if (has_trace && !gt_output_recover_descriptor(next)) {
        (void)!fchown(next->fd, (uid_t)-1, trace.st_gid);
        fchmod(next->fd, trace.st_mode & 0777);
    }
    next->header = output->header;
    next->header.committed_bytes = sizeof next->header;
    return 0;
}

struct copy {
    struct gt_output *from, *to;
    uint64_t offset;
    uint8_t *buffer;
};

static int copy_piece(struct copy *copy, bool has_lock)
{
    const uint64_t left = copy->from->file_bytes - copy->offset;
    const size_t size_bytes = left < COPY_BYTES ? left : COPY_BYTES;
    const int err = (has_lock ? read_locked : gt_output_read)(copy->from, copy->buffer, size_bytes,
                                                              copy->offset);
    copy->offset += size_bytes;
    return err ? err
               : gt_output_append_locked(copy->to, &(struct iovec){ copy->buffer, size_bytes }, 1);
}

/*
 * Before ext4 renames a file over another, it sends all of that file to the disk. That can take
 * seconds, so it is done here, while appends go on.
 */
static int copy_most(struct copy *copy)
{
    int err = 0;
    do {
        while (!err && copy->from->file_bytes - copy->offset > COPY_BYTES)
            err = copy_piece(copy, false);
        if (!err)
            sync_file_range(copy->to->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    } while (!err && copy->from->file_bytes - copy->offset > COPY_BYTES);
    return err;
}

/* Call while holding the lock. On success the two have swapped their files. */
static int take_over(struct copy *copy, const char *real_path)
{
    struct gt_output *const output = copy->from, *const next = copy->to;
    int err = output->is_sealed || next->is_sealed || output->header.stop_errno ? -ECANCELED : 0;
    while (!err && copy->offset < output->file_bytes)
        err = copy_piece(copy, true);
    if (err)
        return err;
    /* If the trace was deleted or moved away, its name may be another process's by now. */
    if (gt_output_is_gone(output) && !access(real_path, F_OK))
        return -EEXIST;
    if (rename(next->path, real_path))
        return -errno;
    const int old_fd = output->fd;
    const struct stat old_identity = output->identity;
    output->fd = next->fd;
    output->identity = next->identity;
    const uint64_t allowed_bytes = output->allowed_bytes, old_bytes = output->file_bytes;
    output->allowed_bytes =
        next->file_bytes + (allowed_bytes > old_bytes ? allowed_bytes - old_bytes : 0);
    output->file_bytes = output->header.committed_bytes = next->header.committed_bytes;
    next->fd = old_fd;
    next->identity = old_identity;
    return 0;
}

static int roll_into(struct gt_output *output, const struct gt_packed_checkpoint *checkpoint,
                     struct copy *copy, const char *real_path)
{
    struct gt_output *const next = copy->to;
    gt_output_lock(output);
    int err = create_next(output, next);
    gt_output_unlock(output);
    if (err)
        return err;

    if (!(err = append_checkpoint(next, checkpoint, 0)))
        err = copy_most(copy);
    gt_output_lock(output);
    if (err || (err = take_over(copy, real_path)))
        unlink(next->path);
    if ((output->is_sealed || next->is_sealed) && err)
        err = -ECANCELED;
    output->next = NULL;
    gt_output_unlock(output);
    /* Closing the old file frees its blocks, which can take long, so no append waits for that. */
    gt_output_close(next);
    return err;
}

int gt_output_roll(struct gt_output *output, const struct gt_packed_checkpoint *checkpoint)
{
    /* If the trace's path is a link, it is the link's target that must be replaced. */
    char *const resolved = realpath(output->path, NULL);
    const char *const real_path = resolved ? resolved : output->path;
    struct gt_output next = { .fd = -1 };
    struct copy copy = { output, &next, checkpoint->resume_offset, malloc(COPY_BYTES) };
    if (asprintf(&next.path, "%s" GT_NEXT_SUFFIX, real_path) < 0)
        next.path = NULL;
    const int err =
        next.path && copy.buffer ? roll_into(output, checkpoint, &copy, real_path) : -ENOMEM;
    free(next.path);
    free(copy.buffer);
    free(resolved);
    return err;
}

void gt_output_seal(struct gt_output *output, bool is_sealed)
{
    output->is_sealed = is_sealed;
    if (!is_sealed || !gt_output_lock_briefly(output))
        return;
    if (output->next) {
        unlink(output->next->path);
        output->next->is_sealed = true; /* this stays, even if the exec fails */
    }
    gt_output_unlock(output);
}
