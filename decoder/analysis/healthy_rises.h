/* healthy_rises: the ways in which a correct program's memory rises just as a leak's does. */
#pragma once

#include "decoder/analysis/trend.h"

typedef GT_LIST(const struct gt_group *) gt_groups;

/* Fewer steps of work than this are what it takes just to make a block and fill it. */
#define GT_LITTLE_WORK 4

/* Set `model` and zero the rest, which is worked out when it is first needed. */
struct gt_healthy_rises {
    struct gt_model *model;
    struct gt_table model_calls;
};

/*
 * Whether the groups are a model or data set being loaded: blocks that are all kept, with little
 * other work between them.
 */
bool gt_is_loading(const struct gt_model *model, const gt_groups *groups,
                   const struct gt_series *series);

/*
 * Whether the group is part of a forward pass that ran only once. Activations pile up layer by
 * layer within one pass, and that is not growth.
 */
bool gt_is_in_only_forward_pass(struct gt_healthy_rises *rises, const struct gt_group *group);

/*
 * Whether the group belongs to the only backward pass, or to the optimizer's step after it. Those
 * make the gradients and the optimizer's state layer by layer.
 */
bool gt_is_in_only_training_step(const struct gt_model *model, const struct gt_group *group);

/* Whether many tensors get larger together, as they do when the inputs are sorted by length. */
bool gt_inputs_are_growing(const struct gt_healthy_rises *rises);

/*
 * Whether a Python library made these tensors for its own use, and had dropped them by the end.
 * Trainer.evaluate() gathers its predictions like that, and may well be a program's last act.
 */
bool gt_was_gathered_by_library(struct gt_model *model, const gt_groups *groups);

void gt_healthy_rises_release(struct gt_healthy_rises *rises);
