/*
 * A recorder keeps its trace open, so /proc/PID/fd has the path. /proc/PID/maps has the live file's
 * too, but to read that list would hold up the program's own calls to mmap.
 */
#include "decoder/replay/running.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decoder/base/text.h"
#include "trace/format/format.h"
#include "trace/format/system.h"

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Readers have traces open as well, but only for reading. The link's own mode tells which. */
static bool is_trace_being_written(int descriptors, const char *name, struct stat *file)
{
    struct stat link;
    if (fstatat(descriptors, name, &link, AT_SYMLINK_NOFOLLOW) ||
        (link.st_mode & (S_IRUSR | S_IWUSR)) != (S_IRUSR | S_IWUSR) ||
        fstatat(descriptors, name, file, 0) || !S_ISREG(file->st_mode))
        return false;
    struct gt_file_header header;
    const int fd = openat(descriptors, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const bool is_trace = fd >= 0 && gt_read_at(fd, &header, sizeof header, 0) &&
                          !memcmp(header.signature, GT_FILE_SIGNATURE, sizeof header.signature);
    if (fd >= 0)
        close(fd);
    return is_trace;
}

static void search_process(int processes, const char *pid, gt_texts *traces, gt_texts *problems)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/fd", pid);
    const int fd = openat(processes, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *const descriptors = fd < 0 ? NULL : gt_checked(fdopendir(fd));
    for (const struct dirent *entry; descriptors && (entry = readdir(descriptors));) {
        struct stat opened, named;
        if (strtol(entry->d_name, NULL, 10) < GT_LOWEST_OWN_FD ||
            !is_trace_being_written(fd, entry->d_name, &opened))
            continue;
        const ssize_t length = readlinkat(fd, entry->d_name, path, sizeof path - 1);
        path[GT_MAX(length, 0)] = '\0';
        /* A roll has a second file for a moment, and then leaves the first without a name. */
        if (gt_wildcard_matches("*" GT_NEXT_SUFFIX, path) || !opened.st_nlink)
            continue;
        if (!stat(path, &named) && is_same_file(&opened, &named))
            gt_texts_add_once(traces, gt_keep(path, SIZE_MAX));
        else if (!fstatat(fd, entry->d_name, &opened, 0) && opened.st_nlink)
            gt_texts_add_once(problems,
                              gt_keepf("pid %s writes %s inside a container; name the folder in "
                                       "which its volume is mounted here",
                                       pid, path));
    }
    if (descriptors)
        closedir(descriptors);
}

void gt_find_running_traces(gt_texts *traces, gt_texts *problems)
{
    DIR *const processes = opendir("/proc");
    if (!processes) {
        GT_PUSH(problems, gt_keepf("/proc cannot be read; name the traces, or their folder"));
        return;
    }
    for (const struct dirent *entry; (entry = readdir(processes));) {
        struct stat process;
        if (strtol(entry->d_name, NULL, 10) > 0 &&
            !fstatat(dirfd(processes), entry->d_name, &process, 0) && process.st_uid == geteuid())
            search_process(dirfd(processes), entry->d_name, traces, problems);
    }
    closedir(processes);
}
