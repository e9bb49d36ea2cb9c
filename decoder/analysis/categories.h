/*
 * categories: what a PyTorch program's tensors are for, judged by their stacks and lifetimes.
 *
 * docs/reference/categories.md has the rules. What they do not settle is GT_OTHER.
 */
#pragma once

#include "decoder/model/model.h"

enum gt_category {
    GT_PARAMETERS,
    GT_GRADIENTS,
    GT_OPTIMIZER,
    GT_ACTIVATIONS,
    GT_TEMPORARIES,
    GT_OTHER,
    GT_CATEGORIES
};

/* As JSON has it, such as "optimizer", and as a sentence has it, such as "optimizer state". */
const char *gt_category_word(enum gt_category category);
const char *gt_category_text(enum gt_category category);

/* What is known of a tensor's lifetime; see decoder/model/lifetimes.h. */
enum gt_span_of_life { GT_LIVED_ON, GT_LIVED_BRIEFLY, GT_STILL_IN_PASS, GT_SPANS_OF_LIFE };

/* Judges the tensors of a model whose replay is over. */
struct gt_categoriser {
    struct gt_model *model;
    struct gt_table in_pass; /* private: by group, the live tensors that may yet be brief */
};

struct gt_categoriser gt_categoriser_begin(struct gt_model *model);
void gt_categoriser_end(struct gt_categoriser *categoriser);

/* This looks up the names of the group's stack, which can be slow. */
enum gt_category gt_category_of(const struct gt_categoriser *categoriser,
                                const struct gt_group *group, enum gt_span_of_life span);

/* For a tensor that is live in the model. */
enum gt_span_of_life gt_span_of_live_tensor(const struct gt_model *model,
                                            const struct gt_block *tensor);

/* Amounts of one group's tensors, by the span of their lives. */
struct gt_spans {
    struct gt_amount of[GT_SPANS_OF_LIFE];
};

/* These split gt_group_at, the group's `live`, and its `total`. */
struct gt_spans gt_spans_at(const struct gt_categoriser *categoriser, const struct gt_group *group,
                            enum gt_moment moment);
struct gt_spans gt_spans_live(const struct gt_categoriser *categoriser,
                              const struct gt_group *group);
struct gt_spans gt_spans_in_all(const struct gt_categoriser *categoriser,
                                const struct gt_group *group);
