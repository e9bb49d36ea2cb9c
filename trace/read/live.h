/* live: a private copy of a live file, and the items in it. */
#pragma once

#include "trace/read/unpack.h"

/*
 * Returns 0, -ENOENT if the trace has no live file, or -EILSEQ if that is damaged. From `packed` up
 * the copy is whole even when the writer is running. It has the form of format 1, whatever the
 * file's format. The caller frees it.
 */
int gt_live_copy(const char *live_path, uint64_t trace_id, struct gt_ring **ring);

/*
 * Delivers the items from first_seq on. An empty slot is skipped. With stop_at_gap, the reading
 * ends at the first slot that a running writer may still change.
 */
enum gt_unpack_result gt_live_unpack(struct gt_ring *ring, uint64_t first_seq, bool stop_at_gap,
                                     gt_item_sink *sink, void *context);
