/* What the reports say of the inside of a real model: categories, modules and advice. */
#include "tests/clients/corpus/pytorch.h"
#include "tests/scenarios/keep/same_results.h"

TestSuite(inside, .timeout = 900, .init = use_pytorch);

/* Records the recipes whose names match into traces/NAME, and holds them against the truth. */
static void expect_right_categories(const char *pattern)
{
    expect_status(sh("python3 -B $SRC/tests/clients/corpus/study/categories.py --build $SIM/.. "
                     "--gputrace \"$(command -v gputrace)\" --keep traces --held-out '%s'",
                     pattern),
                  0);
}

static json_t *rows_of(const char *by, const char *options, const char *name)
{
    return at(sh_json("gputrace summary --format json --by %s %s traces/%s", by, options, name),
              strcmp(by, "module") ? "categories" : "modules");
}

static int64_t figure_of(json_t *rows, const char *by, const char *name, const char *figure)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *const own = json_string_value(at(json_array_get(rows, i), by));
        if (own && !strcmp(own, name))
            return int_at(json_array_get(rows, i), figure);
    }
    return 0;
}

static void expect_advice(const char *name, const char *cause, const char *remedy)
{
    const char *const last_line =
        sh("{ gputrace leaks traces/%s || true; } | grep -v '^note:' | grep . | tail -n 1", name)
            .out;
    expect_contains(last_line, text_of("try: %s", cause));
    expect_contains(last_line, remedy);
}

Test(inside, gpt2_has_the_right_categories_and_advice_however_it_is_trained)
{
    expect_right_categories("^gpt2-");
    expect_advice("gpt2-dies_in_forward", "activations are 9", "activation checkpointing");
    expect_advice("gpt2-dies_in_backward", "parameters are 5", "bfloat16");
    expect_advice("gpt2-dies_in_step", "optimizer state is ", "fused=True");

    const char *const report = sh("gputrace leaks traces/gpt2-dies_in_forward").out;
    expect_contains(report, "GPT2Attention: eager_attention_forward (modeling_gpt2.py:");
    expect_contains(report, "NewGELUActivation: forward (activations.py:");
    expect_contains(report, "by category: activations ");
    expect_lacks(sh("gputrace leaks traces/gpt2-dies_in_backward").out, "unchecked");
    expect_lacks(sh_ok("gputrace summary traces/gpt2-dies_in_backward").out, "torch::autograd");

    static const char *const rolled[] = { "accumulation-wide", "dies_in_step", "dies_in_backward" };
    for (size_t i = 0; i < sizeof rolled / sizeof *rolled; i++)
        expect_same_results_after_rolling(text_of("traces/gpt2-%s/*.gtrace", rolled[i]), 1, 500);
}

Test(inside, the_other_families_have_the_right_categories)
{
    expect_right_categories(
        "^(t5|own)-(?!.*-wide)|^(llama|distilbert)-(mixed|accumulation|ddp)-wide");
}

/* The model has 3 layers, a width of 256 and 4 heads, and a batch has 8 rows of 128 tokens. */
Test(inside, llama_is_split_by_its_classes_and_by_the_steps_of_its_backward_pass)
{
    expect_right_categories("^llama-fused$");
    json_t *const rows = rows_of("module", "", "llama-fused");
    /* Each MLP keeps the product of its two branches, which are three times as wide. */
    expect_int(figure_of(rows, "module", "LlamaMLP", "at_peak_bytes"), 3LL * 8 * 128 * 768 * 4);
    cr_expect_geq(figure_of(rows, "module", "LlamaAttention", "at_peak_bytes"),
                  3LL * 8 * 4 * 128 * 128 * 4);
    cr_expect_gt(figure_of(rows, "module", "SoftmaxBackward0", "allocated_bytes"), 0);
    const char *const text = sh_ok("gputrace summary --by module traces/llama-fused").out;
    expect_contains(text, "Linear, most in Llama");
    expect_lacks(json_dumps(rows, 0), "::");
    expect_lacks(json_dumps(rows, 0), "+0x");

    int64_t peak_bytes = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        peak_bytes += int_at(json_array_get(rows, i), "at_peak_bytes");
    expect_int(peak_bytes, int_at(sh_json("gputrace summary --format json traces/llama-fused"),
                                  "processes.0.devices.0.tensors.peak_bytes"));
}

Test(inside, the_first_gradients_and_optimizer_state_are_not_growth)
{
    expect_right_categories("^llama-dies_in_backward$|^distilbert-dies_in_step$");
    expect_advice("llama-dies_in_backward", "parameters are ", "bfloat16");
    expect_advice("distilbert-dies_in_step", "optimizer state is ", "fused=True");
    expect_lacks(sh("gputrace leaks traces/*").out, "grow");
}

Test(inside, a_hook_that_keeps_every_steps_gradient_is_growth)
{
    write_file("hook.py", "import torch\n"
                          "weights = torch.ones(1 << 20, device='cuda', requires_grad=True)\n"
                          "ones, kept = torch.ones(1 << 20, device='cuda'), []\n"
                          "weights.register_hook(lambda grad: kept.append(grad * 1))\n"
                          "for _ in range(100):\n"
                          "    weights.sin().backward(ones)\n");
    expect_contains(sh("gputrace run -o t.gtrace -- python3 hook.py").err, "growth: ");
}

Test(inside, since_leaves_out_what_was_allocated_before)
{
    expect_right_categories("^own-accumulation-wide$");
    json_t *const whole = rows_of("category", "", "own-accumulation-wide");
    cr_expect(json_equal(whole, rows_of("category", "--since 1ns", "own-accumulation-wide")));

    const char *const first_backward =
        sh_ok("gputrace csv traces/own-accumulation-wide | awk -F, '/backward pass/ && !found "
              "{ found = 1; printf \"%%sns\", $2 }'")
            .out;
    json_t *const later =
        rows_of("category", text_of("--since %s", first_backward), "own-accumulation-wide");
    expect_int(figure_of(later, "category", "parameters", "allocated_bytes"), 0);
    static const char *const figures[] = { "at_peak_bytes", "held_bytes", "allocated_bytes" };
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        expect_int(figure_of(later, "category", "gradients", figures[i]),
                   figure_of(whole, "category", "gradients", figures[i]));
}

static const char *report_on_nodes(const char *link, int mib)
{
    write_file(
        "nodes.py",
        text_of("import torch\n"
                "class Node:\n"
                "    def __init__(self):\n"
                "        self.data = torch.empty(%d << 20, dtype=torch.uint8, device='cuda')\n"
                "        self.link = %s\n"
                "for _ in range(2000):\n"
                "    Node().data.zero_()\n",
                mib, link));
    return sh("SIM_DEVICE_BYTES=$((8 << 30)) gputrace run -o t.gtrace -- python3 nodes.py").err;
}

Test(inside, tensors_in_reference_cycles_are_freed_late)
{
    expect_contains(report_on_nodes("self", 8),
                    "100% of the peak, was released only by Python's cycle collector, most of it "
                    "from __init__ (nodes.py:4)");
    expect_contains(report_on_nodes("self", 400), "why: tensors were freed late");
    expect_lacks(report_on_nodes("None", 400), "collector");
}
