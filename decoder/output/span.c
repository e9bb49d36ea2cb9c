#include "decoder/output/span.h"

#include "decoder/base/text.h"
#include "decoder/output/findings/formats.h"
#include "decoder/output/retention.h"
#include "decoder/output/summary/words.h"

#define MAX_LEFT_SITES 5
#define MAX_PEAK_LINES 5
#define MAX_HOLDERS 3

static const char *noun_of(unsigned kind)
{
    return kind == GT_TENSOR ? "tensor" : "block";
}

static void print_headline(FILE *out, const struct gt_span_check *check)
{
    const struct gt_span_limits *const limits = &check->limits;
    const uint64_t left_bytes = check->report.leaked.bytes;
    const char *left =
        gt_keepf("left behind: %s", left_bytes ? gt_size_text(left_bytes) : "nothing");
    if (limits->leak_bytes && left_bytes)
        left = gt_keepf("%s, %s the limit of %s", left, check->leaves_too_much ? "over" : "within",
                        gt_size_text(limits->leak_bytes));
    const char *const peak = gt_size_text(check->peak_bytes);
    if (check->peaks_too_high)
        fprintf(out, "peak: %s, over the limit of %s; %s\n", peak, gt_size_text(limits->peak_bytes),
                left);
    else
        fprintf(out, "%s; peak: %s\n", left, peak);
}

/* One holder may keep tensors from dozens of a model's lines, and it is the holder that matters. */
static void print_holders_of_all(FILE *out, const gt_findings *findings)
{
    struct gt_retention all = { 0 };
    GT_EACH(finding, findings)
        gt_retention_add(&all, &(*finding)->retention);
    gt_retention_sort(&all);
    gt_retention_print(out, &all, noun_of(findings->items[0]->kind), MAX_HOLDERS, "  ");
    gt_retention_release(&all);
}

static void print_left(FILE *out, const struct gt_report *report)
{
    const gt_findings *const findings = &report->findings;
    if (findings->count > 1)
        print_holders_of_all(out, findings);
    uint64_t rest_bytes = report->leaked.bytes;
    for (size_t i = 0; i < findings->count && i < MAX_LEFT_SITES; i++) {
        /* A block of code may well mean to keep what it made, so we omit the opening "leak: ". */
        fprintf(out, "\n%s", strchr(gt_finding_text(report, findings->items[i]), ' ') + 1);
        rest_bytes -= findings->items[i]->amount.bytes;
    }
    if (findings->count > MAX_LEFT_SITES)
        fprintf(out, "\n... and %s from %s\n", gt_size_text(rest_bytes),
                gt_count_text(findings->count - MAX_LEFT_SITES, "smaller site"));
}

static void print_peak(FILE *out, const gt_holders *lines)
{
    if (lines->count)
        fputs("\nat the peak:\n", out);
    uint64_t rest_bytes = gt_holders_bytes(lines);
    for (size_t i = 0; i < lines->count && i < MAX_PEAK_LINES; i++) {
        const struct gt_holder *const line = &lines->items[i];
        fprintf(out, "%12s %13s  %s\n", gt_size_text(line->amount.bytes),
                gt_count_text(line->amount.blocks, noun_of(line->kind)),
                *line->stack->site ? gt_printable(line->stack->site) : "(no stack)");
        rest_bytes -= line->amount.bytes;
    }
    if (lines->count > MAX_PEAK_LINES)
        fprintf(out, "%12s %13s  %s\n", gt_size_text(rest_bytes), "",
                gt_count_text(lines->count - MAX_PEAK_LINES, "other line"));
}

static const char *text_of(const struct gt_span_check *check)
{
    const struct gt_report *const report = &check->report;
    struct gt_capture capture;
    FILE *const out = gt_capture_begin(&capture);
    print_headline(out, check);
    GT_EACH(gap, &report->gaps)
        fprintf(out, "these figures may be wrong: %s\n", gt_printable(*gap));
    if (check->peaks_too_high)
        print_peak(out, &check->peak_lines);
    print_left(out, report);
    if (!check->peaks_too_high)
        print_peak(out, &check->peak_lines);
    gt_report_print_footer(out, report);
    return gt_capture_end(&capture);
}

static json_t *site_json(const struct gt_stack *stack, struct gt_amount amount, unsigned kind,
                         int device)
{
    const struct gt_frame lead =
        stack->frames.count ? stack->frames.items[stack->user] : (struct gt_frame){ 0 };
    json_t *const callers = json_array();
    for (const char *caller; (caller = gt_caller_of(stack, json_array_size(callers)));)
        json_array_append_new(callers, gt_json_text(caller));
    return json_pack("{so so so so sI sI ss so so}", "site", gt_json_text(stack->site), "function",
                     gt_json_text(lead.function), "file", gt_json_text(lead.file), "line",
                     gt_json_index(lead.file ? (int64_t)lead.line : -1), "bytes",
                     (json_int_t)gt_clamped(amount.bytes), "blocks", (json_int_t)amount.blocks,
                     "kind", gt_kind_word(kind), "device", gt_json_index(device), "callers",
                     callers);
}

static json_t *printable_json(const gt_texts *texts)
{
    json_t *const array = json_array();
    GT_EACH(text, texts)
        json_array_append_new(array, gt_json_text(gt_printable(*text)));
    return array;
}

json_t *gt_span_check_json(const struct gt_span_check *check)
{
    const struct gt_report *const report = &check->report;
    json_t *const sites = json_array(), *const peak_sites = json_array();
    GT_EACH(each, &report->findings) {
        const struct gt_finding *const left = *each;
        json_t *const site = site_json(left->stack, left->amount, left->kind, left->device);
        json_t *const retention = gt_retention_json(&left->retention);
        json_object_set(site, "holders", json_object_get(retention, "holders"));
        json_decref(retention);
        json_array_append_new(sites, site);
    }
    GT_EACH(line, &check->peak_lines)
        json_array_append_new(peak_sites,
                              site_json(line->stack, line->amount, line->kind, line->device));
    const char *const peak_site =
        check->peak_lines.count ? gt_printable(check->peak_lines.items[0].stack->site) : NULL;
    return json_pack("{ss sb sI sI sI sI ss so so so so so so}", "verdict",
                     gt_verdict_word(report->verdict), "leaves_too_much", check->leaves_too_much,
                     "left_bytes", (json_int_t)gt_clamped(report->leaked.bytes), "left_blocks",
                     (json_int_t)report->leaked.blocks, "suppressed_bytes",
                     (json_int_t)gt_clamped(check->suppressed_bytes), "peak_bytes",
                     (json_int_t)gt_clamped(check->peak_bytes), "peak_text",
                     gt_size_text(check->peak_bytes), "peak_site", gt_json_text(peak_site), "sites",
                     sites, "peak_sites", peak_sites, "gaps", printable_json(&report->gaps),
                     "notes", printable_json(&report->notes), "text", gt_json_text(text_of(check)));
}
