/*
 * interpreter: finds the CPython in this process when a native stack first passes through it. So
 * Python may be loaded at any time and in any scope, and programs without it pay nothing.
 *
 * If an interpreter's frames cannot be read, a note in the trace says so, and it is treated as
 * ordinary native code.
 */
#pragma once

#include "preload/python/layout.h"
#include "preload/stack/frame_rule.h"
#include "preload/stack/modules.h"

/* What a native frame is to Python. */
enum gt_python_role {
    GT_NOT_PYTHON,
    GT_PYTHON_PLUMBING,  /* other code of the interpreter, which stacks leave out */
    GT_PYTHON_EVALUATOR, /* runs one or more Python frames, which take its place */
    GT_PYTHON_GREENLET,  /* starts a greenlet; the frames beyond it belong to another one */
};

/* Returns the role of the frame that makes a call at `address`, which `rule` covers. */
enum gt_python_role gt_python_role_of(const struct gt_module *module, uintptr_t address,
                                      const struct gt_frame_rule *rule);

/* NULL until an interpreter is found. */
const struct gt_python_layout *gt_python_layout(void);

/*
 * Sets *frame to the calling thread's innermost frame, or to NULL. That frame and its callers
 * cannot change while the thread is in a hook, with or without the GIL. Returns false while Python
 * is finalising, when no frame may be read.
 */
bool gt_python_innermost_frame(const struct gt_python_layout *layout, const char **frame);

/* Whether the interpreter is finalising, or has been finalised or unloaded. */
bool gt_python_has_begun_to_end(void);

/* The calling thread's state, or NULL. Like the next one, it needs an interpreter to be found. */
const char *gt_python_thread_state(void);

struct gt_python_gc_offsets {
    uint32_t state;      /* of the cycle collector, within the interpreter's */
    uint32_t collecting; /* within that; 0 if unknown */
};
struct gt_python_gc_offsets gt_python_gc_offsets(void);

void gt_python_forget_module(const struct gt_module *module);
