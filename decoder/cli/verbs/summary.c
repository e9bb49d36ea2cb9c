#include "decoder/output/summary/summary.h"
#include "decoder/check/policy.h"
#include "decoder/cli/verbs.h"

struct request {
    struct gt_summary_options options;
    bool is_json;
    const char *output;
};

static void take_time(const struct gt_argument *argument)
{
    if (!gt_time_parse(argument->text, argument->field))
        gt_usage_error(
            "%s takes a time such as 90s, 1h30m, 03:12:45 or 2026-01-31T03:12:45, not '%s'",
            argument->flag, argument->text);
}

#define FIELD(member) GT_FIELD(struct request, member)

static const struct gt_option options[] = {
    { "at", 0, "TIME", "show things as they were then", FIELD(options.at), .take = take_time },
    { "since", 0, "TIME", "list what was allocated since then and is still held",
      FIELD(options.since), .take = take_time },
    { "by", 0, "WHAT",
      "site (default), or add a table by range (NVTX), category (parameters, activations and so "
      "on) or module (nn.Module class)",
      FIELD(options.by), .choices = GT_BREAKDOWN_CHOICES },
    { "format", 0, "NAME", "text (default) or json", FIELD(is_json), .choices = "text, json" },
    { GT_GROUP(gt_output_options), FIELD(output) },
    { GT_PARAGRAPH("TIME counts from the start (250ms, 90s, 1h30m) or back from the end (-10m), or "
                   "is by the local clock (03:12:45, 2026-01-31T03:12:45).") },
    { GT_GROUP(gt_symbol_options) },
    { 0 },
};

static int run(int argc, char **argv)
{
    struct request request = { .options.min_growth_bytes = gt_policy_default().min_growth_bytes };
    gt_options_parse(argc, argv, &request);
    const gt_texts traces = gt_trace_arguments(argc, argv);
    struct gt_job *const job = gt_job_read(&traces, &request.options);
    free(traces.items);
    if (!job)
        return GT_EXIT_USAGE;
    FILE *const out = gt_output_open(request.output);
    (request.is_json ? gt_summary_write_json : gt_summary_write_text)(out, job);
    gt_job_destroy(job);
    gt_output_finish(out);
    return GT_EXIT_CLEAN;
}

const struct gt_verb gt_verb_summary = {
    .name = "summary",
    .summary = "show the peak, who held it, and why memory ran out",
    .example = "summary --since -10m train.*.gtrace",
    .usage = "summary [options] TRACE...",
    .description = "Shows each device's peak and who held it, the gap to nvidia-smi, and any "
                   "failure for lack of memory. The process may still be running.",
    .options = options,
    .run = run,
};
