/* The classes of modules and the frees of the cycle collector, on each version of Python. */
#include "tests/clients/python/python.h"

static void install_with_tensors(void)
{
    install();
    sh_ok("mv tensors.py " PACKAGES "; mkdir -p " PACKAGES "/torch/nn/modules");
    write_file(PACKAGES "/torch/nn/modules/module.py", "class Module:\n"
                                                       "    def _wrapped_call_impl(self, *args):\n"
                                                       "        return self._call_impl(*args)\n"
                                                       "    def _call_impl(self, *args):\n"
                                                       "        return self.forward(*args)\n"
                                                       "    __call__ = _wrapped_call_impl\n");
}

TestSuite(python_tensors, .timeout = 300, .init = install_with_tensors);

static json_t *summary_of(const char *version, const char *script, int status)
{
    write_file("app.py",
               text_of("import driver; driver.start(); import gc; from tensors import Tensor\n%s",
                       script));
    expect_status(traced("SIM_DEVICE_BYTES=$((1330 << 20)) %s app.py", python(version)), status);
    sh_ok("rm -r app.py");
    return sh_json("gputrace summary --by module --format json t.gtrace");
}

/* The two subclasses run the same code from the same line, and so differ only in their names. */
TEST_EACH_VERSION(python_tensors, a_module_is_named_by_its_own_class)
{
    json_t *const summary = summary_of(version,
                                       "from torch.nn.modules.module import Module\n"
                                       "class Base(Module):\n"
                                       "    def forward(self, mib): return Tensor(mib)\n"
                                       "class Wide(Base): pass\n"
                                       "class Schm\xc3\xa4ler(Base): pass\n"
                                       "layers = (Wide(), 8), (Schm\xc3\xa4ler(), 2), (Wide(), 8)\n"
                                       "kept = [layer(mib) for layer, mib in layers], Tensor(1)\n",
                                       0);
    expect_int(count_at(summary, "modules"), 3);
    expect_text(text_at(summary, "modules.0.module"), "Wide");
    expect_int(int_at(summary, "modules.0.at_peak_bytes"), 16 * MIB);
    expect_text(text_at(summary, "modules.1.module"), "Schm\xc3\xa4ler");
    expect_int(int_at(summary, "modules.1.held_bytes"), 2 * MIB);
    cr_expect(json_is_null(at(summary, "modules.2.module")));
}

TEST_EACH_VERSION(python_tensors, a_namesake_of_the_modules_caller_with_no_self_is_harmless)
{
    json_t *const summary = summary_of(version,
                                       "def _wrapped_call_impl(): return Tensor(1)\n"
                                       "kept = [_wrapped_call_impl()]\n"
                                       "def _wrapped_call_impl(self):\n"
                                       "    del self\n"
                                       "    return Tensor(2)\n"
                                       "kept.append(_wrapped_call_impl(object()))\n",
                                       0);
    expect_int(int_at(summary, "modules.0.held_bytes"), 3 * MIB);
    expect_lacks(json_dumps(summary, 0), "\"class\"");
}

#define NODE \
    "class Node:\n" \
    "    def __init__(self):\n" \
    "        self.data, self.me = Tensor(16), self\n"

static int64_t freed_late_bytes(json_t *summary)
{
    return int_at(summary, "processes.0.devices.0.tensors.peak_composition.freed_late_bytes");
}

TEST_EACH_VERSION(python_tensors, only_what_the_collector_frees_is_freed_late)
{
    json_t *const summary = summary_of(version,
                                       NODE "gc.disable()\n"
                                            "for _ in range(3):\n"
                                            "    batch = [Tensor(4) for _ in range(4)]\n"
                                            "    for _ in range(3): Node()\n"
                                            "    batch.clear()\n"
                                            "    gc.collect()\n",
                                       0);
    expect_int(freed_late_bytes(summary), 48 * MIB);
    expect_contains(sh("gputrace leaks t.gtrace").out,
                    "48.0 MiB, 75% of the peak, was released only by Python's cycle collector, "
                    "most of it from __init__ (app.py:4)");
    json_t *const rows = parse_csv(sh_ok("gputrace csv t.gtrace").out);
    expect_int(json_array_size(rows_where(rows, "flags", "collected")), 9);
}

/* The high threshold keeps the collector from running before Python finalises. */
TEST_EACH_VERSION(python_tensors, garbage_that_fills_the_device_is_the_cause)
{
    summary_of(version, NODE "gc.set_threshold(10 ** 8)\nwhile True: Node()\n", 1);
    json_t *const finding = at(sh_json("gputrace leaks --format json t.gtrace"), "findings.0");
    expect_int(int_at(finding, "composition.freed_late_bytes"), GIB);
    expect_contains(text_at(finding, "explanation"), "freed late");
    expect_contains(text_at(finding, "advice"), "reference cycle");
}

TEST_EACH_VERSION(python_tensors, cycles_that_are_in_use_until_the_end_are_not_freed_late)
{
    static const char *const beginnings[] = { "", "gc.disable()\n" };
    for (size_t i = 0; i < sizeof beginnings / sizeof *beginnings; i++) {
        sh_ok("rm -f t.gtrace");
        json_t *const summary = summary_of(
            version, text_of(NODE "%skept = []\nwhile True: kept.append(Node())\n", beginnings[i]),
            1);
        expect_int(freed_late_bytes(summary), 0);
        expect_contains(text_at(summary, "processes.0.out_of_memory.explanation"), "kept growing");
    }
}
