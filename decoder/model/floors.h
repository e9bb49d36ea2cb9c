/*
 * floors: the least that each group held in each period of the run, for the growth rule.
 *
 * The run is measured in steps of work, which are acquisitions and launches, so a program that sits
 * idle for an hour looks like one that did not. It is cut into at most 64 equal periods, which
 * double in length as it goes on. All groups share the periods, so their floors can be added up.
 *
 * What a group holds is looked at only after each step of work. A buffer that is freed and at once
 * replaced therefore counts as held throughout, and tidying up at the end is not seen at all.
 */
#pragma once

#include "decoder/model/model.h"

void gt_floors_close_period(const struct gt_model *model, struct gt_group *group);

/* Brings the group's floors up to date. Call before each change in what it holds. */
static inline void gt_floors_catch_up(const struct gt_model *model, struct gt_group *group)
{
    struct gt_floors *const floors = &group->floors;
    const uint64_t work = model->periods.work;
    if (floors->seen_work == work)
        return;
    if (GT_UNLIKELY(floors->closed_work < model->periods.current_start))
        gt_floors_close_period(model, group);
    floors->lowest = gt_amount_min(floors->lowest, group->live);
    floors->last = group->live;
    floors->seen_work = work;
}

/* Works out the length of a period, and which is the latest, from the steps of work so far. */
void gt_periods_locate(struct gt_periods *periods);

void gt_periods_advance(struct gt_model *model);

/* Counts an acquisition or a launch, once it has taken effect. */
static inline void gt_periods_count_work(struct gt_model *model)
{
    model->periods.last_ns = model->time_ns;
    if (GT_UNLIKELY(++model->periods.work > model->periods.current_end))
        gt_periods_advance(model);
}

/*
 * Past GPUTRACE_MAX_SIZE a trace has no launches. From the first call on, they are taken to go on
 * at the rate that they had until then. Call it again whenever time has passed.
 */
void gt_periods_estimate_launches(struct gt_model *model);

/* How many periods have begun. The last may be only partly over. */
size_t gt_period_count(const struct gt_model *model);

/*
 * Fills in the group's floor for each period, and then one more entry for the last step of work.
 * That is above the last floor only if the group never released anything, since otherwise the
 * difference may be temporaries.
 */
void gt_floors_read(const struct gt_model *model, const struct gt_group *group,
                    struct gt_amount floors[GT_MAX_PERIODS + 1]);
