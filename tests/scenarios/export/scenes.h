/* What the tests of the exports share. programs/scenes.c has the scenes that they trace. */
#pragma once

#include "tests/support/support.h"

#define SLOW_MACHINE_SECONDS 300

static const char *const formats[] = { "rmm",    "massif",         "callgrind", "perfetto",
                                       "folded", "torch-snapshot", NULL };

static inline void trace_scene(const char *settings, const char *scene)
{
    const struct ran ran = traced("%s $T/export/scenes %s", settings, scene);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
}
