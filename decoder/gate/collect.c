/* Turns one process's model into findings, merging them with those of equal sites in others. */
#include "decoder/base/text.h"
#include "decoder/gate/range_watch.h"
#include "decoder/gate/report.h"
#include "decoder/model/growth.h"

/* Within one process a site's devices stay apart. Across ranks, each has its own device. */
static struct gt_finding *add(struct gt_report *report, struct gt_model *model,
                              struct gt_finding part, uint32_t stack, uint16_t api)
{
    part.stack = gt_stack_resolve(&model->catalog, stack);
    uint64_t key =
        gt_mix((uintptr_t)part.stack, (uint64_t)part.result << 16 | part.type << 8 | part.kind);
    if (report->trace_count == 1)
        key = gt_mix(key, (uint64_t)part.device);
    struct gt_finding *const finding = gt_table_ensure(&report->index, key, sizeof *finding);
    const struct gt_amount amount = part.amount;
    if (!finding->stack) {
        *finding = part;
        finding->api = gt_keep(gt_catalog_api(&model->catalog, api), SIZE_MAX);
        finding->amount = (struct gt_amount){ 0 };
        finding->per_second = 0;
        finding->freed_later_blocks = 0;
        GT_PUSH(&report->findings, finding);
    }
    if (finding->device != part.device)
        finding->device = GT_NO_DEVICE;
    finding->is_certain |= part.is_certain;
    finding->was_swept |= part.was_swept;
    finding->is_repeated |= part.is_repeated;
    finding->held_by |= part.held_by;
    finding->has_segments &= part.has_segments;
    finding->freed_later_blocks += part.freed_later_blocks;
    gt_amount_add(&finding->amount, amount);
    finding->per_second += part.per_second;

    const size_t process = report->processes.count - 1;
    if (!finding->shares.count ||
        finding->shares.items[finding->shares.count - 1].process != process)
        GT_PUSH(&finding->shares, (struct gt_share){ .process = process });
    gt_amount_add(&finding->shares.items[finding->shares.count - 1].amount, amount);
    return finding;
}

struct holders {
    uint64_t address; /* of one of them */
    unsigned held_by;
    bool is_repeated;
    uint64_t origin;
    uint64_t tensor_bytes; /* live inside its blocks */
};

/* The user's line and all that it called, on one device, whoever called that line. */
static uint64_t origin_of(struct gt_model *model, const struct gt_group *group)
{
    const struct gt_stack *const stack = gt_stack_resolve(&model->catalog, group->stack);
    uint64_t origin = gt_mix((uintptr_t)stack->site, (uint64_t)group->device);
    for (size_t i = 0; i < stack->user; i++)
        origin = gt_mix(origin, stack->frames.items[i].offset);
    return origin;
}

struct nesting {
    struct gt_table *by_group;
    const struct gt_block *tensor;
};

static void add_nested_bytes(void *context, const struct gt_extent *segment)
{
    const struct nesting *const nesting = context;
    const struct gt_block *const tensor = nesting->tensor;
    if (!segment->block)
        return;
    struct holders *const holders =
        gt_table_ensure(nesting->by_group, (uintptr_t)segment->block->group, sizeof *holders);
    holders->tensor_bytes +=
        GT_MIN(segment->address + segment->bytes, tensor->address + tensor->bytes) -
        GT_MAX(segment->address, tensor->address);
}

/* What only a group's blocks can tell. */
static struct gt_table find_holders(struct gt_model *model)
{
    struct gt_table by_group = { 0 }, seen = { 0 };
    const struct gt_block *block;
    for (size_t cursor = 0; (block = gt_model_next_live(model, &cursor));) {
        struct holders *const holders =
            gt_table_ensure(&by_group, (uintptr_t)block->group, sizeof *holders);
        holders->address = block->address;
        if (block->space == GT_VMM)
            holders->held_by |=
                (block->references ? GT_BY_HANDLE : 0) | (block->mappings ? GT_BY_MAPPING : 0);
        if (block->space == GT_TENSOR)
            gt_segments_visit(model, block->address, block->bytes, add_nested_bytes,
                              &(struct nesting){ &by_group, block });
        if (!gt_kind_is_memory(block->group->kind) || block->space == GT_TENSOR)
            continue;
        if (!holders->origin)
            holders->origin = origin_of(model, block->group);
        struct holders **const twin = (struct holders **)gt_table_slot(
            &seen, gt_mix(gt_mix(holders->origin, block->tid), block->bytes));
        if (*twin)
            holders->is_repeated = (*twin)->is_repeated = true;
        *twin = holders;
    }
    gt_table_clear(&seen, NULL);
    return by_group;
}

static double seconds_until_full(const struct gt_model *model, const struct gt_group *group,
                                 const struct gt_growth *growth)
{
    const struct gt_device *const device =
        gt_group_occupies_device(group) ? model->devices[group->device] : NULL;
    if (!device || !device->total_bytes || group->kind == GT_MANAGED || !growth->held.bytes)
        return -1;
    const struct gt_usage *const usage = &device->highest_usage;
    uint64_t used = device->peak_bytes + usage->unattributed_bytes + usage->other_bytes;
    const struct gt_tensors *const tensors = &device->tensors;
    if (group->kind == GT_TENSOR && tensors->peak_reserved_bytes > tensors->peak_bytes)
        used -= GT_MIN(used, tensors->peak_reserved_bytes - tensors->peak_bytes);
    return used < device->total_bytes ? (double)(device->total_bytes - used) / growth->per_second
                                      : 0;
}

static void collect_growth(struct gt_report *report, struct gt_model *model, bool is_certain)
{
    struct gt_growth growth;
    struct {
        double of_tensors, of_segments;
    } rates[GT_MAX_DEVICES] = { 0 };
    GT_EACH(each, &model->groups) {
        const struct gt_group *const group = *each;
        if (gt_group_is_device_tensors(group) && gt_growth_find(model, group, &growth))
            rates[group->device].of_tensors += growth.per_second;
        if (group->has_segments && group->is_on_device && gt_growth_find(model, group, &growth))
            rates[group->device].of_segments += growth.per_second;
    }
    GT_EACH(each, &model->groups) {
        const struct gt_group *const group = *each;
        /* Segments follow their tensors, at whichever line next finds the pool full. */
        const bool is_explained =
            group->has_segments && group->is_on_device &&
            4 * rates[group->device].of_tensors >= rates[group->device].of_segments;
        if (is_explained || !gt_growth_find(model, group, &growth))
            continue;
        const struct gt_finding part = { .type = GT_GROWTH,
                                         .kind = group->kind,
                                         .device = group->device,
                                         .amount = growth.held,
                                         .is_certain = is_certain,
                                         .per_second = growth.per_second,
                                         .seconds_until_full =
                                             seconds_until_full(model, group, &growth) };
        struct gt_finding *const merged = add(report, model, part, group->stack, group->api);
        merged->seconds_until_full = GT_MIN(merged->seconds_until_full, part.seconds_until_full);
    }
}

static bool can_leak(const struct gt_policy *policy, enum gt_kind kind)
{
    /* A tensor alive at exit is normal. One that outlives a range is what was asked about. */
    return policy->kinds >> kind & 1 ||
           (kind == GT_TENSOR && policy->range && !policy->has_chosen_kinds);
}

static void collect_left_at_end(struct gt_report *report, struct gt_replay *replay, bool is_certain)
{
    struct gt_model *const model = replay->model;
    struct gt_table by_group = find_holders(model);
    GT_EACH(each, &model->groups) {
        const struct gt_group *const group = *each;
        if (!can_leak(report->policy, group->kind))
            continue;
        const struct holders *const holders =
            gt_table_ensure(&by_group, (uintptr_t)group, sizeof *holders);
        struct gt_finding part = { .type =
                                       gt_replay_ending(replay) == GT_END_EXIT ? GT_LEAK : GT_HELD,
                                   .kind = group->kind,
                                   .device = group->device,
                                   .amount = group->live,
                                   .is_certain = is_certain,
                                   .address = holders->address,
                                   .is_repeated = holders->is_repeated,
                                   .held_by = holders->held_by,
                                   .has_segments = group->has_segments };
        if (can_leak(report->policy, GT_TENSOR))
            part.amount.bytes -= GT_MIN(part.amount.bytes, holders->tensor_bytes);
        if (group->live.blocks)
            add(report, model, part, group->stack, group->api);
        if (group->swept.blocks) {
            part.type = GT_LEAK;
            part.amount = group->swept;
            part.was_swept = true;
            part.is_repeated |= group->swept.blocks > 1;
            add(report, model, part, group->stack, group->api);
        }
    }
    gt_table_clear(&by_group, free);
}

static void collect_left_by_ranges(struct gt_report *report, struct gt_replay *replay,
                                   const struct gt_range_watch *watch, bool is_certain)
{
    struct gt_model *const model = replay->model;
    report->ranges_started += watch->started;
    report->ranges_ended += watch->ended;
    if (watch->has_bystanders)
        gt_texts_add_once(
            &report->notes,
            gt_keepf("other threads, such as that of PyTorch's backward pass, allocated "
                     "during those ranges and were not checked; a range made by start "
                     "and end covers them"));
    if (gt_model_why_ranges_lack(model))
        gt_texts_add_once(&report->doubts, gt_keep(gt_model_why_ranges_lack(model), SIZE_MAX));
    GT_EACH(each, &model->groups) {
        const struct gt_group *const group = *each;
        const struct gt_left_over *const left = gt_table_get(&watch->left_over, (uintptr_t)group);
        if (left && can_leak(report->policy, group->kind))
            add(report, model,
                (struct gt_finding){ .type = GT_LEAK,
                                     .kind = group->kind,
                                     .device = group->device,
                                     .amount = left->amount,
                                     .is_certain = is_certain,
                                     .address = left->address,
                                     .is_repeated = left->endings > 1,
                                     .freed_later_blocks = left->freed_later_blocks },
                group->stack, group->api);
    }
}

static void collect_bad_frees(struct gt_report *report, struct gt_model *model)
{
    const struct gt_bad_free *bad;
    for (size_t cursor = 0; (bad = gt_table_next(&model->bad_frees, &cursor));) {
        const bool was_known = bad->state != GT_UNUSED;
        add(report, model,
            (struct gt_finding){
                .type = GT_BAD_FREE,
                .kind = bad->kind,
                .device = bad->device,
                .amount = bad->amount,
                .is_certain = true, /* CUDA itself said so */
                .result = bad->result,
                .address = bad->address,
                .earlier_state = bad->state,
                .allocated_at =
                    was_known ? gt_stack_resolve(&model->catalog, bad->allocated_at) : NULL,
                .freed_at = bad->state >= GT_FREED
                                ? gt_stack_resolve(&model->catalog, bad->freed_at)
                                : NULL,
            },
            bad->stack, bad->api);
    }
}

void gt_report_collect(struct gt_report *report, struct gt_replay *replay,
                       const struct gt_range_watch *watch)
{
    struct gt_model *const model = replay->model;
    const struct gt_reader_status *const status = gt_reader_status(replay->reader);
    const struct gt_process *const process = &model->process;
    const char *const label = gt_replay_label(replay);
    GT_PUSH(&report->processes,
            (struct gt_reported_process){
                .label = label,
                .path = replay->path,
                .host = gt_keep(process->host ? process->host : "", SIZE_MAX),
                .program = gt_keep(process->program ? process->program : "", SIZE_MAX),
                .parent_pid = process->parent_pid,
                .duration_ns = model->time_ns,
                .rank = process->rank,
                .pid = process->pid,
                .peak_bytes = model->peak_bytes,
            });
    report->used_cuda |= model->allocations || model->launches;
    report->peak_bytes = GT_MAX(report->peak_bytes, model->peak_bytes);
    report->lost_events += status->lost_events;
    gt_runs_add(&report->runs, replay);
    gt_report_add_remarks(report, replay, label);

    const bool is_certain =
        !*status->damage && !process->unknown_items && !process->may_miss_releases;
    report->may_miss_releases |= !is_certain;
    GT_EACH(group, &model->groups) {
        if (gt_kind_is_memory((*group)->kind) && (*group)->kind != GT_TENSOR)
            gt_amount_add(&report->live, (*group)->live);
    }
    if (process->omits_tensors && can_leak(report->policy, GT_TENSOR))
        gt_texts_add_once(&report->doubts,
                          gt_keepf("GPUTRACE_TENSORS=0 was set, so tensors were not "
                                   "checked; --kinds can leave them out"));
    collect_growth(report, model, is_certain);
    if (watch)
        collect_left_by_ranges(report, replay, watch, is_certain);
    else
        collect_left_at_end(report, replay, is_certain);
    collect_bad_frees(report, model);
}
