/* What the Python suites share. */
#pragma once

#include "tests/support/support.h"

#define PROGRAMS "tests/clients/python/programs/"
#define PACKAGES "env/lib/python3/site-packages"

static inline const char *need(const char *path, const char *what)
{
    if (sh("test -e %s", path).status)
        skip_for_want_of(what);
    return path;
}

static inline const char *prefix_of(const char *version)
{
    const char *const other_build = getenv("GPUTRACE_TRACED_BUILD");
    const char *const prefix =
        text_of("%s/python/%s", other_build ? other_build : "$SRC/build/outside", version);
    need(text_of("%s/bin/python3", prefix), text_of("Python %s", version));
    return prefix;
}

/* conda-forge's, which has the interpreter linked in, and is built with LTO and profiles. */
static inline const char *python(const char *version)
{
    return text_of("%s/bin/python3", prefix_of(version));
}

/* Puts the scripts in the test's folder, and the driver module among installed packages. */
static inline void install(void)
{
    sh_ok("mkdir -p " PACKAGES " && cp $SRC/" PROGRAMS "*.py . && mv driver.py " PACKAGES);
    setenv("PYTHONPATH", sh_ok("printf %%s $PWD/" PACKAGES).out, 1);
    setenv("PYTHONUTF8", "1", 1);
}

/* Runs a script that has `driver` imported and started. Its own text begins at line 2. */
static inline json_t *report_of(const char *command, const char *script)
{
    write_file("app.py", text_of("import driver; driver.start()\n%s", script));
    expect_status(traced("%s app.py", command), 0);
    return sh_json("gputrace leaks --format json t.gtrace");
}

/* The first frame that the text report shows. */
static inline const char *site_in(const char *traces)
{
    return sh("gputrace leaks %s | sed -n 's/^    //p' | head -1 | tr -d '\\n'", traces).out;
}

#define ON_VERSION(suite, name, minor) \
    Test(suite, name##_on_3_##minor) \
    { \
        name("3." #minor); \
    }

/* Makes a test for each version from the function that follows. */
#define TEST_EACH_VERSION(suite, name) \
    static void name(const char *version); \
    ON_VERSION(suite, name, 9) \
    ON_VERSION(suite, name, 10) \
    ON_VERSION(suite, name, 11) \
    ON_VERSION(suite, name, 12) \
    ON_VERSION(suite, name, 13) \
    ON_VERSION(suite, name, 14) \
    static void name(const char *version)
