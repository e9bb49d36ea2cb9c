/* reachability: divides what each group left at exit into lost, still reachable and unknown. */
#pragma once

#include "decoder/analysis/retainers.h"

enum gt_reachability { GT_IS_UNKNOWN, GT_IS_LOST, GT_IS_REACHABLE, GT_REACHABILITIES };

/* What the search said of some blocks. It is all zeros if there was no search. */
struct gt_standing {
    enum gt_reach reach;
    const char *suspect; /* for a doubt, the variable that may lead to them: a kept text or NULL */
};

static inline enum gt_reachability gt_reachability_of(struct gt_standing standing)
{
    return standing.reach == GT_LOST        ? GT_IS_LOST
           : standing.reach == GT_REACHABLE ? GT_IS_REACHABLE
                                            : GT_IS_UNKNOWN;
}

/* The standing for two sets of blocks together. It has no reach if they disagree. */
struct gt_standing gt_standing_joined(struct gt_standing a, struct gt_standing b);

struct gt_portion {
    struct gt_amount amount;
    struct gt_standing standing;
    uint64_t address;              /* of one of the blocks, or 0 */
    struct gt_retention retention; /* the variables that lead to them */
};

struct gt_portions {
    struct gt_portion of[GT_REACHABILITIES];
};

struct gt_reach_table {
    struct gt_table live, swept; /* private */
    enum gt_reach otherwise;
};

struct gt_reach_table gt_reach_table_build(const struct gt_model *model);
void gt_reach_table_release(struct gt_reach_table *table);

/*
 * Divides `amount`, which is of the group's live blocks or of its swept ones. Without a search, all
 * of it is unknown. The retentions belong to the table.
 */
struct gt_portions gt_reach_divide(const struct gt_reach_table *table, const struct gt_group *group,
                                   bool is_swept, struct gt_amount amount);
