#include "preload/intercept/unhooked_calls.h"

#include "preload/cuda/log.h"
#include "preload/sample/sampler.h"
#include "trace/write/intern.h"

#define AS_CALLBACK_ID(symbol, ...) CUPTI_DRIVER_TRACE_CBID_##symbol,
static const uint32_t callback_of_hook[] = { GT_DRIVER_HOOKS(AS_CALLBACK_ID) };

#define MAX_CALLBACK_IDS 1024
#define CHECK_CALLBACK_ID(symbol, ...) \
    _Static_assert(CUPTI_DRIVER_TRACE_CBID_##symbol < MAX_CALLBACK_IDS, #symbol);
GT_DRIVER_HOOKS(CHECK_CALLBACK_ID)

static struct gt_cupti_callback wanted[GT_DRIVER_HOOK_COUNT];
static uint16_t hook_of_callback[MAX_CALLBACK_IDS];

static void add_cupti_details(struct gt_call *call, const struct gt_hook *hook,
                              const struct gt_cupti_call *seen)
{
    call->correlation = seen->correlation;
    if (hook->role != GT_LAUNCHES || !seen->kernel_name)
        return;
    /* Hashing a long name at every launch would cost more than the rest of the hook. */
    const bool is_extended = hook == &gt_driver_hooks[GT_HOOK_cuLaunchKernelEx] ||
                             hook == &gt_driver_hooks[GT_HOOK_cuLaunchKernelEx_ptsz];
    const uintptr_t function = ((const uintptr_t *)seen->params)[is_extended];
    if (hook != &gt_driver_hooks[GT_HOOK_cuLaunchCooperativeKernelMultiDevice] &&
        !gt_index_get(&gt_kernel_names, function))
        call->kernel_name = gt_intern_string(seen->kernel_name);
}

static void record_unhooked(unsigned id, const struct gt_cupti_call *seen)
{
    const struct gt_hook *const hook = &gt_driver_hooks[id];
    struct gt_call call = {
        .hook = (uint16_t)id,
        .is_unhooked = true,
        .is_per_thread = strstr(hook->symbol, "_ptsz"),
        .release_ticket = seen->has_returned ? *seen->scratch - 1 : GT_NO_TICKET,
        .cupti_context = seen->context,
    };
    if (!seen->has_returned && !gt_thread.runtime_call)
        gt_patience_renew();
    if (seen->has_returned) {
        add_cupti_details(&call, hook, seen);
        gt_call_settle(&call, seen->result);
    }
    hook->log(&call, seen->params);
    gt_sampler_check_result(&call);
    *seen->scratch = call.release_ticket + 1;
}

static void on_call(const struct gt_cupti_call *seen)
{
    if (seen->callback_id >= GT_COUNT_OF(hook_of_callback) || !hook_of_callback[seen->callback_id])
        return;
    const unsigned id = hook_of_callback[seen->callback_id] - 1U;
    const int saved_errno = errno;
    if (!gt_thread.driver_call)
        record_unhooked(id, seen);
    else if (!seen->has_returned)
        add_cupti_details(gt_thread.driver_call, &gt_driver_hooks[id], seen);
    errno = saved_errno;
}

void gt_unhooked_calls_start(struct gt_cupti_settings settings)
{
    static struct gt_cupti_client client = { .callbacks = wanted, .on_call = on_call };
    client.callback_count = 0;
    for (unsigned id = 0; id < GT_DRIVER_HOOK_COUNT; id++) {
        if (gt_driver_hooks[id].role == GT_LOOKS_UP || id == GT_HOOK_cuInit)
            continue;
        wanted[client.callback_count++] =
            (struct gt_cupti_callback){ callback_of_hook[id], gt_driver_hooks[id].since };
        hook_of_callback[callback_of_hook[id]] = (uint16_t)(id + 1);
    }
    gt_cupti_start(settings, &client);
}
