/* That the frames in a trace are the ones that Python itself sees. */
#include "tests/clients/python/python.h"

TestSuite(python_frames, .timeout = 300, .init = install);

/* A finding's Python frames, and where it passed through C and back, as shapes.py writes them. */
static const char *outline_of(json_t *finding)
{
    const char *text = "";
    json_t *frame;
    size_t i;
    json_array_foreach(at(finding, "stack"), i, frame) {
        const char *const function = json_string_value(at(frame, "function"));
        if (json_is_true(at(frame, "python")))
            text = text_of("%s%s %s:%d\n", text, function, text_at(frame, "file"),
                           (int)int_at(frame, "line"));
        else if (function && !strcmp(function, "native_call_back"))
            text = text_of("%s%s\n", text, function);
    }
    return text;
}

static void expect_tracebacks(const char *command, const char *gil)
{
    const struct ran ran = traced("%s shapes.py %s", command, gil);
    cr_assert(!ran.status && !strstr(ran.err, "Traceback"), "%s", ran.err);
    json_t *const expected = json_loads(ran.out, 0, NULL), *finding;
    cr_assert_gt(json_object_size(expected), 50);
    json_t *const report = sh_json("gputrace leaks --format json t.gtrace");
    size_t i;
    json_array_foreach(at(report, "findings"), i, finding) {
        if (strcmp(text_at(finding, "type"), "leak"))
            continue;
        const char *const stack = outline_of(finding);
        json_t *const blocks = json_object_get(expected, stack);
        cr_assert_not_null(blocks, "Python saw no such stack, or it is two sites:\n%s", stack);
        cr_assert_eq(int_at(finding, "blocks"), json_integer_value(blocks), "split:\n%s", stack);
        json_object_del(expected, stack);
    }
    cr_expect_eq(json_object_size(expected), 0, "not in the trace: %s", json_dumps(expected, 0));
}

TEST_EACH_VERSION(python_frames, the_layout_is_that_of_the_real_headers)
{
    expect_status(sh("cc -w -I$SRC -isystem %s/include/python%s $SRC/" PROGRAMS
                     "layout.c && ./a.out",
                     prefix_of(version), version),
                  0);
}

TEST_EACH_VERSION(python_frames, stacks_equal_tracebacks_with_the_gil_held)
{
    expect_tracebacks(python(version), "held");
}

TEST_EACH_VERSION(python_frames, stacks_equal_tracebacks_with_the_gil_released)
{
    expect_tracebacks(python(version), "released");
}

TEST_EACH_VERSION(python_frames, stacks_equal_tracebacks_with_a_shared_libpython)
{
    const char *const prefix = prefix_of(version);
    write_file("main.c", "int Py_BytesMain(int, char **);\n"
                         "int main(int argc, char **argv) { return Py_BytesMain(argc, argv); }\n");
    sh_ok("cc main.c -o python3 -L%1$s/lib -Wl,-rpath,%1$s/lib -lpython%2$s", prefix, version);
    expect_tracebacks(text_of("PYTHONHOME=%s ./python3", prefix), "released");
}

Test(python_frames, stacks_equal_tracebacks_with_the_stripped_python_of_the_system)
{
    expect_tracebacks(need("/usr/bin/python3", "the system's Python"), "released");
}

/* The functions take turns at one address, and allocate from the same instruction. */
#define ONE_AFTER_ANOTHER \
    "def allocate():\n" \
    "    driver.leak(256)\n" \
    "def run(first):\n" \
    "    addresses = set()\n" \
    "    for n in range(first, first + 20):\n" \
    "        code = allocate.__code__.replace(co_name=f'f{n}')\n" \
    "        addresses.add(id(code))\n" \
    "        exec(code)\n" \
    "        del code\n" \
    "    assert len(addresses) < 20\n"

TEST_EACH_VERSION(python_frames, a_reused_address_gets_its_new_name_and_python_is_left_as_it_was)
{
    write_file("app.py", "import ctypes, types\n"
                         "def code_type_slots():\n"
                         "    return ctypes.string_at(id(types.CodeType) + 32, 128)\n"
                         "original = code_type_slots()\n"
                         "import driver; driver.start()\n" ONE_AFTER_ANOTHER "run(0)\n"
                         "assert code_type_slots() == original\n");
    expect_status(traced("%s app.py", python(version)), 0);
    expect_int(count_at(sh_json("gputrace leaks --format json t.gtrace"), "findings"), 20);
}

/* Through C at every level, which takes several native frames for each Python frame. */
#define RECURSION \
    "class Level:\n" \
    "    def __call__(self, n):\n" \
    "        self(n - 1) if n else driver.leak(256)\n" \
    "Level()(%d)\n"

TEST_EACH_VERSION(python_frames, the_interpreter_takes_none_of_the_stack_depth)
{
    json_t *report = report_of(python(version), text_of(RECURSION, 100));
    expect_contains(outline_of(at(report, "findings.0")), "app.py:5\n");

    report =
        report_of(text_of("GPUTRACE_STACK_DEPTH=12 %s", python(version)), text_of(RECURSION, 100));
    size_t depth = 0, i;
    json_t *frame;
    json_array_foreach(at(report, "findings.0.stack"), i, frame)
        depth += json_is_false(at(frame, "inlined"));
    expect_int(depth, 12);
    expect_contains(outline_of(at(report, "findings.0")), "app.py:4\n");
    expect_contains(sh("gputrace leaks t.gtrace").out, "cut off at GPUTRACE_STACK_DEPTH");
}

Test(python_frames, a_very_long_name_is_cut_between_characters)
{
    json_t *const report =
        report_of(python("3.12"), "code = compile('driver.leak(256)', '模' * 100000, 'exec')\n"
                                  "exec(code.replace(co_name='a\\0\\ud800b'))\n");
    const char *const stack = outline_of(at(report, "findings.0"));
    expect_contains(stack, "a\xef\xbf\xbd\xef\xbf\xbd"
                           "b 模模");
    expect_contains(stack, "模:1\n<module> ");
}

Test(python_frames, a_greenlet_has_its_own_frames_and_none_of_the_one_that_started_it)
{
    json_t *const report = report_of(
        python("3.13"), "import ctypes, greenlet\n"
                        "def work():\n"
                        "    while True:\n"
                        "        driver.leak(256)\n"
                        "        main.switch()\n"
                        "main, worker = greenlet.getcurrent(), greenlet.greenlet(work)\n"
                        "switch = ctypes.CFUNCTYPE(None)(lambda: worker.switch() and None)\n"
                        "driver.native.native_call_back(switch)\n"
                        "worker.switch()\n"
                        "sorted([1], key=worker.switch)\n");
    expect_int(count_at(report, "findings"), 1);
    expect_int(int_at(report, "findings.0.blocks"), 3);
    cr_expect(strstr(outline_of(at(report, "findings.0")), "app.py:5\n"));
    const size_t depth = count_at(report, "findings.0.stack");
    expect_text(text_at(report, text_of("findings.0.stack.%zu.function", depth - 1)), "work");
}
