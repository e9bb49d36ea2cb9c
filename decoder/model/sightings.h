/*
 * sightings: what the search at the exit of a C or C++ program found out about each block.
 *
 * They are kept by address, and are not added up as the rest of a census is. Destructors run after
 * the search, and only the blocks that they leave are leaks.
 */
#pragma once

#include "decoder/base/table.h"
#include "trace/format/event.h"

struct gt_block;
struct gt_group;
struct gt_model;

struct gt_sighting {
    uint64_t address;
    const char *root; /* the symbol of the variable at which the path starts; it may be empty */
    uint8_t space;
    uint8_t reach; /* an enum gt_reach */
};

struct gt_sightings {
    GT_LIST(struct gt_sighting *) all;
    struct gt_table by_address, roots; /* private */
};

/* Whether `a` says more than `b`, which may be NULL. A sure path wins, and then any doubt. */
bool gt_sighting_outweighs(const struct gt_sighting *a, const struct gt_sighting *b);

/* The root is copied. Of two sightings at one address, the weightier is kept. */
void gt_sightings_add(struct gt_sightings *sightings, struct gt_sighting sighting);

/* Returns NULL if the search did not cover that address. */
const struct gt_sighting *gt_sighting_at(const struct gt_sightings *sightings, unsigned kind,
                                         uint64_t address);
void gt_sightings_release(struct gt_sightings *sightings);

/* An address or a handle by which the program can hold a block. */
struct gt_pointee {
    uint64_t address, bytes;
    const struct gt_group *group;
    const struct gt_block *block; /* NULL if it has been swept */
    bool is_mapping;              /* of virtual memory, which has a handle as well */
    bool starts_segment;          /* so its pool has the same address */
};

/*
 * Visits what the search looks for. That includes the swept blocks that the model remembers, unless
 * their address has been given to another block.
 */
void gt_model_visit_pointees(const struct gt_model *model,
                             void (*visit)(void *context, const struct gt_pointee *pointee),
                             void *context);
