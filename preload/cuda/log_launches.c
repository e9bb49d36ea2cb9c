#include "preload/cuda/contexts.h"
#include "preload/cuda/log.h"
#include "preload/sample/sampler.h"
#include "trace/write/fork.h"
#include "trace/write/intern.h"

GT_DEFINE_MUTEX(lock);
struct gt_index gt_kernel_names; /* a function's handle to its name's id, plus 1 */

void gt_kernel_names_forget(void)
{
    gt_lock(&lock);
    gt_index_forget(&gt_kernel_names, 0, UINT64_MAX);
    gt_unlock(&lock);
}

static void reset_in_child(void)
{
    gt_kernel_names = (struct gt_index){ NULL };
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);

/*
 * Call it only after a launch has succeeded, which shows that the handle is valid. The handle may
 * be a CUkernel as well as a CUfunction.
 */
__attribute__((noinline)) static uint32_t learn_name(const struct gt_call *call,
                                                     CUfunction function)
{
    const char *text = NULL;
    uint32_t name = call->kernel_name;
    if (!name && !call->is_unhooked &&
        (!GT_ASK(cuFuncGetName, &text, function) ||
         !GT_ASK(cuKernelGetName, &text, (CUkernel)function)))
        name = gt_intern_string(text);
    gt_names_defined++;
    gt_lock(&lock);
    gt_index_put(&gt_kernel_names, (uintptr_t)function, name + 1ULL);
    gt_unlock(&lock);
    return name;
}

static inline bool is_captured(const struct gt_call *call, CUstream stream)
{
    return GT_UNLIKELY(atomic_load_explicit(&gt_captures_under_way, memory_order_relaxed)) &&
           !call->result && gt_stream_is_captured(call, stream);
}

__attribute__((always_inline)) static inline struct gt_event launch_event(struct gt_call *call,
                                                                          CUstream stream)
{
    stream = gt_stream_meant(call, stream);
    struct gt_event event = { .type = GT_LAUNCH,
                              .flags = is_captured(call, stream) ? GT_CAPTURED : 0,
                              .stream = (uintptr_t)stream,
                              .address = call->correlation };
    gt_set_current_place(call, &event);
    return event;
}

/*
 * A launch that fails is recorded past the size limit too, since the verdict may rest on it. It
 * gets a stack, since a launch too can run out of memory.
 */
__attribute__((noinline)) static void log_failed_launch(struct gt_call *call, CUfunction function,
                                                        CUstream stream)
{
    const uint64_t known = gt_index_get(&gt_kernel_names, (uintptr_t)function);
    struct gt_event event = launch_event(call, stream);
    event.name = known ? (uint32_t)(known - 1) : 0;
    gt_call_put_with_stack(call, &event);
}

/* The event's address is never passed on, so that the compiler builds it directly in its slot. */
void gt_log_launch(struct gt_call *call, CUfunction function, CUstream stream)
{
    const bool takes_detail = gt_writer_takes_detail();
    if (GT_UNLIKELY(call->result))
        log_failed_launch(call, function, stream);
    if (GT_UNLIKELY(call->result || !takes_detail))
        return;
    const uint64_t known = gt_index_get(&gt_kernel_names, (uintptr_t)function);
    const uint32_t name = GT_UNLIKELY(!known) ? learn_name(call, function) : (uint32_t)(known - 1);
    struct gt_event event = launch_event(call, stream);
    event.name = name;
    gt_call_stamp(call, &event, call->hook);
    /* A launch depends on no other thread's items, except for the definitions of its names. */
    const uint32_t names_defined = gt_names_defined;
    if (GT_UNLIKELY(gt_thread.names_seen != names_defined)) {
        gt_thread.names_seen = names_defined;
        gt_arch_finish_instructions();
    }
    gt_writer_put_loosely(GT_PRIORITY_DETAIL, &event, 0);
    if (GT_UNLIKELY(!known))
        gt_sampler_hint(call);
}

void gt_log_launches(struct gt_call *call, const CUDA_LAUNCH_PARAMS *launches, unsigned count)
{
    if (call->result)
        gt_log_launch(call, NULL, NULL);
    for (unsigned i = 0; !call->result && i < count; i++)
        gt_log_launch(call, launches[i].function, launches[i].hStream);
}

/* Past the size limit, a graph's launch is recorded only if it failed or any graph allocates. */
void gt_log_graph_launch(struct gt_call *call, uint64_t executable, CUstream stream)
{
    const bool is_detail = !call->result && !atomic_load(&gt_some_graph_has_memory);
    if (!gt_writer_takes_detail() && is_detail)
        return;
    struct gt_event event = launch_event(call, stream);
    event.kind = GT_GRAPH;
    event.parent = executable;
    if (call->result) {
        gt_call_put_with_stack(call, &event);
        return;
    }
    gt_call_stamp(call, &event, call->hook);
    gt_writer_put_event_as(is_detail ? GT_PRIORITY_DETAIL : GT_PRIORITY_MEMORY, &event, 0);
}
