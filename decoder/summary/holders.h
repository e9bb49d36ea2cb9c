/* holders: who held memory, by site and by library. */
#pragma once

#include <jansson.h>

#include "decoder/model/model.h"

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

json_t *gt_libraries_of(json_t *sites);
