/* composition: what a device's tensors were for at the peak or at the last failure. */
#pragma once

#include "decoder/analysis/categories.h"
#include "decoder/symbols/stack.h"

struct gt_composition {
    uint64_t total_bytes, bytes[GT_CATEGORIES];

    uint64_t step_temporary_bytes; /* those of the temporaries that are the optimizer's */
    bool failed_in_step;           /* the request that failed was for one more of those */

    /* What the activations' stacks say of the program, for the sake of advice. */
    bool has_backward;              /* the process has run a backward pass on this device */
    bool is_inference;              /* most were made while generating text */
    bool is_checkpointed;           /* activation checkpointing is in use */
    uint64_t eager_attention_bytes; /* transformers' attention that keeps the whole matrix */

    /* Tensors that were later released only by Python's cycle collector. */
    struct gt_amount collected;
    const char *collected_site; /* where most of those were made */
};

struct gt_composition gt_composition_at(struct gt_model *model, int device, enum gt_moment moment);

/* Whether enough has a category for the split to say anything. */
bool gt_composition_is_known(const struct gt_composition *composition);

/* Whether the collected tensors are enough to be worth a reader's attention. */
bool gt_composition_is_freed_late(const struct gt_composition *composition);

/* The share of the total, in whole percent. */
unsigned gt_composition_percent(const struct gt_composition *composition, uint64_t bytes);

/* Such as "5.4 GiB, 72% of the peak, was released only by...". `whole` names the total. */
const char *gt_freed_late_text(const struct gt_composition *composition, const char *whole);

#define GT_FREED_LATE_ADVICE \
    "break the reference cycle that keeps those tensors, with weakref or del, or call " \
    "gc.collect() " \
    "after each step"
