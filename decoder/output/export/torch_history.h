/*
 * torch_history: retells a trace as the work of one caching allocator, which is all that PyTorch's
 * viewer can show. Every block lies in a segment there, so memory that the program got straight
 * from CUDA becomes a segment with one block that fills it.
 */
#pragma once

#include "decoder/output/export/export.h"
#include "decoder/output/export/journal.h"

/* The viewer's own name for a block that has no category. */
#define GT_UNKNOWN_CATEGORY "unknown"

struct gt_torch_history {
    struct gt_journal journal;
    struct gt_replay replay; /* whose catalog has the journal's stacks */
    bool has_categories;     /* the purpose of some tensor is known */
};

/* The job must have been surveyed. Release the history if this succeeds. */
bool gt_torch_history_read(struct gt_torch_history *history, struct gt_export *job,
                           struct gt_error *error);
void gt_torch_history_release(struct gt_torch_history *history);
