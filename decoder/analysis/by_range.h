/* by_range: memory added up by the NVTX range in which it was allocated. */
#pragma once

#include "decoder/analysis/breakdown.h"
#include "decoder/model/model.h"

/* In place of a path, for what a rolled trace allocated before the events that it keeps. */
#define GT_DROPPED_RANGES "(before the kept events)"

struct gt_by_range {
    const int64_t *since_ns; /* blocks that were allocated before this are left out */

    /* Private. */
    const struct gt_model *model;
    bool has_resumed;                          /* a checkpoint has been restored in full */
    GT_LIST(const struct gt_block *) restored; /* its blocks, until then */
    struct gt_table accounts, by_block;
    struct gt_table segments; /* the blocks in `by_block` that are counted as segments */
    uint64_t peak_counts[GT_TIERS][1 + GT_MAX_DEVICES]; /* before the latest change */
};

/* Starts to observe the model. Call it before the replay, with zeros in the private members. */
void gt_by_range_begin(struct gt_by_range *sums, struct gt_model *model);

/*
 * Releases the sums and returns the rows, which the caller frees. If `ends_with_python`, "held"
 * means when the interpreter began to finalise.
 */
gt_breakdown gt_by_range_finish(struct gt_by_range *sums, bool ends_with_python);
