/* thread: runs the keeper of this process's trace in the background. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Call it once the trace is open, with no lock held. With keep_bytes of 0 the trace never rolls. */
void gt_checkpoints_start(uint64_t keep_bytes);

/* Pauses the keeper when the process is about to end or to exec. It is signal-safe. */
void gt_checkpoints_pause(bool is_paused);
