/* The page of a real PyTorch model: its categories and modules, and the top of the page. */
#include "tests/clients/corpus/pytorch.h"
#include "tests/clients/page/page.h"

TestSuite(page_model, .timeout = BROWSER_TIMEOUT, .init = use_pytorch);

#define PROGRAM "python3 -B $SRC/tests/clients/page/programs/"
#define MIN_NAMED_BANDS 3

static json_t *rows_by(const char *by, const char *list)
{
    return at(at(sh_json("gputrace summary --by %s --format json t.gtrace", by), "processes.0"),
              list);
}

static int64_t peak_of(json_t *rows, const char *key, const char *name)
{
    size_t i;
    json_t *row;
    json_array_foreach(rows, i, row) {
        const char *const own = json_string_value(json_object_get(row, key));
        if (!strcmp(own ? own : "outside any module", name))
            return int_at(row, "at_peak_bytes");
    }
    cr_assert_fail("summary has no %s named %s", key, name);
    return 0;
}

static void expect_categories_of_summary(json_t *legend)
{
    size_t i;
    json_t *row, *const rows = rows_by("category", "categories");
    cr_assert_geq(json_array_size(rows), MIN_NAMED_BANDS);
    json_array_foreach(rows, i, row) {
        const char *const category = text_at(row, "category");
        cr_expect_eq(sum_where(legend, "name", category, "bytes"), int_at(row, "at_peak_bytes"),
                     "%s differ in %s", category, json_dumps(legend, 0));
    }
}

/* The largest modules have a band each, and one more band has all the others. */
static void expect_modules_of_summary(json_t *legend, int64_t total_bytes)
{
    size_t i, named = 0;
    json_t *band, *const rows = rows_by("module", "modules");
    json_array_foreach(legend, i, band) {
        if (!json_is_true(at(band, "isButton")))
            continue;
        expect_int(int_at(band, "bytes"), peak_of(rows, "module", text_at(band, "name")));
        total_bytes -= int_at(band, "bytes");
        named++;
    }
    cr_expect_geq(named, MIN_NAMED_BANDS);
    expect_int(sum_where(legend, "name", "other modules", "bytes"), total_bytes);
}

/* Returns what was seen by category. */
static json_t *expect_peak_as_in_summary(void)
{
    json_t *const seen = browse("button=Peak 'button=By module'");
    expect_categories_of_summary(at(seen, "1.legend"));
    expect_modules_of_summary(at(seen, "2.legend"), int_at(seen, "2.moment.bytes"));
    return at(seen, "1");
}

static void expect_one_stack_in_two_categories(json_t *sites)
{
    json_t *const rows = rows_where(sites, "module", "AddmmBackward0");
    cr_expect_gt(sum_where(rows, "category", "gradients", "peak"), 0);
    cr_expect_gt(sum_where(rows, "category", "temporaries", "peak"), 0);
}

Test(page_model, a_gpt2_that_runs_out_of_memory_is_answered_on_the_first_screen)
{
    setenv("SIM_DEVICE_BYTES", text_of("%llu", 16 * GIB), 1);
    expect_status(traced(PROGRAM "train.py"), 1);
    sh_ok("gputrace report -o page.html t.gtrace");
    json_t *const seen =
        browse("'button=My code' 'button=All frames' 'find=gpt2mlp' 'button=All Python' "
               "find=empty_cuda");
    json_t *const opened = at(seen, "0");
    const char *const advice =
        sh_ok("gputrace leaks t.gtrace | sed -n 's/^  try: //p' | tr -d '\\n' || true").out;
    expect_contains(advice, "activations are");
    expect_contains(text_at(opened, "findings.0"), advice);
    expect_contains(text_at(opened, "findings.0"), "GPT2Attention: eager_attention_forward");
    expect_contains(text_at(opened, "findings.0"), "by category: activations");
    expect_contains(text_at(opened, "pressed"), "Tensors,By category,All Python,");
    expect_text(text_at(opened, "legend.0.name"), "activations");
    expect_text(text_at(opened, "modules.0.name"), "GPT2Attention");
    cr_expect_lt(int_at(opened, "chartBottom"), 768);

    const char *const python = json_dumps(at(opened, "flame"), 0);
    expect_contains(python, "NewGELUActivation");
    expect_contains(python, "eager_attention_forward");
    expect_lacks(python, "_call_impl");
    expect_lacks(python, "libtorch");
    expect_lacks(json_dumps(at(seen, "1.flame"), 0), "GPT2");
    const char *const all = json_dumps(at(seen, "2.flame"), 0);
    expect_contains(all, "GPT2Attention");
    expect_contains(all, "libtorch");
    expect_lacks(all, "_call_impl");

    expect_int(int_at(seen, "3.found.bytes"),
               sum_where(at(opened, "flame"), "text", "GPT2MLP", "bytes"));
    expect_text(text_at(seen, "4.found.frames"), "GPT2MLP");
    expect_text(text_at(seen, "5.found.text"), "only in All frames");
    expect_peak_as_in_summary();
}

Test(page_model, gradient_accumulation_puts_one_stack_in_two_categories)
{
    page_of(PROGRAM "layers.py");
    json_t *const seen = expect_peak_as_in_summary();
    expect_one_stack_in_two_categories(at(seen, "sites"));
    const char *const flame = json_dumps(at(seen, "flame"), 0);
    expect_contains(flame, "AddmmBackward0");
    expect_lacks(flame, "torch::autograd");
}

Test(page_model, the_chart_opens_without_an_idle_end)
{
    json_t *const summary = page_of(PROGRAM "layers.py --rest");
    json_t *const seen = browse("'button=Whole run'");
    cr_expect_gt(int_at(seen, "0.range.end"), int_at(summary, "devices.0.tensors.peak_time_ns"));
    cr_expect_lt(int_at(seen, "0.range.end"), int_at(summary, "duration_ns") / 4 * 3);
    cr_expect_geq(int_at(seen, "1.range.end"), int_at(summary, "duration_ns"));
}

Test(page_model, a_category_and_a_module_filter_together)
{
    page_of(PROGRAM "layers.py");
    json_t *const seen =
        browse("'click=#legend :text(\"gradients\")' 'button=By module' "
               "'click=#legend :text(\"AddmmBackward0\")' 'click=.condition' button=Segments");
    json_t *const rows = rows_where(at(seen, "0.sites"), "module", "AddmmBackward0");
    expect_int(int_at(seen, "1.flame.0.bytes"),
               peak_of(rows_by("category", "categories"), "category", "gradients"));
    expect_text(text_at(seen, "3.filter.conditions"), "gradients,AddmmBackward0");
    expect_int(int_at(seen, "3.filter.bytes"), sum_where(rows, "category", "gradients", "peak"));
    expect_text(text_at(seen, "4.filter.conditions"), "AddmmBackward0");
    expect_int(int_at(seen, "4.filter.bytes"), sum_where(rows, "category", "", "peak"));
    expect_text(text_at(seen, "5.filter.conditions"), "");
    expect_lacks(text_at(seen, "5.text"), "By module");
}

Test(page_model, the_figures_stay_exact_with_more_stacks_and_modules_than_there_is_room_for)
{
    page_of(PROGRAM "layers.py --classes 700");
    expect_peak_as_in_summary();
    /* With this many ranks, each has room for only a few sites. */
    sh_ok("mkdir ranks && for i in $(seq 64); do ln t.gtrace ranks/$i.gtrace; done && "
          "gputrace report -o page.html ranks");
    cr_expect_lt(page_bytes(), MAX_PAGE_BYTES);
    expect_categories_of_summary(at(browse(""), "0.legend"));
}

Test(page_model, a_peak_whose_events_were_dropped_keeps_its_categories)
{
    expect_status(traced(PROGRAM "layers.py --idle-tensors 20000"), 0);
    sh_ok("$T/keep/reroll t.gtrace rolled.gtrace 1 100 && mv rolled.gtrace t.gtrace && "
          "gputrace report -o page.html t.gtrace");
    json_t *const summary = at(sh_json("gputrace summary --format json t.gtrace"), "processes.0");
    cr_assert_gt(int_at(summary, "events_from_ns"),
                 int_at(summary, "devices.0.tensors.peak_time_ns"));
    expect_one_stack_in_two_categories(at(expect_peak_as_in_summary(), "sites"));
}

Test(page_model, tensors_from_before_a_checkpoint_leave_the_band_that_they_were_in)
{
    expect_status(traced(PROGRAM "layers.py --classes 20 --steps 41"), 0);
    sh_ok("mv t.gtrace whole.gtrace");
    /* These put the checkpoint in different parts of a step. The last step keeps its gradients. */
    for (int chunk_items = 400; chunk_items <= 700; chunk_items += 150) {
        sh_ok("rm -f t.gtrace; $T/keep/reroll whole.gtrace t.gtrace 100000 %d && "
              "gputrace report -o page.html t.gtrace",
              chunk_items);
        json_t *const seen = browse("'button=Whole run' button=End");
        expect_contains(text_at(seen, "0.text"), "keeps every event from");
        expect_categories_of_summary(at(seen, "0.legend"));
        cr_expect(json_is_false(at(seen, "1.hasNegativeBand")));
        expect_int(sum_where(at(seen, "2.legend"), "name", "temporaries", "bytes"), 0);
        expect_int(sum_where(at(seen, "2.legend"), "name", "gradients", "bytes"),
                   sum_where(at(seen, "2.legend"), "name", "parameters", "bytes"));
    }
}

Test(page_model, a_layer_with_no_class_in_the_trace_is_named_by_its_code)
{
    page_of(PROGRAM "layers.py --no-classes");
    expect_peak_as_in_summary();
    const char *const sites = json_dumps(at(browse("search=stage_0"), "1.sites"), 0);
    expect_contains(sites, "forward (stage_0.py:");
    expect_lacks(sites, "Stage0");
}

Test(page_model, tensors_that_are_freed_late_or_kept_are_explained_at_the_top)
{
    page_of(PROGRAM "keeps.py cycles");
    expect_contains(text_at(browse(""), "0.advice"), "released only by Python's cycle collector");
    sh_ok("rm t.gtrace");
    traced(PROGRAM "keeps.py outputs");
    sh_ok("gputrace report -o page.html t.gtrace");
    json_t *const seen = at(browse(""), "0");
    expect_text(text_at(seen, "advice"), "");
    expect_contains(text_at(seen, "findings.0"), "Linear: forward (linear.py");
}
