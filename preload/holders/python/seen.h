/*
 * seen: the set of objects that a walk has met. It may hold millions in a process that is short of
 * memory, so it takes an eighth of the room that a gt_index would.
 */
#pragma once

#include "trace/format/bytes.h"

enum gt_sighting { GT_UNSEEN, GT_RESERVED, GT_ADDED };

/* It starts as zeros. Each entry is an address, with its sighting in the low bits. */
struct gt_seen {
    uintptr_t *entries;
    size_t capacity, count;
};

enum gt_sighting gt_seen_get(const struct gt_seen *seen, const void *object);

/* Returns false if there is no memory for it. */
bool gt_seen_set(struct gt_seen *seen, const void *object, enum gt_sighting sighting);
