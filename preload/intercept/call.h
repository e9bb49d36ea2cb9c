/*
 * call: one hooked call, from its entry to its return.
 *
 * A call can pass through several hooks, as when cudaMalloc calls cuMemAlloc_v2, but it is recorded
 * once. The outermost driver hook records it, and driver hooks inside that one only forward. If a
 * runtime hook is above it, the event takes the runtime function's name.
 */
#pragma once

#include <errno.h>

#include "preload/intercept/hooks.h"
#include "preload/runtime/session.h"
#include "trace/write/writer.h"

struct gt_call {
    uint16_t hook;
    bool has_returned;
    bool is_unhooked;   /* we are inside a CUPTI callback, and may not call CUDA */
    bool is_per_thread; /* a _ptsz form, where stream 0 is the thread's own */
    int result;
    uint64_t release_ticket;
    uint32_t bookmark;      /* the place of a context's release in the trace */
    uint64_t context_place; /* set before a context is destroyed, and read afterwards */
    void *cupti_context;
    uint32_t correlation, kernel_name; /* from CUPTI, if it is on */

    /* These tell a runtime hook and the driver hooks inside it what the other has recorded. */
    uint64_t released_address;
    bool inner_succeeded, inner_failed;
};

/* The calls in progress on this thread. It needs no heap memory and no destructor. */
struct gt_thread {
    struct gt_call *driver_call, *runtime_call;
    uint32_t tid;
    uint32_t names_seen; /* gt_names_defined at its latest launch */
};
extern __thread struct gt_thread gt_thread;

/* CUDA calls on this thread are not recorded until the result is passed to gt_own_calls_end. */
struct gt_call *gt_own_calls_begin(void);
static inline void gt_own_calls_end(struct gt_call *previous)
{
    gt_thread.driver_call = previous;
}

static inline bool gt_own_calls_are(const struct gt_call *call)
{
    return call && call->hook == GT_HOOK_COUNT;
}

/* Call it on entry to a hook of NVTX or PyTorch, which may run inside a CUDA call. */
static inline void gt_call_renew_patience(void)
{
    if (!gt_thread.driver_call && !gt_thread.runtime_call)
        gt_patience_renew();
}

#define GT_IS_PER_THREAD(symbol) \
    (sizeof #symbol > 6 && !__builtin_strcmp(&#symbol[sizeof #symbol - 6], "_ptsz"))

extern _Atomic uint16_t gt_api_ids[GT_HOOK_COUNT];
/* It rises before the id of an API or of a kernel's name is passed to other threads. */
extern _Atomic uint32_t gt_names_defined;
uint16_t gt_call_define_api(unsigned hook);
uint32_t gt_call_learn_tid(void);

static inline uint32_t gt_call_tid(void)
{
    return GT_UNLIKELY(!gt_thread.tid) ? gt_call_learn_tid() : gt_thread.tid;
}

/* Fills in what every event of a call has. The hook is the one whose name it takes. */
static inline void gt_call_stamp(const struct gt_call *call, struct gt_event *event, unsigned hook)
{
    const uint16_t api = atomic_load_explicit(&gt_api_ids[hook], memory_order_acquire);
    event->api = GT_UNLIKELY(!api) ? gt_call_define_api(hook) : api;
    event->tid = gt_call_tid();
    event->flags |= call->is_unhooked ? GT_UNHOOKED : 0;
}

/* Records an event of a call that has returned. */
void gt_call_put(struct gt_call *call, struct gt_event *event);

/* Does the same, and adds the caller's stack. */
void gt_call_put_with_stack(struct gt_call *call, struct gt_event *event);

/* Records a release before the real call is made. gt_call_settle adds the result later. */
void gt_call_put_release(struct gt_call *call, struct gt_event *event);

/*
 * Records an event that is not a CUDA call, such as a tensor or an NVTX range. If the event's tid
 * is 0, the calling thread's is used. If its api is 0, the id of `api` is used.
 */
void gt_call_put_announcement(const char *api, struct gt_event *event, int result);

static inline void gt_call_settle(struct gt_call *call, int result)
{
    call->result = result;
    call->has_returned = true;
    if (call->release_ticket != GT_NO_TICKET)
        gt_writer_settle(call->release_ticket, (uint32_t)result % GT_IN_FLIGHT);
}

/* Records that calls of this kind cannot be seen, so that the trace may be incomplete. */
void gt_call_put_blind_spot(const char *what, bool hides_releases);
