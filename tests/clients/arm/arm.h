/* What the suites for Arm share. They run the cross-build under qemu. */
#pragma once

#include <stdlib.h>
#include <sys/resource.h>

#include "tests/support/support.h"

/* Each program in $ARM starts itself under qemu. $T, $SIM and $LIB are Arm's too; `gputrace` is
 * not. */
static inline void use_arm(void)
{
    if (strcmp(sh_ok("uname -m").out, "x86_64\n"))
        skip_on_this_machine("x86-64, since on Arm the other suites test the same without qemu");
    const struct ran found = sh("cd $T/../aarch64/emulated && printf %%s \"$PWD\"");
    if (found.status)
        skip_for_want_of("the cross-compiler and libraries for Arm");
    setenv("HOST_T", getenv("T"), 1);
    setenv("ARM", found.out, 1);
    setenv("GPUTRACE_TRACED_BUILD", found.out, 1);
    setenv("T", text_of("%s/tests", found.out), 1);
    setenv("SIM", text_of("%s/sim", found.out), 1);
    setenv("LD_LIBRARY_PATH", getenv("SIM"), 1);
    setenv("LIB", realpath(text_of("%s/libgputrace.so", found.out), NULL), 1);
    setenv("GPUTRACE_LIBRARY", getenv("LIB"), 1);
    setenv("QEMU_LD_PREFIX", text_of("%s/root", found.out), 1);
    /* It has pointer authentication and BTI. qemu's own kind of signature is faster than Arm's. */
    setenv("QEMU_CPU", "max,pauth-impdef=on", 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
}

static inline void need_outside(const char *path, const char *what)
{
    if (sh("test -e $SRC/build/outside/%s", path).status)
        skip_for_want_of(what);
}
