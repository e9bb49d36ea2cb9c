/* verbs: the command's verbs, and what they share for naming traces and writing results. */
#pragma once

#include "decoder/cli/messages.h"
#include "decoder/cli/options/options.h"

extern const struct gt_verb gt_verb_run, gt_verb_leaks, gt_verb_csv, gt_verb_summary,
    gt_verb_kernels, gt_verb_diff, gt_verb_test, gt_verb_sanitizer, gt_verb_report, gt_verb_export,
    gt_verb_holders, gt_verb_top, gt_verb_metrics, gt_verb_symbolize, gt_verb_judge_spans;

/* For GT_GROUP: -o, which fills a `const char *`, and the options that say how to name frames. */
extern const struct gt_option gt_output_options[], gt_symbol_options[];

/* The traces that the operands name, directly or by their folder. The caller frees the list. */
gt_texts gt_trace_arguments(int argc, char **argv);

/* The same for a verb that reads exactly one trace. */
const char *gt_trace_argument(int argc, char **argv);

/* Ends the command if the path names a trace. */
void gt_output_refuse_trace(const char *path);

/* Returns stdout for NULL and for "-". It refuses to overwrite a trace. */
FILE *gt_output_open(const char *path);

/* Closes the output, and ends the command if anything could not be written. */
void gt_output_finish(FILE *out);
