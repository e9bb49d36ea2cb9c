/*
 * checkpoint: writes a model's state as records.
 *
 * Applying those records to a new model restores the state. From then on the two models give the
 * same results for the same items. A model that has already been given items ignores them.
 *
 * Observers see nothing while a model is being restored. Afterwards they are told of each live
 * block as if it had just begun, and then they get the GT_REC_CHECKPOINT_END record.
 */
#pragma once

#include "decoder/model/model.h"

/*
 * The version of the model's rules, which is stored in each checkpoint. Raise it with any change
 * that gives a different state for the same items. Readers then pass over older checkpoints
 * wherever the trace still has the events before them.
 */
#define GT_RULES_VERSION 2

void gt_model_save(struct gt_model *model, gt_record_sink *sink, void *context);

/*
 * Drops what no later item can need, such as the names of ranges that ended long ago. Without this,
 * a model that follows a program for weeks would keep growing.
 */
void gt_model_forget_unused(struct gt_model *model);

/* The same, but only once enough items have been applied since the last time. */
void gt_model_forget_now_and_then(struct gt_model *model);
