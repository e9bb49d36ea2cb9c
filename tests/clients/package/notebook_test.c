/* %%gputrace in a real kernel, and pandas. The assertions are in programs/notebook.py. */
#include "tests/clients/package/package.h"

static void use_notebook(void)
{
    use_package();
    use_outside("notebook");
    const char *const folder = sh_ok("printf %%s $PWD").out;
    setenv("JUPYTER_DATA_DIR", folder, 1);
    setenv("IPYTHONDIR", folder, 1);
}

TestSuite(notebook, .init = use_notebook, .timeout = 300);

Test(notebook, the_magic_names_cells_lines_and_holders)
{
    expect_status(
        sh("LD_PRELOAD=$LIB python3 -S notebook.py the_magic_names_cells_lines_and_holders"), 0);
}

Test(notebook, without_the_recorder_the_magic_says_how_to_install_a_kernel)
{
    sh_ok("%s", sh_ok("python3 -S notebook.py "
                      "without_the_recorder_the_magic_says_how_to_start_jupyter")
                    .out);
    expect_contains(text_at(sh_json("cat kernels/gputrace/kernel.json"), "env.LD_PRELOAD"),
                    "/libgputrace.so");
}

Test(notebook, findings_and_events_load_for_pandas)
{
    expect_status(traced("python3 -S notebook.py make_a_trace"), 0);
    expect_status(sh("python3 -S notebook.py findings_and_events_load_for_pandas"), 0);
}
