/*
 * following: keeps a replay up to date with a trace that is still being written.
 *
 * It reads the trace's chunks and not its live file, so it lags by up to a second, and costs a few
 * system calls when nothing has happened.
 */
#pragma once

#include "decoder/replay/replay.h"

/* Starts from the newest checkpoint. Call it once, after adding any observers. */
void gt_follow_begin(struct gt_replay *replay);

/* Applies what is new. Once the process has ended, that includes its live file. */
void gt_follow_step(struct gt_replay *replay);

/* Whether it would be quicker to open the trace again, and start from a checkpoint. */
bool gt_follow_is_far_behind(const struct gt_replay *replay);

/* Whether the path now names another file than the replay's, as it does after a roll. */
bool gt_follow_has_new_file(const struct gt_replay *replay);
