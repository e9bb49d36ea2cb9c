/* Hides three ways in which qemu differs from an Arm machine, and that the recorder would notice.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NAME "cuda-EvtHandlr"
#define HOST_PAGE_BYTES 4096

/* qemu gives a byte for each page of this machine, even when the program's pages are larger. */
int mincore(void *start, size_t size_bytes, unsigned char *residency)
{
    const size_t page_bytes = (size_t)getpagesize();
    if (page_bytes == HOST_PAGE_BYTES)
        return (int)syscall(SYS_mincore, start, size_bytes, residency);
    for (size_t at = 0; at < size_bytes; at += page_bytes) {
        if (syscall(SYS_mincore, (char *)start + at, HOST_PAGE_BYTES, residency++))
            return -1;
    }
    return 0;
}

/* qemu answers for the program under /proc/self, but for itself under /proc/thread-self. */
char *realpath(const char *path, char *resolved)
{
    __typeof__(realpath) *const next = dlsym(RTLD_NEXT, "realpath");
    return next(strcmp(path, "/proc/thread-self/exe") ? path : "/proc/self/exe", resolved);
}

/*
 * qemu has a thread of its own, whose stack is not the program's. The search for pointers would
 * doubt every result for its sake, so it gets the name of one of CUDA's threads.
 */
__attribute__((constructor)) static void rename_earlier_threads(void)
{
    DIR *const tasks = opendir("/proc/self/task");
    for (const struct dirent *entry; tasks && (entry = readdir(tasks));) {
        const long tid = strtol(entry->d_name, NULL, 10);
        char path[64];
        snprintf(path, sizeof path, "/proc/self/task/%ld/comm", tid);
        const int fd = tid && tid != getpid() ? open(path, O_WRONLY) : -1;
        if (fd >= 0 && (write(fd, NAME, sizeof NAME - 1) < 0 || close(fd)))
            abort();
    }
    if (tasks)
        closedir(tasks);
}
