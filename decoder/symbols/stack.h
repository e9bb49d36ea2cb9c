/*
 * stack: a trace's call stacks, with function names and source lines.
 *
 * The session keeps one object for all stacks that have the same functions and lines, whatever
 * trace, process or return addresses they came from. So callers can compare stacks by address.
 */
#pragma once

#include <jansson.h>

#include "decoder/model/catalog.h"
#include "decoder/symbols/frame.h"

struct gt_stack {
    gt_frames frames; /* innermost first */
    size_t user;      /* the index of the frame that a report leads with */
    bool is_truncated;
    bool is_backward_step; /* on autograd's own thread, whose outer frames tell a user nothing */
    const char *site;      /* that frame as text */
    const char *library;   /* the module that called CUDA */
    gt_texts problems;     /* why names or lines are missing */
};

/* Returns the empty stack for id 0, and for an id whose definition is missing from the trace. */
const struct gt_stack *gt_stack_resolve(struct gt_catalog *catalog, uint32_t id);
const struct gt_stack *gt_stack_empty(void);

json_t *gt_stack_json(const struct gt_stack *stack);

/* Prints the leading frame and those of its callers that are the user's. */
void gt_stack_print(FILE *out, const struct gt_stack *stack, const char *indent, size_t max_frames);
