#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "decoder/base/text.h"
#include "decoder/cli/launch/launch.h"
#include "decoder/cli/messages.h"
#include "decoder/cli/options/policy.h"
#include "decoder/output/findings/formats.h"
#include "decoder/output/store/store.h"
#include "trace/format/path.h"
#include "trace/format/size.h"

struct request {
    struct gt_launch launch;
    struct gt_policy policy;
    int error_exitcode;
    enum gt_leak_format format;
    const char *report_path;
    bool skips_names;
};

static void take_keep(const struct gt_argument *argument)
{
    const uint64_t bytes = gt_argument_size(argument);
    if (bytes < GT_MIN_KEEP_BYTES)
        gt_usage_error("--keep takes a size of at least %s, not '%s'",
                       gt_size_text(GT_MIN_KEEP_BYTES), argument->text);
    *(const char **)argument->field = argument->text;
}

#define FIELD(member) GT_FIELD(struct request, member)

static const struct gt_option options[] = {
    { "output", 'o', "PATH",
      "where traces go (default " GT_DEFAULT_OUTPUT
      "): %n is the program, %h the host, %p the pid, %q{VAR} a variable",
      FIELD(launch.output) },
    { "keep", 0, "SIZE", "keep each trace within SIZE, from 4MiB up, by dropping its oldest events",
      FIELD(launch.keep), .take = take_keep },
    { "holders", 0, NULL, "also find what refers to the memory, such as a list or a global",
      FIELD(launch.finds_holders) },
    { "error-exitcode", 0, "N", "exit with N if the command succeeded but is not clean",
      FIELD(error_exitcode), .max = 255 },
    { "no-children", 0, NULL, "trace the first process only", FIELD(launch.skips_children) },
    { "no-symbolize", 0, NULL, "do not store names in the traces afterwards", FIELD(skips_names) },
    { "report", 0, "FILE", "also write the report there", FIELD(report_path) },
    { "format", 0, "NAME", "of the report, as in leaks", FIELD(format),
      .choices = GT_LEAK_FORMATS },
    { GT_GROUP(gt_policy_options), FIELD(policy) },
    { GT_GROUP(gt_policy_output_options), FIELD(policy) },
    { GT_GROUP(gt_symbol_options) },
    { 0 },
};

static void name_traces(const gt_texts *traces)
{
    if (!traces->count)
        return;
    char *const first = gt_checked(gt_path_quoted(gt_short_path(traces->items[0])));
    if (traces->count == 1)
        gt_warn("for the peak and who held it, run: gputrace summary %s", first);
    else
        gt_warn("wrote %s and %s", first, gt_count_text(traces->count - 1, "more trace"));
    free(first);
}

/*
 * This runs in a child, so that a crash cannot change our exit status. The child inherits the names
 * that were looked up for the report.
 */
static void store_names(const gt_texts *traces)
{
    fflush(NULL);
    const pid_t child = fork();
    if (!child) {
        GT_EACH(path, traces) {
            const struct gt_stored stored = gt_store_names(*path, &(struct gt_store_request){ 0 });
            if (stored.failure)
                gt_warn("no names were stored in %s: %s", gt_short_path(*path), stored.failure);
            free(stored.names.problems.items);
        }
        _exit(0);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        gt_warn("no names were stored: %s", strerror(errno));
    else if (status)
        gt_warn("storing names was cut short; the traces are intact, and 'gputrace symbolize' "
                "tries again");
}

/* Once the report is made, this writes one byte to `verdict_fd`: whether the run was clean. */
static void report_on(struct request *request, int status, FILE *out, int verdict_fd)
{
    gt_texts traces = gt_launch_finish(&request->launch);
    struct gt_report report;
    gt_launch_judge(&request->launch, &traces, &request->policy, &report);
    /* 126 and 127 mean that the command could not be run, and that has been reported already. */
    const bool never_started =
        !traces.count && WIFEXITED(status) && (WEXITSTATUS(status) | 1) == 127;
    if (!never_started) {
        if (out != stderr && !request->policy.generates_rules)
            gt_report_print_text(stderr, &report);
        gt_report_print(out, &report, request->format);
        if (out != stderr || (request->format == GT_AS_TEXT && !request->policy.generates_rules))
            name_traces(&traces);
    }
    const bool is_clean = report.verdict == GT_CLEAN;
    gt_report_release(&report);
    fflush(out);
    (void)!write(verdict_fd, &is_clean, sizeof is_clean);
    if (out != stderr)
        gt_output_finish(out);
    if (traces.count && !request->skips_names)
        store_names(&traces);
    free(traces.items);
}

/*
 * The report is made in a child, so that running out of memory or crashing there does not lose the
 * command's status. Returns whether it was made and is clean.
 */
static bool report_in_child(struct request *request, int status, FILE *out)
{
    int verdict_pipe[2];
    fflush(NULL);
    const pid_t child = pipe2(verdict_pipe, O_CLOEXEC | O_NONBLOCK) ? -1 : fork();
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        report_on(request, status, out, verdict_pipe[1]);
        exit(GT_EXIT_CLEAN);
    }
    int report_status = 0;
    bool is_clean;
    if (child < 0 || waitpid(child, &report_status, 0) < 0 ||
        read(verdict_pipe[0], &is_clean, sizeof is_clean) <= 0) {
        unlink(request->launch.list_path);
        /* Memory may have run out, and gt_warn would need some. */
        fprintf(stderr,
                "gputrace: the report could not be made%s%s, so nothing was checked; the "
                "traces are intact, and 'gputrace leaks' can read them\n",
                WIFSIGNALED(report_status) ? ": " : "",
                WIFSIGNALED(report_status) ? strsignal(WTERMSIG(report_status)) : "");
        return false;
    }
    if (WIFEXITED(report_status) && WEXITSTATUS(report_status))
        exit(WEXITSTATUS(report_status)); /* the --report file could not be written */
    return is_clean;
}

static int run(int argc, char **argv)
{
    struct request request = { .policy = gt_policy_default() };
    gt_options_parse(argc, argv, &request);
    if (optind >= argc)
        gt_usage_error("name a command to run");
    /* Open the file first, so that a mistyped path is found before a long run and not after. */
    FILE *const out = request.report_path ? gt_output_open(request.report_path) : stderr;
    request.launch.finds_holders |= request.policy.reachable == GT_REACHABLE_PASSES;
    gt_launch_prepare(&request.launch);
    const int status = gt_launch_supervise(&request.launch, argv + optind);
    if (WIFSIGNALED(status))
        gt_warn("%s was killed by signal %d (%s)", argv[optind], WTERMSIG(status),
                strsignal(WTERMSIG(status)));
    const bool is_clean = report_in_child(&request, status, out);
    gt_policy_release(&request.policy);
    if (!is_clean && !status)
        return request.error_exitcode;
    gt_exit_like(status);
}

const struct gt_verb gt_verb_run = {
    .name = "run",
    .summary = "trace a command and its children, then report their leaks",
    .example = "run --error-exitcode 1 -- ./app input.dat",
    .usage = "run [options] -- COMMAND...",
    .description =
        "Traces the command, prints the leak report on stderr, and exits as the command did.",
    .options = options,
    .runs_command = true,
    .run = run,
};
