#include "decoder/output/export/export.h"

#include <unistd.h>

#include "decoder/base/text.h"
#include "decoder/cli/verbs.h"

#define FORMAT_NAMES "rmm, massif, callgrind, perfetto, folded, torch-snapshot"
#define OF_ONE_MEMORY "rmm, massif, callgrind, folded"

/* In the order of FORMAT_NAMES. */
static const struct format {
    const char *name;
    bool (*write)(struct gt_export *job, struct gt_error *error);
    bool has_gpu_times, is_binary;
} formats[] = {
    { "rmm", gt_export_rmm, false, false },
    { "massif", gt_export_massif, false, false },
    { "callgrind", gt_export_callgrind, false, false },
    { "perfetto", gt_export_perfetto, true, true },
    { "folded", gt_export_folded, false, false },
    { "torch-snapshot", gt_export_torch_snapshot, false, true },
};

struct request {
    struct gt_export job;
    int format; /* an index into `formats`, or -1 until --format is given */
};

static void take_percentage(const struct gt_argument *argument)
{
    char *end;
    const double number = strtod(argument->text, &end);
    if (end == argument->text || *end || !(number >= 0 && number <= 100))
        gt_usage_error("%s takes a percentage from 0 to 100, not '%s'", argument->flag,
                       argument->text);
    *(double *)argument->field = number;
}

static void take_time(const struct gt_argument *argument)
{
    if (!gt_time_parse(argument->text, argument->field))
        gt_usage_error("%s takes a time such as 90s, -10m or 03:12:45, not '%s'", argument->flag,
                       argument->text);
}

#define FIELD(member) GT_FIELD(struct request, member)

static const struct gt_option options[] = {
    { "format", 0, "NAME", "rmm, massif, callgrind, perfetto, folded or torch-snapshot",
      FIELD(format), .choices = FORMAT_NAMES },
    { GT_GROUP(gt_output_options), FIELD(job.output) },
    { GT_GROUP(gt_symbol_options) },
    { GT_PARAGRAPH("For all but perfetto:") },
    { "device", 0, "N", "only that device; rmm needs it if several were used", FIELD(job.device),
      .max = GT_MAX_DEVICES - 1, .formats = OF_ONE_MEMORY ", torch-snapshot" },
    { GT_PARAGRAPH("For rmm, massif, callgrind and folded:") },
    { "memory", 0, "KIND", "device (default), tensor or host", FIELD(job.memory),
      .choices = "device, tensor, host", .formats = OF_ONE_MEMORY },
    { GT_PARAGRAPH("For massif, callgrind, folded and torch-snapshot:") },
    { "all-frames", 0, NULL, "show libraries' frames too, not only your own",
      FIELD(job.keeps_all_frames), .formats = "massif, callgrind, folded, torch-snapshot" },
    /* The limits on these are the same as Valgrind's. */
    { GT_PARAGRAPH("For massif:") },
    { "depth", 0, "N", "frames in a tree (default 30)", FIELD(job.depth), .min = 1, .max = 200,
      .formats = "massif" },
    { "threshold", 0, "PERCENT", "merge the nodes that hold less (default 1)",
      FIELD(job.threshold_percent), .take = take_percentage, .formats = "massif" },
    { "max-snapshots", 0, "N", "from 10 to 1000 (default 100)", FIELD(job.max_snapshots), .min = 10,
      .max = 1000, .formats = "massif" },
    { "detailed-freq", 0, "N", "give every Nth snapshot a tree (default 10)",
      FIELD(job.detailed_frequency), .min = 1, .max = 1000000, .formats = "massif" },
    { "time-unit", 0, "UNIT", "ms (default) or B", FIELD(job.times_by_bytes), .choices = "ms, B",
      .formats = "massif" },
    { GT_PARAGRAPH("For folded:") },
    { "weight", 0, "WHAT", "peak (default), live or allocated", FIELD(job.weight),
      .choices = "peak, live, allocated", .formats = "folded" },
    { "blocks", 0, NULL, "count blocks, not bytes", FIELD(job.counts_blocks), .formats = "folded" },
    { GT_PARAGRAPH("For perfetto and torch-snapshot:") },
    { "since", 0, "TIME", "leave out what came before, such as 90s, -10m or 03:12:45",
      FIELD(job.since), .take = take_time, .formats = "perfetto, torch-snapshot" },
    { "until", 0, "TIME", "leave out what came after", FIELD(job.until), .take = take_time,
      .formats = "perfetto, torch-snapshot" },
    { GT_PARAGRAPH("For perfetto:") },
    { "max-points", 0, "N", "thin each memory counter to this many (default 300000)",
      FIELD(job.max_points), .min = 10, .max = 1000000000, .formats = "perfetto" },
    { GT_PARAGRAPH("For torch-snapshot:") },
    { "max-events", 0, "N", "keep only the last N events (default 100000)", FIELD(job.max_events),
      .min = 1, .max = 10000000, .formats = "torch-snapshot" },
    { 0 },
};

static void refuse_options_of_other_formats(const struct format *format, uint64_t given)
{
    const gt_options rows = gt_options_expand(options, true);
    for (size_t i = 0; i < rows.count; i++) {
        const struct gt_option *const row = &rows.items[i];
        if (given >> i & 1 && row->formats && !strstr(row->formats, format->name))
            gt_usage_error("--%s does not apply to %s, only to %s", row->name, format->name,
                           row->formats);
    }
}

static int run(int argc, char **argv)
{
    struct request request = { .format = -1,
                               .job = { .device = GT_NO_DEVICE,
                                        .depth = 30,
                                        .threshold_percent = 1,
                                        .max_snapshots = 100,
                                        .detailed_frequency = 10,
                                        .max_points = 300000,
                                        .max_events = 100000 } };
    const uint64_t given = gt_options_parse(argc, argv, &request);
    if (request.format < 0)
        gt_usage_error("choose a --format: " FORMAT_NAMES);
    const struct format *const format = &formats[request.format];
    refuse_options_of_other_formats(format, given);
    struct gt_export job = request.job;
    if (job.memory == GT_HOST_TIER && job.device != GT_NO_DEVICE)
        gt_usage_error("--device does not apply to host memory");
    job.trace = gt_trace_argument(argc, argv);

    if (format->is_binary && !job.output && isatty(STDOUT_FILENO))
        gt_die("the %s format is binary; name a file with -o", format->name);
    job.open_output = gt_output_open;
    job.on_write_error = gt_output_finish;

    struct gt_error error;
    if (!format->write(&job, &error))
        gt_die("%s", error.message);
    gt_replay_warn(&job.replay, format->has_gpu_times && job.replay.model->launches);
    if (!job.has_stopped && gt_replay_ending(&job.replay) == GT_END_CUT_SHORT)
        gt_warn("%s: the trace was cut short", job.trace);
    gt_replay_close(&job.replay);
    gt_output_finish(job.out);
    return GT_EXIT_CLEAN;
}

const struct gt_verb gt_verb_export = {
    .name = "export",
    .summary = "write a trace in another tool's format",
    .example = "export --format perfetto -o app.pftrace app.host.1234.gtrace",
    .usage = "export --format NAME [options] TRACE",
    .description =
        "Writes one trace for RAPIDS' replay benchmark, ms_print and massif-visualizer, "
        "KCachegrind and callgrind_annotate, Perfetto, flame-graph tools, or PyTorch's memory_viz.",
    .options = options,
    .run = run,
};
