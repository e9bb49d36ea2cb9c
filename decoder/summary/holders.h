/* holders: who held memory, by site and by library. */
#pragma once

#include <jansson.h>

#include "decoder/model/model.h"

/* Memory that may be added up. Tensors lie inside the device's. */
enum gt_tier { GT_NO_TIER, GT_DEVICE_TIER, GT_TENSOR_TIER, GT_HOST_TIER, GT_TIERS };
enum gt_tier gt_tier_of(const struct gt_group *group);

struct gt_holders {
    struct gt_model *model;
    json_t *sites; /* by a key that merges stacks which read the same */
    gt_texts *problems;
};

struct gt_holders gt_holders_begin(struct gt_model *model, gt_texts *problems);
void gt_holders_add(struct gt_holders *holders, const struct gt_group *group,
                    struct gt_amount amount);

/* An array, largest first by "bytes" or "blocks". The holders are used up. */
json_t *gt_holders_finish(struct gt_holders *holders, const char *order, size_t limit);

/* Such an array for a moment. A negative device stands for all. */
json_t *gt_holders_at(struct gt_model *model, gt_texts *problems, enum gt_moment moment,
                      enum gt_tier tier, int device);

/* The same added up by library, and by the user's line, whatever it called. */
json_t *gt_libraries_of(json_t *sites);
json_t *gt_lines_of(const json_t *sites);
