/*
 * Restores a model from a checkpoint's records.
 *
 * The live blocks are begun by the usual rules, so what is live adds up whatever a checkpoint says.
 * Later rows then replace the history that this has made up, such as peaks and totals. A row that
 * does not fit the rows before it is left out.
 */
#include "decoder/model/checkpoint/row.h"
#include "decoder/model/floors.h"
#include "decoder/model/lifetimes.h"

struct gt_restoration {
    uint64_t time_ns, last_kind, unknown_rows;
    size_t change_observer_count, item_observer_count;
    struct gt_block_row previous_block;
    uint64_t previous_address, passed_over;
    struct gt_table handles; /* the VMM blocks, by seq + 1 */
};

static struct gt_group *group_numbered(const struct gt_model *model, uint64_t number)
{
    return number - 1 < model->groups.count ? model->groups.items[number - 1] : NULL;
}

static void set_text(char **text, const struct gt_record *record)
{
    free(*text);
    *text = gt_record_text(record);
}

/* Whoever finds any part of a process's identity takes it that there is a host and a program. */
static void ensure_names(struct gt_process *process)
{
    if (process->host)
        return;
    process->host = gt_checked(strdup(""));
    process->program = gt_checked(strdup(""));
}

static void restore_text(struct gt_model *model, const struct gt_record *record)
{
    struct gt_process *const process = &model->process;
    const uint64_t role = record->field[GT_STATE_TEXT_ROLE];
    struct gt_device *const device =
        role >= GT_TEXT_DEVICE_NAME
            ? gt_model_device(model, (int64_t)record->field[GT_STATE_TEXT_DEVICE])
            : NULL;
    if (role >= GT_TEXT_HOST && role <= GT_TEXT_ARGUMENT)
        ensure_names(process);
    if (role == GT_TEXT_HOST)
        set_text(&process->host, record);
    else if (role == GT_TEXT_PROGRAM)
        set_text(&process->program, record);
    else if (role == GT_TEXT_ARGUMENT)
        GT_PUSH(&process->command, gt_record_text(record));
    else if (role == GT_TEXT_NOTE)
        GT_PUSH(&process->notes, gt_record_text(record));
    else if (role == GT_TEXT_BLIND_SPOT)
        GT_PUSH(&process->blind_spots, gt_record_text(record));
    else if (role == GT_TEXT_CUPTI_ABSENCE)
        set_text(&process->cupti_absence, record);
    else if (role == GT_TEXT_RANGES_ABSENCE)
        set_text(&process->ranges_absence, record);
    else if (role == GT_TEXT_DEVICE_NAME && device)
        set_text(&device->name, record);
    else if (role == GT_TEXT_DEVICE_UUID && device)
        set_text(&device->uuid, record);
}

static void restore_kernel(struct gt_model *model, struct gt_row *row)
{
    uint64_t id = 0;
    struct gt_string totals = { 0 };
    gt_row_kernel(row, &id, &totals);
    struct gt_string *const name = gt_table_get(&model->catalog.strings, id);
    if (!name)
        return;
    name->launches = totals.launches;
    name->runs = totals.runs;
    name->gpu_ns = totals.gpu_ns;
}

static void restore_group(struct gt_model *model, struct gt_row *row)
{
    struct gt_event first = { 0 };
    gt_row_event(row, &first);
    if (!first.kind)
        return;
    const struct gt_group *const group = gt_group_of(model, &first);
    if (group->kind == GT_CONTEXT)
        gt_context_history_ensure(model, group);
}

static void restore_block(struct gt_model *model, struct gt_row *row)
{
    struct gt_restoration *const restoration = model->restoration;
    struct gt_block_row saved = { 0 };
    gt_row_block(row, &saved, &restoration->previous_block);
    const struct gt_group *const group = group_numbered(model, saved.group);
    if (!group || gt_block_live(model, group->event_kind, saved.address))
        return;

    struct gt_event event = gt_group_first_event(group);
    event.address = saved.address;
    event.bytes = saved.bytes;
    event.context = saved.context;
    event.tid = saved.tid;
    event.flags |= saved.traits & GT_DIES_WITH_CONTEXT ? 0 : GT_LIBRARY;
    struct gt_block *const block = gt_block_begin(model, &event);
    block->seq = saved.seq;
    block->time_ns = GT_MIN(saved.time_ns, restoration->time_ns);
    block->references = saved.references;
    block->was_swept_at_exit = saved.traits & GT_SWEPT_AT_EXIT;
    block->is_explained = saved.traits & GT_EXPLAINED;
    block->is_segment = saved.traits & GT_SEGMENT && block->space != GT_TENSOR;

    struct gt_extents *const index = gt_index_for(model, block);
    if (index && saved.traits & GT_INDEXED)
        gt_extents_add(index, (struct gt_extent){ block->address, block->bytes, block, NULL });
    if (block->space == GT_TENSOR && saved.traits & GT_ASLEEP)
        gt_block_set_asleep(model, block, true);
    if (block->space == GT_RESERVATION)
        gt_sleep_on_reserve(block, saved.reserved_bytes);
    if (block->space == GT_VMM)
        *gt_table_slot(&restoration->handles, block->seq + 1) = block;
    if (block->space == GT_VMM && saved.traits & GT_NAMELESS)
        gt_table_remove(&model->spaces[GT_VMM], block->address);
}

static struct gt_extent_row read_extent(struct gt_row *row)
{
    struct gt_extent_row extent = { 0 };
    gt_row_extent(row, &extent);
    return extent;
}

static void restore_mapping(struct gt_model *model, struct gt_row *row)
{
    const struct gt_extent_row saved = read_extent(row);
    struct gt_block *const block = gt_table_get(&model->restoration->handles, saved.owner);
    if (gt_extents_any(&model->mappings, saved.address, saved.bytes))
        return;
    gt_extents_add(&model->mappings, (struct gt_extent){ saved.address, saved.bytes, block, NULL });
    if (block)
        block->mappings++;
}

static void restore_array_mapping(struct gt_model *model, struct gt_row *row)
{
    const struct gt_extent_row saved = read_extent(row);
    struct gt_block *const array = gt_block_live(model, GT_ARRAY, saved.address);
    struct gt_block *const block = gt_table_get(&model->restoration->handles, saved.owner);
    if (!array || !block)
        return;
    block->mappings++;
    gt_array_add_mapping(array, (uint32_t)saved.bytes, block);
}

static void restore_vacancy(struct gt_model *model, struct gt_row *row)
{
    const struct gt_extent_row saved = read_extent(row);
    const struct gt_group *const group = group_numbered(model, saved.owner);
    if (group)
        gt_extents_add(&model->vacancies,
                       (struct gt_extent){ saved.address, saved.bytes, NULL, group });
}

static void restore_event(struct gt_model *model, struct gt_row *row)
{
    struct gt_event event = { 0 };
    gt_row_event(row, &event);
    if (event.type == GT_FIND) {
        gt_on_pool(model, &event);
    } else if (event.type == GT_PLAN_ALLOC || event.type == GT_PLAN_FREE) {
        gt_on_plan(model, &event);
    } else if (event.type == GT_RANGE_START) {
        model->time_ns = GT_MIN(event.time, model->restoration->time_ns);
        gt_on_range(model, &event);
        model->time_ns = model->restoration->time_ns;
    }
}

static void restore_remains(struct gt_model *model, struct gt_row *row)
{
    struct gt_restoration *const restoration = model->restoration;
    struct gt_remains_row saved = { 0 };
    gt_row_remains(row, &saved, &restoration->previous_address);
    for (; saved.passed_over && restoration->passed_over < GT_REMEMBERED_ENDS;
         saved.passed_over--) {
        gt_remains_add(model, (struct gt_remains){ 0 });
        restoration->passed_over++;
    }
    struct gt_group *const group = saved.remains.group = group_numbered(model, saved.group);
    if (!group)
        return;
    saved.remains.space = (uint8_t)gt_space_of(group->event_kind);
    gt_remains_add(model, saved.remains);
}

static void restore_swept(struct gt_model *model, struct gt_row *row)
{
    struct gt_swept_row saved = { 0 };
    gt_row_swept(row, &saved);
    struct gt_block *const block = &saved.swept.block;
    if (!(block->group = group_numbered(model, saved.group)))
        return;
    block->space = (uint8_t)gt_space_of(block->group->event_kind);
    *gt_swept_like(model, block) = saved.swept;
}

static void restore_bad_free(struct gt_model *model, struct gt_row *row)
{
    struct gt_bad_free saved = { 0 };
    gt_row_bad_free(row, &saved);
    if (!gt_model_device(model, saved.device))
        saved.device = GT_NO_DEVICE;
    *gt_bad_free_like(model, saved.stack, saved.result, saved.kind) = saved;
}

static void restore_thread_end(struct gt_model *model, struct gt_row *row)
{
    const uint64_t tid = gt_row_number(row, 0);
    gt_on_thread_end(model, tid, gt_row_number(row, 0));
}

static void restore_device(struct gt_model *model, struct gt_row *row)
{
    struct gt_device *const device = gt_model_device(model, (int64_t)gt_row_number(row, 0));
    if (device)
        gt_row_device(row, device);
}

static void restore_totals(struct gt_model *model, struct gt_row *row)
{
    gt_row_totals(row, model);
    if (model->process.pid)
        ensure_names(&model->process);
    gt_periods_locate(&model->periods);
    /* Beginning the blocks counted as work, and the groups' floors refer to that count. */
    GT_EACH(each, &model->groups) {
        struct gt_group *const group = *each;
        group->first_work = group->last_work = 0;
        group->floors.closed_work = group->floors.seen_work = group->floors.changes.count = 0;
    }
}

static void restore_failure(struct gt_model *model, struct gt_row *row)
{
    struct gt_failure *const failure = &model->failure;
    gt_row_failure(row, failure, &model->fault);
    /* A pool of host memory can reach its own limit. Every other cause is about a device. */
    const bool is_host_limit =
        failure->event.flags & GT_ON_HOST && failure->shortage.cause == GT_OWN_LIMIT;
    if (!failure->calls)
        *failure = (struct gt_failure){ 0 };
    else if (!gt_model_device(model, failure->event.device) && !is_host_limit)
        failure->shortage = (struct gt_shortage){ 0 };
}

static void restore_history(struct gt_model *model, struct gt_row *row)
{
    struct gt_history_row saved = { 0 };
    gt_row_history(row, &saved);
    struct gt_group *const group = group_numbered(model, saved.group);
    if (!group)
        return;
    const struct gt_group *const values = &saved.values;
    const uint64_t work = model->periods.work;
    group->stands_in_for = group_numbered(model, saved.stands_in_for);
    group->has_segments = values->has_segments;
    group->total = values->total;
    group->swept = values->swept;
    group->at_python_end = values->at_python_end;
    group->at_peak = values->at_peak;
    group->at_failure = values->at_failure;
    group->sizes = values->sizes;
    group->was_saved_for_backward = values->was_saved_for_backward;
    if (saved.has_lifetimes)
        *gt_lifetimes_ensure(group) = saved.lifetimes;
    group->first_work = GT_MIN(values->first_work, work);
    group->last_work = GT_MIN(values->last_work, work);
    if (group->kind == GT_CONTEXT)
        *gt_context_history_ensure(model, group) = saved.contexts;

    struct gt_floors *const floors = &group->floors;
    floors->seen_work = GT_MIN(values->floors.seen_work, work);
    floors->closed_work = GT_MIN(values->floors.closed_work, floors->seen_work);
    floors->lowest = values->floors.lowest;
    floors->last = values->floors.last;
    floors->changes.count = 0;
    for (size_t i = 0; i < saved.change_count; i++) {
        saved.changes[i].from_work = GT_MIN(saved.changes[i].from_work, floors->closed_work);
        GT_PUSH(&floors->changes, saved.changes[i]);
    }
}

static void restore_census(struct gt_model *model, struct gt_row *row)
{
    const uint64_t slot = gt_row_number(row, 0);
    if (slot < GT_CENSUS_SLOTS)
        gt_row_census(row, &model->censuses[slot]);
}

static void restore_retainer(struct gt_model *model, struct gt_row *row)
{
    struct gt_retainer_row saved = { 0 };
    gt_row_retainer(row, &saved);
    const struct gt_group *const group = group_numbered(model, saved.group);
    if (!group)
        return;
    struct gt_retainer *const retainer =
        gt_census_entry(&model->censuses[saved.slot], group, saved.path);
    free(retainer->form);
    retainer->form = gt_checked(strdup(saved.form));
    retainer->has_other_forms = saved.values.has_other_forms;
    retainer->largest_bytes = saved.values.largest_bytes;
    retainer->amount = saved.values.amount;
}

static void restore_sighting(struct gt_model *model, struct gt_row *row)
{
    struct gt_sighting_row saved = { 0 };
    gt_row_sighting(row, &saved);
    saved.values.root = saved.root;
    gt_sightings_add(&model->censuses[saved.slot].sightings, saved.values);
}

static void restore_row(struct gt_model *model, const struct gt_record *record)
{
    static void (*const restorers[GT_ROW_KINDS])(struct gt_model *, struct gt_row *) = {
        [GT_ROW_KERNEL] = restore_kernel,
        [GT_ROW_GROUP] = restore_group,
        [GT_ROW_BLOCK] = restore_block,
        [GT_ROW_MAPPING] = restore_mapping,
        [GT_ROW_ARRAY_MAPPING] = restore_array_mapping,
        [GT_ROW_VACANCY] = restore_vacancy,
        [GT_ROW_EVENT] = restore_event,
        [GT_ROW_REMAINS] = restore_remains,
        [GT_ROW_SWEPT] = restore_swept,
        [GT_ROW_BAD_FREE] = restore_bad_free,
        [GT_ROW_THREAD_END] = restore_thread_end,
        [GT_ROW_DEVICE] = restore_device,
        [GT_ROW_TOTALS] = restore_totals,
        [GT_ROW_FAILURE] = restore_failure,
        [GT_ROW_HISTORY] = restore_history,
        [GT_ROW_CENSUS] = restore_census,
        [GT_ROW_RETAINER] = restore_retainer,
        [GT_ROW_SIGHTING] = restore_sighting,
    };
    const uint64_t kind = record->field[GT_STATE_KIND];
    if (!kind || kind >= GT_ROW_KINDS || kind < model->restoration->last_kind) {
        model->restoration->unknown_rows += kind < GT_FIRST_OPTIONAL_TYPE;
        return;
    }
    model->restoration->last_kind = kind;
    const uint8_t *const numbers = (const uint8_t *)record->text;
    if (kind == GT_ROW_TEXT)
        restore_text(model, record);
    else
        restorers[kind](
            model, &(struct gt_row){ .in.at = numbers, .in.end = numbers + record->text_bytes });
}

void gt_restoration_begin(struct gt_model *model, const struct gt_record *record)
{
    if (model->is_restored || model->time_ns || model->groups.count || model->has_tensors)
        return;
    model->restoration = GT_NEW(struct gt_restoration);
    *model->restoration = (struct gt_restoration){
        .time_ns = record->field[GT_CHECKPOINT_NS],
        .change_observer_count = model->change_observers.count,
        .item_observer_count = model->item_observers.count,
    };
    model->change_observers.count = model->item_observers.count = 0;
    model->is_restored = true;
    model->time_ns = model->restored_ns = model->restoration->time_ns;
}

void gt_restoration_release(struct gt_model *model)
{
    if (model->restoration)
        gt_table_clear(&model->restoration->handles, NULL);
    free(model->restoration);
    model->restoration = NULL;
}

static void finish(struct gt_model *model)
{
    model->change_observers.count = model->restoration->change_observer_count;
    model->item_observers.count = model->restoration->item_observer_count;
    model->process.unknown_items += model->restoration->unknown_rows;
    gt_restoration_release(model);
    /* Without this, the end of a block would leave it in the indexes. */
    model->has_tensors |= model->tensors.count || model->pointers.count;
    model->effect = (struct gt_effect){ 0 };

    const struct gt_block *block;
    for (size_t cursor = 0; (block = gt_block_next(model, &cursor));) {
        if (block->state == GT_LIVE)
            gt_tell_observers(model, block, block->is_asleep ? 0 : block->bytes, 1);
    }
    const struct gt_record end = { .type = GT_REC_CHECKPOINT_END, .text = "" };
    GT_EACH(observer, &model->item_observers)
        observer->on_item(observer->context, model,
                          &(struct gt_item){ .seq = model->seq, .record = &end });
}

bool gt_restoration_takes(struct gt_model *model, const struct gt_item *item)
{
    const uint32_t type = item->record ? item->record->type : 0;
    model->seq = item->seq;
    if (type == GT_REC_STATE) {
        restore_row(model, item->record);
    } else if (gt_record_is_definition(type)) {
        gt_catalog_define(&model->catalog, item->record);
    } else {
        finish(model);
        return type == GT_REC_CHECKPOINT_END;
    }
    return true;
}
