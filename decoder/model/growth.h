/* growth: whether what a site holds keeps rising. docs/leaks.md states the rule. */
#pragma once

#include "decoder/model/model.h"

#define GT_HISTORY_STRETCHES 64
/* A site gets a history once it has allocated this often. */
#define GT_HISTORY_FROM_BLOCKS 4

/* What a site held just after each of its allocations, by stretches of 1 << shift beats. */
struct gt_history {
    uint64_t first_beat, last_beat;
    uint64_t first_size_bytes; /* the mean of its first blocks */
    unsigned shift;
    uint64_t emptied_beat, pauses; /* how often it held nothing while the program did other work */
    struct gt_amount last_held;
    struct gt_stretch {
        uint64_t low, high; /* 0 where it allocated nothing */
        uint64_t low_time_ns;
        uint32_t low_blocks, high_blocks;
    } stretches[GT_HISTORY_STRETCHES];
};

struct gt_growth {
    struct gt_amount held; /* after its last allocation, so before any tidying up */
    double per_second;     /* bytes, or objects */
};

void gt_growth_make_room(const struct gt_model *model, struct gt_group *group);

/* Call after each allocation by the group. */
static inline void gt_growth_observe(const struct gt_model *model, struct gt_group *group)
{
    if (group->total.blocks < GT_HISTORY_FROM_BLOCKS)
        return;
    if (GT_UNLIKELY(!group->history || (model->beats - group->history->first_beat) >>
                                           group->history->shift >= GT_HISTORY_STRETCHES))
        gt_growth_make_room(model, group);
    struct gt_history *const history = group->history;
    struct gt_stretch *const stretch =
        &history->stretches[(model->beats - history->first_beat) >> history->shift];
    const uint64_t level = group->total.bytes ? group->live.bytes : group->live.blocks;
    if (level <= stretch->low - 1) {
        stretch->low = level;
        stretch->low_time_ns = model->time_ns;
    }
    stretch->high = GT_MAX(stretch->high, level);
    const uint32_t blocks = (uint32_t)group->live.blocks;
    stretch->low_blocks = GT_MIN(stretch->low_blocks - 1, blocks - 1) + 1;
    stretch->high_blocks = GT_MAX(stretch->high_blocks, blocks);
    history->pauses += blocks == 1 && model->beats > history->emptied_beat + 1;
    history->last_beat = model->beats;
    history->last_held = group->live;
}

/* Call after each release. */
static inline void gt_growth_observe_release(const struct gt_model *model,
                                             const struct gt_group *group)
{
    if (!group->live.blocks && group->history)
        group->history->emptied_beat = model->beats;
}

bool gt_growth_find(const struct gt_model *model, const struct gt_group *group,
                    struct gt_growth *growth);
