/*
 * Finds the stacks of the program's threads. We do not stop them, since a signal would interrupt
 * their system calls. Instead we check afterwards that none of them has run.
 */
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "preload/reach/scan.h"
#include "trace/format/bytes.h"
#include "trace/format/system.h"

#define NAME_BYTES 32

static bool read_task_file(uint32_t tid, const char *name, char *text, size_t size_bytes)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%u/%s", tid, name);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = fd < 0 ? 0 : read(fd, text, size_bytes - 1);
    if (fd >= 0)
        close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* A thread that has no name of its own has the program's, which may look like one of these. */
static bool is_cudas_or_ours(uint32_t tid, const char *program)
{
    static const char *const patterns[] = { "gputrace-*", "cuda-EvtHandlr*", "CUPTI worker*",
                                            "cuda[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]*" };
    char name[NAME_BYTES];
    if (!read_task_file(tid, "comm", name, sizeof name) || !strcmp(name, program))
        return false;
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        if (!fnmatch(patterns[i], name, 0))
            return true;
    }
    return false;
}

/* The kernel gives the call in which a thread waits. The last two words are sp and pc. */
static bool find_stack_pointer(uint32_t tid, uintptr_t *pointer)
{
    char text[256];
    char *last = read_task_file(tid, "syscall", text, sizeof text) ? strrchr(text, ' ') : NULL;
    if (last)
        *last = '\0';
    last = last ? strrchr(text, ' ') : NULL;
    *pointer = last ? strtoul(last, NULL, 16) : 0;
    return last;
}

/* This is the id that pthread_getcpuclockid gives, which needs a pthread_t that we do not have. */
static clockid_t clock_of(uint32_t tid)
{
    return (clockid_t)(~tid << 3 | 6);
}

uint64_t gt_scan_list_stacks(struct gt_scan *scan)
{
    scan->stacks.count = 0;
    if (scan->exit.stack_pointer)
        GT_APPEND(scan, &scan->stacks, ((struct gt_live_stack){ scan->exit.stack_pointer, true }));
    char program[NAME_BYTES];
    DIR *const tasks = opendir("/proc/self/task");
    if (!tasks)
        return 0;
    read_task_file((uint32_t)getpid(), "comm", program, sizeof program);
    uint64_t progress = 0;
    bool is_still = true;
    for (const struct dirent *entry; (entry = readdir(tasks));) {
        const uint32_t tid = (uint32_t)strtoul(entry->d_name, NULL, 10);
        if (!tid || tid == scan->exit.tid || is_cudas_or_ours(tid, program))
            continue;
        struct timespec used = { 0 };
        clock_gettime(clock_of(tid), &used);
        progress = gt_mix(gt_mix(gt_mix(progress, tid), used.tv_sec), used.tv_nsec);
        uintptr_t pointer;
        is_still &= find_stack_pointer(tid, &pointer);
        if (pointer) /* a main thread that has ended has none */
            GT_APPEND(scan, &scan->stacks, ((struct gt_live_stack){ pointer, false }));
    }
    closedir(tasks);
    return is_still ? progress | 1 : 0;
}
