/* Which frame a report leads with, and the gate's rules on Python frames. */
#include "tests/clients/python/python.h"

TestSuite(python_reports, .timeout = 300, .init = install);

#define VERSION "3.12"
#define LOADER \
    "def load():\n" \
    "    driver.leak(256)\n" \
    "load()\n"

Test(python_reports, the_users_line_leads_and_the_rest_is_folded)
{
    json_t *const report =
        report_of(python(VERSION), "import runpy\n"
                                   "open('inner.py', 'w').write('driver.leak(1)')\n"
                                   "runpy.run_path('inner.py', globals())\n");
    const struct ran ran = sh("gputrace leaks t.gtrace");
    expect_contains(ran.out, " in _ctypes.cpython-312-x86_64-linux-gnu.so\n"
                             "    <module> (inner.py:1)\n"
                             "    <module> (app.py:4)\n");
    expect_lacks(text_of("%s%s", ran.out, ran.err), "with -g");
    const char *const stack = json_dumps(at(report, "findings.0.stack"), 0);
    expect_contains(stack, "site-packages/driver.py");
    expect_contains(stack, "runpy");
    cr_expect(json_is_false(at(report, "findings.0.stack.0.python")));
}

Test(python_reports, the_interpreter_and_the_scripts_are_not_needed_to_read_a_trace)
{
    const char *const prefix = prefix_of(VERSION);
    sh_ok("strip -o python3 %1$s/bin/python3 && cp $T/python/libnative.so " PACKAGES, prefix);
    report_of(text_of("NATIVE=$PWD/" PACKAGES "/libnative.so PYTHONHOME=%s ./python3", prefix),
              "driver.native.native_allocate(256)\n");
    const struct ran ran = sh("rm -r python3 env *.py; gputrace leaks t.gtrace 2>&1");
    expect_contains(ran.out, " in libnative.so\n    <module> (app.py:2)\n");
    expect_lacks(ran.out, "cannot be read");
}

Test(python_reports, the_users_own_extension_leads)
{
    report_of(python(VERSION), "driver.native.native_allocate(256)\n");
    expect_contains(sh("gputrace leaks t.gtrace").out,
                    text_of("native.c:%d)\n    <module> (app.py:2)\n",
                            line_of(PROGRAMS "native.c", "native allocation")));
}

Test(python_reports, an_installed_application_leads_with_its_own_line)
{
    sh_ok("mkdir env/bin " PACKAGES "/{server,torch} && cp $T/python/libnative.so " PACKAGES);
    write_file(PACKAGES "/torch/__init__.py", "import driver\n"
                                              "def empty():\n"
                                              "    driver.start()\n"
                                              "    driver.native.native_allocate(256)\n");
    write_file(PACKAGES "/server/__init__.py", "import torch\n"
                                               "def main():\n"
                                               "    torch.empty()\n");
    write_file(PACKAGES "/server/__main__.py", "import server\nserver.main()\n");
    write_file("env/bin/serve", "import server\nserver.main()\n");
    const char *const ways[] = {
        "-m server", "env/bin/serve",
        ("-c 'import multiprocessing as m, server; p = m.get_context(\"spawn\").Process("
         "target=server.main); p.start(); p.join()'")
    };
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        expect_status(
            traced("NATIVE=$PWD/" PACKAGES "/libnative.so %s %s", python(VERSION), ways[i]), 0);
        json_t *const rows = parse_csv(sh_ok("gputrace csv t.gtrace").out);
        expect_text(text_at(rows_where(rows, "event", "alloc"), "0.site"),
                    "main (" PACKAGES "/server/__init__.py:3)");
    }
}

Test(python_reports, a_packages_own_thread_leads_with_its_native_frame)
{
    sh_ok("strip -g -o " PACKAGES "/libnative.so $T/python/libnative.so");
    report_of(text_of("NATIVE=$PWD/" PACKAGES "/libnative.so %s", python(VERSION)),
              "driver.native.native_allocate_on_new_thread()\n");
    const char *const text = sh("gputrace leaks t.gtrace 2>&1").out;
    expect_contains(text, "\n    native_allocate (libnative.so+0x");
    expect_contains(text, "\n    native_thread (libnative.so+0x");
    expect_lacks(text, "app.py");
    expect_lacks(text, "with -g");
}

Test(python_reports, an_autograd_thread_leads_with_the_backward_step)
{
    write_file("engine.cc",
               "#include <thread>\n"
               "extern \"C\" int cuCtxGetCurrent(void **), cuCtxSetCurrent(void *),\n"
               "    cuMemAlloc_v2(void **, unsigned long);\n"
               "namespace at { void empty() { void *p; cuMemAlloc_v2(&p, 256); }\n"
               "               void mm() { empty(); } }\n"
               "namespace torch::autograd::generated {\n"
               "    struct MmBackward0 { static void apply() { at::mm(); } }; }\n"
               "extern \"C\" void backward() {\n"
               "    void *c; cuCtxGetCurrent(&c);\n"
               "    std::thread([c] { cuCtxSetCurrent(c); at::mm();\n"
               "        torch::autograd::generated::MmBackward0::apply(); }).join(); }\n");
    sh_ok("c++ -std=c++17 -shared -fPIC engine.cc -o " PACKAGES "/libengine.so -L$SIM -lcuda");
    report_of(text_of("NATIVE=$PWD/" PACKAGES "/libengine.so %s", python(VERSION)),
              "driver.native.backward()\n");
    json_t *const rows =
        rows_where(parse_csv(sh_ok("gputrace csv t.gtrace").out), "event", "alloc");
    expect_contains(text_at(rows, "0.site"), "at::mm() (");
    expect_text(text_at(rows, "1.site"), "MmBackward0 (backward pass)");
}

static int status_with(const char *rules)
{
    write_file("rules", rules);
    return sh("gputrace leaks --suppressions rules t.gtrace").status;
}

#define ENTRY(frames) "{\nname\nMemcheck:Leak\n" frames "\n}\n"

Test(python_reports, suppressions_match_functions_files_and_lines)
{
    report_of(python(VERSION), LOADER);
    expect_int(status_with(ENTRY("fun:load\nfun:<module>")), 0);
    expect_int(status_with(ENTRY("fun:cuMemAlloc*\nfun:leak\nfun:load")), 0);
    expect_int(status_with(ENTRY("src:app.py:3")), 0);
    expect_int(status_with(ENTRY("src:*/site-packages/driver.py")), 0);
    expect_int(status_with("leak:^load$\n"), 0);
    expect_int(status_with("leak:app.py\n"), 0);
    expect_int(status_with(ENTRY("src:app.py:2")), 1);
    expect_int(status_with(ENTRY("fun:save")), 1);
    expect_int(status_with("leak:other.py\n"), 1);
}

Test(python_reports, generated_rules_and_baselines_outlast_an_edit_and_another_version)
{
    report_of(python("3.9"), "def 読む():\n    driver.leak(256)\n読む()\n");
    sh("gputrace leaks --gen-suppressions t.gtrace >rules");
    sh("gputrace leaks --format json t.gtrace >baseline");
    const char *const options[] = { "--suppressions rules", "--baseline baseline" };

    report_of(python("3.14"), "\n\ndef 読む():\n\n    driver.leak(256)\n読む()\n");
    for (size_t i = 0; i < 2; i++)
        expect_status(sh("gputrace leaks %s t.gtrace", options[i]), 0);

    expect_status(traced("%s $(cp app.py other.py; echo other.py)", python("3.14")), 0);
    for (size_t i = 0; i < 2; i++)
        expect_status(sh("gputrace leaks %s t.gtrace", options[i]), 1);
}
