#include "decoder/output/page/verdict.h"

#include "decoder/analysis/exhaustion.h"
#include "decoder/base/text.h"
#include "decoder/check/rules.h"
#include "decoder/output/findings/formats.h"
#include "decoder/output/page/data.h"
#include "decoder/output/tensors.h"

/* A list that takes items until its room is used up. */
struct list {
    json_t *items;
    size_t room_bytes, left_out;
};

static void add(struct list *list, json_t *item)
{
    const size_t bytes = item ? gt_data_bytes(item) + 1 : SIZE_MAX;
    if (bytes > list->room_bytes) {
        list->room_bytes = 0;
        list->left_out++;
        json_decref(item);
        return;
    }
    list->room_bytes -= bytes;
    json_array_append_new(list->items, item);
}

static json_t *finish(const struct list *list)
{
    return json_pack("{so sI}", "items", list->items, "leftOut", (json_int_t)list->left_out);
}

/* What the text report has under a finding's stack. The page sets a shortage out in two columns. */
static json_t *explanation_json(const struct gt_finding *finding)
{
    const struct gt_exhaustion *const exhaustion = finding->exhaustion;
    struct gt_capture capture;
    FILE *out = gt_capture_begin(&capture);
    if (!exhaustion) {
        gt_finding_explain(out, finding);
        gt_finding_print_beneath(out, finding);
        return json_pack("{so}", "text", gt_json_text(gt_capture_end(&capture)));
    }
    gt_exhaustion_print_held(out, exhaustion);
    const char *const held = gt_capture_end(&capture);
    out = gt_capture_begin(&capture);
    gt_categories_print(out, &exhaustion->composition);
    return json_pack("{so so so so}", "text", gt_json_text(held), "categories",
                     gt_json_text(gt_capture_end(&capture)), "cause",
                     gt_json_text(gt_printable(gt_exhaustion_cause(exhaustion))), "advice",
                     gt_json_text(gt_printable(gt_exhaustion_advice(exhaustion))));
}

/* NULL if there is no room for its stack. */
static json_t *finding_json(const struct gt_report *report, const struct gt_finding *finding,
                            struct gt_page_stacks *stacks)
{
    const int64_t stack = gt_page_stack(stacks, finding->stack);
    if (stack < 0)
        return NULL;
    const char *const remark = finding->suppressor
                                   ? gt_keepf("suppressed: %s", finding->suppressor->name)
                               : finding->excuse ? gt_keepf("does not fail: %s", finding->excuse)
                                                 : NULL;
    const bool is_budget = finding->type == GT_BUDGET;
    const char *const processes =
        report->working_processes > 1 && !is_budget ? gt_finding_processes(report, finding) : NULL;
    return json_pack(
        "{so so sb so so sI sI sI sb}", "headline", gt_data_name(gt_finding_headline(finding)),
        "explanation", explanation_json(finding), "fails", finding->fails, "remark",
        gt_data_name(remark), "processes", gt_data_name(processes), "stack",
        (json_int_t)(is_budget ? -1 : stack), "allocatedAt",
        (json_int_t)(finding->allocated_at ? gt_page_stack(stacks, finding->allocated_at) : -1),
        "freedAt", (json_int_t)(finding->freed_at ? gt_page_stack(stacks, finding->freed_at) : -1),
        "wasSwept", finding->earlier_state == GT_SWEPT);
}

static void add_findings(struct list *list, const struct gt_report *report,
                         const gt_findings *findings, struct gt_page_stacks *stacks)
{
    GT_EACH(each, findings) {
        const struct gt_finding *const finding = *each;
        if (gt_finding_is_shown(report, finding))
            add(list, list->room_bytes ? finding_json(report, finding, stacks) : NULL);
    }
}

static void add_texts(struct list *list, const gt_texts *texts)
{
    GT_EACH(text, texts)
        add(list, gt_data_name(*text));
}

static bool is_advice(const struct gt_report *report, const char *note)
{
    GT_EACH(advice, &report->advice) {
        if (*advice == note)
            return true;
    }
    return false;
}

json_t *gt_page_verdict(const struct gt_report *report, struct gt_page_stacks *stacks,
                        size_t max_bytes)
{
    struct list findings = { json_array(), max_bytes / 4 * 3, 0 };
    add_findings(&findings, report, &report->findings, stacks);
    add_findings(&findings, report, &report->held, stacks);
    if (report->policy->shows_suppressed)
        add_findings(&findings, report, &report->suppressed, stacks);

    struct list gaps = { json_array(), max_bytes / 8, 0 };
    add_texts(&gaps, &report->gaps);

    struct list advice = { json_array(), max_bytes / 16, 0 };
    GT_EACH(text, &report->advice)
        add(&advice, gt_json_text(gt_printable(*text)));

    struct list notes = { json_array(), max_bytes / 16, 0 };
    if (gt_report_common_caller(report))
        add(&notes, gt_data_name(gt_report_common_caller(report)));
    if (gt_report_odd_one(report))
        add(&notes, gt_data_name(gt_report_odd_one(report)));
    GT_EACH(note, &report->notes) {
        if (!is_advice(report, *note))
            add(&notes, gt_data_name(*note));
    }
    add_texts(&notes, &report->warnings);
    GT_EACH(total, &report->libraries)
        add(&notes,
            gt_data_name(gt_keepf("suppressed: %s in %s (%s%s)", gt_size_text(total->amount.bytes),
                                  gt_count_text(total->amount.blocks, "block"), total->library,
                                  total->is_pool ? "'s pool" : "")));

    return json_pack("{ss so so so so so}", "word", gt_verdict_word(report->verdict), "headline",
                     gt_data_name(gt_report_headline(report)), "findings", finish(&findings),
                     "doubts", finish(&gaps), "advice", finish(&advice), "notes", finish(&notes));
}
