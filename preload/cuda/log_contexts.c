#include "cupti/client.h"
#include "preload/cuda/contexts.h"
#include "preload/cuda/log.h"
#include "preload/sample/sampler.h"
#include "preload/stack/stack.h"
#include "trace/write/fork.h"

static atomic_bool has_init_record, has_init_failure_note;

/* If the program's runtime is linked statically, only this note shows why the trace is empty. */
static void note_init_failure(CUresult result)
{
    /* The toolkit's stub of the driver fails every call, even the one that names errors. */
    const char *name = "CUDA_ERROR_STUB_LIBRARY";
    if (result != CUDA_ERROR_STUB_LIBRARY && (GT_ASK(cuGetErrorName, result, &name) || !name))
        name = "which the driver does not name";
    gt_writer_note(GT_NOTE_GENERAL, (uint64_t)result, "cuInit failed with error %d (%s)%s", result,
                   name, result == CUDA_ERROR_NO_DEVICE ? ": there is no GPU" : "");
}

void gt_log_init(const struct gt_call *call)
{
    if (!atomic_exchange(&has_init_record, true)) {
        const uint64_t fields[GT_INIT_FIELDS] = { gt_clock_now_ns(), gt_stack_capture(),
                                                  (uint64_t)call->result };
        gt_writer_put_record(GT_REC_INIT, fields, GT_INIT_FIELDS, NULL, 0);
    }
    if (call->result && !atomic_exchange(&has_init_failure_note, true))
        note_init_failure((CUresult)call->result);
}

static void reset_in_child(void)
{
    has_init_record = has_init_failure_note = false;
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);

void gt_log_context_create(struct gt_call *call, unsigned flags, uint64_t handle, CUdevice device)
{
    struct gt_event event = { .type = flags & GT_PRIMARY ? GT_RETAIN : GT_CREATE,
                              .kind = GT_CONTEXT,
                              .flags = (uint16_t)flags,
                              .address = handle };
    gt_set_place(&event,
                 call->result ? GT_PLACE(0, device) : gt_context_add(handle, device, !flags));
    gt_call_put_with_stack(call, &event);
    if (call->result == CUDA_SUCCESS)
        gt_sampler_after_context(call, device);
    else if (call->result == CUDA_ERROR_OUT_OF_MEMORY)
        gt_sampler_watch(device);
    if (!call->result && !call->is_unhooked)
        gt_session_watch_for_exit(GT_AFTER_CONTEXT);
}

/* The handle is always stored anew: it may have belonged to a context whose end we did not see. */
void gt_log_green_alias(struct gt_call *call, uint64_t context, uint64_t green_context)
{
    struct gt_event green;
    gt_set_place(&green, gt_index_get(&gt_context_places, green_context));
    if (!call->result)
        gt_context_add(context, green.device, false);
}

static void before_end(struct gt_call *call, struct gt_event *event)
{
    /* CUPTI's records of a context are lost when the context ends. */
    if (!call->is_unhooked && event->type != GT_RELEASE)
        gt_cupti_flush(false);
    gt_call_put_release(call, event);
    if (!call->is_unhooked && (event->type == GT_RELEASE || event->flags & GT_GREEN))
        call->bookmark = gt_writer_put_bookmark();
}

/* We ask the driver and do not count references, since code that we never saw may hold some. */
static void log_if_primary_ended(struct gt_call *call, CUdevice device)
{
    unsigned flags;
    int is_active = 1;
    if (call->is_unhooked || GT_ASK(cuDevicePrimaryCtxGetState, device, &flags, &is_active) ||
        is_active)
        return;
    gt_kernel_names_forget();
    gt_cupti_flush(false);
    gt_call_put_with_stack(call, &(struct gt_event){ .type = GT_RESET,
                                                     .kind = GT_CONTEXT,
                                                     .flags = GT_PRIMARY | GT_LAST,
                                                     .device = (int16_t)device,
                                                     .parent = call->bookmark });
}

void gt_log_context_end(struct gt_call *call, enum gt_event_type type, unsigned flags,
                        uint64_t handle)
{
    struct gt_event event = {
        .type = type, .kind = GT_CONTEXT, .flags = (uint16_t)flags, .address = handle
    };
    if (!call->has_returned)
        call->context_place = gt_index_get(&gt_context_places, handle);
    gt_set_place(&event, call->context_place);
    if (!call->has_returned) {
        before_end(call, &event);
    } else if (!call->result) {
        gt_kernel_names_forget();
        if (type == GT_DESTROY)
            gt_context_remove(handle, call->context_place);
        if (flags & GT_GREEN)
            log_if_primary_ended(call, event.device);
    }
}

void gt_log_primary_end(struct gt_call *call, enum gt_event_type type, CUdevice device)
{
    if (!call->has_returned)
        before_end(call, &(struct gt_event){ .type = type,
                                             .kind = GT_CONTEXT,
                                             .flags = GT_PRIMARY,
                                             .device = (int16_t)device });
    else if (!call->result && type == GT_RESET)
        gt_kernel_names_forget();
    else if (!call->result)
        log_if_primary_ended(call, device);
}
