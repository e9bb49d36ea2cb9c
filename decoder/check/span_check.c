#include "decoder/check/span_check.h"

#include "decoder/base/text.h"
#include "decoder/check/steps.h"

/* Events that were dropped before the span began do it no harm. Every other hole does. */
static void note_gaps(struct gt_report *report, const struct gt_replay *replay,
                      const struct gt_marked_span *span)
{
    const struct gt_reader_status *const status = gt_reader_status(replay->reader);
    const struct gt_process *const process = &replay->model->process;
    if (*status->damage || status->stop_errno || process->unknown_items ||
        process->has_uncounted_loss || process->blind_spots.count ||
        process->dropped_memory_events > span->dropped_before)
        gt_replay_caveats(replay, &report->gaps);
    if (process->omits_tensors)
        GT_PUSH(&report->gaps, "GPUTRACE_TENSORS=0 was set, so tensors were not checked");
    else if (gt_model_why_tensors_lack(replay->model))
        GT_PUSH(&report->notes, gt_model_why_tensors_lack(replay->model));
    report->is_complete = !report->gaps.count;
}

static void collect_left(struct gt_report *report, struct gt_model *model,
                         const struct gt_marked_span *span, struct gt_table *finding_of_share)
{
    struct gt_census census = gt_span_census(span);
    GT_EACH(each, &span->shares) {
        const struct gt_span_share *const share = *each;
        const struct gt_group *const group = share->group;
        if (!share->live.blocks)
            continue;
        const bool is_tensor = group->kind == GT_TENSOR;
        struct gt_finding *const finding = gt_report_add_part(
            report, model,
            (struct gt_finding){ .type = GT_LEAK,
                                 .kind = group->kind,
                                 .device = group->device,
                                 .is_from_rmm = gt_group_is_from_rmm(group),
                                 .amount = share->live,
                                 .is_certain = report->is_complete,
                                 .is_repeated = !is_tensor && share->live.blocks > 1,
                                 .is_unhooked = group->is_unhooked },
            group);
        *gt_table_slot(finding_of_share, (uintptr_t)share) = finding;
        gt_retention_add_objects(&finding->retention, &census, group);
    }
    gt_census_release(&census);
}

static void total_suppressed(struct gt_span_check *check, const struct gt_marked_span *span,
                             const struct gt_table *finding_of_share)
{
    GT_EACH(share, &span->shares) {
        const struct gt_finding *const finding = gt_table_get(finding_of_share, (uintptr_t)*share);
        if (!finding || !finding->suppressor)
            continue;
        check->suppressed_bytes += (*share)->live.bytes;
        check->suppressed_peak_bytes +=
            GT_MIN((*share)->live.bytes, gt_span_share_at_peak(span, *share).bytes);
    }
}

static void note_pools(struct gt_report *report, struct gt_model *model,
                       struct gt_pool_candidates *pools)
{
    for (; pools->examined < model->groups.count; pools->examined++) {
        struct gt_group *const group = model->groups.items[pools->examined];
        if (group->tier == GT_DEVICE_TIER || gt_group_is_from_rmm(group))
            GT_PUSH(&pools->groups, group);
    }
    /*
     * The package records CuPy's blocks, so segments from before it was imported hide nothing from
     * a span. One that the span itself left with no block in it does.
     */
    const char *seen_pool = "CuPy";
    GT_EACH(total, &report->libraries) {
        if (total->is_pool && !strcmp(total->library, "CuPy"))
            seen_pool = NULL;
    }
    gt_report_note_pools_among(report, model, pools->groups.items, pools->groups.count, seen_pool);
}

static gt_holders lines_at_peak(struct gt_model *model, const struct gt_marked_span *span)
{
    struct gt_tally tally = { .grouping = GT_BY_LINE };
    GT_EACH(share, &span->shares)
        gt_tally_add_group(&tally, model, (*share)->group, gt_span_share_at_peak(span, *share));
    return gt_tally_finish(&tally);
}

void gt_span_check_run(struct gt_span_check *check, const struct gt_replay *replay,
                       struct gt_marked_span *span, const struct gt_span_question *question)
{
    gt_span_catch_up(span);
    *check = (struct gt_span_check){ .report = { .policy = question->policy, .trace_count = 1 },
                                     .limits = question->limits,
                                     .peak_bytes = span->peak_bytes };
    struct gt_report *const report = &check->report;
    GT_PUSH(&report->processes, (struct gt_reported_process){ .path = replay->path });
    note_gaps(report, replay, span);

    struct gt_table finding_of_share = { 0 };
    collect_left(report, replay->model, span, &finding_of_share);
    gt_report_judge_findings(report);
    total_suppressed(check, span, &finding_of_share);
    gt_table_clear(&finding_of_share, NULL);
    note_pools(report, replay->model, question->pools);

    check->leaves_too_much = report->leaked.bytes > check->limits.leak_bytes;
    check->peaks_too_high =
        check->peak_bytes - check->suppressed_peak_bytes > check->limits.peak_bytes;
    if (question->wants_peak_lines || check->peaks_too_high)
        check->peak_lines = lines_at_peak(replay->model, span);
    report->verdict = !report->is_complete                              ? GT_INCONCLUSIVE
                      : check->leaves_too_much || check->peaks_too_high ? GT_FAILED
                                                                        : GT_CLEAN;
}

void gt_span_check_release(struct gt_span_check *check)
{
    gt_report_release(&check->report);
    free(check->peak_lines.items);
}
