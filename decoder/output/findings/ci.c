/* The report for CI servers: JUnit, GitHub's annotations and Markdown. */
#include "decoder/base/text.h"
#include "decoder/output/findings/formats.h"
#include "decoder/output/junit.h"

#define MAX_MARKDOWN_FINDINGS 50

static const char *gaps_text(const struct gt_report *report)
{
    const char *text = "";
    for (size_t i = 0; i < report->gaps.count && i < 20; i++)
        text = gt_keepf("%s%s\n", text, gt_printable(report->gaps.items[i]));
    return text;
}

void gt_report_print_junit(FILE *out, const struct gt_report *report)
{
    gt_junit_cases cases = { 0 };
    GT_EACH(each, &report->findings) {
        const struct gt_finding *const finding = *each;
        const char *const type = gt_finding_type_word(finding->type);
        GT_PUSH(&cases,
                (struct gt_junit_case){
                    .name = finding->budget ? finding->budget
                                            : gt_keepf("%s at %s", type, finding->stack->site),
                    .class_name = gt_keepf("gputrace.%s", type),
                    .outcome = finding->fails && !report->policy->junit_skips ? GT_JUNIT_FAILURE
                                                                              : GT_JUNIT_SKIPPED,
                    .type = type,
                    .message = gt_finding_headline(finding),
                    .detail = gt_finding_text(report, finding),
                });
    }
    /* An inconclusive run must not look green, and a clean one must not look as if nothing ran. */
    if (!cases.count || report->verdict == GT_INCONCLUSIVE)
        GT_PUSH(&cases, (struct gt_junit_case){
                            .name = "GPU memory",
                            .class_name = "gputrace",
                            .outcome = report->verdict == GT_INCONCLUSIVE ? GT_JUNIT_ERROR
                                                                          : GT_JUNIT_PASSED,
                            .type = "inconclusive",
                            .message = "the check is inconclusive",
                            .detail = gaps_text(report),
                            .output = report->rolled_note,
                        });
    gt_junit_print(out, "gputrace", &cases);
    free(cases.items);
}

static void put_percent_encoded(FILE *out, const char *text, const char *special)
{
    for (const char *c = gt_utf8(text); *c; c++) {
        if (*c == '%' || (unsigned char)*c < ' ' || strchr(special, *c))
            fprintf(out, "%%%02X", (unsigned char)*c);
        else
            fputc(*c, out);
    }
}

/* GitHub places an annotation by its path within the repository. */
static const char *in_workspace(const char *path)
{
    const char *const root = getenv("GITHUB_WORKSPACE");
    const size_t length = root ? strlen(root) : 0;
    return length && !strncmp(path, root, length) && path[length] == '/' ? path + length + 1
                                                                         : gt_short_path(path);
}

void gt_report_print_github(FILE *out, const struct gt_report *report)
{
    GT_EACH(each, &report->findings) {
        const struct gt_finding *const finding = *each;
        const struct gt_stack *const stack = finding->stack;
        if (finding->is_told_elsewhere)
            continue;
        fprintf(out, "::%s ", finding->fails ? "error" : "warning");
        if (stack->frames.count && stack->frames.items[stack->user].file) {
            fputs("file=", out);
            put_percent_encoded(out, in_workspace(stack->frames.items[stack->user].file), ":,");
            fprintf(out, ",line=%u,", stack->frames.items[stack->user].line);
        }
        fprintf(out, "title=gputrace %s::", gt_finding_type_word(finding->type));
        put_percent_encoded(out, gt_finding_text(report, finding), "");
        fputc('\n', out);
    }
    GT_EACH(gap, &report->gaps) {
        fputs("::error title=gputrace inconclusive::", out);
        put_percent_encoded(out, gt_printable(*gap), "");
        fputc('\n', out);
    }
    if (report->rolled_note)
        fprintf(out, "%s\n", report->rolled_note);
    fprintf(out, "%s: %s\n", gt_verdict_word(report->verdict), gt_report_headline(report));
}

/* In an indented code block nothing is markup, and nothing can end the block. */
static void put_code_block(FILE *out, const char *text)
{
    fputc('\n', out);
    for (size_t length; *text; text += length + (text[length] == '\n'))
        fprintf(out, "    %.*s\n", (int)(length = strcspn(text, "\n")), text);
}

void gt_report_print_markdown(FILE *out, const struct gt_report *report)
{
    fprintf(out,
            "### GPU memory: %s\n\n%s\n\n| Leaked | Live at the end | Peak | Processes |\n"
            "|---|---|---|---|\n| %s | %s | %s | %zu |\n",
            gt_verdict_word(report->verdict), gt_report_headline(report),
            gt_size_text(report->leaked.bytes), gt_size_text(report->live.bytes),
            gt_size_text(report->peak_bytes), report->working_processes);
    if (report->rolled_note)
        put_code_block(out, report->rolled_note);
    if (report->gaps.count)
        put_code_block(out, gaps_text(report));
    if (gt_report_odd_one(report))
        put_code_block(out, gt_printable(gt_report_odd_one(report)));
    size_t count = 0;
    GT_EACH(each, &report->findings) {
        const struct gt_finding *const finding = *each;
        if (!gt_finding_is_shown(report, finding) || count++ >= MAX_MARKDOWN_FINDINGS)
            continue;
        fprintf(out, "\n#### `%s`%s%s\n", gt_finding_type_word(finding->type),
                finding->amount.bytes ? gt_keepf(", %s", gt_size_text(finding->amount.bytes)) : "",
                finding->fails ? "" : " (does not fail)");
        put_code_block(out, gt_finding_text(report, finding));
    }
    if (count > MAX_MARKDOWN_FINDINGS)
        fprintf(out, "\n... and %s\n",
                gt_count_text(count - MAX_MARKDOWN_FINDINGS, "smaller site"));
}
