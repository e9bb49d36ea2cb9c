#include "decoder/model/checkpoint/row.h"

#define PASS(field) GT_PASS(row, field)

static void pass_difference(struct gt_row *row, uint64_t *value, uint64_t *previous)
{
    *previous += gt_unzigzag(gt_row_number(row, gt_zigzag(*value - *previous)));
    *value = *previous;
}

static void pass_device_index(struct gt_row *row, int16_t *device)
{
    *device = (int16_t)(gt_row_number(row, (uint16_t)(*device + 1)) - 1);
}

static void pass_amount(struct gt_row *row, struct gt_amount *amount)
{
    PASS(amount->bytes);
    PASS(amount->blocks);
}

static void pass_saved(struct gt_row *row, struct gt_saved *saved)
{
    PASS(saved->moment);
    pass_amount(row, &saved->amount);
}

/* A number that is used as an index or a shift is kept in range, whatever the trace says. */
static uint64_t pass_at_most(struct gt_row *row, uint64_t value, uint64_t most)
{
    value = gt_row_number(row, value);
    return GT_MIN(value, most);
}

void gt_row_kernel(struct gt_row *row, uint64_t *id, struct gt_string *name)
{
    PASS(*id);
    PASS(name->launches);
    PASS(name->runs);
    PASS(name->gpu_ns);
}

void gt_row_event(struct gt_row *row, struct gt_event *event)
{
    PASS(event->type);
    event->kind = (uint8_t)pass_at_most(row, event->kind, GT_KIND_COUNT - 1);
    PASS(event->api);
    PASS(event->flags);
    pass_device_index(row, &event->device);
    PASS(event->tid);
    PASS(event->context);
    PASS(event->stream);
    PASS(event->parent);
    PASS(event->name);
    PASS(event->stack);
    PASS(event->time);
    PASS(event->address);
    PASS(event->bytes);
}

void gt_row_block(struct gt_row *row, struct gt_block_row *block, struct gt_block_row *previous)
{
    PASS(block->group);
    PASS(block->traits);
    PASS(block->references);
    PASS(block->context);
    PASS(block->tid);
    PASS(block->bytes);
    PASS(block->reserved_bytes);
    pass_difference(row, &block->address, &previous->address);
    pass_difference(row, &block->seq, &previous->seq);
    pass_difference(row, &block->time_ns, &previous->time_ns);
}

void gt_row_extent(struct gt_row *row, struct gt_extent_row *extent)
{
    PASS(extent->address);
    PASS(extent->bytes);
    PASS(extent->owner);
}

void gt_row_remains(struct gt_row *row, struct gt_remains_row *ended, uint64_t *previous_address)
{
    PASS(ended->passed_over);
    PASS(ended->group);
    ended->remains.state = (uint8_t)pass_at_most(row, ended->remains.state, GT_SWEPT);
    PASS(ended->remains.end_stack);
    PASS(ended->remains.bytes);
    pass_difference(row, &ended->remains.address, previous_address);
}

void gt_row_swept(struct gt_row *row, struct gt_swept_row *swept)
{
    struct gt_block *const block = &swept->swept.block;
    PASS(swept->group);
    PASS(swept->swept.count);
    PASS(block->tid);
    PASS(block->bytes);
    PASS(block->seq);
}

void gt_row_bad_free(struct gt_row *row, struct gt_bad_free *bad)
{
    PASS(bad->stack);
    PASS(bad->result);
    PASS(bad->api);
    bad->kind = (uint8_t)pass_at_most(row, bad->kind, GT_KIND_COUNT - 1);
    pass_device_index(row, &bad->device);
    pass_amount(row, &bad->amount);
    PASS(bad->address);
    PASS(bad->allocated_at);
    PASS(bad->freed_at);
    bad->state = (uint8_t)pass_at_most(row, bad->state, GT_SWEPT);
}

static void pass_floors(struct gt_row *row, struct gt_history_row *history)
{
    struct gt_floors *const floors = &history->values.floors;
    PASS(floors->closed_work);
    PASS(floors->seen_work);
    pass_amount(row, &floors->lowest);
    pass_amount(row, &floors->last);
    history->change_count = pass_at_most(row, history->change_count, GT_MAX_FLOOR_CHANGES);
    struct gt_floor_change previous = { 0 };
    for (size_t i = 0; i < history->change_count; i++) {
        struct gt_floor_change *const change = &history->changes[i];
        pass_difference(row, &change->from_work, &previous.from_work);
        pass_difference(row, &change->floor.bytes, &previous.floor.bytes);
        pass_difference(row, &change->floor.blocks, &previous.floor.blocks);
    }
}

static void pass_lifetimes(struct gt_row *row, struct gt_lifetimes *lifetimes)
{
    for (struct gt_ended *each = lifetimes->ended; each < lifetimes->ended + GT_FATES; each++) {
        pass_amount(row, &each->all);
        pass_saved(row, &each->at[GT_AT_PEAK]);
        pass_saved(row, &each->at[GT_AT_FAILURE]);
    }
}

void gt_row_history(struct gt_row *row, struct gt_history_row *history)
{
    struct gt_group *const group = &history->values;
    PASS(history->group);
    PASS(history->stands_in_for);
    PASS(group->has_segments);
    pass_amount(row, &group->total);
    pass_amount(row, &group->swept);
    pass_amount(row, &group->at_python_end);
    pass_saved(row, &group->at_peak);
    pass_saved(row, &group->at_failure);
    PASS(group->first_work);
    PASS(group->last_work);
    PASS(group->sizes.first_bytes);
    PASS(group->sizes.last_bytes);
    PASS(group->sizes.like_first);
    PASS(group->sizes.has_shrunk);
    PASS(history->contexts.most_at_once);
    PASS(history->contexts.ended_at_exit);
    PASS(history->contexts.lifetime_ns);
    pass_floors(row, history);
    PASS(group->was_saved_for_backward);
    PASS(history->has_lifetimes);
    if (history->has_lifetimes)
        pass_lifetimes(row, &history->lifetimes);
}

static void pass_curve(struct gt_row *row, struct gt_curve *curve)
{
    curve->shift = (unsigned)pass_at_most(row, curve->shift, 63);
    curve->last = (unsigned)pass_at_most(row, curve->last, GT_CURVE_POINTS - 1);
    for (size_t i = 0; i < GT_CURVE_POINTS; i++)
        PASS(curve->most[i]);
}

static void pass_usage(struct gt_row *row, struct gt_usage *usage)
{
    PASS(usage->time_ns);
    PASS(usage->used_bytes);
    PASS(usage->traced_bytes);
    PASS(usage->cached_bytes);
    PASS(usage->unattributed_bytes);
    PASS(usage->other_bytes);
    PASS(usage->is_per_process);
}

static void pass_suspects(struct gt_row *row, struct gt_suspects *suspects)
{
    PASS(suspects->contexts);
    PASS(suspects->modules);
    PASS(suspects->graphs);
    PASS(suspects->first_launches);
    PASS(suspects->first_kernel);
}

static void pass_tensors(struct gt_row *row, struct gt_tensors *tensors)
{
    PASS(tensors->reserved_bytes);
    PASS(tensors->peak_bytes);
    PASS(tensors->peak_time_ns);
    PASS(tensors->peak_count);
    PASS(tensors->peak_reserved_bytes);
    PASS(tensors->allocated_at_python_end_bytes);
    PASS(tensors->reserved_at_python_end_bytes);
    pass_curve(row, &tensors->allocated_curve);
    pass_curve(row, &tensors->reserved_curve);
}

void gt_row_device(struct gt_row *row, struct gt_device *device)
{
    PASS(device->total_bytes);
    PASS(device->is_busy);
    PASS(device->primary_references);
    PASS(device->peak_bytes);
    PASS(device->peak_time_ns);
    PASS(device->peak_count);
    pass_curve(row, &device->curve);
    pass_tensors(row, &device->tensors);
    PASS(device->has_usage);
    pass_usage(row, &device->last_usage);
    pass_usage(row, &device->highest_usage);
    PASS(device->cached_bytes);
    PASS(device->settled_unattributed_bytes);
    PASS(device->last_large_change_seq);
    pass_suspects(row, &device->suspects);
    for (struct gt_jump *jump = device->jumps; jump < device->jumps + GT_MAX_JUMPS; jump++) {
        PASS(jump->time_ns);
        PASS(jump->bytes);
        pass_suspects(row, &jump->suspects);
    }
    struct gt_pass *const pass = &device->tensors.pass;
    PASS(device->tensors.peak_seq);
    PASS(pass->start_seq);
    PASS(pass->tid);
    PASS(pass->origin);
    PASS(device->tensors.backward_runs);
    PASS(device->tensors.is_in_backward_run);
    device->sharing = (uint8_t)pass_at_most(row, device->sharing, GT_SHARED_NUMA_NODE);
}

static void pass_peak(struct gt_row *row, struct gt_total *total)
{
    PASS(total->peak_bytes);
    PASS(total->peak_time_ns);
    PASS(total->peak_count);
}

static void pass_periods(struct gt_row *row, struct gt_periods *periods)
{
    periods->work = pass_at_most(row, periods->work, 1ULL << 62);
    PASS(periods->last_ns);
    PASS(periods->limit_ns);
    PASS(periods->estimated_launches);
    for (size_t i = 0; i < GT_MAX_PERIODS; i++)
        PASS(periods->start_ns[i]);
}

static void pass_process(struct gt_row *row, struct gt_process *process)
{
    PASS(process->pid);
    PASS(process->parent_pid);
    PASS(process->wall_ns);
    process->rank = (int64_t)(uint32_t)gt_row_number(row, (uint64_t)(process->rank + 1)) - 1;
    PASS(process->is_forked);
    process->phase = (enum gt_phase)pass_at_most(row, process->phase, GT_REPLACED);
    process->exit_status = (uint8_t)gt_row_number(row, (uint64_t)process->exit_status);
    PASS(process->has_called_init);
    PASS(process->init_stack);
    PASS(process->may_miss_releases);
    PASS(process->unknown_items);
    PASS(process->had_cupti);
    PASS(process->cupti_dropped);
    PASS(process->cupti_cap_bytes);
    PASS(process->has_passed_size_limit);
    PASS(process->omits_tensors);
    PASS(process->dropped_memory_events);
    PASS(process->dropped_details);
    PASS(process->has_uncounted_loss);
}

void gt_row_totals(struct gt_row *row, struct gt_model *model)
{
    PASS(model->hooked_calls);
    PASS(model->unhooked_calls);
    PASS(model->allocations);
    PASS(model->launches);
    PASS(model->kernels);
    PASS(model->last_kernel);
    PASS(model->peak_bytes);
    pass_peak(row, &model->host);
    pass_peak(row, &model->unknown_device);
    PASS(model->has_python_ended);
    PASS(model->python_end_ns);
    PASS(model->has_tensors);
    PASS(model->has_swept);
    PASS(model->has_slept);
    pass_periods(row, &model->periods);
    pass_process(row, &model->process);
}

void gt_row_failure(struct gt_row *row, struct gt_failure *failure, struct gt_fault *fault)
{
    struct gt_shortage *const shortage = &failure->shortage;
    PASS(failure->count);
    PASS(failure->calls);
    PASS(failure->attempts);
    PASS(failure->outstanding_count);
    PASS(failure->bytes_since);
    gt_row_event(row, &failure->event);
    PASS(failure->held_bytes);
    PASS(failure->has_usage);
    PASS(failure->awaits_usage);
    pass_usage(row, &failure->usage);
    shortage->cause = (enum gt_cause)pass_at_most(row, shortage->cause, GT_OWN_LIMIT);
    PASS(shortage->allocated_bytes);
    PASS(shortage->reserved_bytes);
    PASS(shortage->largest_free_bytes);

    PASS(fault->calls);
    gt_row_event(row, &fault->event);
    PASS(fault->result);
    PASS(fault->kernel);
    PASS(failure->seq);
}

void gt_row_census(struct gt_row *row, struct gt_census *census)
{
    PASS(census->occasion);
    PASS(census->time_ns);
    PASS(census->seq);
    PASS(census->failed_calls);
    PASS(census->has_ended);
    PASS(census->is_partial);
}

/* Each byte is a number, and so is the NUL at the end. */
static void pass_text(struct gt_row *row, char *text, size_t max_bytes)
{
    size_t length = 0;
    while ((text[length] = (char)gt_row_number(row, (uint8_t)text[length])) && length < max_bytes)
        length++;
    text[length] = '\0';
}

void gt_row_retainer(struct gt_row *row, struct gt_retainer_row *retainer)
{
    retainer->slot = pass_at_most(row, retainer->slot, GT_CENSUS_SLOTS - 1);
    PASS(retainer->group);
    pass_amount(row, &retainer->values.amount);
    PASS(retainer->values.largest_bytes);
    PASS(retainer->values.has_other_forms);
    pass_text(row, retainer->path, GT_MAX_PATH_BYTES);
    pass_text(row, retainer->form, GT_MAX_FORM_BYTES);
}

void gt_row_sighting(struct gt_row *row, struct gt_sighting_row *sighting)
{
    sighting->slot = pass_at_most(row, sighting->slot, GT_CENSUS_SLOTS - 1);
    PASS(sighting->values.space);
    PASS(sighting->values.address);
    PASS(sighting->values.reach);
    pass_text(row, sighting->root, GT_MAX_PATH_BYTES);
}
