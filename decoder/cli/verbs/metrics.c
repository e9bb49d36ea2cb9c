#include <sys/stat.h>

#include "decoder/cli/verbs.h"
#include "decoder/cli/watch/exporter.h"
#include "decoder/cli/watch/watching.h"
#include "decoder/output/metrics.h"

#define DEFAULT_EVERY_NS 15000000000U

#define FIELD(member) GT_FIELD(struct gt_exporter, member)

static const struct gt_option options[] = {
    { "output", 'o', "FILE", "replace this file in one step, as node_exporter needs", FIELD(path) },
    { "every", 0, "TIME", "keep running, and write the file this often, such as 15s",
      FIELD(every_ns), .take = gt_take_interval },
    { "listen", 0, "ADDRESS",
      "serve /metrics over HTTP; a port alone, such as 9410, is on loopback, and 0.0.0.0:9410 is "
      "open to the network",
      FIELD(address), .is_single = true },
    { "sites", 0, "N", "lines for each process and GPU; the rest are summed (default 10)",
      FIELD(max_sites), .max = 1000 },
    { GT_GROUP(gt_watch_options), FIELD(watch) },
    { GT_GROUP(gt_symbol_options) },
    { 0 },
};

/* To rename over /dev/stdout, or over any other link or device, would replace that. */
static bool is_stream(const char *path)
{
    struct stat file;
    return !path || !strcmp(path, "-") || (!lstat(path, &file) && !S_ISREG(file.st_mode));
}

static int write_once(struct gt_exporter *exporter)
{
    const bool is_readable = gt_watch_once(&exporter->watch);
    /* The figures are written even so, since they say that nothing could be read. */
    if (is_stream(exporter->path)) {
        FILE *const out = gt_output_open(exporter->path);
        gt_metrics_print(out, &exporter->watch, exporter->max_sites);
        gt_output_finish(out);
    } else {
        const int err = gt_exporter_write(exporter);
        if (err)
            gt_die("cannot write %s: %s", exporter->path, strerror(-err));
    }
    return is_readable ? GT_EXIT_CLEAN : GT_EXIT_USAGE;
}

static int run(int argc, char **argv)
{
    struct gt_exporter exporter = { .watch.linger_ns = GT_DEFAULT_LINGER_NS, .max_sites = 10 };
    gt_options_parse(argc, argv, &exporter);
    gt_watch_operands(&exporter.watch, argc, argv);
    const bool keeps_running = exporter.address || exporter.every_ns;
    if (!exporter.watch.path_count)
        gt_usage_error("name a trace, or a folder of them");
    if (exporter.every_ns && !exporter.path)
        gt_usage_error("--every needs -o FILE");
    if (keeps_running && exporter.path && is_stream(exporter.path))
        gt_usage_error("-o must name a regular file, to be replaced again and again");
    if (!is_stream(exporter.path))
        gt_output_refuse_trace(exporter.path);
    exporter.every_ns = exporter.every_ns ? exporter.every_ns : DEFAULT_EVERY_NS;
    int status = GT_EXIT_CLEAN;
    if (keeps_running)
        gt_exporter_run(&exporter);
    else
        status = write_once(&exporter);
    gt_watch_release(&exporter.watch);
    return status;
}

const struct gt_verb gt_verb_metrics = {
    .name = "metrics",
    .summary = "give Prometheus the figures of running processes",
    .example = "metrics --listen 9410 /var/traces",
    .usage = "metrics [options] TRACE...",
    .description = "Prints Prometheus's text format once, or keeps it up to date in a file or over "
                   "HTTP. A folder is followed as processes come and go. A trace that cannot be "
                   "read gets one warning, and the others go on.",
    .options = options,
    .run = run,
};
