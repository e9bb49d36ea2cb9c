#include <unistd.h>

#include "decoder/cli/verbs.h"
#include "decoder/cli/watch/terminal.h"
#include "decoder/cli/watch/watching.h"
#include "decoder/output/top/screen.h"

struct request {
    struct gt_watch watch;
    struct gt_top_view view;
    uint64_t every_ns;
    size_t max_rows;
    bool is_once;
};

/* `summary --by` calls a line a site, so that word works here too. */
static void take_by(const struct gt_argument *argument)
{
    static const enum gt_by chosen[] = { GT_BY_SITE, GT_BY_CATEGORY, GT_BY_MODULE };
    *(enum gt_by *)argument->field = strcasecmp(argument->text, "site")
                                         ? chosen[gt_argument_choice(argument, argument->text)]
                                         : GT_BY_SITE;
}

#define FIELD(member) GT_FIELD(struct request, member)

static const struct gt_option options[] = {
    { "once", 0, NULL, "print plain text and exit, as it does without a terminal", FIELD(is_once) },
    { "by", 0, "WHAT", "line (default), category or module", FIELD(view.by), .take = take_by,
      .choices = "line, category, module" },
    { "sort", 0, "KEY", "rank (default), held or growth", FIELD(view.order),
      .choices = GT_TOP_ORDER_CHOICES },
    { "rows", 0, "N", "with --once, rows for each process and GPU (default 5)", FIELD(max_rows),
      .min = 1, .max = 1000000 },
    { "every", 0, "TIME", "how often to refresh (default 1s)", FIELD(every_ns),
      .take = gt_take_interval },
    { GT_GROUP(gt_watch_options), FIELD(watch) },
    { GT_PARAGRAPH(
        "The arrow keys choose, Enter opens a process and then a stack, Esc goes back, s "
        "sorts, l, c and m show lines, categories and modules, and q quits.") },
    { GT_GROUP(gt_symbol_options) },
    { 0 },
};

static int print_once(struct request *request)
{
    request->watch.wants_purposes = request->view.by != GT_BY_SITE;
    if (!gt_watch_once(&request->watch))
        return GT_EXIT_USAGE;
    struct gt_top_tables tables = gt_top_tables_make(&request->view, &request->watch);
    gt_top_print(stdout, &request->view, &tables, &request->watch, request->max_rows);
    gt_top_tables_release(&tables);
    gt_output_finish(stdout);
    return GT_EXIT_CLEAN;
}

static int run(int argc, char **argv)
{
    struct request request = { .watch = { .linger_ns = GT_DEFAULT_LINGER_NS,
                                          .wants_purposes = true },
                               .every_ns = GT_POLL_NS,
                               .max_rows = 5 };
    gt_options_parse(argc, argv, &request);
    gt_watch_operands(&request.watch, argc, argv);
    int status = GT_EXIT_CLEAN;
    if (request.is_once || !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        status = print_once(&request);
    else
        gt_terminal_run(&request.watch, &request.view, request.every_ns);
    gt_watch_release(&request.watch);
    return status;
}

const struct gt_verb gt_verb_top = {
    .name = "top",
    .summary = "watch what running processes hold, and which lines grow",
    .example = "top --sort growth",
    .usage = "top [options] [TRACE...]",
    .description = "Shows what each process holds on each GPU, its largest and fastest-growing "
                   "lines, and the time until the GPU is full. With no TRACE, it finds your traced "
                   "processes on this machine. A folder is followed as processes come and go.",
    .options = options,
    .run = run,
};
