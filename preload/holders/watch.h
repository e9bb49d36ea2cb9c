/*
 * watch: decides when to take a census of Python's objects: when memory runs out, at exit, when the
 * memory held has doubled, and on request.
 *
 * Nothing here touches the interpreter unless GPUTRACE_HOLDERS is set, or the program itself calls
 * gputrace_find_holders. The functions that hooks call never wait, and never take the GIL.
 */
#pragma once

#include <stdatomic.h>

#include "preload/stack/modules.h"
#include "trace/format/bytes.h"

extern atomic_bool gt_watch_is_on;

/* Call it once the interpreter has been found, with no lock held. */
void gt_watch_start(const struct gt_module *interpreter, bool can_be_read);

void gt_watch_count(int64_t signed_bytes);
void gt_watch_notice_pytorch(void);
void gt_watch_notice_failure(void);

static inline bool gt_watch_is_wanted(void)
{
    return GT_UNLIKELY(atomic_load_explicit(&gt_watch_is_on, memory_order_acquire));
}

/* Call it for each block that an allocator hands out or takes back. */
static inline void gt_watch_on_tensor(int64_t signed_bytes)
{
    if (gt_watch_is_wanted())
        gt_watch_count(signed_bytes);
}
