#include "preload/api/api.h"

#include "preload/holders/watch.h"
#include "preload/intercept/call.h"
#include "preload/stack/stack.h"
#include "trace/write/room.h"

const char *gputrace_trace_path(void)
{
    gt_call_renew_patience();
    return gt_session_start() && gt_writer_has_files() ? gt_writer_path() : NULL;
}

void gputrace_flush(void)
{
    gt_writer_flush();
}

void gputrace_mark_span(uint64_t span, bool is_counting)
{
    /* A loss must lie on the side of the mark on which it happened. */
    gt_room_report_losses();
    gt_writer_put_record(GT_REC_SPAN, (uint64_t[]){ span, is_counting }, GT_SPAN_FIELDS, NULL, 0);
}

void gputrace_put_block(const char *pool, uint64_t address, int64_t signed_bytes)
{
    if (!signed_bytes || !gt_session_takes_tensors())
        return;
    gt_call_renew_patience();
    /* The model takes the device from the segment in which the block lies. */
    struct gt_event event = { .type = signed_bytes > 0 ? GT_ALLOC : GT_FREE,
                              .kind = GT_TENSOR,
                              .address = address,
                              .device = GT_NO_DEVICE };
    if (signed_bytes > 0) {
        event.bytes = (uint64_t)signed_bytes;
        event.stack = gt_stack_capture();
    }
    gt_call_put_announcement(pool, &event, CUDA_SUCCESS);
    gt_watch_on_tensor(signed_bytes);
}
