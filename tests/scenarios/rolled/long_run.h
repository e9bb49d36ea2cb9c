/* What the tests of programs/long_run.c share. */
#pragma once

#include <stdlib.h>

#include "tests/support/support.h"

#define LONG_RUN "$T/rolled/long_run"
#define PEAK_BYTES (1088 * MIB) /* the weights and the warm-up */

/* These are enough steps to pass 4 MiB, and to have several checkpoints. Every 100th leaks 1 MiB.
 */
#define STEPS 60000
#define LEAKS (STEPS / 100)

/* Makes t.gtrace a copy of one of the traces that rolled.mk records: "whole" or "rolled". */
static inline void use_long_run(const char *name)
{
    sh_ok("cp $T/rolled/%s.gtrace t.gtrace", name);
}

static inline int64_t number_from(const struct ran ran)
{
    return strtoll(ran.out, NULL, 10);
}
