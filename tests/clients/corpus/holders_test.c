/* What --holders says of real PyTorch programs. */
#include "tests/clients/corpus/pytorch.h"

TestSuite(corpus_holders, .timeout = 900, .init = use_pytorch);

/* One model for each script. `make corpus-study CORPUS=--holders` runs them all. */
Test(corpus_holders, the_planted_holder_of_each_leak_is_named)
{
    json_t *const results = sh_json(
        "python3 -B $SRC/tests/clients/corpus/study --build $SIM/.. --holders --json --gputrace "
        "\"$(command -v gputrace)\" '^own-(graph|hook|epoch|two)|^llama-(model|kv|refer|trainer)|"
        "^distilbert-(cached|trainer)|^gpt2-(stored|train$)'");
    expect_int(json_array_size(results), 14);
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *const result = json_array_get(results, i);
        cr_expect(json_is_true(at(result, "has_right_holder")) &&
                      json_number_value(at(result, "unexplained_share")) < 0.01,
                  "%s", json_dumps(result, 0));
    }
}

Test(corpus_holders, a_death_in_the_backward_pass_still_names_the_graph_that_was_kept)
{
    const struct ran ran =
        sh("SIM_DEVICE_BYTES=$((2 << 30)) gputrace run --holders -o t.gtrace -- python3 -B "
           "$SRC/tests/clients/corpus/programs/graph_kept.py --model llama --steps 200");
    expect_contains(ran.err, "(backward pass)\n  why:");
    json_t *const failure = at(sh_json("gputrace leaks --format json t.gtrace"), "findings.0");
    expect_text(text_at(failure, "holders.0.path"), "validation_loss.<autograd graph>");
    expect_contains(text_at(failure, "advice"), ".item() or .detach()");
}

static int64_t bytes_held_by(json_t *owner, const char *path)
{
    json_t *const rows = rows_where(at(owner, "holders"), "path", path);
    cr_assert_eq(json_array_size(rows), 1, "no %s in %s", path,
                 json_dumps(at(owner, "holders"), JSON_INDENT(1)));
    return int_at(rows, "0.bytes");
}

/* The script fails if its own code is run, a warning is raised, or a tensor is kept. */
Test(corpus_holders, storages_count_once_and_no_code_of_the_programs_runs)
{
    const struct ran ran = traced("GPUTRACE_HOLDERS=1 SIM_DEVICE_BYTES=$((2 << 30)) python3 -B -W "
                                  "error $SRC/tests/clients/corpus/programs/hazards.py");
    expect_status(ran, 1);
    expect_contains(ran.out, "nothing was disturbed");
    json_t *const failure = at(sh_json("gputrace leaks --format json t.gtrace"), "findings.0");
    expect_text(text_at(failure, "type"), "out_of_memory");
    expect_text(text_at(failure, "holders_census.occasion"), "failure");
    expect_int(bytes_held_by(failure, "whole"), 8 * MIB);
    expect_int(bytes_held_by(failure, "sliver"), 4 * MIB);
    expect_int(bytes_held_by(failure, "model.parameters()[*]"), 2 * MIB);
    expect_int(bytes_held_by(failure, "model.parameters()[*].grad"), 2 * MIB);
    expect_int(bytes_held_by(failure, "model.modules()[*]._forward_hooks[*].<closure>.seen[*]"),
               MIB);
    expect_int(bytes_held_by(failure, "nosy"), MIB);
    expect_int(bytes_held_by(failure, "wrapper.inner"), MIB);
    expect_int(bytes_held_by(failure, "storage"), MIB);
    expect_int(bytes_held_by(failure, "packed.<autograd graph>"), MIB);
    expect_int(bytes_held_by(failure, "custom.<autograd graph>"), 2 * MIB);
    expect_int(bytes_held_by(failure, "run_out.<locals>.batch"), 16 * MIB);
    expect_text(text_at(failure, "holders.0.dtype"), "float16");
    expect_text(json_dumps(at(failure, "holders.0.shape"), 0), "[2048, 4096]");

    int64_t total_bytes = int_at(failure, "holders_census.unexplained_bytes");
    for (size_t i = 0; i < count_at(failure, "holders"); i++)
        total_bytes += int_at(failure, text_of("holders.%zu.bytes", i));
    expect_contains(ran.out, text_of("allocated %lld\n", (long long)total_bytes));
}
