/*
 * lifetimes: how the tensors of each group ended, which says what they were for.
 *
 * A training step is a series of passes: forward, backward, and the optimizer's step. One stack of
 * the backward pass may make both gradients and temporaries, and only a tensor's end tells them
 * apart. A temporary is "brief": the thread that made it frees it before the next pass begins.
 */
#pragma once

#include "decoder/model/model.h"

/* Call these when a tensor has begun, and before a free ends it. */
void gt_lifetimes_on_begin(struct gt_model *model, const struct gt_block *tensor);
void gt_lifetimes_on_free(struct gt_model *model, struct gt_block *tensor,
                          const struct gt_event *free);

struct gt_lifetimes *gt_lifetimes_ensure(struct gt_group *group);

/* Whether a live tensor may yet turn out to be brief, because its pass is not known to be over. */
bool gt_tensor_may_be_brief(const struct gt_model *model, const struct gt_block *tensor);

/* Whether a live tensor had been allocated by that moment. */
bool gt_tensor_existed_at(const struct gt_model *model, const struct gt_block *tensor,
                          enum gt_moment moment);

/* The part of gt_group_at that has since ended in this way. */
struct gt_amount gt_ended_at(const struct gt_model *model, const struct gt_group *group,
                             enum gt_fate fate, enum gt_moment moment);

/* All of the group's tensors that have ended in this way. */
struct gt_amount gt_ended_in_all(const struct gt_group *group, enum gt_fate fate);

/* Whether Python's cycle collector has freed any tensor. */
bool gt_model_has_collected(const struct gt_model *model);
