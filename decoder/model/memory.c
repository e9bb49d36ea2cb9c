/* Allocations and frees, those that fail, and the pools that stream-ordered ones come from. */
#include "decoder/model/internal.h"
#include "decoder/model/lifetimes.h"
#include "decoder/model/results.h"

/* These results mean that CUDA is not available at all. */
enum {
    NOT_INITIALIZED = 3,
    STUB_LIBRARY = 34,
    INSUFFICIENT_DRIVER = 35,
    NO_DEVICE = 100,
};

#define LOCATION_FLAGS (GT_ON_HOST | GT_UNIFIED)

void gt_on_pool(struct gt_model *model, const struct gt_event *event)
{
    struct gt_pool *const pool = gt_table_ensure(&model->pools, event->address, sizeof *pool);
    *pool = (struct gt_pool){ event->device, event->flags & LOCATION_FLAGS };
}

/* Stream-ordered memory is on its pool's device, else its stream's, whatever context is current. */
static struct gt_event placed(const struct gt_model *model, const struct gt_event *event)
{
    struct gt_event moved = *event;
    const struct gt_pool *const pool =
        event->parent ? gt_table_get(&model->pools, event->parent) : NULL;
    const struct gt_block *const stream = gt_block_live(model, GT_STREAM, event->stream);
    if (pool) {
        moved.device = pool->device;
        moved.flags |= pool->flags;
    } else if (stream && stream->group->device >= 0) {
        moved.device = stream->group->device;
    }
    return moved;
}

void gt_on_out_of_memory(struct gt_model *model, const struct gt_event *event)
{
    const struct gt_device *const device = gt_model_device(model, event->device);
    struct gt_failure *const failure = &model->failure;
    if (event->tid != failure->event.tid)
        failure->attempts = 0;
    const bool has_tensors = device && (device->tensors.peak_bytes || event->kind == GT_TENSOR);
    failure->shortage = has_tensors ? gt_tensors_shortage(model, event) : (struct gt_shortage){ 0 };
    if (event->kind == GT_TENSOR && event->flags & GT_ON_HOST)
        failure->shortage =
            (struct gt_shortage){ .cause = failure->attempts ? GT_NO_CAUSE : GT_OWN_LIMIT };
    /* A census that followed one attempt at a request also serves the next. */
    struct gt_census *const census = &model->censuses[GT_CENSUS_AT_FAILURE];
    census->failed_calls +=
        census->has_ended && failure->attempts && census->failed_calls == failure->calls;
    /* The allocator's own tries at a new segment were part of this failure. */
    const uint64_t absorbed = event->kind == GT_TENSOR ? failure->attempts : 0;
    failure->attempts = event->kind == GT_TENSOR ? 0 : failure->attempts + 1;
    failure->calls++;
    failure->count += 1 - absorbed;
    failure->outstanding_count += 1 - absorbed;

    failure->bytes_since = 0;
    failure->event = *event;
    failure->seq = model->seq;
    failure->held_bytes = device ? device->live_bytes : 0;
    failure->awaits_usage = true;
    /* An earlier sample can be used only if the process held the same then as now. */
    failure->has_usage =
        device && device->has_usage &&
        device->last_usage.traced_bytes == device->live_bytes - device->managed_bytes;
    if (failure->has_usage)
        failure->usage = device->last_usage;
}

/*
 * The program has recovered once it has allocated a quarter of what it failed to get. A small
 * allocation while it fails, such as one for an error message, is not a recovery.
 */
static void check_recovery(struct gt_failure *failure, const struct gt_event *event)
{
    failure->awaits_usage = false;
    if (event->device != failure->event.device ||
        gt_is_on_host(event->kind, event->flags) !=
            gt_is_on_host(failure->event.kind, failure->event.flags))
        return;
    /* With expandable segments, a tensor gets some of its pages and gives them back again. */
    if (event->kind == GT_VMM && failure->event.kind == GT_VMM && failure->shortage.cause)
        return;
    failure->bytes_since += event->bytes;
    if (failure->bytes_since >= failure->event.bytes / 4)
        failure->outstanding_count = failure->attempts = 0;
}

void gt_on_alloc(struct gt_model *model, const struct gt_event *event, uint32_t result)
{
    struct gt_event moved;
    if (event->kind == GT_POOL) {
        moved = placed(model, event);
        event = &moved;
        model->effect.device = event->device;
    } else if (GT_UNLIKELY(result || model->failure.outstanding_count) &&
               event->kind == GT_TENSOR && event->flags & GT_FROM_RMM) {
        /* A failure and the recovery from it are judged by the sort of memory that the pool has. */
        moved = gt_tensor_placed(model, event, result ? event->parent : event->address);
        event = &moved;
        model->effect.device = event->device;
    }
    if (GT_UNLIKELY(result == GT_CUDA_OUT_OF_MEMORY))
        gt_on_out_of_memory(model, event);
    if (GT_UNLIKELY(result || !event->address)) {
        if (gt_allocation_is_work(event))
            gt_model_mark_busy(model, event->device);
        return;
    }

    model->allocations++;
    if (GT_UNLIKELY(model->failure.outstanding_count))
        check_recovery(&model->failure, event);
    struct gt_block *block = GT_UNLIKELY(event->flags & GT_COUNTED)
                                 ? gt_block_live(model, event->kind, event->address)
                                 : NULL;
    if (block)
        block->references++;
    else if (event->kind != GT_TENSOR)
        block = gt_block_begin(model, event);
    else if ((block = gt_tensor_begin(model, event)))
        model->effect.device = block->group->device;
    if (block)
        model->effect.kind = block->group->kind;
}

struct gt_bad_free *gt_bad_free_like(struct gt_model *model, uint32_t stack, uint32_t result,
                                     uint8_t kind)
{
    const uint64_t key = (uint64_t)stack << 32 | (result & 0xffffff) << 8 | kind;
    return gt_table_ensure(&model->bad_frees, key, sizeof(struct gt_bad_free));
}

static void note_bad_free(struct gt_model *model, const struct gt_event *event, uint32_t result,
                          const struct gt_remains *block)
{
    const uint8_t kind = block ? block->group->kind : event->kind;
    struct gt_bad_free *const bad = gt_bad_free_like(model, event->stack, result, kind);
    if (!bad->amount.blocks) {
        *bad = (struct gt_bad_free){
            .stack = event->stack,
            .result = result,
            .api = event->api,
            .kind = kind,
            .device = (int16_t)(block ? block->group->device : GT_NO_DEVICE),
            .address = event->address,
            .allocated_at = block ? block->group->stack : 0,
            .freed_at = block ? block->end_stack : 0,
            .state = block ? block->state : GT_UNUSED,
        };
    }
    bad->amount.bytes += block ? block->bytes : 0;
    bad->amount.blocks++;
}

bool gt_release_stands(struct gt_model *model, const struct gt_event *event, uint32_t result,
                       const struct gt_block *block)
{
    /* A release also counts if it failed because CUDA had shut down or the context had faulted. */
    if (!result || result == GT_CUDA_DEINITIALIZED || gt_result_is_sticky(result) ||
        (block && block->was_swept_at_exit))
        return true;
    const bool has_no_cuda = result == NOT_INITIALIZED || result == STUB_LIBRARY ||
                             result == INSUFFICIENT_DRIVER || result == NO_DEVICE;
    if (has_no_cuda)
        return false;
    if (block) {
        const struct gt_remains live = gt_remains_of(block, 0);
        note_bad_free(model, event, result, &live);
    } else if (event->type == GT_UNMAP) {
        /* It names a mapped address, which equals a block's handle only by chance. */
        note_bad_free(model, event, result, NULL);
    } else {
        note_bad_free(model, event, result, gt_block_remains(model, event->kind, event->address));
    }
    return false;
}

static void free_what_is_gone(struct gt_model *model, const struct gt_event *event, uint32_t result)
{
    const bool stands = gt_release_stands(model, event, result, NULL);
    struct gt_remains *const remains =
        result || model->has_swept ? gt_block_remains(model, event->kind, event->address) : NULL;
    if (!remains)
        return;
    model->effect =
        (struct gt_effect){ remains->bytes, remains->group->device, remains->group->kind, NULL };
    if (stands && remains->state == GT_SWEPT) {
        /*
         * The program did release the block. Either it was too late, or the context had not ended
         * after all.
         */
        remains->group->swept.bytes -= remains->bytes;
        remains->group->swept.blocks--;
        remains->state = GT_FREED;
    }
}

void gt_on_free(struct gt_model *model, const struct gt_event *event, uint32_t result)
{
    struct gt_block *const block = gt_block_live(model, event->kind, event->address);
    const bool is_from_rmm = event->kind == GT_TENSOR && event->flags & GT_FROM_RMM;
    if (GT_UNLIKELY(!block || (is_from_rmm && !gt_group_is_from_rmm(block->group)))) {
        if (event->kind != GT_TENSOR || (is_from_rmm && !block))
            free_what_is_gone(model, event, result);
        /* Another allocator may have divided the block up, and its tensors end with it. */
        if (is_from_rmm)
            gt_tensors_clear(model, event->address, event->bytes);
        return;
    }
    gt_set_effect(model, block);
    if (block->space == GT_TENSOR && !result)
        gt_lifetimes_on_free(model, block, event);
    if (!result || gt_release_stands(model, event, result, block))
        gt_block_release(model, block, event->stack);
}
