#include "decoder/base/version.h"
#include "decoder/cli/launch/library.h"
#include "decoder/cli/options/help.h"
#include "decoder/cli/verbs.h"

static const struct gt_verb *const verbs[] = {
    &gt_verb_run,     &gt_verb_leaks,   &gt_verb_summary,   &gt_verb_holders,   &gt_verb_top,
    &gt_verb_metrics, &gt_verb_kernels, &gt_verb_csv,       &gt_verb_diff,      &gt_verb_test,
    &gt_verb_report,  &gt_verb_export,  &gt_verb_symbolize, &gt_verb_sanitizer, NULL
};

/* These stand in place of a verb, and main() acts on them itself. */
static const struct gt_option options[] = {
    { .name = "library", .help = "print the path of libgputrace.so, for LD_PRELOAD" },
    { .name = "version", .help = "print the version" },
    { 0 },
};

static const struct gt_command command = { options, verbs };

static int print_line(const char *line)
{
    puts(line);
    gt_output_finish(stdout);
    return GT_EXIT_CLEAN;
}

int main(int argc, char **argv)
{
    gt_start_session();
    if (argc < 2) {
        gt_help_print_command(stderr, &command);
        return GT_EXIT_USAGE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        gt_help_print_command(stdout, &command);
        return GT_EXIT_CLEAN;
    }
    if (!strcmp(argv[1], "--version"))
        return print_line("gputrace " GT_VERSION);
    if (!strcmp(argv[1], "--library"))
        return print_line(gt_library_path());
    /* The help does not list this verb. The build uses it for the man page and the completions. */
    if (!strcmp(argv[1], "fill-help-template")) {
        gt_help_fill_template(stdout, stdin, &command);
        gt_output_finish(stdout);
        return GT_EXIT_CLEAN;
    }
    /* Nor does it list this one, which is for the Python package. */
    if (!strcmp(argv[1], gt_verb_judge_spans.name))
        return gt_verb_start(&gt_verb_judge_spans, argc - 1, argv + 1);
    /* CTest calls its memory checker with these flags first, and with no verb. */
    if (!strncmp(argv[1], "--log-file", strlen("--log-file")) ||
        !strncmp(argv[1], "--tool", strlen("--tool")))
        return gt_verb_start(&gt_verb_sanitizer, argc, argv);
    for (size_t i = 0; verbs[i]; i++) {
        if (!strcmp(argv[1], verbs[i]->name))
            return gt_verb_start(verbs[i], argc - 1, argv + 1);
    }
    gt_die("unknown verb '%s'; see 'gputrace --help'", argv[1]);
}
