/* What a report says of a process besides its findings: why it may be incomplete, and notes. */
#include "decoder/gate/report.h"
#include "decoder/symbols/python.h"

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
    const bool is_incomplete = ending >= GT_END_CUT_SHORT || gt_replay_has_holes(replay);
    gt_texts remarks = { 0 }, asides = { 0 };
    gt_replay_caveats(replay, &remarks);
    if (endings[ending] && !gt_reader_status(replay->reader)->stop_errno)
        GT_PUSH(&remarks,
                gt_keepf("%s, so %s", endings[ending],
                         report->policy->range        ? "only the ranges that had ended are checked"
                         : ending == GT_END_NOT_YET   ? "what it holds is live, not leaked"
                         : ending == GT_END_CUT_SHORT ? "what the process held is live, not leaked"
                                                      : "what it held is live, not leaked"));
    GT_EACH(remark, &remarks) {
        if (!is_incomplete)
            GT_PUSH(&asides, *remark);
        else
            GT_PUSH(&report->doubts,
                    report->trace_count > 1 ? gt_keepf("%s: %s", label, *remark) : *remark);
    }
    const char *const hint =
        ending == GT_END_CUT_SHORT ? gt_python_termination_hint(&replay->model->catalog) : NULL;
    if (hint)
        GT_PUSH(&asides, hint);
    gt_replay_gpu_caveats(replay, &asides);
    if (gt_model_why_tensors_lack(replay->model))
        GT_PUSH(&asides, gt_model_why_tensors_lack(replay->model));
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

void gt_report_add_remarks(struct gt_report *report, const struct gt_replay *replay,
                           const char *label)
{
    note_caveats(report, replay, label);
    note_exhaustion(report, replay->model, label);
}
