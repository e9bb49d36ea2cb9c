/*
 * watch: decides when to take a census of Python's objects, and on which thread.
 *
 * Nothing here touches the interpreter unless GPUTRACE_HOLDERS is set, or the program itself calls
 * gputrace_find_holders.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "trace/format/bytes.h"

extern atomic_bool gt_watch_is_on;
void gt_watch_count(int64_t signed_bytes);

/* Call it for each block that an allocator hands out or takes back. It never waits. */
static inline void gt_watch_on_tensor(int64_t signed_bytes)
{
    if (GT_UNLIKELY(atomic_load_explicit(&gt_watch_is_on, memory_order_relaxed)))
        gt_watch_count(signed_bytes);
}
