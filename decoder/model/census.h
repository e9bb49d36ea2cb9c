/*
 * census: what referred to the live blocks, at a moment when the recorder looked.
 *
 * A "retainer" is a path of references from a root to some blocks, such as `trainer.history[*]`.
 * Reports call it a holder. The recorder gives each retainer's addresses, and the model adds up the
 * blocks at those addresses by group. Each block counts once, for the first retainer that names it.
 */
#pragma once

#include "decoder/base/table.h"
#include "decoder/model/amount.h"
#include "decoder/model/sightings.h"
#include "trace/format/event.h"

struct gt_block;
struct gt_group;
struct gt_model;

/* The blocks of one group that one path leads to. */
struct gt_retainer {
    const struct gt_group *group;
    char *path; /* empty for the blocks that no path explains */
    char *form; /* of the largest block, as in "float32[8, 512]"; it may be empty */
    bool has_other_forms;
    uint64_t largest_bytes;
    struct gt_amount amount;
    struct gt_retainer *next_of_group;
};

/* The model keeps only the latest census of each of these sorts. */
enum gt_census_slot {
    GT_CENSUS_AT_FAILURE,
    GT_CENSUS_OF_PYTHON,
    GT_CENSUS_OF_C,
    GT_CENSUS_UNDER_WAY,
    GT_CENSUS_SLOTS
};

struct gt_census {
    uint64_t occasion; /* an enum gt_occasion, or 0 if there has been no such census */
    uint64_t time_ns, seq;
    uint64_t failed_calls; /* how many calls had failed for lack of memory by then */
    bool has_ended, is_partial;
    GT_LIST(struct gt_retainer *) retainers;
    struct gt_sightings sightings; /* a census of C has these, and explains no group */
    struct gt_table index;         /* private */
};

/* Returns the entry for this group and path, which is created if need be. */
struct gt_retainer *gt_census_entry(struct gt_census *census, const struct gt_group *group,
                                    const char *path);

/* Returns the first of the group's entries, or NULL. */
const struct gt_retainer *gt_census_first_of(const struct gt_census *census,
                                             const struct gt_group *group);

/* Moves a block from its group's unexplained blocks to this path. */
void gt_census_assign(struct gt_census *census, const struct gt_block *block, const char *path,
                      const char *form);
void gt_census_release(struct gt_census *census);

typedef void gt_retained_visitor(void *context, struct gt_block *block, const char *path,
                                 const char *form);

/* Visits the live blocks that a GT_REC_RETAINER names. A block may come more than once. */
void gt_retainer_visit(const struct gt_model *model, const struct gt_record *record,
                       gt_retained_visitor *visit, void *context);

/* Applies a GT_REC_CENSUS, a GT_REC_RETAINER or a GT_REC_CENSUS_END. */
void gt_on_census(struct gt_model *model, const struct gt_record *record);

/* Returns the newest finished census of Python's objects, or NULL. */
const struct gt_census *gt_census_newest(const struct gt_model *model);

/* Returns one from the last failure for lack of memory, or else from after it, or else NULL. */
const struct gt_census *gt_census_of_failure(const struct gt_model *model);
