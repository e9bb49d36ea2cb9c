/*
 * judge_repeatedly ROUNDS BASELINE SUPPRESSIONS TRACE...
 *
 * Uses the decoder as a long-running command would. Each round creates a session, checks the
 * traces, writes the report, the page, the summary and every export, and destroys the session. It
 * prints the text report, and the errors and warnings that the library handed to it.
 */
#include "decoder/base/session.h"
#include "decoder/base/text.h"
#include "decoder/check/baseline.h"
#include "decoder/check/rules.h"
#include "decoder/output/export/export.h"
#include "decoder/output/findings/formats.h"
#include "decoder/output/page/page.h"
#include "decoder/output/summary/summary.h"
#include "decoder/symbols/locate.h"
#include "decoder/symbols/owners.h"

static void print_warning(void *out, const char *message)
{
    fprintf(out, "warning: %s\n", message);
}

static struct gt_policy read_policy(const char *baseline, const char *suppressions)
{
    struct gt_policy policy = gt_policy_default();
    struct gt_error error;
    policy.baseline = gt_baseline_read(baseline, &error);
    if (!policy.baseline)
        printf("error: %s\n", error.message);
    if (!gt_rules_read(&policy.rules, suppressions, &error))
        printf("error: %s\n", error.message);
    return policy;
}

static void export_in_every_format(const char *trace, FILE *out)
{
    bool (*const formats[])(struct gt_export *,
                            struct gt_error *) = { gt_export_rmm,       gt_export_massif,
                                                   gt_export_callgrind, gt_export_perfetto,
                                                   gt_export_folded,    gt_export_torch_snapshot };
    for (size_t i = 0; i < GT_COUNT_OF(formats); i++) {
        struct gt_export job = { .trace = trace,
                                 .out = out,
                                 .device = GT_NO_DEVICE,
                                 .depth = 30,
                                 .max_snapshots = 100,
                                 .detailed_frequency = 10,
                                 .max_points = 100,
                                 .max_events = 100 };
        struct gt_error error;
        if (!formats[i](&job, &error))
            printf("not exported: %s\n", error.message);
        if (job.replay.reader)
            gt_replay_close(&job.replay);
    }
}

static void judge(const struct gt_policy *policy, const gt_texts *traces)
{
    struct gt_capture unused;
    FILE *const elsewhere = gt_capture_begin(&unused);
    struct gt_report report;
    if (gt_report_build(&report, policy, traces)) {
        for (enum gt_leak_format format = GT_AS_TEXT; format <= GT_AS_SANITIZER; format++)
            gt_report_print(format == GT_AS_TEXT ? stdout : elsewhere, &report, format);
    }
    gt_report_release(&report);

    struct gt_page *const page = gt_page_build(policy, traces);
    if (page) {
        gt_page_write(page, elsewhere);
        gt_page_destroy(page);
    }

    for (enum gt_by by = GT_BY_RANGE; by <= GT_BY_MODULE; by++) {
        struct gt_job *const job = gt_job_read(traces, &(struct gt_summary_options){ .by = by });
        if (!job)
            continue;
        gt_summary_write_text(elsewhere, job);
        gt_summary_write_json(elsewhere, job);
        gt_job_destroy(job);
    }
    GT_EACH(trace, traces)
        export_in_every_format(*trace, elsewhere);
    gt_capture_end(&unused);
}

int main(int argc, char **argv)
{
    if (argc < 5)
        return 2;
    for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
        struct gt_session *const session =
            gt_session_create(&(struct gt_handlers){ .warn = print_warning, .context = stdout });
        gt_session_enter(session);
        gt_locate_add_place(".");
        gt_owners_override("third_party", false);

        struct gt_policy policy = read_policy(argv[2], argv[3]);
        gt_texts traces = { 0 };
        for (int i = 4; i < argc; i++)
            GT_PUSH(&traces, argv[i]);
        judge(&policy, &traces);
        free(traces.items);
        gt_policy_release(&policy);
        gt_session_destroy(session);
    }
    return 0;
}
