/*
 * beneath: opens up a line of the user's, such as `model(batch)`, into the library code under it
 * that allocated the line's tensors.
 */
#pragma once

#include "decoder/analysis/holders.h"

#define GT_MAX_LINES_OF_FUNCTION 3

/* One function of a library, as one layer ran it. Its texts are kept texts. */
struct gt_library_part {
    const char *layer; /* or NULL */
    const char *function;
    const char *file; /* from its package's folder on */
    struct gt_amount amount;
    unsigned lines[GT_MAX_LINES_OF_FUNCTION]; /* those that held most come first; 0 for none */
    bool has_more_lines;
    bool moves_model; /* it is the function behind `model.to(device)` */
};

/* The parts that held most come first. The caller frees the list. */
typedef GT_LIST(struct gt_library_part) gt_library_parts;

/*
 * Returns the innermost Python frame under the user's line, or NULL. A model's own code says more
 * than the operator of PyTorch that it called, and a layer of torch.nn more than its function.
 */
const struct gt_frame *gt_frame_beneath_line(const struct gt_stack *stack);

/* Whether the line holds enough of the total for a report to open it up. */
bool gt_line_stands_out(const struct gt_holder *line, uint64_t total_bytes);

/*
 * Splits those of the holders that are tensors and belong to the line under that grouping. The
 * holders must not have been added up across stacks. The result is empty if no library's Python
 * code lies beneath the line.
 */
gt_library_parts gt_beneath_line(const gt_holders *holders, const struct gt_holder *line,
                                 enum gt_grouping grouping);
