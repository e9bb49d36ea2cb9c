/* What the suites of the Python package share. They use the package from the checkout. */
#pragma once

#include "tests/clients/python/python.h"

#define OWN_PROGRAMS "tests/clients/package/programs/"

/* Puts a folder of build/outside on Python's path. */
static inline void use_outside(const char *folder)
{
    need(text_of("$SRC/build/outside/%s", folder), text_of("build/outside/%s", folder));
    setenv("PYTHONPATH", sh_ok("printf %%s $PYTHONPATH:$SRC/build/outside/%s", folder).out, 1);
}

/* Copies the programs to the test's folder. The stand-ins for PyTorch become installed packages. */
static inline void use_package(void)
{
    sh_ok("mkdir -p " PACKAGES " && cp $SRC/" PROGRAMS "{driver,tensors,buffers}.py " PACKAGES
          " && cp $SRC/" OWN_PROGRAMS "*.py .");
    setenv("PYTHONPATH", sh_ok("printf %%s $SRC/python:$PWD/" PACKAGES).out, 1);
    setenv("PYTHONDONTWRITEBYTECODE", "1", 1);
    setenv("GPUTRACE_QUIET", "1", 1);
}

/* Runs the function of programs/FILE.py that has the test's name. Its assertions are the test. */
#define SCENE(suite, file, name) \
    Test(suite, name) \
    { \
        expect_status(traced("python3 -S " #file ".py " #name), 0); \
    }
