#include "preload/holders/watch.h"

atomic_bool gt_watch_is_on;
static _Atomic int64_t held_bytes;

void gt_watch_count(int64_t signed_bytes)
{
    atomic_fetch_add_explicit(&held_bytes, signed_bytes, memory_order_relaxed);
}
