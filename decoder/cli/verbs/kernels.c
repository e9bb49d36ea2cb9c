#include "decoder/base/text.h"
#include "decoder/cli/verbs.h"
#include "decoder/output/kernels/table.h"
#include "decoder/replay/restored.h"

struct request {
    enum { TEXT, CSV, JSON } format;
    bool wants_totals;
    const char *output;
};

#define FIELD(member) GT_FIELD(struct request, member)

static const struct gt_option options[] = {
    { "format", 0, "NAME", "text (default), csv (nvprof's columns) or json", FIELD(format),
      .choices = "text, csv, json" },
    { "summary", 0, NULL, "totals by name", FIELD(wants_totals) },
    { GT_GROUP(gt_output_options), FIELD(output) },
    { GT_GROUP(gt_symbol_options), .is_unlisted = true },
    { 0 },
};

static int run(int argc, char **argv)
{
    struct request request = { 0 };
    gt_options_parse(argc, argv, &request);
    const char *const path = gt_trace_argument(argc, argv);

    struct gt_kernel_table table = { .keeps_rows = !request.wants_totals };
    struct gt_replay replay;
    if (!gt_replay_open(&replay, path))
        return GT_EXIT_USAGE;
    gt_kernel_table_read(&table, &replay);
    gt_replay_warn_if_rolled(&replay, "earlier GPU work is left out");
    gt_replay_warn(&replay, true);
    gt_replay_close(&replay);
    if (table.untimed)
        gt_warn("%s left out, unfinished when the program ended",
                gt_count_text(table.untimed, "row"));

    FILE *const out = gt_output_open(request.output);
    if (request.format == JSON)
        gt_json_print(out,
                      json_pack("{si so}", "version", 1, "rows", gt_kernel_table_json(&table)));
    else
        (request.format == CSV ? gt_kernel_table_print_csv : gt_kernel_table_print)(out, &table);
    gt_kernel_table_release(&table);
    gt_output_finish(out);
    return GT_EXIT_CLEAN;
}

const struct gt_verb gt_verb_kernels = {
    .name = "kernels",
    .summary = "list kernels, copies and memsets with their GPU times",
    .example = "kernels --summary app.host.1234.gtrace",
    .usage = "kernels [options] TRACE",
    .description = "Prints the GPU timeline, as nvprof --print-gpu-trace did.",
    .options = options,
    .run = run,
};
