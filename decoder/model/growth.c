#include "decoder/model/growth.h"

#define MIN_ALLOCATIONS 16
#define PARTS 4

static struct gt_stretch joined(struct gt_stretch a, struct gt_stretch b)
{
    const uint64_t high = GT_MAX(a.high, b.high);
    if (b.low - 1 < a.low - 1)
        a = b;
    a.high = high;
    return a;
}

void gt_growth_make_room(const struct gt_model *model, struct gt_group *group)
{
    if (!group->history) {
        group->history = GT_NEW(struct gt_history);
        group->history->first_beat = model->beats;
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
    /* Allocations with no other work between them look like loading, and get no allowance for
     * what a program does on its way out. */
    const bool is_amid_work = gap >= 1.5;
    return span >= model->beats / 5 &&
           ((double)idle <= 4 * gap || (is_amid_work && idle <= model->beats / 10));
}

bool gt_growth_find(const struct gt_model *model, const struct gt_group *group,
                    struct gt_growth *growth)
{
    const struct gt_history *const history = group->history;
    if (group->total.blocks < MIN_ALLOCATIONS || !lasted(model, group))
        return false;

    /* The first fifth is warm-up. A stretch that has only begun says too little of its floor. */
    const size_t count = (history->last_beat - history->first_beat + 1) >> history->shift;
    struct gt_stretch part[PARTS + 1] = { 0 };
    for (size_t i = 0; i < count; i++)
        part[i * (PARTS + 1) / count] =
            joined(part[i * (PARTS + 1) / count], history->stretches[i]);
    for (size_t i = 2; i <= PARTS; i++) {
        if (!part[i - 1].low || part[i].low <= part[i - 1].low)
            return false;
    }

    const struct gt_stretch *const first = &part[1], *const last = &part[PARTS];
    const double rise = (double)(last->low - first->low);
    const double last_rise = (double)(last->low - part[PARTS - 1].low);
    const double typical =
        group->total.bytes ? (double)group->total.bytes / (double)group->total.blocks : 1;
    /* One buffer that is replaced by an ever larger one never adds up to several of itself. */
    const bool is_large =
        rise >= 6 * typical || (history->last_held.blocks <= 2 && rise >= typical / 2 &&
                                group->total.blocks >= 4ULL * MIN_ALLOCATIONS);
    const bool is_levelling_off =
        last_rise < 0.6 * rise / (PARTS - 1) ||
        (double)(last->high - last->low) < 0.5 * rise / (PARTS - 1) - typical;
    if (!is_large || is_levelling_off || last->low <= first->high)
        return false;

    const uint64_t elapsed_ns = last->low_time_ns - first->low_time_ns;
    *growth = (struct gt_growth){ history->last_held, rise * 1e9 / (double)GT_MAX(elapsed_ns, 1) };
    return true;
}
