/*
 * stack: the calling thread's stack, as an id in the trace. Our own frames are left out, and Python
 * frames take the place of the interpreter's.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* Loads what the full unwinder needs, so that no later call has to enter the loader. */
void gt_stack_prepare(unsigned max_depth);

/*
 * Returns the stack's id, or 0 if stacks are off. For a stack that it has seen before, it takes no
 * lock and makes no system call.
 */
uint32_t gt_stack_capture(void);

/* Call these around dlclose, after which other code may be loaded at the same addresses. */
void gt_stack_unload_begins(void);
void gt_stack_unload_ended(void);

/* Counts the calls of dlclose. What is known about an address of code holds until this changes. */
extern atomic_uint gt_stack_unloads;
