/* A preloaded library that makes the system unhelpful in the way that $OBSTACLE names. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static bool is_obstacle(const char *name)
{
    const char *const chosen = getenv("OBSTACLE");
    return chosen && !strcmp(chosen, name);
}

ssize_t pwrite(int fd, const void *data, size_t size_bytes, off_t offset)
{
    if (is_obstacle("slow_disk"))
        usleep(100000);
    while (is_obstacle("stalled_disk") && !access("stall", F_OK))
        usleep(1000);
    if (is_obstacle("short_writes") && size_bytes > 1000)
        size_bytes = 1000;
    return NEXT(pwrite)(fd, data, size_bytes, offset);
}

void *mmap(void *address, size_t size_bytes, int protection, int flags, int fd, off_t offset)
{
    if (is_obstacle("no_shared_mappings") && flags & MAP_SHARED && fd >= 0) {
        errno = ENODEV;
        return MAP_FAILED;
    }
    return NEXT(mmap)(address, size_bytes, protection, flags, fd, offset);
}

/* Refuses the threads that libraries start, and allows the program's. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    Dl_info object;
    if (is_obstacle("no_helper_threads") && dladdr((void *)run, &object) &&
        strstr(basename(object.dli_fname), ".so"))
        return EAGAIN;
    return NEXT(pthread_create)(thread, attributes, run, argument);
}
