/*
 * tensor_labels: the category of each tensor at the moment when it is allocated.
 *
 * A category can depend on how the tensor will end. So whatever shows categories over time needs
 * the whole trace to have been read before. The labels take a few bits for each item at most.
 */
#pragma once

#include "decoder/analysis/categories.h"

struct gt_tensor_labels;

/*
 * `finished` is the model of a replay of this trace, and must outlive the labels. The trace is read
 * once more only if some stack made both brief and lasting tensors.
 */
struct gt_tensor_labels *gt_tensor_labels_read(const char *path, struct gt_model *finished);
void gt_tensor_labels_destroy(struct gt_tensor_labels *labels);

/* For a tensor of any replay of the trace. It gives the same answer throughout the tensor's life.
 */
enum gt_category gt_tensor_label(const struct gt_tensor_labels *labels,
                                 const struct gt_block *tensor);

/*
 * For a group of any replay of the trace: a set of bits, 1 << category, for the labels that its
 * tensors have. It is never empty.
 */
unsigned gt_group_labels(const struct gt_tensor_labels *labels, const struct gt_group *group);

/* The label of most of the group's bytes, for where its tensors cannot be told apart. */
enum gt_category gt_group_label(const struct gt_tensor_labels *labels,
                                const struct gt_group *group);
