/* thread: runs the keeper of this process's trace in the background. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Call it once the trace is open, with no lock held. With keep_bytes of 0 the trace never rolls. */
void gt_checkpoints_start(uint64_t keep_bytes);

struct gt_model;
typedef void gt_model_borrower(struct gt_model *model, void *context);

/*
 * Has the keeper's thread call `borrow` with a model of all that has been recorded, and waits for
 * that. Returns false if the keeper has stopped, or if the time runs out, in which case `borrow`
 * may still run. A process may call this once. It takes no lock and calls no malloc.
 */
bool gt_checkpoints_lend_model(gt_model_borrower *borrow, void *context, unsigned limit_ms);

/* Pauses the keeper when the process is about to end or to exec. It is signal-safe. */
void gt_checkpoints_pause(bool is_paused);
