/* Adds what a report says besides its findings: the gaps that make it incomplete, and notes. */
#include "decoder/analysis/exhaustion.h"
#include "decoder/base/text.h"
#include "decoder/check/rules.h"
#include "decoder/check/steps.h"
#include "decoder/model/lifetimes.h"
#include "decoder/symbols/python.h"

#define SMALLEST_NOTED_HOST_POOL_BYTES (1U << 20)
/*
 * An allocator that made more blocks than this for each one that it kept is not really pooling
 * them.
 */
#define MAX_BLOCKS_MADE_PER_KEPT 8

/*
 * Whether the process never used the GPU, and its live file shows that no event is missing. It then
 * had nothing to leak, however it ended.
 */
static bool is_known_to_be_idle(const struct gt_replay *replay)
{
    const struct gt_reader_status *const status = gt_reader_status(replay->reader);
    return gt_model_is_idle(replay->model) && status->has_live_file && !status->stop_errno &&
           !gt_replay_has_holes(replay);
}

static void note_caveats(struct gt_report *report, const struct gt_replay *replay,
                         const char *label)
{
    static const char *const endings[] = {
        [GT_END_QUIT] = "the process ended by _exit",
        [GT_END_EXEC] = "the process ended by exec",
        [GT_END_CUT_SHORT] = "the trace was cut short, as by a kill or a crash",
        [GT_END_NOT_YET] = "the process is still running",
    };
    const enum gt_ending ending = gt_replay_ending(replay);
    if (ending >= GT_END_CUT_SHORT && report->trace_count > 1 && is_known_to_be_idle(replay)) {
        GT_PUSH(&report->notes,
                gt_keepf("%s %s, but it had only asked whether there is a GPU", label,
                         ending == GT_END_NOT_YET ? "is still running" : "was killed"));
        return;
    }
    const bool may_run = ending == GT_END_NOT_YET && report->policy->allows_running;
    const bool is_incomplete =
        (ending >= GT_END_CUT_SHORT && !may_run) || gt_replay_has_holes(replay);
    report->has_running_process |= ending == GT_END_NOT_YET;
    gt_texts caveats = { 0 }, notes = { 0 };
    gt_replay_caveats(replay, &caveats);
    if (endings[ending] && !gt_reader_status(replay->reader)->stop_errno)
        GT_PUSH(&caveats,
                gt_keepf("%s, so %s", endings[ending],
                         report->policy->range        ? "only the ranges that had ended are checked"
                         : ending == GT_END_NOT_YET   ? "what it holds is live, not leaked"
                         : ending == GT_END_CUT_SHORT ? "what the process held is live, not leaked"
                                                      : "what it held is live, not leaked"));
    GT_EACH(caveat, &caveats) {
        if (!is_incomplete)
            GT_PUSH(&notes, *caveat);
        else
            GT_PUSH(&report->gaps,
                    report->trace_count > 1 ? gt_keepf("%s: %s", label, *caveat) : *caveat);
    }
    const char *const hint =
        ending == GT_END_CUT_SHORT ? gt_python_termination_hint(&replay->model->catalog) : NULL;
    if (hint)
        GT_PUSH(&notes, hint);
    gt_replay_gpu_caveats(replay, &notes);
    if (gt_model_why_tensors_lack(replay->model))
        GT_PUSH(&notes, gt_model_why_tensors_lack(replay->model));
    GT_EACH(note, &notes)
        gt_texts_add_once(&report->notes, *note);
    free(caveats.items);
    free(notes.items);
}

static const char *aftermath_of_failure(const struct gt_replay *replay)
{
    if (replay->model->failure.outstanding_count)
        return gt_replay_ending(replay) == GT_END_NOT_YET ? "has not recovered yet"
                                                          : "went on without it";
    /* A handler that allocates and then raises the error again looks like a recovery. */
    return gt_ended_badly(replay) ? "recovered, but later failed or was killed" : "recovered";
}

/* A failure that ended the process is a finding instead. */
static void note_failures(struct gt_report *report, const struct gt_replay *replay,
                          const char *label)
{
    struct gt_model *const model = replay->model;
    const struct gt_failure *const failure = &model->failure;
    if (!failure->count || gt_died_for_lack_of_memory(replay))
        return;
    const char *const site = gt_stack_resolve(&model->catalog, failure->event.stack)->site;
    GT_PUSH(
        &report->notes,
        gt_keepf(
            "%s ran out of memory%s%s%s%s, and %s; 'gputrace summary' shows who held it", label,
            failure->count > 1 ? gt_keepf(" %s, last", gt_count_text(failure->count, "time")) : "",
            failure->event.bytes ? gt_keepf(" asking for %s", gt_size_text(failure->event.bytes))
                                 : "",
            *site ? " at " : "", site, aftermath_of_failure(replay)));
}

static void note_late_frees(struct gt_report *report, const struct gt_replay *replay,
                            const char *label)
{
    struct gt_model *const model = replay->model;
    /* The finding about the failure says this, and for other programs we spare the names. */
    if (gt_died_for_lack_of_memory(replay) || !gt_model_has_collected(model))
        return;
    for (int i = 0; i < GT_MAX_DEVICES; i++) {
        if (!model->devices[i] || !model->devices[i]->tensors.peak_bytes)
            continue;
        const struct gt_composition composition = gt_composition_at(model, i, GT_AT_PEAK);
        if (!gt_composition_is_freed_late(&composition))
            continue;
        const char *const note = gt_keepf("%s frees tensors late: %s; " GT_FREED_LATE_ADVICE, label,
                                          gt_freed_late_text(&composition, "the peak"));
        GT_PUSH(&report->notes, note);
        GT_PUSH(&report->advice, note);
    }
}

void gt_report_note_process(struct gt_report *report, const struct gt_replay *replay,
                            const char *label)
{
    note_caveats(report, replay, label);
    note_failures(report, replay, label);
    note_late_frees(report, replay, label);
}

/*
 * The memory that one library's pool took, on the device or on the host, without showing us the
 * blocks inside.
 */
struct pool_use {
    const char *name;
    bool is_on_host;
    struct gt_amount kept; /* at the peak or the end, whichever is more */
    uint64_t made_blocks, left_bytes;
};
typedef GT_LIST(struct pool_use) pool_uses;

static void add_pool_use(pool_uses *uses, struct gt_model *model, const struct gt_group *group)
{
    /* One of RMM's blocks ends as soon as a pool that we can see into has divided it. */
    const bool is_from_rmm = gt_group_is_from_rmm(group);
    const struct gt_amount at_peak =
        is_from_rmm ? (struct gt_amount){ 0 } : gt_group_at(model, group, GT_AT_PEAK);
    struct gt_amount left = group->live;
    gt_amount_add(&left, group->swept);
    if (!gt_kind_is_memory(group->kind) || (group->kind == GT_TENSOR && !is_from_rmm) ||
        group->has_segments || (!at_peak.blocks && !left.blocks))
        return;
    const struct gt_rule *const pool =
        gt_builtin_pool_of(gt_stack_resolve(&model->catalog, group->stack), is_from_rmm);
    /* An expandable segment may get pages for a tensor that then fails, and so hide nothing. */
    if (!pool || (group->kind == GT_VMM && model->has_tensors && !strcmp(pool->name, "PyTorch")))
        return;
    const bool is_on_host = gt_is_on_host(group->kind, group->flags);
    struct pool_use *use = NULL;
    GT_EACH(known, uses) {
        if (!strcmp(known->name, pool->name) && known->is_on_host == is_on_host)
            use = known;
    }
    if (!use) {
        GT_PUSH(uses, (struct pool_use){ .name = pool->name, .is_on_host = is_on_host });
        use = &uses->items[uses->count - 1];
    }
    gt_amount_add(&use->kept, at_peak.bytes > left.bytes ? at_peak : left);
    use->made_blocks += group->total.blocks;
    use->left_bytes += left.bytes;
}

static const char *way_into_pool(const struct pool_use *use)
{
    return !strcmp(use->name, "CuPy") && !use->is_on_host
               ? "import gputrace before CuPy allocates, or bypass the pool"
               : "bypass the pool";
}

void gt_report_note_pools(struct gt_report *report, struct gt_model *model)
{
    gt_report_note_pools_among(report, model, model->groups.items, model->groups.count, NULL);
}

void gt_report_note_pools_among(struct gt_report *report, struct gt_model *model,
                                struct gt_group *const *groups, size_t count, const char *seen_pool)
{
    if (report->policy->omits_default_rules)
        return;
    pool_uses uses = { 0 };
    for (size_t i = 0; i < count; i++)
        add_pool_use(&uses, model, groups[i]);
    GT_EACH(use, &uses) {
        if (seen_pool && !strcmp(use->name, seen_pool))
            continue;
        const uint64_t bytes = use->made_blocks > MAX_BLOCKS_MADE_PER_KEPT * use->kept.blocks
                                   ? use->left_bytes
                                   : use->kept.bytes;
        report->unchecked_bytes += use->is_on_host ? 0 : bytes;
        if (use->is_on_host ? bytes >= SMALLEST_NOTED_HOST_POOL_BYTES : bytes > 0)
            gt_texts_add_once(&report->notes,
                              gt_keepf("gputrace cannot see into %s's pool%s, so a leak inside it "
                                       "would be missed; to check it, %s",
                                       use->name, use->is_on_host ? " of pinned memory" : "",
                                       way_into_pool(use)));
    }
    free(uses.items);
}

static bool came_through_static_runtime(const struct gt_stack *stack)
{
    bool has_runtime = false;
    GT_EACH(frame, &stack->frames) {
        if (GT_MATCHES(frame->module, "libcudart[.-]*"))
            return false;
        has_runtime |= frame->is_cuda_entry || GT_MATCHES(frame->symbol, "libcudart_static_*");
    }
    return has_runtime;
}

void gt_report_note_static_runtime(struct gt_report *report)
{
    GT_EACH(each, &report->findings) {
        const struct gt_finding *const leak = *each;
        /* With the shared runtime the API is named cuda*, even if the call left no frame. */
        if (leak->type == GT_LEAK && !report->policy->range && !leak->growth &&
            !GT_MATCHES(leak->api, "cuda*") && came_through_static_runtime(leak->stack)) {
            GT_PUSH(
                &report->notes,
                "the CUDA runtime is linked statically, so a free made after its shutdown, as "
                "in a static destructor, cannot be seen; if that is where this memory is freed, "
                "link with -cudart shared, or free it before main returns");
            return;
        }
    }
}

static bool is_from_python(const struct gt_stack *stack)
{
    GT_EACH(frame, &stack->frames) {
        if (frame->is_python)
            return true;
    }
    return false;
}

void gt_report_suggest_holders(struct gt_report *report)
{
    GT_EACH(each, &report->findings) {
        const struct gt_finding *const finding = *each;
        if (finding->kind == GT_TENSOR && !report->has_census && !report->policy->range &&
            is_from_python(finding->stack)) {
            GT_PUSH(&report->notes, "to learn which list, cache or object still refers to these "
                                    "tensors, record with --holders or GPUTRACE_HOLDERS=1");
            return;
        }
    }
}
