#include "trace/write/loaded.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "trace/write/guest.h"
#include "trace/write/patience.h"

static pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_INITIALIZER;
static __thread bool holds_off_walks, holds_off_forks;
static __thread unsigned walk_depth;

/* A walk holds the loader's lock, for which other threads wait without a limit. */
void gt_loaded_enter(void)
{
    gt_signals_defer();
    if (!walk_depth++)
        holds_off_forks = !holds_off_walks && gt_read_lock_briefly(&fork_lock);
}

void gt_loaded_leave(void)
{
    if (!--walk_depth && holds_off_forks)
        pthread_rwlock_unlock(&fork_lock);
    gt_signals_resume();
}

void gt_loaded_before_fork(void)
{
    /* The wait is limited, since a walk may be waiting for the loader, and the loader for us. */
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    holds_off_walks = !pthread_rwlock_timedwrlock(&fork_lock, &deadline);
}

void gt_loaded_after_fork(bool is_child)
{
    if (is_child)
        pthread_rwlock_init(&fork_lock, NULL);
    else if (holds_off_walks)
        pthread_rwlock_unlock(&fork_lock);
    holds_off_walks = false;
}

void gt_loaded_walk(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
    gt_loaded_enter();
    dl_iterate_phdr(visit, context);
    gt_loaded_leave();
}

struct search {
    const char *prefix;
    unsigned skip;
    char *path;
};

static int match_prefix(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct search *const search = context;
    if (strncmp(basename(object->dlpi_name), search->prefix, strlen(search->prefix)) ||
        search->skip--)
        return 0;
    search->path = strdup(object->dlpi_name);
    return 1;
}

char *gt_loaded_nth_path(const char *prefix, unsigned nth)
{
    struct search search = { .prefix = prefix, .skip = nth };
    gt_loaded_walk(match_prefix, &search);
    return search.path;
}

void *gt_loaded_open(const char *prefix)
{
    char *const path = gt_loaded_nth_path(prefix, 0);
    void *const handle = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    free(path);
    return handle;
}
