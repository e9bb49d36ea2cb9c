#include "tests/fuzz/reports.h"

#include "decoder/output/csv.h"
#include "decoder/output/export/export.h"
#include "decoder/output/findings/formats.h"
#include "decoder/output/kernels/table.h"
#include "decoder/output/page/page.h"
#include "decoder/output/summary/summary.h"
#include "tests/fuzz/checked_model.h"

/* Each verb gets a variant from 0 to 15, which picks its options. */
typedef void verb(const gt_texts *traces, unsigned variant);

static FILE *nowhere(const char *path)
{
    (void)path;
    static FILE *out;
    out = out ? out : fopen("/dev/null", "we");
    INSIST(out);
    return out;
}

static void on_write_error(FILE *out)
{
    INSIST(!ferror(out));
}

static struct gt_time time_of(unsigned variant)
{
    static const struct gt_time times[] = {
        { GT_NO_TIME, 0 }, { GT_ELAPSED, 4000 }, { GT_BEFORE_END, 4000 }, { GT_TIME_OF_DAY, 0 }
    };
    return times[variant % GT_COUNT_OF(times)];
}

static void leaks(const gt_texts *traces, unsigned variant)
{
    struct gt_policy policy = gt_policy_default();
    policy.min_growth_bytes = 0;
    policy.generates_rules = variant % 8 > GT_AS_SANITIZER;
    policy.range = variant / 8 ? "*" : NULL;
    struct gt_report report;
    if (gt_report_build(&report, &policy, traces))
        gt_report_print(nowhere(NULL), &report, variant % 8 % (GT_AS_SANITIZER + 1));
    gt_report_release(&report);
    gt_policy_release(&policy);
}

static void summarise(const gt_texts *traces, struct gt_summary_options options)
{
    struct gt_job *const job = gt_job_read(traces, &options);
    if (!job)
        return;
    gt_summary_write_text(nowhere(NULL), job);
    gt_summary_write_json(nowhere(NULL), job);
    gt_job_destroy(job);
}

static void summary(const gt_texts *traces, unsigned variant)
{
    summarise(traces,
              (struct gt_summary_options){ .at = time_of(variant), .since = time_of(variant / 4) });
}

static void summary_by(const gt_texts *traces, unsigned variant)
{
    summarise(traces, (struct gt_summary_options){ .at = time_of(variant),
                                                   .since = time_of(variant / 4),
                                                   .by = GT_BY_RANGE + variant % 3 });
}

static void page(const gt_texts *traces, unsigned variant)
{
    struct gt_policy policy = gt_policy_default();
    policy.min_growth_bytes = variant;
    struct gt_page *const built = gt_page_build(&policy, traces);
    if (built) {
        gt_page_write(built, nowhere(NULL));
        gt_page_destroy(built);
    }
    gt_policy_release(&policy);
}

static void csv(const gt_texts *traces, unsigned variant)
{
    struct gt_replay replay;
    if (!gt_replay_open(&replay, traces->items[0]))
        return;
    struct gt_csv *const writer = gt_csv_create(nowhere(NULL), on_write_error);
    gt_csv_attach(writer, &replay);
    gt_csv_write(writer, &replay, variant % 2 ? GT_READ_SETTLED : GT_READ_ALL);
    gt_replay_warn(&replay, true);
    gt_replay_close(&replay);
    gt_csv_destroy(writer);
}

static void kernels(const gt_texts *traces, unsigned variant)
{
    struct gt_replay replay;
    if (!gt_replay_open(&replay, traces->items[0]))
        return;
    struct gt_kernel_table table = { .keeps_rows = variant % 2 };
    gt_kernel_table_read(&table, &replay);
    gt_replay_close(&replay);
    gt_kernel_table_print(nowhere(NULL), &table);
    gt_kernel_table_print_csv(nowhere(NULL), &table);
    json_decref(gt_kernel_table_json(&table));
    gt_kernel_table_release(&table);
}

typedef bool format(struct gt_export *job, struct gt_error *error);

static void export_as(format *write, const gt_texts *traces, unsigned variant)
{
    static const enum gt_tier tiers[] = { GT_DEVICE_TIER, GT_TENSOR_TIER, GT_HOST_TIER };
    const enum gt_tier memory = tiers[variant % GT_COUNT_OF(tiers)];
    const bool has_times = write == gt_export_perfetto || write == gt_export_torch_snapshot;
    struct gt_export job = {
        .trace = traces->items[0],
        .memory = memory,
        .device = variant & 4 && memory != GT_HOST_TIER ? 0 : GT_NO_DEVICE,
        .keeps_all_frames = variant & 1,
        .depth = 30,
        .max_snapshots = 10,
        .detailed_frequency = 2,
        .times_by_bytes = variant & 8,
        .weight = variant / 3 % (GT_WEIGH_ALLOCATED + 1),
        .counts_blocks = variant & 8,
        .since = has_times ? time_of(variant) : time_of(0),
        .until = has_times ? time_of(variant / 4) : time_of(0),
        .max_events = 10,
        .max_points = 10,
        .open_output = nowhere,
        .on_write_error = on_write_error,
    };
    struct gt_error error = { 0 };
    INSIST(write(&job, &error) || error.message);
    if (job.replay.reader)
        gt_replay_close(&job.replay);
}

void run_report(const char *path, uint8_t choice)
{
    static verb *const verbs[] = { leaks, summary, summary_by, page, csv, kernels };
    static format *const formats[] = { gt_export_rmm,       gt_export_massif,
                                       gt_export_callgrind, gt_export_perfetto,
                                       gt_export_folded,    gt_export_torch_snapshot };
    const gt_texts traces = { &path, 1, 1 };
    const size_t which = choice % 16;
    if (which < GT_COUNT_OF(verbs))
        verbs[which](&traces, choice / 16);
    else if (which - GT_COUNT_OF(verbs) < GT_COUNT_OF(formats))
        export_as(formats[which - GT_COUNT_OF(verbs)], &traces, choice / 16);
}
