/*
 * fork: the registry of the functions that reset the recorder's state in a forked child.
 *
 * A child has only the thread that called fork, and it writes a trace of its own. So every mutex
 * must be unlocked, and every id that refers to the parent's trace must be forgotten.
 *
 * The functions run in no particular order. Each may touch only the state of its own file, and must
 * not take a lock, call malloc or write to the trace.
 *
 * The linker collects them in a section. Constructors would not do: another library's constructor
 * can call a hook and fork before ours have run.
 */
#pragma once

#include "trace/write/guest.h"

typedef void gt_fork_handler(void);

/* No code names an entry, so without `retain` lld's --gc-sections would drop them all. */
#if __has_attribute(retain)
#define GT_ALWAYS_LINKED used, retain
#else
#define GT_ALWAYS_LINKED used
#endif

/* Registers a function. Write this after the function, at file scope. */
#define GT_RUN_IN_FORKED_CHILD(function) \
    static gt_fork_handler *const function##_entry \
        __attribute__((GT_ALWAYS_LINKED, section("gt_fork_handlers"))) = function

/* Defines a static mutex that is unlocked in a forked child, whichever thread held it. */
#define GT_DEFINE_MUTEX(name) \
    static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER; \
    static void reset_##name(void) \
    { \
        pthread_mutex_init(&name, NULL); \
    } \
    GT_RUN_IN_FORKED_CHILD(reset_##name)

/* Runs every registered function. Call it once in the child. */
static inline void gt_fork_run_handlers(void)
{
    /* The linker defines these at the two ends of the section. */
    extern gt_fork_handler *const __start_gt_fork_handlers[] __attribute__((visibility("hidden")));
    extern gt_fork_handler *const __stop_gt_fork_handlers[] __attribute__((visibility("hidden")));
    for (gt_fork_handler *const *at = __start_gt_fork_handlers; at < __stop_gt_fork_handlers; at++)
        (*at)();
}
