/* live_buffers: reads a live file of format 2, and merges its buffers into a ring of format 1. */
#pragma once

#include "trace/format/format.h"

/* Fills in a ring that is all zeros. Returns false if the file is damaged. It may be in use. */
bool gt_live_merge_buffers(int fd, struct gt_ring *ring);
