#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decoder/base/text.h"
#include "decoder/cli/messages.h"
#include "decoder/cli/options/policy.h"
#include "decoder/cli/suites/suites.h"
#include "trace/format/system.h"

#define DEFAULT_TIMEOUT_SECONDS 600

struct request {
    struct gt_test_plan plan;
    enum { TEXT, JSON, JUNIT } format;
    const char *output;
};

/* With -C the tests run in another folder, where a relative path would mean something else. */
static char *absolute(const char *path)
{
    char *const folder = gt_checked(getcwd(NULL, 0));
    const char *const whole = *path == '/' ? path : gt_keepf("%s/%s", folder, path);
    free(folder);
    return (char *)whole;
}

static bool is_on_path(const char *program)
{
    for (const char *folder = getenv("PATH"); folder && *folder; folder += strspn(folder, ":")) {
        const size_t length = strcspn(folder, ":");
        if (!access(gt_keepf("%.*s/%s", (int)length, folder, program), X_OK))
            return true;
        folder += length;
    }
    return false;
}

static void take_timeout(const struct gt_argument *argument)
{
    *(double *)argument->field = (double)gt_argument_duration_ns(argument) / 1e9;
}

static void take_folder(const struct gt_argument *argument)
{
    *(const char **)argument->field = absolute(argument->text);
}

/* Any case is accepted here, but compute-sanitizer is given the name in lower case. */
static void take_tool(const struct gt_argument *argument)
{
    gt_argument_choice(argument, argument->text);
    *(const char **)argument->field =
        gt_keep(strcasestr(argument->option->choices, argument->text), strlen(argument->text));
}

#define FIELD(member) GT_FIELD(struct request, member)

static const struct gt_option options[] = {
    { "per", 0, "UNIT", "suite (default) or case", FIELD(plan.is_per_case),
      .choices = "suite, case" },
    { "filter", 0, "PATTERN", "as --gtest_filter", FIELD(plan.filter) },
    { "timeout", 0, "TIME", "for each process, such as 90s (default 10m; 0 for none)",
      FIELD(plan.timeout_seconds), .take = take_timeout },
    { "jobs", 'j', "N", "processes at once (default 1; 0 for one per core)", FIELD(plan.jobs),
      .max = 1024 },
    { NULL, 'C', "FOLDER", "run the tests there", FIELD(plan.working_folder) },
    { "verbose", 'v', NULL, "show each process's output as it ends", FIELD(plan.is_verbose) },
    { "traces", 0, "FOLDER", "keep the traces there", FIELD(plan.trace_folder),
      .take = take_folder },
    { "kernels", 0, NULL, "in JSON, add each one's kernel table", FIELD(plan.wants_kernels) },
    { "tool", 0, "NAME",
      "use compute-sanitizer's memcheck, initcheck, racecheck or synccheck in place of the tracer",
      FIELD(plan.sanitizer_tool), .take = take_tool,
      .choices = "memcheck, initcheck, racecheck, synccheck" },
    { "format", 0, "NAME", "text (default), json or junit", FIELD(format),
      .choices = "text, json, junit" },
    { GT_GROUP(gt_output_options), FIELD(output) },
    { GT_GROUP(gt_policy_options), FIELD(plan.policy) },
    { GT_GROUP(gt_policy_output_options), FIELD(plan.policy) },
    { GT_GROUP(gt_symbol_options) },
    { 0 },
};

static void complete_plan(struct gt_test_plan *plan, char **command)
{
    if (!*command)
        gt_usage_error("name a GoogleTest binary");
    struct stat file;
    if (!stat(*command, &file) && S_ISREG(file.st_mode))
        *command = absolute(*command);
    plan->command = command;
    plan->jobs = plan->jobs ? plan->jobs : (unsigned)sysconf(_SC_NPROCESSORS_ONLN);
    if (plan->working_folder && access(gt_keepf("%s/.", plan->working_folder), X_OK))
        gt_die("%s: %s", plan->working_folder, strerror(errno));
    if (plan->sanitizer_tool && !is_on_path("compute-sanitizer"))
        gt_die("--tool needs compute-sanitizer, from the CUDA toolkit, on the PATH");
    /* Adopt a filter among the binary's arguments, since the one for each suite overrides it. */
    for (char **word = command + 1; *word; word++) {
        if (!strncmp(*word, "--gtest_filter=", strlen("--gtest_filter=")))
            plan->filter = strchr(*word, '=') + 1;
    }
    plan->shard = gt_shard_take();
    gt_gtest_output_plan(plan);
    signal(SIGCHLD, SIG_DFL);
}

static int run(int argc, char **argv)
{
    struct request request = { .plan = { .policy = gt_policy_default(),
                                         .jobs = 1,
                                         .timeout_seconds = DEFAULT_TIMEOUT_SECONDS } };
    gt_options_parse(argc, argv, &request);
    struct gt_test_plan *const plan = &request.plan;
    complete_plan(plan, argv + optind);

    const uint64_t start_ns = gt_clock_read_ns(CLOCK_MONOTONIC);
    static gt_units units;
    units = gt_units_list(plan);
    FILE *const out = gt_output_open(request.output);
    gt_units_run(plan, &units);
    const double seconds = (double)(gt_clock_read_ns(CLOCK_MONOTONIC) - start_ns) / 1e9;
    if (request.format == TEXT || plan->policy.generates_rules)
        gt_units_print_text(out, plan, &units, seconds);
    else if (request.format == JSON)
        gt_json_print(out, gt_units_json(plan, &units, seconds));
    else
        gt_units_print_junit(out, plan, &units);
    if (request.format != TEXT && !plan->policy.generates_rules)
        gt_units_print_text(stderr, plan, &units, seconds);
    gt_output_finish(out);
    gt_gtest_output_write(plan, &units, seconds);
    const enum gt_verdict verdict = gt_units_verdict(plan, &units);
    gt_policy_release(&plan->policy);
    return gt_verdict_exit(verdict);
}

const struct gt_verb gt_verb_test = {
    .name = "test",
    .summary = "check a GoogleTest binary, suite by suite",
    .example = "test -j 4 --format junit -o leaks.xml build/unit_tests",
    .usage = "test [options] EXE [-- ARGUMENTS...]",
    .description = "Runs each suite in a traced process of its own. Exits with 0 if all pass, 1 if "
                   "one fails, leaks, crashes or times out, and 3 if inconclusive.",
    .options = options,
    .run = run,
};
