/*
 * lifetimes: says for how long an address still means the same code object.
 *
 * Python often makes a new code object where a freed one was, and up to 3.11 nothing in the object
 * shows it. So we put a function of ours in front of the code type's destructor. When it is given a
 * watched object, a new epoch begins. This is the only change that we make to Python's memory.
 */
#pragma once

#include <stdatomic.h>

#include "preload/python/layout.h"
#include "trace/format/bytes.h"

typedef void gt_python_destructor(void *object);

struct gt_lifetimes {
    _Atomic uint64_t epoch;
    gt_python_destructor *_Atomic *_Atomic slot; /* in the code type, once we have changed it */
};

extern struct gt_lifetimes gt_lifetimes;
void gt_lifetimes_destroy_code(void *code);

/* While this number stays the same, no watched code object has been freed. */
static inline uint64_t gt_lifetimes_epoch(void)
{
    return atomic_load_explicit(&gt_lifetimes.epoch, memory_order_acquire);
}

/* False once another tool has replaced our destructor, since we might then miss a free. */
static inline bool gt_lifetimes_are_known(void)
{
    gt_python_destructor *_Atomic *const slot = gt_lifetimes.slot;
    return !slot || *slot == gt_lifetimes_destroy_code;
}

/* Watches a code object that the calling thread is running. Returns false if it cannot. */
bool gt_lifetimes_watch(const struct gt_python_layout *layout, const char *code);

/* Call it when the interpreter has been unloaded. */
void gt_lifetimes_forget_interpreter(void);
