#include "decoder/model/floors.h"
#include "decoder/model/internal.h"
#include "decoder/model/results.h"

struct gt_model *gt_model_create(void)
{
    struct gt_model *const model = GT_NEW(struct gt_model);
    model->process.rank = -1;
    return model;
}

void gt_model_destroy(struct gt_model *model)
{
    gt_restoration_release(model);
    gt_blocks_release_all(model);
    gt_catalog_release(&model->catalog);
    gt_process_release(&model->process);
    gt_table_clear(&model->bad_frees, free);
    gt_table_clear(&model->swept, free);
    gt_extents_clear(&model->mappings);
    gt_extents_clear(&model->pointers);
    gt_extents_clear(&model->tensors);
    gt_ranges_release(model);
    for (size_t i = 0; i < GT_CENSUS_SLOTS; i++)
        gt_census_release(&model->censuses[i]);
    gt_table_clear(&model->ended_threads, free);
    gt_table_clear(&model->pools, free);
    gt_table_clear(&model->nodes, free);
    for (size_t i = 0; i < GT_MAX_DEVICES; i++) {
        if (model->devices[i]) {
            free(model->devices[i]->name);
            free(model->devices[i]->uuid);
        }
        free(model->devices[i]);
    }
    free(model->change_observers.items);
    free(model->item_observers.items);
    free(model);
}

static void on_launch(struct gt_model *model, const struct gt_event *event)
{
    struct gt_device *const device = gt_model_device(model, event->device);
    if (device)
        device->is_busy = true;
    if (event->flags & GT_CAPTURED)
        return;
    model->launches++;
    model->last_kernel = event->name;
    gt_periods_count_work(model);
    if (event->kind == GT_GRAPH) {
        gt_on_graph_launch(model, event);
        return;
    }
    struct gt_string *const name = gt_table_get(&model->catalog.strings, event->name);
    if (name && !name->launches++ && device && !device->suspects.first_launches++)
        device->suspects.first_kernel = event->name;
}

static void on_success(struct gt_model *model, const struct gt_event *event)
{
    const bool is_context = event->kind == GT_CONTEXT;
    /*
     * A failed load, launch or creation has no size. The program has recovered from it when another
     * call of that sort succeeds.
     */
    struct gt_failure *const failure = &model->failure;
    if (GT_UNLIKELY(failure->outstanding_count) && event->type == failure->event.type &&
        event->kind == failure->event.kind && event->device == failure->event.device)
        failure->outstanding_count = failure->attempts = 0;
    switch (event->type) {
    case GT_LAUNCH:
        on_launch(model, event);
        break;
    case GT_CREATE:
        gt_on_create(model, event);
        break;
    case GT_DESTROY:
        gt_on_destroy(model, event);
        break;
    case GT_RETAIN:
        (is_context ? gt_on_context_reference : gt_on_retain_handle)(model, event);
        break;
    case GT_RELEASE:
        gt_on_context_reference(model, event);
        break;
    case GT_RESET:
        gt_on_reset(model, event);
        break;
    case GT_MAP:
        gt_on_map(model, event);
        break;
    case GT_PLAN_ALLOC:
    case GT_PLAN_FREE:
    case GT_REPLAN:
        gt_on_plan(model, event);
        break;
    case GT_CLEAR:
        gt_tensors_clear(model, event->address, event->bytes);
        break;
    case GT_NEW_SEGMENT:
        gt_on_new_segment(model, event);
        break;
    case GT_RANGE_START:
    case GT_RANGE_END:
        gt_on_range(model, event);
        break;
    case GT_FIND:
        gt_on_pool(model, event);
        break;
    default:
        break;
    }
}

static void on_error(struct gt_model *model, const struct gt_event *event, uint32_t result)
{
    if (event->type == GT_LAUNCH)
        gt_model_mark_busy(model, event->device);
    if (result == GT_CUDA_OUT_OF_MEMORY)
        gt_on_out_of_memory(model, event);
}

static inline bool is_understood(const struct gt_event *event)
{
    if (event->type == GT_ALLOC || event->type == GT_FREE)
        return gt_kind_is_memory(event->kind);
    if (event->type == GT_CREATE || event->type == GT_DESTROY)
        return event->kind >= GT_CONTEXT && event->kind < GT_KIND_COUNT;
    if (event->type == GT_RELEASE)
        return event->kind == GT_CONTEXT;
    return event->kind < GT_KIND_COUNT && gt_event_type_word(event->type);
}

uint64_t gt_item_time_ns(const struct gt_item *item)
{
    const struct gt_record *const record = item->record;
    return !record                         ? item->event->time
           : record->type == GT_REC_SAMPLE ? record->field[GT_SAMPLE_NS]
           : record->type == GT_REC_PHASE  ? record->field[GT_PHASE_NS]
                                           : 0;
}

static void apply(struct gt_model *model, const struct gt_item *item)
{
    model->seq = item->seq;
    const struct gt_event *const event = item->event;
    if (GT_UNLIKELY(!event)) {
        gt_on_record(model, item->record);
        return;
    }
    model->time_ns = GT_MAX(model->time_ns, event->time);
    model->effect = (struct gt_effect){ event->bytes, event->device, event->kind, NULL };
    if (GT_UNLIKELY(!is_understood(event))) {
        model->process.unknown_items += event->type < GT_FIRST_OPTIONAL_TYPE;
        return;
    }
    if (GT_UNLIKELY(event->flags & GT_UNHOOKED))
        model->unhooked_calls++;
    else
        model->hooked_calls += event->kind != GT_TENSOR && event->type < GT_RANGE_START;

    const bool is_fault = GT_UNLIKELY(item->result) && gt_result_is_sticky(item->result);
    if (is_fault && !model->fault.calls++)
        model->fault = (struct gt_fault){ 1, *event, item->result, model->last_kernel };
    const bool came_too_late =
        (is_fault || item->result == GT_CUDA_DEINITIALIZED) && event->type == GT_DESTROY;
    if (event->type == GT_ALLOC)
        gt_on_alloc(model, event, item->result);
    else if (event->type == GT_FREE)
        gt_on_free(model, event, item->result);
    else if (event->type == GT_UNMAP)
        gt_on_unmap(model, event, item->result);
    else if (!item->result || came_too_late)
        on_success(model, event);
    else
        on_error(model, event, item->result);
}

/* This is kept apart so that a replay with no observers needs no stack frame for the loop. */
__attribute__((noinline)) static void apply_observed(struct gt_model *model,
                                                     const struct gt_item *item)
{
    apply(model, item);
    GT_EACH(observer, &model->item_observers)
        observer->on_item(observer->context, model, item);
}

void gt_model_apply(struct gt_model *model, const struct gt_item *item)
{
    if (GT_UNLIKELY(model->restoration) && gt_restoration_takes(model, item))
        return;
    if (model->item_observers.count)
        apply_observed(model, item);
    else
        apply(model, item);
}

void gt_model_observe(struct gt_model *model, struct gt_observer observer)
{
    if (observer.on_change)
        GT_PUSH(&model->change_observers, observer);
    if (observer.on_item)
        GT_PUSH(&model->item_observers, observer);
}
