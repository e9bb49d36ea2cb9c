#include "trace/write/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "trace/format/path.h"
#include "trace/format/system.h"
#include "trace/write/guest.h"
#include "trace/write/output_internal.h"

#define MAX_NUMBERED_NAMES 100000

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static int move_high(int fd, int wanted)
{
    for (int lowest = wanted; lowest > fd; lowest /= 2) {
        const int high = fcntl(fd, F_DUPFD_CLOEXEC, lowest);
        if (high >= 0) {
            close(fd);
            return high;
        }
    }
    return fd;
}

/* Creates the first free numbered name, locked. Returns its descriptor or a negative errno. */
static int create_numbered(const char *path, char **name)
{
    for (unsigned number = 1; number <= MAX_NUMBERED_NAMES; number++) {
        if (!(*name = gt_path_numbered(path, number)))
            return -ENOMEM;
        const int fd = open(*name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0) {
            flock(fd, LOCK_EX);
            return fd;
        }
        const int err = errno;
        free(*name);
        *name = NULL;
        if (err != EEXIST)
            return -err;
    }
    return -EEXIST;
}

static int move_aside(const char *path, const char *live_path)
{
    char *aside;
    const int placeholder = create_numbered(path, &aside);
    if (placeholder < 0)
        return placeholder;
    close(placeholder);
    /* The live file goes first: once the name is free, the next writer may make its own. */
    char *const aside_live = gt_path_live(aside);
    if (aside_live)
        rename(live_path, aside_live);
    const int err = rename(path, aside) ? -errno : 0;
    free(aside_live);
    free(aside);
    return err;
}

/* Returns a locked, empty file; -EBUSY if a writer has the name; -EAGAIN to be called again. */
static int claim(const char *path, const char *live_path)
{
    const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
    if (fd < 0)
        return errno == EACCES && !access(path, F_OK) ? -EBUSY : -errno;

    struct stat opened, named;
    int err;
    if ((flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) || gt_path_is_locked(live_path))
        err = -EBUSY;
    else if (fstat(fd, &opened) || stat(path, &named) || !is_same_file(&opened, &named))
        err = -EAGAIN;
    else if (!S_ISREG(opened.st_mode))
        err = -ESPIPE;
    else if (opened.st_size == 0)
        return fd;
    else
        err = move_aside(path, live_path);
    close(fd);
    return err ? err : -EAGAIN;
}

/*
 * Chooses a better error than "No such file", which would mislead: we create missing folders, so
 * the real cause is that something refused.
 */
static int why_missing(const char *path, int folder_err)
{
    if (folder_err && folder_err != -ENOENT)
        return folder_err;
    /* /proc answers ENOENT to any attempt to create a file in it. */
    return strncmp(path, "/proc/", strlen("/proc/")) ? -ENOENT : -EPERM;
}

static int open_unused_name(struct gt_output *output, const char *path)
{
    output->path = strdup(path);
    char *const live_path = gt_path_live(path);
    int fd = output->path && live_path ? -EAGAIN : -ENOMEM;
    const int folder_err = fd == -EAGAIN ? gt_path_make_parents(output->path) : 0;
    for (int tries = 0; fd == -EAGAIN && tries < 8; tries++)
        fd = claim(path, live_path);
    free(live_path);
    if (fd == -ENOENT)
        return why_missing(path, folder_err);
    if (fd != -EBUSY && fd != -EAGAIN)
        return fd;
    free(output->path);
    return create_numbered(path, &output->path);
}

static int write_header(struct gt_output *output)
{
    output->header.check = GT_HEADER_CHECK(&output->header);
    return gt_write_at(output->fd, &output->header, sizeof output->header, 0);
}

static bool is_ours(const struct gt_output *output, int fd)
{
    struct stat now;
    return fd >= 0 && !fstat(fd, &now) && is_same_file(&now, &output->identity);
}

/* The program may have closed the descriptor already, and have a file of its own at that number. */
void gt_output_adopt(struct gt_output *output, int fd)
{
    if (stat(output->path, &output->identity))
        fstat(fd, &output->identity);
    output->fd = is_ours(output, fd) ? move_high(fd, GT_LOWEST_OWN_FD) : -1;
}

int gt_output_create(struct gt_output *output, const char *path, uint64_t run_id)
{
    *output = (struct gt_output){ .fd = -1, .allowed_bytes = UINT64_MAX };
    const int fd = open_unused_name(output, path);
    if (fd < 0)
        return fd;
    gt_output_adopt(output, fd);
    output->file_bytes = sizeof output->header;
    output->header = (struct gt_file_header){
        .magic = GT_FILE_MAGIC,
        .rest_bytes = sizeof output->header - 8,
        .signature = GT_FILE_SIGNATURE,
        .version = GT_FORMAT_VERSION,
        .trace_id = gt_mix(gt_mix(gt_clock_read_ns(CLOCK_REALTIME), gt_hash_text(output->path)),
                           (uint64_t)getpid()),
        .run_id = run_id,
        .committed_bytes = sizeof output->header,
    };
    const int err =
        (output->live_path = gt_path_live(output->path)) ? write_header(output) : -ENOMEM;
    if (err) {
        unlink(output->path);
        gt_output_close(output);
    }
    return err;
}

int gt_output_map_live(struct gt_output *output, struct gt_live_file **live)
{
    unlink(output->live_path); /* an old live file may have outlived its trace */
    const int fd = open(output->live_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return -errno;

    /* The mapping keeps this lock for the life of the process, with no descriptor. */
    flock(fd, LOCK_EX);
    /* Claim the space now: running out later would SIGBUS the program. */
    int err = -posix_fallocate(fd, 0, sizeof **live);
    if (!err) {
        *live = mmap(NULL, sizeof **live, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        err = *live == MAP_FAILED ? -errno : 0;
    }
    if (err)
        unlink(output->live_path);
    else
        fstat(fd, &output->live_identity);
    close(fd);
    return err;
}

void gt_output_remove_live(const struct gt_output *output)
{
    /* If ours was deleted, the name may be another process's by now. */
    struct stat named;
    if (!stat(output->live_path, &named) && is_same_file(&named, &output->live_identity))
        unlink(output->live_path);
}

bool gt_output_is_gone(const struct gt_output *output)
{
    struct stat named;
    if (stat(output->path, &named))
        return errno == ENOENT || errno == ENOTDIR || errno == ESTALE;
    return !is_same_file(&named, &output->identity);
}

int gt_output_recover_descriptor(struct gt_output *output)
{
    if (is_ours(output, output->fd))
        return 0;
    const int fd = open(output->path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    if (!is_ours(output, fd)) {
        if (!gt_output_is_gone(output))
            return -EBADF; /* the program has closed this one too */
        close(fd);
        return -ESTALE;
    }
    /* During a roll there are two files, and neither may get the number that the other just had. */
    output->fd = move_high(fd, output->fd < 0 ? GT_LOWEST_OWN_FD : output->fd);
    if (!is_ours(output, output->fd))
        return -EBADF; /* the program took the low number meanwhile */
    flock(output->fd, LOCK_EX | LOCK_NB);
    return 0;
}

static int try_append(struct gt_output *output, const struct iovec *parts, size_t count)
{
    uint64_t end = output->header.committed_bytes;
    int err = gt_output_recover_descriptor(output);
    for (size_t i = 0; !err && i < count; end += parts[i++].iov_len)
        err = gt_write_at(output->fd, parts[i].iov_base, parts[i].iov_len, end);
    if (err)
        return err;
    const uint64_t start = output->header.committed_bytes;
    output->header.committed_bytes = end;
    if ((err = write_header(output)))
        output->header.committed_bytes = start;
    output->file_bytes = output->header.committed_bytes;
    return err;
}

int gt_output_append_locked(struct gt_output *output, const struct iovec *parts, size_t count)
{
    int err = -EBADF;
    for (int tries = 0; err == -EBADF && tries < GT_DESCRIPTOR_TRIES; tries++)
        err = try_append(output, parts, count);
    return err;
}

bool gt_output_lock_briefly(struct gt_output *output)
{
    for (int milliseconds = 0; milliseconds < 1000; milliseconds++) {
        if (!atomic_exchange(&output->is_busy, 1))
            return true;
        gt_wait_on(&output->is_busy, 1, 1);
    }
    return false;
}

void gt_output_lock(struct gt_output *output)
{
    while (!gt_output_lock_briefly(output))
        continue;
}

void gt_output_unlock(struct gt_output *output)
{
    atomic_store(&output->is_busy, 0);
}

int gt_output_append(struct gt_output *output, const void *chunk, size_t size_bytes)
{
    if (!chunk)
        return -ENOMEM;
    gt_output_lock(output);
    const int err =
        gt_output_append_locked(output, &(struct iovec){ (void *)chunk, size_bytes }, 1);
    gt_output_unlock(output);
    gt_wake(&output->appends);
    return err;
}

void gt_output_mark_stopped(struct gt_output *output, int cause)
{
    gt_output_lock(output);
    output->header.stop_errno = (uint32_t)cause;
    if (!gt_output_recover_descriptor(output)) {
        (void)!ftruncate(output->fd, (off_t)output->header.committed_bytes);
        write_header(output);
    }
    gt_output_unlock(output);
}

static void close_file(struct gt_output *output)
{
    if (is_ours(output, output->fd))
        close(output->fd);
    output->fd = -1;
}

void gt_output_close(struct gt_output *output)
{
    close_file(output);
    /* A child that was forked during a roll must not keep the new file locked. */
    if (output->next)
        close_file(output->next);
    output->next = NULL;
}
