#include <sys/wait.h>
#include <unistd.h>

#include "decoder/base/text.h"
#include "decoder/check/rules.h"
#include "decoder/cli/suites/suites.h"
#include "decoder/output/findings/formats.h"
#include "decoder/output/junit.h"
#include "decoder/output/kernels/table.h"

#define MAX_OUTPUT_BYTES (1U << 20)

const char *gt_outcome_word(enum gt_outcome outcome)
{
    return (const char *[]){
        "passed", "failed", "leaked", "crashed", "timed out", "inconclusive"
    }[outcome];
}

static bool ran_under_googletest(struct gt_model *model)
{
    GT_EACH(group, &model->groups) {
        const struct gt_stack *const stack = gt_stack_resolve(&model->catalog, (*group)->stack);
        GT_EACH(frame, &stack->frames) {
            if (gt_wildcard_matches("testing::*", frame->function))
                return true;
        }
    }
    return false;
}

/* A death test's child is meant to die, so the memory that it still holds is not a leak. */
static bool is_death_test_child(const char *path)
{
    struct gt_replay replay;
    if (!gt_replay_open(&replay, path))
        return false;
    gt_replay_run_to_end(&replay);
    const struct gt_process *const process = &replay.model->process;
    /* The child is the test binary, forked or started again. Its stacks or its flags show that. */
    bool is_child = process->is_forked && ran_under_googletest(replay.model);
    GT_EACH(word, &process->command)
        is_child |= !strncmp(*word, "--gtest_internal_run_death_test", 31) ||
                    (process->is_forked && !strncmp(*word, "--gtest_f", 9));
    gt_replay_close(&replay);
    return is_child;
}

void gt_drop_death_test_children(gt_texts *traces)
{
    for (size_t i = traces->count; i--;) {
        if (is_death_test_child(traces->items[i]))
            traces->items[i] = traces->items[--traces->count];
    }
}

static json_t *kernels_of(const gt_texts *traces)
{
    struct gt_kernel_table table = { .keeps_rows = true };
    GT_EACH(path, traces) {
        struct gt_replay replay;
        if (gt_replay_open(&replay, *path)) {
            gt_kernel_table_read(&table, &replay);
            gt_replay_close(&replay);
        }
    }
    json_t *const rows = gt_kernel_table_json(&table);
    gt_kernel_table_release(&table);
    return rows;
}

static enum gt_verdict judge_traces(const struct gt_test_plan *plan, struct gt_unit *unit)
{
    struct gt_policy policy = plan->policy;
    policy.allows_no_cuda = true; /* checked_nothing() asks this of the whole run instead */
    gt_texts traces = gt_launch_finish(&unit->launch);
    gt_drop_death_test_children(&traces);
    struct gt_report report;
    gt_launch_judge(&unit->launch, &traces, &policy, &report);

    struct gt_capture text;
    gt_report_print(gt_capture_begin(&text), &report, GT_AS_TEXT);
    unit->report = gt_capture_end(&text);
    unit->used_cuda = report.used_cuda;
    unit->leaks = gt_report_json(&report);
    unit->kernels = plan->wants_kernels ? kernels_of(&traces) : NULL;
    const enum gt_verdict verdict = report.verdict;
    gt_report_release(&report);
    free(traces.items);
    return verdict;
}

/*
 * compute-sanitizer exits with the same status for a leak, for any other error, and for a program
 * that makes no CUDA call. Only its output tells these apart.
 */
static enum gt_verdict judge_sanitizer_output(struct gt_unit *unit)
{
    const bool has_passed =
        strstr(unit->output, "[  PASSED  ]") && !strstr(unit->output, "[  FAILED  ]");
    const bool has_leaked = strstr(unit->output, "========= Leaked ");
    unit->used_cuda = !strstr(unit->output, "terminated before first instrumented API call");
    if (has_passed && WIFEXITED(unit->status) && (has_leaked || !unit->used_cuda))
        unit->status = 0;
    return has_leaked ? GT_FAILED : GT_CLEAN;
}

void gt_unit_judge(const struct gt_test_plan *plan, struct gt_unit *unit, bool has_timed_out)
{
    unit->output = gt_read_output(gt_keepf("%s/output", unit->folder), MAX_OUTPUT_BYTES);
    unit->report = "";
    unit->has_left_early = !access(gt_keepf("%s/" GT_UNFINISHED_FILE, unit->folder), F_OK);
    const enum gt_verdict verdict =
        plan->sanitizer_tool ? judge_sanitizer_output(unit) : judge_traces(plan, unit);
    unit->outcome = has_timed_out                          ? GT_TIMED_OUT
                    : WIFSIGNALED(unit->status)            ? GT_CRASHED
                    : unit->status || unit->has_left_early ? GT_TEST_FAILED
                    : verdict == GT_FAILED                 ? GT_LEAKED
                    : verdict == GT_CLEAN                  ? GT_PASSED
                                                           : GT_UNSURE;
}

static bool checked_nothing(const struct gt_test_plan *plan, const gt_units *units)
{
    bool used_cuda = plan->policy.allows_no_cuda || !units->count; /* an empty shard passes */
    GT_EACH(unit, units)
        used_cuda |= unit->used_cuda;
    return !used_cuda;
}

#define NO_CUDA "no test used CUDA, so nothing was checked; --allow-no-cuda accepts that"

enum gt_verdict gt_units_verdict(const struct gt_test_plan *plan, const gt_units *units)
{
    bool is_unsure = checked_nothing(plan, units);
    GT_EACH(unit, units) {
        if (unit->outcome != GT_PASSED && unit->outcome != GT_UNSURE)
            return GT_FAILED;
        is_unsure |= unit->outcome == GT_UNSURE;
    }
    return is_unsure ? GT_INCONCLUSIVE : GT_CLEAN;
}

const char *gt_unit_message(const struct gt_test_plan *plan, const struct gt_unit *unit)
{
    if (unit->outcome == GT_TIMED_OUT)
        return gt_keepf("timed out after %g s; raise the limit with --timeout TIME, or 0 for none",
                        plan->timeout_seconds);
    if (unit->outcome == GT_CRASHED)
        return gt_keepf("crashed with signal %d (%s)", WTERMSIG(unit->status),
                        strsignal(WTERMSIG(unit->status)));
    if (unit->has_left_early)
        return gt_keepf("exited with status %d before its tests had ended",
                        WEXITSTATUS(unit->status));
    return gt_outcome_word(unit->outcome);
}

/* With --gen-suppressions, a unit's report holds its entries. Each entry is printed only once. */
static void print_suppressions(FILE *out, const gt_units *units)
{
    struct gt_table printed = { 0 };
    GT_EACH(unit, units) {
        for (const char *at = unit->report, *end; (end = strstr(at, "\n}\n")); at = end + 3) {
            const char *const entry = gt_keep(at, (size_t)(end + 3 - at));
            void **const slot = gt_table_slot(&printed, (uintptr_t)entry);
            if (!*slot)
                fputs(entry, out);
            *slot = unit;
        }
    }
    gt_table_clear(&printed, NULL);
}

void gt_units_print_text(FILE *out, const struct gt_test_plan *plan, const gt_units *units,
                         double seconds)
{
    if (plan->policy.generates_rules) {
        print_suppressions(out, units);
        return;
    }
    size_t passed = 0;
    GT_EACH(unit, units) {
        passed += unit->outcome == GT_PASSED;
        const bool has_findings =
            json_array_size(json_object_get(unit->leaks, "findings")) ||
            json_array_size(json_object_get(unit->leaks, "suppressed_findings"));
        if (unit->outcome == GT_PASSED && !has_findings)
            continue;
        fprintf(out, "\n== %s: %s\n", gt_printable(unit->name), gt_unit_message(plan, unit));
        if (plan->sanitizer_tool || (unit->outcome != GT_LEAKED && unit->outcome != GT_PASSED))
            gt_print_lines(out, unit->output);
        if (has_findings || unit->outcome == GT_UNSURE)
            fputs(unit->report, out);
    }
    fputc('\n', out);
    GT_EACH(unit, units) {
        if (unit->outcome != GT_PASSED)
            fprintf(out, "%-13s%s\n", gt_outcome_word(unit->outcome), gt_printable(unit->name));
    }
    if (checked_nothing(plan, units))
        fputs(NO_CUDA "\n", out);
    fprintf(out, "%s: %zu of %s passed in %.2f s\n", gt_verdict_word(gt_units_verdict(plan, units)),
            passed, gt_count_text(units->count, plan->is_per_case ? "case" : "suite"), seconds);
}

void gt_units_print_junit(FILE *out, const struct gt_test_plan *plan, const gt_units *units)
{
    static const enum gt_junit_outcome outcomes[] = { GT_JUNIT_PASSED,  GT_JUNIT_FAILURE,
                                                      GT_JUNIT_FAILURE, GT_JUNIT_ERROR,
                                                      GT_JUNIT_ERROR,   GT_JUNIT_ERROR };
    const char *const program = basename(plan->command[0]);
    gt_junit_cases cases = { 0 };
    GT_EACH(unit, units)
        GT_PUSH(&cases, (struct gt_junit_case){
                            .name = unit->name,
                            .class_name = program,
                            .seconds = unit->seconds,
                            .outcome = unit->outcome == GT_LEAKED && plan->policy.junit_skips
                                           ? GT_JUNIT_SKIPPED
                                           : outcomes[unit->outcome],
                            .type = gt_outcome_word(unit->outcome),
                            .message = gt_unit_message(plan, unit),
                            .detail = unit->report,
                            .output = unit->output,
                        });
    if (checked_nothing(plan, units))
        GT_PUSH(&cases, (struct gt_junit_case){ .name = "GPU memory",
                                                .class_name = program,
                                                .outcome = GT_JUNIT_ERROR,
                                                .type = "inconclusive",
                                                .message = NO_CUDA,
                                                .detail = NO_CUDA });
    gt_junit_print(out, program, &cases);
    free(cases.items);
}

json_t *gt_units_json(const struct gt_test_plan *plan, const gt_units *units, double seconds)
{
    json_t *const tests = json_array();
    GT_EACH(unit, units) {
        json_t *const findings = json_object_get(unit->leaks, "findings");
        json_array_append_new(
            tests,
            json_pack("{so sb sf sb ss ss so so so sO* sO*}", "name", gt_json_text(unit->name),
                      "success", unit->outcome == GT_PASSED, "time", unit->seconds, "timed_out",
                      unit->outcome == GT_TIMED_OUT, "status",
                      unit->outcome == GT_TIMED_OUT ? "timed_out" : gt_outcome_word(unit->outcome),
                      "message", gt_unit_message(plan, unit), "used_cuda",
                      json_boolean(unit->used_cuda), "output", gt_json_text(unit->output),
                      "findings", findings ? json_incref(findings) : json_array(), "notes",
                      json_object_get(unit->leaks, "notes"), "kernels", unit->kernels));
    }
    return json_pack("{si ss sf so}", "version", 1, "verdict",
                     gt_verdict_word(gt_units_verdict(plan, units)), "time", seconds, "tests",
                     tests);
}
