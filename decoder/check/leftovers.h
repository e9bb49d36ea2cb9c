/* leftovers: facts about a group's unreleased blocks that its totals do not show. */
#pragma once

#include "decoder/model/model.h"

struct gt_leftovers {
    uint64_t address; /* of the newest block */
    unsigned held_by;
    bool is_repeated, is_left_by_threads; /* as in struct gt_finding */
    uint64_t tensor_bytes, rmm_bytes; /* live inside the blocks; the second is part of the first */
    uint64_t origin, newest_seq;      /* private */
};

/*
 * Returns a table of struct gt_leftovers, keyed by the group's address. The caller clears it and
 * frees its values.
 */
struct gt_table gt_leftovers_find(struct gt_model *model);
