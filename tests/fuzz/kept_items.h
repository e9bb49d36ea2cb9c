/* kept_items: copies of items, such as a checkpoint's records, to be changed or used twice. */
#pragma once

#include "decoder/model/model.h"

/* `item` points to the rest. */
struct kept_item {
    struct gt_item item;
    struct gt_event event;
    struct gt_record record;
    char text[];
};

typedef GT_LIST(struct kept_item *) kept_items;

struct kept_item *copy_item(const struct gt_item *item);

/* The items that these bytes stand for. Every call has returned, and no sum of sizes overflows. */
kept_items keep_generated_items(struct gt_span in);

/* The records of a checkpoint of the model. */
kept_items keep_checkpoint(struct gt_model *model);

void release_items(kept_items *items);
