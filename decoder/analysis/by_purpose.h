/* by_purpose: tensors added up by category, or by the layer of the model that made them. */
#pragma once

#include "decoder/analysis/breakdown.h"
#include "decoder/analysis/categories.h"

struct gt_by_purpose {
    enum gt_by by;
    const int64_t *since_ns; /* NULL, or else tensors that were allocated before it are left out */

    /* Private. */
    struct gt_model *model;
    struct gt_table recent; /* by group; used only with since_ns */
};

/* Call it before the replay, with zeros in the private members. */
void gt_by_purpose_begin(struct gt_by_purpose *sums, struct gt_model *model);

/*
 * Releases the sums and returns the rows, which the caller frees. If `ends_with_python`, "held"
 * means when the interpreter began to finalise.
 */
gt_breakdown gt_by_purpose_finish(struct gt_by_purpose *sums, bool ends_with_python);

/* The name of the row that has the group's tensors by module, or NULL for those outside any. */
const char *gt_layer_of_group(struct gt_model *model, const struct gt_group *group);
