/* Turns one process's model into findings, merging them with those of equal sites in others. */
#include "decoder/base/text.h"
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
        GT_PUSH(&report->findings, finding);
    }
    if (finding->device != part.device)
        finding->device = GT_NO_DEVICE;
    finding->is_certain |= part.is_certain;
    finding->was_swept |= part.was_swept;
    finding->is_repeated |= part.is_repeated;
    finding->held_by |= part.held_by;
    finding->amount.bytes += amount.bytes;
    finding->amount.blocks += amount.blocks;
    finding->per_second += part.per_second;

    const size_t process = report->processes.count - 1;
    if (!finding->shares.count ||
        finding->shares.items[finding->shares.count - 1].process != process)
        GT_PUSH(&finding->shares, (struct gt_share){ .process = process });
    struct gt_amount *const share = &finding->shares.items[finding->shares.count - 1].amount;
    share->bytes += amount.bytes;
    share->blocks += amount.blocks;
    return finding;
}

struct holders {
    uint64_t address; /* of one of them */
    unsigned held_by;
    bool is_repeated;
    uint64_t origin;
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
        if (!gt_kind_is_memory(block->group->kind))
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
        group->is_on_device ? model->devices[group->device] : NULL;
    if (!device || !device->total_bytes || group->kind == GT_MANAGED || !growth->held.bytes)
        return -1;
    const struct gt_usage *const usage = &device->highest_usage;
    const uint64_t used = device->peak_bytes + usage->unattributed_bytes + usage->other_bytes;
    return used < device->total_bytes ? (double)(device->total_bytes - used) / growth->per_second
                                      : 0;
}

static void collect_group(struct gt_report *report, struct gt_model *model,
                          const struct gt_group *group, struct gt_finding part, bool has_exited)
{
    struct gt_growth growth;
    if (gt_growth_find(model, group, &growth)) {
        struct gt_finding growing = part;
        growing.type = GT_GROWTH;
        growing.amount = growth.held;
        growing.per_second = growth.per_second;
        growing.seconds_until_full = seconds_until_full(model, group, &growth);
        struct gt_finding *const merged = add(report, model, growing, group->stack, group->api);
        merged->seconds_until_full = GT_MIN(merged->seconds_until_full, growing.seconds_until_full);
    }
    if (gt_kind_is_memory(group->kind)) {
        report->live.bytes += group->live.bytes;
        report->live.blocks += group->live.blocks;
    }
    if (!(report->policy->kinds >> group->kind & 1))
        return;
    if (group->live.blocks) {
        part.type = has_exited ? GT_LEAK : GT_HELD;
        part.amount = group->live;
        add(report, model, part, group->stack, group->api);
    }
    if (group->swept.blocks) {
        part.type = GT_LEAK;
        part.amount = group->swept;
        part.was_swept = true;
        part.is_repeated |= group->swept.blocks > 1;
        add(report, model, part, group->stack, group->api);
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

static void collect_remarks(struct gt_report *report, const struct gt_replay *replay,
                            const char *label)
{
    static const char *const endings[] = {
        [GT_END_QUIT] = "the process ended by _exit, so what it held is live, not leaked",
        [GT_END_EXEC] = "the process ended by exec, so what it held is live, not leaked",
        [GT_END_CUT_SHORT] = ("the trace was cut short, as by a kill or a crash, so what the "
                              "process held is live, not leaked"),
        [GT_END_NOT_YET] = "the process is still running, so what it holds is live, not leaked",
    };
    const enum gt_ending ending = gt_replay_ending(replay);
    const bool is_incomplete = ending >= GT_END_CUT_SHORT || gt_replay_has_holes(replay);
    gt_texts remarks = { 0 }, asides = { 0 };
    gt_replay_caveats(replay, &remarks);
    if (endings[ending] && !gt_reader_status(replay->reader)->stop_errno)
        GT_PUSH(&remarks, gt_keepf("%s", endings[ending]));
    GT_EACH(remark, &remarks) {
        if (!is_incomplete)
            GT_PUSH(&asides, *remark);
        else
            GT_PUSH(&report->doubts,
                    report->trace_count > 1 ? gt_keepf("%s: %s", label, *remark) : *remark);
    }
    gt_replay_gpu_caveats(replay, &asides);
    GT_EACH(aside, &asides)
        gt_texts_add_once(&report->notes, *aside);
    free(remarks.items);
    free(asides.items);
}

/* The first to run out leads the notes: the others' failures often follow from it. */
static void note_exhaustion(struct gt_report *report, const struct gt_model *model,
                            const char *label)
{
    if (!model->failure.outstanding_count)
        return;
    const char *const note =
        gt_keepf("%s ran out of memory; 'gputrace summary' shows who held it", label);
    const uint64_t wall_ns = model->process.wall_ns + model->failure.event.time;
    GT_PUSH(&report->notes, note);
    if (report->first_exhaustion_ns && report->first_exhaustion_ns <= wall_ns)
        return;
    report->first_exhaustion_ns = wall_ns;
    report->notes.items[report->notes.count - 1] = report->notes.items[0];
    report->notes.items[0] = note;
}

void gt_report_collect(struct gt_report *report, struct gt_replay *replay)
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
    collect_remarks(report, replay, label);
    note_exhaustion(report, model, label);

    const bool is_certain =
        !*status->damage && !process->unknown_items && !process->may_miss_releases;
    report->may_miss_releases |= !is_certain;
    struct gt_table held_by = find_holders(model);
    GT_EACH(each, &model->groups) {
        const struct gt_group *const group = *each;
        const struct holders *const holders = gt_table_get(&held_by, (uintptr_t)group);
        const struct gt_finding part = { .kind = group->kind,
                                         .device = group->device,
                                         .is_certain = is_certain,
                                         .address = holders ? holders->address : 0,
                                         .is_repeated = holders && holders->is_repeated,
                                         .held_by = holders ? holders->held_by : 0 };
        collect_group(report, model, group, part, gt_replay_ending(replay) == GT_END_EXIT);
    }
    gt_table_clear(&held_by, free);
    collect_bad_frees(report, model);
}
