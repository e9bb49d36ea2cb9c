#include "decoder/model/floors.h"

#define UNSEEN ((struct gt_amount){ UINT64_MAX, UINT64_MAX })

size_t gt_period_count(const struct gt_model *model)
{
    return model->periods.work ? ((model->periods.work - 1) >> model->periods.shift) + 1 : 0;
}

void gt_periods_locate(struct gt_periods *periods)
{
    const uint64_t newest_work = periods->work ? periods->work - 1 : 0;
    for (periods->shift = 0; newest_work >> periods->shift >= GT_MAX_PERIODS;)
        periods->shift++;
    periods->current_start = newest_work >> periods->shift << periods->shift;
    periods->current_end = periods->work ? periods->current_start + (1ULL << periods->shift) : 0;
}

static void begin_periods_up_to_now(struct gt_periods *periods, uint64_t time_ns)
{
    const uint64_t newest_work = periods->work - 1;
    size_t begun = periods->current_end >> periods->shift;
    for (; newest_work >> periods->shift >= GT_MAX_PERIODS; periods->shift++) {
        begun = (begun + 1) / 2;
        for (size_t i = 0; i < begun; i++)
            periods->start_ns[i] = periods->start_ns[2 * i];
    }
    while (begun <= newest_work >> periods->shift)
        periods->start_ns[begun++] = time_ns;
    gt_periods_locate(periods);
}

void gt_periods_advance(struct gt_model *model)
{
    begin_periods_up_to_now(&model->periods, model->time_ns);
}

void gt_periods_estimate_launches(struct gt_model *model)
{
    struct gt_periods *const periods = &model->periods;
    if (!periods->limit_ns)
        periods->limit_ns = GT_MAX(model->time_ns, 1);
    const double since_limit = (double)model->time_ns / (double)periods->limit_ns - 1;
    const uint64_t estimate =
        (uint64_t)GT_MIN(GT_MAX(since_limit, 0) * (double)model->launches, 0x1p60);
    /* The short time between the last free and the exit must not count as work. */
    const uint64_t least = model->process.phase == GT_RUNNING ? 0 : periods->work / 10;
    if (estimate <= periods->estimated_launches + least)
        return;
    periods->work += estimate - periods->estimated_launches;
    periods->estimated_launches = estimate;
    periods->last_ns = model->time_ns;
    gt_periods_advance(model);
}

static void lower(const struct gt_model *model, struct gt_amount *floors, uint64_t from_work,
                  uint64_t to_work, struct gt_amount amount)
{
    const unsigned shift = model->periods.shift;
    for (uint64_t i = from_work >> shift; from_work < to_work && i <= (to_work - 1) >> shift; i++)
        floors[i] = gt_amount_min(floors[i], amount);
}

/* Turns the list of changes into one floor for each period, at the present length of a period. */
static void expand(const struct gt_model *model, const struct gt_floors *own,
                   struct gt_amount *floors)
{
    for (size_t i = 0; i < GT_MAX_PERIODS; i++)
        floors[i] = UNSEEN;
    struct gt_floor_change last = { 0 };
    GT_EACH(change, &own->changes) {
        lower(model, floors, last.from_work, change->from_work, last.floor);
        last = *change;
    }
    lower(model, floors, last.from_work, own->closed_work, last.floor);
}

static void add_change(struct gt_floors *own, uint64_t from_work, struct gt_amount floor)
{
    const struct gt_amount last = own->changes.count
                                      ? own->changes.items[own->changes.count - 1].floor
                                      : (struct gt_amount){ 0 };
    if (floor.bytes != last.bytes || floor.blocks != last.blocks)
        GT_PUSH(&own->changes, (struct gt_floor_change){ from_work, floor });
}

/* Changes that were made when periods were shorter are joined, which bounds the list. */
static void join_old_changes(const struct gt_model *model, struct gt_floors *own)
{
    struct gt_amount floors[GT_MAX_PERIODS];
    expand(model, own, floors);
    own->changes.count = 0;
    for (uint64_t i = 0; i << model->periods.shift < own->closed_work; i++)
        add_change(own, i << model->periods.shift, floors[i]);
}

void gt_floors_close_period(const struct gt_model *model, struct gt_group *group)
{
    struct gt_floors *const own = &group->floors;
    const struct gt_periods *const periods = &model->periods;
    if (own->changes.count + 2 > GT_MAX_FLOOR_CHANGES)
        join_old_changes(model, own);
    /* `lowest` covers the work up to seen_work, and the group has not changed since. */
    const uint64_t length = 1ULL << periods->shift;
    const uint64_t next_start = (own->seen_work + length - 1) & -length;
    if (own->closed_work < own->seen_work)
        add_change(own, own->closed_work,
                   own->seen_work < next_start ? gt_amount_min(own->lowest, group->live)
                                               : own->lowest);
    if (next_start < periods->current_start)
        add_change(own, next_start, group->live);
    own->closed_work = periods->current_start;
    own->lowest = UNSEEN;
}

void gt_floors_read(const struct gt_model *model, const struct gt_group *group,
                    struct gt_amount floors[GT_MAX_PERIODS + 1])
{
    const struct gt_floors *const own = &group->floors;
    const size_t count = gt_period_count(model);
    expand(model, own, floors);
    lower(model, floors, own->closed_work, own->seen_work, own->lowest);
    lower(model, floors, own->seen_work, model->periods.work, group->live);
    const struct gt_amount last = own->seen_work < model->periods.work ? group->live : own->last;
    floors[count] = last.blocks == group->total.blocks || !count ? last : floors[count - 1];
}
