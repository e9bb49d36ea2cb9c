/* snapshot: packs the state of a follower's model as a checkpoint. */
#pragma once

#include "preload/checkpoint/follower.h"

/* Call it only after a step that gave GT_FOLLOWED. The caller frees the body. */
struct gt_packed_checkpoint gt_snapshot_take(const struct gt_follower *follower);
