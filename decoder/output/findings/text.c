#include "decoder/base/text.h"
#include "decoder/analysis/exhaustion.h"
#include "decoder/check/rules.h"
#include "decoder/output/findings/formats.h"
#include "decoder/output/retention.h"
#include "decoder/output/tensors.h"

#define MAX_FINDINGS 20
#define MAX_HELD 5
#define MAX_FRAMES 12
#define MAX_REQUEST_FRAMES 3 /* so that the holders stay on the first screen */
#define MAX_GAPS 10
#define MAX_PATHS 3

static void print_retention(FILE *out, const struct gt_finding *finding)
{
    const struct gt_retention *const retention = &finding->retention;
    if (!retention->occasion)
        return;
    const bool needs_moment = retention->occasion != GT_ON_C_EXIT &&
                              gt_retention_total(retention).bytes != finding->amount.bytes;
    if (needs_moment)
        fprintf(out, "  all of that line's memory, %s:\n", gt_retention_moment_text(retention));
    gt_retention_print(out, retention,
                       finding->kind == GT_TENSOR && !finding->is_from_rmm ? "tensor" : "block",
                       MAX_PATHS, needs_moment ? "    " : "  ");
    const char *const advice = finding->type == GT_GROWTH && !finding->has_filled_device
                                   ? gt_retention_advice(retention)
                                   : NULL;
    const struct gt_style style = gt_style_for(out);
    if (advice)
        fprintf(out, "  %stry:%s %s\n", style.bold, style.plain, gt_printable(advice));
}

void gt_finding_explain(FILE *out, const struct gt_finding *finding)
{
    if (finding->exhaustion)
        gt_exhaustion_print(out, finding->exhaustion);
    else if (finding->standing.reach || finding->retention.occasion == GT_ON_C_EXIT)
        gt_finding_print_reach(out, finding);
    else
        print_retention(out, finding);
    if (finding->type != GT_DEVICE_FAULT)
        return;
    const struct gt_style style = gt_style_for(out);
    fprintf(
        out,
        "  %swhy:%s earlier work failed on the GPU, and this call was the first to hear of it\n",
        style.bold, style.plain);
    if (finding->kernel)
        fprintf(out, "  the last kernel launched was %s\n",
                gt_printable(gt_abridged(finding->kernel)));
    fprintf(out,
            "  %stry:%s run with CUDA_LAUNCH_BLOCKING=1, or under compute-sanitizer, to find the "
            "kernel\n",
            style.bold, style.plain);
}

/* A line such as `model(batch)` does not say which of the model's tensors are the ones kept. */
void gt_finding_print_beneath(FILE *out, const struct gt_finding *finding)
{
    if (finding->kind != GT_TENSOR || finding->exhaustion)
        return;
    gt_holders holders = { 0 };
    const struct gt_holder line = { .stack = finding->stack,
                                    .amount = finding->amount,
                                    .kind = GT_TENSOR };
    GT_EACH(part, &finding->parts)
        GT_PUSH(&holders, (struct gt_holder){ .stack = (*part)->stack,
                                              .amount = (*part)->amount,
                                              .kind = GT_TENSOR });
    if (!holders.count)
        GT_PUSH(&holders, line);
    const gt_library_parts parts = gt_beneath_line(&holders, &line, GT_BY_LINE);
    if (parts.count)
        fputs("  under that line, they were made in\n", out);
    gt_library_parts_print(out, &parts, finding->amount.bytes, "  ");
    free(parts.items);
    free(holders.items);
}

void gt_finding_print(FILE *out, const struct gt_report *report, const struct gt_finding *finding)
{
    const struct gt_style style = gt_style_for(out);
    fprintf(out, "%s%s%s", finding->fails ? style.red : style.yellow,
            gt_printable(gt_finding_headline(finding)), style.plain);
    if (finding->suppressor)
        fprintf(out, " (suppressed: %s)", gt_printable(finding->suppressor->name));
    else if (finding->excuse)
        fprintf(out, " (does not fail: %s)", finding->excuse);
    fputc('\n', out);
    if (finding->type == GT_BUDGET)
        return;
    if (report->working_processes > 1)
        fprintf(out, "  %s\n", gt_printable(gt_finding_processes(report, finding)));
    gt_stack_print(out, finding->stack, "    ",
                   finding->exhaustion ? MAX_REQUEST_FRAMES : MAX_FRAMES);
    gt_finding_explain(out, finding);
    gt_finding_print_beneath(out, finding);
    if (finding->allocated_at) {
        fputs("  that address was allocated at\n", out);
        gt_stack_print(out, finding->allocated_at, "    ", MAX_FRAMES);
    }
    if (finding->freed_at) {
        fputs(finding->earlier_state == GT_SWEPT ? "  and went with its context at\n"
                                                 : "  and already freed at\n",
              out);
        gt_stack_print(out, finding->freed_at, "    ", MAX_FRAMES);
    }
}

const char *gt_finding_text(const struct gt_report *report, const struct gt_finding *finding)
{
    struct gt_capture capture;
    gt_finding_print(gt_capture_begin(&capture), report, finding);
    return gt_capture_end(&capture);
}

bool gt_finding_is_shown(const struct gt_report *report, const struct gt_finding *finding)
{
    return !finding->is_told_elsewhere && (report->policy->level == GT_CHECK_FULL ||
                                           (finding->type != GT_LEAK && finding->type != GT_HELD));
}

static void print_findings(FILE *out, const struct gt_report *report, const gt_findings *findings,
                           size_t limit)
{
    size_t count = 0;
    GT_EACH(finding, findings) {
        if (!gt_finding_is_shown(report, *finding))
            continue;
        if (count++ < limit) {
            fputc('\n', out);
            gt_finding_print(out, report, *finding);
        }
    }
    if (count > limit)
        fprintf(out, "\n... and %s; --format json lists them all\n",
                gt_count_text(count - limit, "smaller site"));
}

/*
 * The peak counts only device memory, so we give the live device memory beside it, and other memory
 * separately.
 */
static void print_totals(FILE *out, const struct gt_report *report)
{
    const struct gt_reported_process *process = report->processes.items;
    while (report->working_processes && process->is_idle)
        process++;
    const char *const peak = gt_size_text(report->peak_bytes), *const live = gt_size_text(
                                                                   report->live_device_bytes);
    if (report->working_processes > 1)
        fprintf(out, "%s: highest peak %s, %s live in all at the end",
                gt_count_text(report->working_processes, "process"), peak, live);
    else
        fprintf(out, "%s: peak %s, %s live at the end", gt_printable(process->label), peak, live);
    /* Nearly every PyTorch program keeps a few bytes pinned. */
    const uint64_t other_bytes = report->live.bytes - report->live_device_bytes;
    if (other_bytes > GT_MIN(report->live_device_bytes, 1U << 20))
        fprintf(out, "; and %s of host or imported memory", gt_size_text(other_bytes));
    fputc('\n', out);
}

/* A pool's memory has then been accounted for, and to call it suppressed would only confuse. */
static bool has_explained_pools(const struct gt_report *report)
{
    GT_EACH(finding, &report->findings) {
        if ((*finding)->exhaustion && (*finding)->exhaustion->composition.total_bytes)
            return true;
    }
    return false;
}

void gt_report_print_footer(FILE *out, const struct gt_report *report)
{
    const struct gt_style style = gt_style_for(out);
    const bool hides_pools = has_explained_pools(report);
    size_t lines = 0;
    GT_EACH(total, &report->libraries) {
        if (!total->is_pool || !hides_pools)
            fprintf(out, "%ssuppressed: %s in %s (%s%s)\n", lines++ ? "" : "\n",
                    gt_size_text(total->amount.bytes), gt_count_text(total->amount.blocks, "block"),
                    gt_printable(total->library), total->is_pool ? "'s pool" : "");
    }
    GT_EACH(note, &report->notes) {
        if (*note != report->rolled_note)
            fprintf(out, "%s%snote: %s%s\n", lines++ ? "" : "\n", style.dim, gt_printable(*note),
                    style.plain);
    }
}

void gt_report_print_text(FILE *out, const struct gt_report *report)
{
    const struct gt_style style = gt_style_for(out);
    fprintf(out, "%s%s%s: %s\n",
            (const char *[]){ style.green, style.red, style.yellow }[report->verdict],
            gt_verdict_word(report->verdict), style.plain, gt_report_headline(report));
    if (report->processes.count)
        print_totals(out, report);
    if (report->rolled_note)
        fprintf(out, "%s%s%s\n", style.dim, report->rolled_note, style.plain);
    if (gt_report_common_caller(report))
        fprintf(out, "%s\n", gt_printable(gt_report_common_caller(report)));
    if (gt_report_odd_one(report))
        fprintf(out, "%s\n", gt_printable(gt_report_odd_one(report)));
    for (size_t i = 0; i < report->gaps.count && i < MAX_GAPS; i++)
        fprintf(out, "%s%s%s\n", style.yellow, gt_printable(report->gaps.items[i]), style.plain);
    if (report->gaps.count > MAX_GAPS)
        fprintf(out, "... and %zu more like these\n", report->gaps.count - MAX_GAPS);

    print_findings(out, report, &report->findings, MAX_FINDINGS);
    print_findings(out, report, &report->held, MAX_HELD);
    if (report->policy->shows_suppressed)
        print_findings(out, report, &report->suppressed, SIZE_MAX);
    gt_report_print_footer(out, report);
}
