#include "decoder/model/growth.h"

#define MIN_ALLOCATIONS 16
#define MIN_RISE_IN_BLOCKS 32
#define PARTS 4

static struct gt_stretch joined(struct gt_stretch a, struct gt_stretch b)
{
    struct gt_stretch both = b.low - 1 < a.low - 1 ? b : a;
    both.high = GT_MAX(a.high, b.high);
    both.low_blocks = GT_MIN(a.low_blocks - 1, b.low_blocks - 1) + 1;
    both.high_blocks = GT_MAX(a.high_blocks, b.high_blocks);
    return both;
}

void gt_growth_make_room(const struct gt_model *model, struct gt_group *group)
{
    if (!group->history) {
        group->history = GT_NEW(struct gt_history);
        group->history->first_beat = model->beats;
        group->history->first_size_bytes = group->total.bytes / group->total.blocks;
    }
    struct gt_history *const history = group->history;
    while ((model->beats - history->first_beat) >> history->shift >= GT_HISTORY_STRETCHES) {
        for (size_t i = 0; i < GT_HISTORY_STRETCHES; i++)
            history->stretches[i] =
                i < GT_HISTORY_STRETCHES / 2
                    ? joined(history->stretches[2 * i], history->stretches[2 * i + 1])
                    : (struct gt_stretch){ 0 };
        history->shift++;
    }
}

/* Weights and caches stop while the program goes on. A leak lasts until about its end. */
static bool lasted(const struct gt_model *model, const struct gt_group *group)
{
    const struct gt_history *const history = group->history;
    const uint64_t span = history->last_beat - history->first_beat;
    const uint64_t idle = model->beats - history->last_beat;
    const double gap = (double)span / (double)(group->total.blocks - GT_HISTORY_FROM_BLOCKS);
    if (span < model->beats / 5)
        return false;
    /* Releases before the end may be tidying up, but not if the program then asked for more. */
    if (model->failure.beat >= history->last_beat &&
        gt_group_at(model, group, GT_AT_FAILURE).blocks < history->last_held.blocks / 4 * 3)
        return false;
    /* Blocks of many sizes, all kept, with at most about a launch each, are a model loading. */
    const bool has_one_size = group->total.bytes == history->first_size_bytes * group->total.blocks;
    if (!has_one_size && history->last_held.blocks == group->total.blocks && gap < 2.5)
        return (double)idle < gap + 0.5;
    /* Only what is allocated amid other work gets an allowance for the program's way out. */
    return (double)idle <= 4 * gap || (gap >= 1.5 && idle <= model->beats / 10);
}

/* Small blocks that pile up beside large passing ones show only in the count. */
enum measure { IN_BYTES, IN_BLOCKS };

static struct gt_stretch over(const struct gt_history *history, enum measure measure, size_t from,
                              size_t to)
{
    struct gt_stretch all = { 0 };
    for (size_t i = from; i < to; i++)
        all = joined(all, history->stretches[i]);
    if (measure == IN_BLOCKS) {
        all.low = all.low_blocks;
        all.high = all.high_blocks;
    }
    return all;
}

/* The rate at which the floor rises between two stretches, or 0 if it is no growth. */
static double rate_over(const struct gt_group *group, enum measure measure, size_t warm_up,
                        size_t from, size_t to)
{
    const struct gt_history *const history = group->history;
    struct gt_stretch part[PARTS];
    for (size_t i = 0; i < PARTS; i++) {
        part[i] = over(history, measure, from + (to - from) * i / PARTS,
                       from + (to - from) * (i + 1) / PARTS);
        if (!part[i].low || (i && part[i].low <= part[i - 1].low))
            return 0;
    }

    const struct gt_stretch *const first = &part[0], *const last = &part[PARTS - 1];
    const double rise = (double)(last->low - first->low), rise_per_part = rise / (PARTS - 1);
    const double typical = group->total.bytes && measure == IN_BYTES
                               ? (double)group->total.bytes / (double)group->total.blocks
                               : 1;
    /* One buffer that is replaced by an ever larger one never adds up to several of itself. */
    const bool is_one_buffer = group->total.bytes && history->last_held.blocks <= 2 &&
                               group->total.blocks >= 4ULL * MIN_ALLOCATIONS &&
                               history->pauses < group->total.blocks / 4;
    const bool is_levelling_off = (double)(last->low - part[PARTS - 2].low) < 0.6 * rise_per_part ||
                                  (double)(last->high - last->low) < 0.5 * rise_per_part - typical;
    /* A cache that is nearly full rises at the end too, but more slowly than before. */
    const struct gt_stretch before = over(history, measure, warm_up, from);
    const bool has_slowed =
        before.low && ((double)first->low - (double)before.low) * (double)(to - from) >
                          rise_per_part * PARTS * (double)(from - warm_up);
    /* The last tooth of a sawtooth rises too, but only to where the others have been. */
    const bool is_new_ground =
        last->low > first->high && (double)last->low > (double)before.high + rise / 2;
    const double least_rise = measure == IN_BYTES ? 6 * typical : MIN_RISE_IN_BLOCKS;
    if ((rise < least_rise && !is_one_buffer) || is_levelling_off || has_slowed || !is_new_ground)
        return 0;
    const double seconds = (double)GT_MAX(last->low_time_ns - first->low_time_ns, 1) / 1e9;
    if (measure == IN_BYTES)
        return rise / seconds;
    const uint64_t from_bytes = over(history, IN_BYTES, from, from + (to - from) / PARTS).low,
                   to_bytes =
                       over(history, IN_BYTES, from + (to - from) * (PARTS - 1) / PARTS, to).low;
    /* Where passing blocks of many sizes hide the rise in bytes, those held give an estimate. */
    return (to_bytes > from_bytes
                ? (double)(to_bytes - from_bytes)
                : rise * (double)history->last_held.bytes / (double)history->last_held.blocks) /
           seconds;
}

bool gt_growth_find(const struct gt_model *model, const struct gt_group *group,
                    struct gt_growth *growth)
{
    const struct gt_history *const history = group->history;
    if (group->total.blocks < MIN_ALLOCATIONS || !lasted(model, group))
        return false;

    /* A stretch that has only begun says too little of its floor. */
    const size_t count = (history->last_beat - history->first_beat + 1) >> history->shift;
    const size_t warm_up = count / 5;
    /* The later starts are for a site that was healthy at first. */
    const size_t starts[] = { warm_up, count / 2, count - count / 4 };
    *growth = (struct gt_growth){ .held = history->last_held };
    for (size_t i = 0; i < GT_COUNT_OF(starts) && !(growth->per_second > 0); i++)
        growth->per_second = rate_over(group, IN_BYTES, warm_up, starts[i], count);
    if (!(growth->per_second > 0))
        growth->per_second = rate_over(group, IN_BLOCKS, warm_up, warm_up, count);
    return growth->per_second > 0;
}
