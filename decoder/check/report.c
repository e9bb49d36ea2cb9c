#include "decoder/check/report.h"

#include "decoder/analysis/exhaustion.h"
#include "decoder/analysis/range_watch.h"
#include "decoder/base/text.h"
#include "decoder/check/baseline.h"
#include "decoder/check/rules.h"
#include "decoder/check/steps.h"

#define UNCERTAIN "missing events could explain it"

const char *gt_verdict_word(enum gt_verdict verdict)
{
    return (const char *[]){ "clean", "failed", "inconclusive" }[verdict];
}

const char *gt_finding_type_word(enum gt_finding_type type)
{
    return (const char *[]){ "leak",         "bad_free",     "growth", "out_of_memory",
                             "device_fault", "cuda_started", "budget", "live" }[type];
}

const struct gt_retention *gt_finding_retention(const struct gt_finding *finding)
{
    return finding->exhaustion ? &finding->exhaustion->retention : &finding->retention;
}

static int urgency(const struct gt_finding *finding)
{
    return finding->type == GT_OUT_OF_MEMORY  ? 4
           : finding->type == GT_DEVICE_FAULT ? 3
           : finding->type == GT_CUDA_STARTED ? 2
                                              : finding->fails;
}

static bool is_reachable(const struct gt_finding *finding)
{
    return finding->standing.reach == GT_REACHABLE;
}

static int by_importance(const void *left, const void *right)
{
    const struct gt_finding *const a = *(void *const *)left, *const b = *(void *const *)right;
    int order = GT_COMPARE(urgency(b), urgency(a));
    if (!order && a->exhaustion && b->exhaustion)
        order = GT_COMPARE(a->exhaustion->wall_ns, b->exhaustion->wall_ns);
    order = order ? order : GT_COMPARE(is_reachable(a), is_reachable(b));
    order = order ? order : GT_COMPARE(b->amount.bytes, a->amount.bytes);
    order = order ? order : GT_COMPARE(a->type, b->type);
    order = order ? order : GT_COMPARE(b->amount.blocks, a->amount.blocks);
    order = order ? order : strcmp(a->stack->site, b->stack->site);
    order = order ? order : GT_COMPARE(a->standing.reach, b->standing.reach);
    return order ? order : GT_COMPARE(a->device, b->device);
}

static void total_by_library(struct gt_report *report, const struct gt_finding *finding)
{
    const struct gt_rule *const rule = finding->suppressor;
    if (finding->type != GT_LEAK && finding->type != GT_HELD)
        return;
    struct gt_library_total *total = NULL;
    GT_EACH(known, &report->libraries) {
        if (!strcmp(known->library, rule->name) && known->is_pool == rule->is_pool)
            total = known;
    }
    if (!total) {
        GT_PUSH(&report->libraries,
                (struct gt_library_total){ .library = rule->name, .is_pool = rule->is_pool });
        total = &report->libraries.items[report->libraries.count - 1];
    }
    gt_amount_add(&total->amount, finding->amount);
}

static void apply_suppressions(struct gt_report *report)
{
    gt_findings all = report->findings;
    report->findings = (gt_findings){ 0 };
    gt_rules_apply(report->policy, &all);
    GT_EACH(each, &all) {
        struct gt_finding *const finding = *each;
        if (finding->suppressor)
            total_by_library(report, finding);
        if (finding->type == GT_HELD)
            GT_PUSH(&report->held, finding);
        else if (finding->suppressor)
            GT_PUSH(&report->suppressed, finding);
        else if (finding->type != GT_LEAK || report->policy->level != GT_CHECK_NO)
            GT_PUSH(&report->findings, finding);
    }
    free(all.items);
}

static void add_budget(struct gt_report *report, const char *option, uint64_t bytes,
                       uint64_t limit_bytes, bool is_certain)
{
    struct gt_finding *const finding =
        gt_table_ensure(&report->index, gt_hash_text(option), sizeof *finding);
    *finding = (struct gt_finding){
        .type = GT_BUDGET,
        .kind = GT_DEVICE,
        .device = GT_NO_DEVICE,
        .amount.bytes = bytes,
        .stack = gt_stack_empty(),
        .api = "",
        .fails = is_certain,
        .excuse = is_certain ? NULL : UNCERTAIN,
        .budget = option,
        .limit_bytes = limit_bytes,
    };
    GT_PUSH(&report->findings, finding);
}

static void excuse_if_reachable(struct gt_report *report, struct gt_finding *leak)
{
    if (!leak->excuse && is_reachable(leak))
        leak->excuse = "--show-reachable=no";
    if (!leak->excuse && !leak->standing.reach)
        gt_texts_add_once(&report->notes,
                          gt_keepf("--show-reachable=no excuses a leak only after a search for "
                                   "pointers, which needs GPUTRACE_HOLDERS=1 and a program that is "
                                   "not Python, and does not apply to --range"));
}

static bool fills_too_soon(const struct gt_policy *policy, const struct gt_finding *finding)
{
    return finding->type == GT_GROWTH && policy->full_within_ns != GT_NO_LIMIT &&
           finding->seconds_until_full >= 0 &&
           finding->seconds_until_full * 1e9 <= (double)policy->full_within_ns;
}

/* A check that cannot tell when the device will be full must not pass in silence. */
static void note_unknown_room(struct gt_report *report, const struct gt_finding *finding)
{
    if (finding->type == GT_GROWTH && report->policy->full_within_ns != GT_NO_LIMIT &&
        finding->is_of_unknown_room && !finding->excuse)
        gt_texts_add_once(&report->gaps,
                          gt_keepf("memory is growing on a device whose size the trace does not "
                                   "give, so --full-within cannot be judged"));
}

static void decide_failures(struct gt_report *report)
{
    const struct gt_policy *const policy = report->policy;
    gt_baseline_excuse(policy->baseline, &report->findings, &report->notes);
    uint64_t chargeable_bytes = 0;
    GT_EACH(each, &report->findings) {
        struct gt_finding *const finding = *each;
        if (!finding->is_certain)
            finding->excuse = UNCERTAIN;
        if (finding->type == GT_LEAK && policy->reachable == GT_REACHABLE_PASSES)
            excuse_if_reachable(report, finding);
        const bool is_chosen = policy->fails_on >> finding->type & 1 ||
                               finding->type == GT_CUDA_STARTED || fills_too_soon(policy, finding);
        if (!is_chosen && (finding->type == GT_OUT_OF_MEMORY || finding->type == GT_DEVICE_FAULT))
            finding->excuse = "not in --fail-on";
        finding->fails = !finding->excuse && is_chosen;
        note_unknown_room(report, finding);
        if (finding->type != GT_LEAK)
            continue;
        gt_amount_add(&report->leaked, finding->amount);
        chargeable_bytes += finding->excuse ? 0 : finding->amount.bytes;
        GT_EACH(share, &finding->shares)
            report->processes.items[share->process].leaked_bytes += share->amount.bytes;
    }
    const bool has_leak_budget = policy->max_leak_bytes != GT_NO_LIMIT;
    GT_EACH(each, &report->findings) {
        struct gt_finding *const finding = *each;
        if (has_leak_budget && chargeable_bytes <= policy->max_leak_bytes && finding->fails &&
            finding->type == GT_LEAK && finding->amount.bytes) {
            finding->fails = false;
            finding->excuse = "within --max-leak";
        }
    }
    if (chargeable_bytes > policy->max_leak_bytes)
        add_budget(report, "--max-leak", chargeable_bytes, policy->max_leak_bytes, true);
    /* A free that is missing from the trace would make the peak look higher than it was. */
    if (report->peak_bytes > policy->max_peak_bytes)
        add_budget(report, "--max-peak", report->peak_bytes, policy->max_peak_bytes,
                   !report->may_miss_releases);
}

static void note_ranges(struct gt_report *report)
{
    const char *const name = report->policy->range;
    const uint64_t open = report->ranges_started - report->ranges_ended;
    if (!report->ranges_ended && report->rolled.count)
        GT_PUSH(&report->gaps,
                gt_keepf("no range named '%s' has ended since then, so nothing was checked", name));
    else if (!report->ranges_ended)
        GT_PUSH(&report->gaps,
                gt_keepf(open ? "no range named '%s' has ended, so nothing was checked"
                              : "no range is named '%s', so nothing was checked; 'gputrace "
                                "summary --by range' lists those that allocated",
                         name));
    else if (open)
        GT_PUSH(&report->notes, gt_keepf("not checked, for not having ended: %s named '%s'",
                                         gt_count_text(open, "range"), name));
}

/* Only --range needs the events themselves, so only for it are the dropped ones a gap. */
static void note_rolled(struct gt_report *report)
{
    if (!report->rolled.count)
        return;
    const size_t count = report->processes.count;
    if (report->policy->range) {
        GT_PUSH(&report->gaps, gt_keepf("%s, so what ranges allocated before then was not checked",
                                        gt_rolled_traces_text(&report->rolled, count)));
        return;
    }
    report->rolled_note =
        gt_keepf("%s; " GT_COVERS_WHOLE_RUN, gt_rolled_traces_text(&report->rolled, count));
    GT_PUSH(&report->notes, report->rolled_note);
}

static void decide_verdict(struct gt_report *report)
{
    report->verdict = report->gaps.count ? GT_INCONCLUSIVE : GT_CLEAN;
    GT_EACH(finding, &report->findings) {
        if ((*finding)->fails)
            report->verdict = GT_FAILED;
    }
}

const struct gt_exhaustion *gt_report_exhaustion(const struct gt_report *report)
{
    return report->findings.count ? report->findings.items[0]->exhaustion : NULL;
}

static void put_in_order(struct gt_report *report, gt_findings *findings)
{
    GT_SORT(findings, by_importance);
    gt_findings_merge(report, findings);
    GT_SORT(findings, by_importance);
}

void gt_report_judge_findings(struct gt_report *report)
{
    apply_suppressions(report);
    decide_failures(report);
    put_in_order(report, &report->findings);
    put_in_order(report, &report->held);
    put_in_order(report, &report->suppressed);
}

void gt_report_add_gap(struct gt_report *report, const char *gap)
{
    GT_PUSH(&report->gaps, gap);
    report->is_complete = false;
    decide_verdict(report);
}

static void note_symbol_problems(struct gt_report *report, const gt_findings *findings)
{
    GT_EACH(finding, findings) {
        GT_EACH(problem, &(*finding)->stack->problems) {
            if (!(*finding)->suppressor)
                gt_texts_add_once(&report->warnings, *problem);
        }
    }
}

bool gt_report_build(struct gt_report *report, const struct gt_policy *policy,
                     const gt_texts *traces)
{
    return gt_report_build_with(report, policy, traces, NULL, NULL);
}

bool gt_report_build_with(struct gt_report *report, const struct gt_policy *policy,
                          const gt_texts *traces,
                          void (*visit)(void *context, struct gt_model *model), void *context)
{
    *report = (struct gt_report){ .policy = policy, .trace_count = traces->count };
    bool is_all_read = true;
    GT_EACH(path, traces) {
        struct gt_replay replay;
        if (!gt_replay_open(&replay, *path)) {
            is_all_read = false;
            continue;
        }
        struct gt_range_watch watch = { 0 };
        if (policy->range) {
            gt_range_watch_begin(&watch, &replay, policy->range);
            gt_replay_run(&replay, GT_READ_ALL);
        } else {
            gt_replay_run_to_end(&replay);
        }
        gt_report_collect(report, &replay, policy->range ? &watch : NULL);
        gt_range_watch_release(&watch);
        if (visit)
            visit(context, replay.model);
        gt_replay_close(&replay);
    }
    note_rolled(report);
    report->is_complete = !report->gaps.count;
    if (!report->used_cuda && !policy->allows_no_cuda && report->is_complete)
        GT_PUSH(&report->gaps,
                traces->count ? "no CUDA allocation or launch succeeded, so nothing was checked"
                              : "no process used CUDA, so nothing was checked");
    if (policy->range && report->used_cuda)
        note_ranges(report);
    const char *const mixture = gt_runs_mixture(&report->runs);
    if (mixture)
        GT_PUSH(&report->warnings, mixture);

    gt_report_judge_findings(report);
    gt_report_pair_growth(report);
    if (gt_report_exhaustion(report))
        gt_exhaustion_find_neighbours(report->findings.items[0]->exhaustion, traces,
                                      &report->notes);
    gt_report_note_static_runtime(report);
    gt_report_suggest_holders(report);
    note_symbol_problems(report, &report->findings);
    note_symbol_problems(report, &report->held);
    decide_verdict(report);
    return is_all_read;
}

static void release_finding(void *value)
{
    struct gt_finding *const finding = value;
    if (!finding->parts.count)
        gt_exhaustion_destroy(finding->exhaustion);
    gt_retention_release(&finding->retention);
    free(finding->parts.items);
    free(finding->shares.items);
    free(finding);
}

void gt_report_release(struct gt_report *report)
{
    gt_table_clear(&report->index, release_finding);
    gt_runs_release(&report->runs);
    void *const lists[] = { report->findings.items,   report->held.items,
                            report->suppressed.items, report->libraries.items,
                            report->processes.items,  report->gaps.items,
                            report->notes.items,      report->warnings.items,
                            report->advice.items };
    for (size_t i = 0; i < GT_COUNT_OF(lists); i++)
        free(lists[i]);
}
