/* What someone does who has just installed gputrace, and has no checkout. */
#pragma once

#include <stdlib.h>

#include "decoder/base/version.h"
#include "tests/support/support.h"

#define MAKE "make -s -C \"$SRC\" B=\"${T%%/*}\" "
#define EXAMPLE "$T/../demo/leaky_simulated"

static inline void become_a_new_user(void)
{
    const char *const home = strtok(sh_ok("mkdir home && echo $PWD/home").out, "\n");
    setenv("HOME", home, 1);
    unsetenv("XDG_CACHE_HOME");
    unsetenv("GPUTRACE_LIBRARY");
    unsetenv("MAKEFLAGS");
}

static inline const char *leaking_line(void)
{
    return text_of("leaky_simulated.c:%d", line_of("examples/leaky_simulated.c", "never freed"));
}

/* `command` is a path, quoted for the shell. */
static inline void expect_it_to_work(const char *command)
{
    expect_text(sh_ok("%s --version", command).out, "gputrace " GT_VERSION "\n");

    sh_ok("rm -f *.gtrace page.html && cp " EXAMPLE " app");
    const struct ran ran = sh("%s run -o t.gtrace --error-exitcode 9 -- ./app", command);
    expect_status(ran, 9);
    expect_contains(ran.err, leaking_line());

    sh_ok("GPUTRACE_OUTPUT=by_hand.gtrace LD_PRELOAD=$(%s --library) ./app", command);
    expect_contains(sh("%s leaks by_hand.gtrace", command).out, leaking_line());

    const struct ran later = sh("rm app && %s leaks t.gtrace", command);
    expect_status(later, 1);
    expect_contains(later.out, "32.0 MiB leaked in 8 blocks");
    expect_contains(later.out, leaking_line());

    sh_ok("%s report -o page.html t.gtrace", command);
    expect_status(sh("grep -q smooth_frame page.html"), 0);
}

/* Python finds the package, its plugin and its types, and the package finds `command`. */
static inline void expect_the_package_in(const char *python, const char *command)
{
    write_file("find.py", "import gputrace, importlib.metadata, importlib.resources\n"
                          "installed = importlib.metadata.distribution('gputrace')\n"
                          "(plugin,) = installed.entry_points\n"
                          "print(installed.version, plugin.group, plugin.name, plugin.value)\n"
                          "importlib.resources.files(gputrace).joinpath('py.typed').read_text()\n"
                          "gputrace.track().__enter__()\n");
    const struct ran ran = sh("PATH=/usr/bin:/bin %s find.py", python);
    expect_text(ran.out, GT_VERSION " pytest11 gputrace gputrace.pytest_plugin\n");

    /* With no recorder, the error names the command that came with the package. */
    expect_contains(ran.err, "NotRecordingError");
    expect_contains(ran.err, strtok(sh_ok("realpath %s", command).out, "\n"));
}

static inline void expect_notices_in(const char *folder)
{
    expect_status(sh("cmp $SRC/LICENSE %s/LICENSE && cmp $SRC/NOTICE %s/NOTICE", folder, folder),
                  0);
}
