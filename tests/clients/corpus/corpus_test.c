/* The targets that gputrace must meet on the real programs of docs/internals/corpus.md. */
#include "tests/clients/corpus/pytorch.h"
#include "tests/scenarios/keep/same_results.h"

#include <math.h>
#include <stdlib.h>

TestSuite(corpus, .timeout = 900, .init = use_pytorch);

#define TOLERANCE 0.25

static bool is_true(json_t *result, const char *name)
{
    return json_is_true(at(result, name));
}

static void expect_none(json_t *result, const char *list)
{
    cr_expect_eq(count_at(result, list), 0, "%s has %s: %s", text_at(result, "name"), list,
                 json_dumps(at(result, list), 0));
}

static bool is_close(json_t *error)
{
    return json_is_number(error) && fabs(json_number_value(error)) <= TOLERANCE;
}

/*
 * The truth comes from the clock of the same run, so a slow machine changes both sides alike. But
 * gputrace leaves out the first fifth, during which a busy machine may have run at another pace.
 */
static void expect_time_close_to_truth(json_t *result)
{
    cr_expect(is_close(at(result, "time_error")) ||
                  is_close(at(result, "time_error_after_warm_up")),
              "the time until full is wrong in %s", json_dumps(result, 0));
}

static void expect_right_findings(json_t *result)
{
    const char *const name = text_at(result, "name");
    expect_none(result, "false_alarms");
    expect_none(result, "repeated_lines");
    if (is_true(result, "leaks"))
        cr_expect(is_true(result, "hit"), "%s has no growth at its leaking line", name);
    if (is_true(result, "dies"))
        cr_expect(is_true(result, "out_of_memory"), "%s has no out_of_memory finding", name);
    else if (is_true(result, "leaks"))
        expect_time_close_to_truth(result);
    else
        cr_expect_str_eq(text_at(result, "verdict"), "clean", "%s is not clean", name);
}

/* Rank 0's last counters are written as Python starts to shut down. */
static void expect_totals_equal_pytorchs(const char *name)
{
    static const char *const figures[] = { "allocated_bytes", "peak_bytes", "reserved_bytes",
                                           "peak_reserved_bytes" };
    json_t *const theirs = sh_json("tail -n 1 traces/%s/truth.0.jsonl", name);
    json_t *const summary = sh_json("gputrace summary --format json traces/%s/*.%lld.gtrace", name,
                                    (long long)int_at(theirs, "pid"));
    json_t *const ours = at(summary, "processes.0.devices.0.tensors");
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
        const long long our = int_at(ours, figures[i]), their = int_at(theirs, figures[i]);
        cr_expect_eq(our, their, "%s: %s is %lld, and PyTorch says %lld", name, figures[i], our,
                     their);
    }
}

/* Each trace is cut into a few dozen chunks, and rolls after nearly every one. */
static void expect_same_results_from_rolled_traces(void)
{
    for (char *rest = sh_ok("stat -c '%%s %%n' traces/*/*.gtrace").out, *line;
         (line = strsep(&rest, "\n")) && *line;) {
        char *path;
        const long size_bytes = strtol(line, &path, 10);
        expect_same_results_after_rolling(path + 1, 1, (int)(size_bytes / 200));
    }
}

/* Records the programs whose names match, into traces/NAME. */
static void expect_targets_are_met(const char *pattern)
{
    json_t *const results =
        sh_json("python3 -B $SRC/tests/clients/corpus/study --build $SIM/.. "
                "--gputrace \"$(command -v gputrace)\" --keep traces --held-out --json '%s'",
                pattern);
    cr_assert_gt(json_array_size(results), 0);
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *const result = json_array_get(results, i);
        const char *const name = text_at(result, "name");
        const char *const broken = json_string_value(at(result, "broken"));
        cr_assert_null(broken, "%s: %s\n%s", name, broken,
                       sh("cat traces/%s/output.txt", name).out);
        expect_right_findings(result);
        expect_totals_equal_pytorchs(name);
    }
}

Test(corpus, gpt2_programs_get_the_right_findings_and_totals_also_after_rolling)
{
    expect_targets_are_met("^gpt2-(?!train(-fixed)?$)");
    expect_same_results_from_rolled_traces();
}

Test(corpus, llama_programs_get_the_right_findings_and_totals)
{
    expect_targets_are_met("^llama-");
}

Test(corpus, distilbert_programs_get_the_right_findings_and_totals)
{
    expect_targets_are_met("^distilbert-");
}

Test(corpus, programs_with_their_own_model_get_the_right_findings_and_totals)
{
    expect_targets_are_met("^own-");
}

Test(corpus, the_held_out_family_gets_the_right_findings_and_totals)
{
    expect_targets_are_met("^t5-");
}

/* The 24 lines from the verdict on, of what `gputrace run -- python train.py` printed. */
static const char *first_screen(const char *name)
{
    return sh_ok("sed -En '/^(clean|failed|inconclusive)/,$p' traces/%s/output.txt | sed -n 1,24p",
                 name)
        .out;
}

Test(corpus, a_job_that_leaks_until_it_dies_is_explained_on_the_first_screen)
{
    expect_targets_are_met("^gpt2-train$");
    const char *const screen = first_screen("gpt2-train");
    cr_expect(!strncmp(screen, "failed", strlen("failed")), "%s", screen);
    expect_contains(screen, "out of memory");
    expect_contains(screen, text_of("train.py:%d",
                                    line_of("tests/clients/corpus/programs/train.py", "# leaks")));
    cr_expect(strstr(screen, "iB a second") || strstr(screen, "iB a minute"), "no rate in:\n%s",
              screen);
}

Test(corpus, the_healthy_twin_of_that_job_is_clean)
{
    expect_targets_are_met("^gpt2-train-fixed$");
    const char *const screen = first_screen("gpt2-train-fixed");
    cr_expect(!strncmp(screen, "clean", strlen("clean")), "%s", screen);
    expect_lacks(screen, "grow");
}
