#include "decoder/cli/verbs.h"

#include <errno.h>

#include "decoder/replay/replay.h"

const struct gt_option gt_output_options[] = {
    { "output", 'o', "FILE", "write there, not to stdout", .size_bytes = sizeof(const char *) },
    { 0 },
};

gt_texts gt_trace_arguments(int argc, char **argv)
{
    if (optind >= argc)
        gt_usage_error("name a trace, or a folder of them");
    gt_texts traces;
    struct gt_error error;
    if (!gt_find_traces(argv + optind, (size_t)(argc - optind), &traces, &error))
        gt_die("%s", error.message);
    return traces;
}

const char *gt_trace_argument(int argc, char **argv)
{
    const gt_texts traces = gt_trace_arguments(argc, argv);
    const char *const path = traces.items[0];
    free(traces.items);
    if (traces.count > 1)
        gt_usage_error("name one trace, not %zu", traces.count);
    return path;
}

void gt_output_refuse_trace(const char *path)
{
    if (gt_is_trace(path))
        gt_die("%s is a trace, and -o would overwrite it", path);
}

FILE *gt_output_open(const char *path)
{
    if (!path || !strcmp(path, "-"))
        return stdout;
    gt_output_refuse_trace(path);
    FILE *const out = fopen(path, "we");
    if (!out)
        gt_die("cannot write %s: %s", path, strerror(errno));
    return out;
}

void gt_output_finish(FILE *out)
{
    if (fflush(out) || ferror(out) || (out != stdout && out != stderr && fclose(out)))
        gt_die("cannot write the output: %s", strerror(errno));
}
