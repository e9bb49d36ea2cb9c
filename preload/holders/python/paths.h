/* paths: joins the labels from a root to a node. All the items of one list share one path. */
#pragma once

#include "preload/holders/python/walk.h"

/* It starts as zeros. */
struct gt_paths {
    struct gt_paths_entry *items; /* by id less 1 */
    uint32_t count, capacity;
    struct gt_index ids; /* by the hash of the text */
};

/* Returns the id of the node's path, or 0 if there is no room for it. */
uint32_t gt_paths_name(struct gt_paths *paths, struct gt_walk *walk, uint32_t node);
const char *gt_paths_text(const struct gt_paths *paths, uint32_t id);
void gt_paths_release(struct gt_paths *paths);
