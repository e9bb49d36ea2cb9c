/* checkpointed: builds a trace with checkpoints, which may have rolled and may have been forged. */
#pragma once

#include "decoder/model/model.h"

/*
 * The input is a plan, and then items. The plan's steps cut the items into chunks, take
 * checkpoints, roll the file, and change a checkpoint's records or a header under valid checksums.
 *
 * Returns the model that a reader must end up with, or NULL if the plan has changed something.
 */
struct gt_model *write_checkpointed_trace(struct gt_span in);
