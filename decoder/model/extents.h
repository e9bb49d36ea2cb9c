/*
 * extents: ranges of addresses that do not overlap, each found by any address within it.
 *
 * An extent of no bytes takes up its one address, and so does a search for no bytes. A pointer to
 * an extent is valid until that extent is removed or another is added to the same set.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gt_extent {
    uint64_t address, bytes;
    struct gt_block *block;
    const struct gt_group *group; /* in place of a block that has gone */
};

/* A set starts as zeros. */
struct gt_extents {
    struct gt_extent_index *index; /* NULL until the first extent is added */
    uint64_t count;
};

/* Does nothing if the extent would overlap another. */
void gt_extents_add(struct gt_extents *extents, struct gt_extent extent);

struct gt_extent *gt_extent_index_search(struct gt_extent_index *index, uint64_t address,
                                         uint64_t bytes);

/* Returns the lowest of the extents that overlap these addresses, or NULL. */
static inline struct gt_extent *gt_extents_any(const struct gt_extents *extents, uint64_t address,
                                               uint64_t bytes)
{
    return extents->count ? gt_extent_index_search(extents->index, address, bytes) : NULL;
}

/* Removes the extent, and returns its block. */
struct gt_block *gt_extents_remove(struct gt_extents *extents, struct gt_extent *extent);

/* Removes the extent that starts at this address, if there is one and it is this block's. */
void gt_extents_remove_block(struct gt_extents *extents, uint64_t address,
                             const struct gt_block *block);

/*
 * Visits the extents that overlap these addresses, in order. `visit` may not add or remove any.
 * With no bytes it visits none, and with address 0 and UINT64_MAX bytes it visits all.
 */
void gt_extents_visit(const struct gt_extents *extents, uint64_t address, uint64_t bytes,
                      void (*visit)(void *context, const struct gt_extent *extent), void *context);

void gt_extents_clear(struct gt_extents *extents);
