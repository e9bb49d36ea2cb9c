#include "preload/intercept/call.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "preload/holders/watch.h"
#include "preload/python/collector.h"
#include "preload/runtime/endings.h"
#include "preload/stack/stack.h"
#include "trace/write/fork.h"
#include "trace/write/intern.h"

__thread struct gt_thread gt_thread;

_Atomic uint32_t gt_names_defined;
_Atomic uint16_t gt_api_ids[GT_HOOK_COUNT];
static struct gt_interned blind_spots;

struct gt_call *gt_own_calls_begin(void)
{
    static __thread struct gt_call own = { .hook = GT_HOOK_COUNT };
    struct gt_call *const previous = gt_thread.driver_call;
    gt_thread.driver_call = &own;
    return previous;
}

uint32_t gt_call_learn_tid(void)
{
    return gt_thread.tid = (uint32_t)syscall(SYS_gettid);
}

uint16_t gt_call_define_api(unsigned hook)
{
    const uint16_t api = gt_intern_api(gt_hook_symbol(hook));
    gt_names_defined++;
    gt_api_ids[hook] = api;
    return api;
}

static void notice_result(int result)
{
    if (GT_UNLIKELY(result == CUDA_ERROR_OUT_OF_MEMORY) && gt_watch_is_wanted())
        gt_watch_notice_failure();
}

void gt_call_put(struct gt_call *call, struct gt_event *event)
{
    struct gt_call *const outer = gt_thread.runtime_call;
    unsigned hook = call->hook;
    if (outer && (event->type == GT_ALLOC || event->type == GT_PLAN_ALLOC)) {
        hook = outer->hook;
        outer->inner_succeeded |= !call->result;
        outer->inner_failed |= !!call->result;
    }
    gt_call_stamp(call, event, hook);
    gt_writer_put_event(event, (uint32_t)call->result % GT_IN_FLIGHT);
    notice_result(call->result);
}

void gt_call_put_with_stack(struct gt_call *call, struct gt_event *event)
{
    event->stack = gt_stack_capture();
    gt_call_put(call, event);
}

void gt_call_put_release(struct gt_call *call, struct gt_event *event)
{
    const struct gt_call *const outer = gt_thread.runtime_call;
    /* The runtime hook above this one may have recorded the same release already. */
    if (outer && outer != call && outer->released_address == event->address && event->address)
        return;
    gt_endings_check_python();
    call->released_address = event->address;
    event->stack = gt_stack_capture();
    gt_call_stamp(call, event, call->hook);
    call->release_ticket = gt_writer_put_event(event, GT_IN_FLIGHT);
}

void gt_call_put_announcement(const char *api, struct gt_event *event, int result)
{
    if (event->type == GT_FREE) {
        gt_endings_check_python();
        event->flags |= gt_python_is_collecting() ? GT_BY_COLLECTOR : 0;
    } else if (GT_UNLIKELY(result)) {
        gt_python_count_collections();
    }
    event->tid = event->tid ? event->tid : gt_call_tid();
    event->api = event->api ? event->api : gt_intern_api(api);
    gt_writer_put_event(event, (uint32_t)result);
    notice_result(result);
}

void gt_call_put_blind_spot(const char *what, bool hides_releases)
{
    if (gt_session_start())
        gt_intern(&blind_spots, gt_hash_text(what), GT_REC_BLIND_SPOT, hides_releases, what,
                  strlen(what));
}

static void reset_in_child(void)
{
    gt_thread.tid = 0;
    for (size_t i = 0; i < GT_HOOK_COUNT; i++)
        atomic_store(&gt_api_ids[i], 0);
    blind_spots = (struct gt_interned){ .lock = PTHREAD_MUTEX_INITIALIZER };
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
