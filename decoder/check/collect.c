/* Turns one process's model into findings, merging them with those of equal sites in others. */
#include "decoder/analysis/exhaustion.h"
#include "decoder/analysis/range_watch.h"
#include "decoder/base/text.h"
#include "decoder/check/leftovers.h"
#include "decoder/check/steps.h"

/*
 * Adds `part` to the finding for its stack, and creates that finding if need be. In a single trace,
 * each device gets its own finding. Across several traces we merge devices, since each rank usually
 * has a different one. Lost, reachable and other leaks are separate findings, as in Valgrind.
 */
static struct gt_finding *add(struct gt_report *report, struct gt_model *model,
                              struct gt_finding part, uint32_t stack, uint16_t api)
{
    part.stack = gt_stack_resolve(&model->catalog, stack);
    uint64_t key =
        gt_mix((uintptr_t)part.stack, (uint64_t)part.result << 16 | part.type << 8 | part.kind);
    if (report->trace_count == 1)
        key = gt_mix(key, (uint64_t)part.device);
    if (part.type != GT_GROWTH && gt_reachability_of(part.standing))
        key = gt_mix(key, gt_reachability_of(part.standing));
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
    finding->standing = gt_standing_joined(finding->standing, part.standing);
    finding->is_certain |= part.is_certain;
    finding->was_swept |= part.was_swept;
    finding->is_repeated |= part.is_repeated;
    finding->is_left_by_threads |= part.is_left_by_threads;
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

struct gt_finding *gt_report_add_part(struct gt_report *report, struct gt_model *model,
                                      struct gt_finding part, const struct gt_group *group)
{
    return add(report, model, part, group->stack, group->api);
}

/* Adds the group's blocks as up to three findings: lost, still reachable, and unknown. */
static void add_portions(struct gt_report *report, struct gt_model *model, struct gt_finding part,
                         const struct gt_reach_table *reach, const struct gt_group *group)
{
    /* Memory that was mapped under a sleeping pool is judged as the pool's own. */
    const struct gt_group *const owner =
        group->stands_in_for && !part.was_swept ? group->stands_in_for : group;
    const struct gt_portions portions = gt_reach_divide(reach, group, part.was_swept, part.amount);
    for (const struct gt_portion *each = portions.of; each < portions.of + GT_REACHABILITIES;
         each++) {
        if (!each->amount.blocks)
            continue;
        struct gt_finding portion = part;
        portion.amount = each->amount;
        portion.standing = each->standing;
        portion.address = each->address ? each->address : part.address;
        struct gt_finding *const finding = add(report, model, portion, owner->stack, owner->api);
        gt_retention_add(&finding->retention, &each->retention);
        if (!part.was_swept && each == &portions.of[GT_IS_UNKNOWN])
            gt_retention_add_python(&finding->retention, model, group);
    }
}

/* Growth is not divided, so it has a standing only if all its blocks have the same. */
static struct gt_standing standing_of_all(const struct gt_portions *portions, uint64_t blocks)
{
    for (size_t i = 0; blocks && i < GT_REACHABILITIES; i++) {
        if (portions->of[i].amount.blocks == blocks)
            return portions->of[i].standing;
    }
    return (struct gt_standing){ 0 };
}

static void collect_growth(struct gt_report *report, const struct gt_replay *replay,
                           const gt_growths *growths, const struct gt_reach_table *reach,
                           bool is_certain)
{
    struct gt_model *const model = replay->model;
    double seconds_until_full = 0;
    GT_EACH(growth, growths) {
        const struct gt_group *const group = growth->group;
        /*
         * This call reads all the growths, so we reuse its result while the device and the kind
         * stay the same.
         */
        if (growth == growths->items || group->device != growth[-1].group->device ||
            group->kind != growth[-1].group->kind || group->flags != growth[-1].group->flags)
            seconds_until_full = gt_seconds_until_full(model, growths, group);
        const struct gt_portions portions = gt_reach_divide(reach, group, false, group->live);
        struct gt_finding *const finding =
            add(report, model,
                (struct gt_finding){ .type = GT_GROWTH,
                                     .kind = group->kind,
                                     .device = group->device,
                                     .is_from_rmm = gt_group_is_from_rmm(group),
                                     .amount = growth->held,
                                     .standing = standing_of_all(&portions, group->live.blocks),
                                     .is_certain = is_certain,
                                     .per_second = growth->per_second,
                                     .seconds_until_full = seconds_until_full },
                group->stack, group->api);
        gt_retention_add_python(&finding->retention, model, group);
        gt_retention_add(&finding->retention, &portions.of[GT_IS_REACHABLE].retention);
        finding->seconds_until_full = gt_sooner(finding->seconds_until_full, seconds_until_full);
        if (seconds_until_full >= 0 && model->devices[group->device]->sharing &&
            !gt_died_for_lack_of_memory(replay))
            gt_texts_add_once(&report->notes,
                              gt_keepf("device %d may be full sooner: %s", group->device,
                                       gt_sharing_text(model->devices[group->device]->sharing)));
        finding->is_of_unknown_room |= seconds_until_full < 0 && gt_growth_fills_device(group);
        finding->has_filled_device |= seconds_until_full >= 0 &&
                                      gt_died_for_lack_of_memory(replay) &&
                                      model->failure.event.device == group->device;
    }
}

static void collect_exhaustion(struct gt_report *report, const struct gt_replay *replay,
                               const gt_growths *growths)
{
    if (!gt_died_for_lack_of_memory(replay))
        return;
    struct gt_exhaustion *const exhaustion = gt_exhaustion_create(replay, growths);
    const struct gt_event *const request = &exhaustion->request;
    struct gt_finding *const finding = add(report, replay->model,
                                           (struct gt_finding){ .type = GT_OUT_OF_MEMORY,
                                                                .kind = request->kind,
                                                                .amount = { request->bytes, 1 },
                                                                .result = GT_CUDA_OUT_OF_MEMORY,
                                                                .is_certain = true },
                                           request->stack, request->api);
    /* Explain the first process that ran out, since it often makes the others fail. */
    if (finding->exhaustion && finding->exhaustion->wall_ns <= exhaustion->wall_ns) {
        gt_exhaustion_destroy(exhaustion);
    } else {
        gt_exhaustion_destroy(finding->exhaustion);
        finding->exhaustion = exhaustion;
    }
    finding->amount = (struct gt_amount){ finding->exhaustion->request.bytes, 1 };
    finding->device =
        finding->exhaustion->is_on_host ? GT_NO_DEVICE : finding->exhaustion->request.device;
}

static void collect_fault(struct gt_report *report, struct gt_model *model)
{
    const struct gt_fault *const fault = &model->fault;
    if (!fault->calls)
        return;
    const char *const kernel = gt_catalog_text(&model->catalog, fault->kernel);
    add(report, model,
        (struct gt_finding){ .type = GT_DEVICE_FAULT,
                             .kind = GT_CONTEXT,
                             .device = fault->event.device,
                             .amount.blocks = fault->calls,
                             .is_certain = true,
                             .result = fault->result,
                             .kernel = *kernel ? gt_demangled(kernel) : NULL },
        fault->event.stack, fault->event.api);
}

/* A trace with no record of cuInit still shows by its calls that CUDA had been started. */
static void collect_start_of_cuda(struct gt_report *report, struct gt_model *model)
{
    const struct gt_process *const process = &model->process;
    const struct gt_group *const first = model->groups.count ? model->groups.items[0] : NULL;
    if (process->has_called_init || first || model->devices[0])
        add(report, model,
            (struct gt_finding){ .type = GT_CUDA_STARTED,
                                 .kind = GT_CONTEXT,
                                 .device = GT_NO_DEVICE,
                                 .amount.blocks = 1,
                                 .is_certain = true },
            process->has_called_init || !first ? process->init_stack : first->stack, 0)
            ->api = "cuInit";
}

static bool can_leak(const struct gt_policy *policy, enum gt_kind kind)
{
    /*
     * A tensor that is alive at exit is normal, so tensors are not checked by default. With --range
     * they are, since a tensor that outlives its range is what the user asked about.
     */
    return policy->kinds >> kind & 1 ||
           (kind == GT_TENSOR && policy->range && !policy->has_chosen_kinds);
}

/* A block of RMM's pool is checked whenever the same request without the pool would be. */
static bool group_can_leak(const struct gt_policy *policy, const struct gt_group *group)
{
    return can_leak(policy, group->kind) ||
           (gt_group_is_from_rmm(group) &&
            can_leak(policy, group->flags & GT_ON_HOST ? GT_PINNED : GT_DEVICE));
}

static void collect_left_at_end(struct gt_report *report, struct gt_replay *replay,
                                const struct gt_reach_table *reach, bool is_certain)
{
    struct gt_model *const model = replay->model;
    struct gt_table by_group = gt_leftovers_find(model);
    GT_EACH(each, &model->groups) {
        const struct gt_group *const group = *each;
        if (!group_can_leak(report->policy, group))
            continue;
        const struct gt_leftovers *const left =
            gt_table_ensure(&by_group, (uintptr_t)group, sizeof *left);
        struct gt_finding part = { .type =
                                       gt_replay_ending(replay) == GT_END_EXIT ? GT_LEAK : GT_HELD,
                                   .kind = group->kind,
                                   .device = group->device,
                                   .is_from_rmm = gt_group_is_from_rmm(group),
                                   .amount = group->live,
                                   .is_certain = is_certain,
                                   .address = left->address,
                                   .is_repeated = left->is_repeated,
                                   .is_left_by_threads = left->is_left_by_threads,
                                   .is_unhooked = group->is_unhooked,
                                   .held_by = left->held_by,
                                   .has_segments = group->has_segments };
        const uint64_t reported_inside_bytes =
            can_leak(report->policy, GT_TENSOR) ? left->tensor_bytes : left->rmm_bytes;
        part.amount.bytes -= GT_MIN(part.amount.bytes, reported_inside_bytes);
        add_portions(report, model, part, reach, group);
        if (group->swept.blocks) {
            part.type = GT_LEAK;
            part.amount = group->swept;
            part.was_swept = true;
            add_portions(report, model, part, reach, group);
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
        gt_texts_add_once(&report->gaps, gt_keep(gt_model_why_ranges_lack(model), SIZE_MAX));
    GT_EACH(each, &model->groups) {
        const struct gt_group *const group = *each;
        const struct gt_left_over *const left = gt_table_get(&watch->left_over, (uintptr_t)group);
        if (left && group_can_leak(report->policy, group))
            add(report, model,
                (struct gt_finding){ .type = GT_LEAK,
                                     .kind = group->kind,
                                     .device = group->device,
                                     .is_from_rmm = gt_group_is_from_rmm(group),
                                     .amount = left->amount,
                                     .is_certain = is_certain,
                                     .address = left->address,
                                     .is_repeated = left->endings > 1,
                                     .is_unhooked = group->is_unhooked,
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
                .events_from_ns = gt_replay_events_from_ns(replay),
                .rank = process->rank,
                .pid = process->pid,
                .peak_bytes = model->peak_bytes,
                .is_idle = gt_model_is_idle(model),
            });
    report->working_processes += !gt_model_is_idle(model);
    report->live_device_bytes += model->device_bytes;
    report->has_census |= !!gt_census_newest(model);
    report->used_cuda |= model->allocations || model->launches;
    report->peak_bytes = GT_MAX(report->peak_bytes, model->peak_bytes);
    report->lost_events += status->lost_events + process->dropped_memory_events;
    gt_runs_add(&report->runs, replay);
    gt_rolled_traces_add(&report->rolled, process->wall_ns, gt_replay_events_from_ns(replay));
    gt_report_note_process(report, replay, label);

    const bool is_certain =
        !*status->damage && !process->unknown_items && !process->may_miss_releases;
    report->may_miss_releases |= !is_certain;
    GT_EACH(group, &model->groups) {
        if (gt_kind_is_memory((*group)->kind) && (*group)->kind != GT_TENSOR)
            gt_amount_add(&report->live, (*group)->live);
    }
    if (process->omits_tensors && can_leak(report->policy, GT_TENSOR))
        gt_texts_add_once(&report->gaps, gt_keepf("GPUTRACE_TENSORS=0 was set, so tensors were not "
                                                  "checked; --kinds can leave them out"));
    const gt_growths growths = gt_growth_find(model, report->policy->min_growth_bytes);
    struct gt_reach_table reach = gt_reach_table_build(model);
    collect_growth(report, replay, &growths, &reach, is_certain);
    collect_exhaustion(report, replay, &growths);
    free(growths.items);
    collect_fault(report, model);
    if (report->policy->forbids_cuda)
        collect_start_of_cuda(report, model);
    gt_report_note_pools(report, model);
    if (watch)
        collect_left_by_ranges(report, replay, watch, is_certain);
    else
        collect_left_at_end(report, replay, &reach, is_certain);
    gt_reach_table_release(&reach);
    collect_bad_frees(report, model);
}
