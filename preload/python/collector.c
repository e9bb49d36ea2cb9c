#include "preload/python/collector.h"

#include <stdatomic.h>
#include <unistd.h>

#include "preload/arch/arch.h"
#include "preload/intercept/call.h"
#include "preload/python/interpreter.h"

/* How many full collections had ended when we last looked before Python began to finalise. */
static _Atomic int64_t full_collections GT_HOT_DATA;

struct collector {
    bool is_enabled, is_running;
    int64_t full_collections;
};

/* Returns zeros if the state is not where the layout says. */
static struct collector read_collector(const struct gt_python_layout *layout,
                                       const char *thread_state)
{
    if (!thread_state)
        return (struct collector){ 0 };
    const char *const interpreter = GT_PY_FIELD(char *, thread_state, GT_PY_THREAD_INTERPRETER);
    const struct gt_python_gc_offsets offsets = gt_python_gc_offsets();
    const char *const state = interpreter + offsets.state;
    /* Where Python does not publish the offsets, a pointer of the state to itself confirms them. */
    if (!offsets.collecting ||
        (!layout->debug_gc &&
         GT_PY_FIELD(char *, state, GT_PY_GC_YOUNGEST) != state + GT_PY_GC_GENERATIONS))
        return (struct collector){ 0 };
    return (struct collector){
        .is_enabled = GT_PY_FIELD(volatile int, state, GT_PY_GC_ENABLED),
        .is_running = GT_PY_FIELD(volatile int, state, offsets.collecting),
        .full_collections =
            GT_PY_FIELD(volatile int64_t, state, offsets.collecting - GT_PY_GC_STATISTICS_BYTES),
    };
}

/* Finalisation frees the interpreter, so only the main thread, which does that, may look. */
__attribute__((noinline)) static bool is_in_last_collection(const struct gt_python_layout *layout)
{
    if (gt_call_tid() != (uint32_t)getpid())
        return false;
    /* With the collector turned off, Python skips the collection that we are looking for. */
    const struct collector collector = read_collector(layout, gt_python_thread_state());
    return collector.is_running && collector.is_enabled &&
           collector.full_collections == full_collections;
}

__attribute__((hot)) bool gt_python_is_collecting(void)
{
    const struct gt_python_layout *const layout = gt_python_layout();
    const char *frame;
    if (!layout)
        return false;
    if (GT_UNLIKELY(!gt_python_innermost_frame(layout, &frame)))
        return is_in_last_collection(layout);
    /* A thread that runs no Python code, such as autograd's, frees tensors during any collection.
     */
    if (!frame)
        return false;
    const struct collector collector = read_collector(layout, gt_python_thread_state());
    const int64_t known = atomic_load_explicit(&full_collections, memory_order_relaxed);
    if (GT_UNLIKELY(known != collector.full_collections))
        atomic_store_explicit(&full_collections, collector.full_collections, memory_order_relaxed);
    return collector.is_running;
}

void gt_python_count_collections(void)
{
    gt_python_is_collecting();
}
