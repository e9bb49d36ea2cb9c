#include "decoder/analysis/growth.h"

#include "decoder/analysis/healthy_rises.h"
#include "decoder/analysis/trend.h"
#include "decoder/model/floors.h"
#include "decoder/symbols/stack.h"

/* Modules that are loaded on first use each have a stack of their own, and are no growth. */
#define MIN_OBJECTS_PER_STACK 4

struct search {
    struct gt_model *model;
    uint64_t min_bytes;
    struct gt_healthy_rises healthy;
    gt_growths found;
    gt_groups gathered; /* by a library, which is healthy but makes the allocator add segments */
};

static struct gt_series series_of(const struct gt_model *model, const gt_groups *groups)
{
    struct gt_series sum = { .count = gt_period_count(model) + 1 };
    struct gt_amount floors[GT_MAX_PERIODS + 1];
    GT_EACH(group, groups) {
        gt_floors_read(model, *group, floors);
        for (size_t i = 0; i < sum.count; i++)
            gt_amount_add(&sum.floors[i], floors[i]);
    }
    return sum;
}

static struct gt_series series_of_one(const struct gt_model *model, const struct gt_group *group)
{
    return series_of(model, &(gt_groups){ .items = &group, .count = 1 });
}

static double gain(const struct gt_series *series, size_t from, const struct gt_trend *trend)
{
    return (double)gt_series_kept(series, trend->to, trend->end) -
           (double)gt_series_kept(series, from, trend->end);
}

static double seconds_of(const struct gt_model *model, const struct gt_trend *trend)
{
    const struct gt_periods *const periods = &model->periods;
    const uint64_t to_ns =
        trend->to < gt_period_count(model) ? periods->start_ns[trend->to] : periods->last_ns;
    return (double)GT_MAX(to_ns - periods->start_ns[trend->from], 1) / 1e9;
}

/*
 * A release just before the end usually counts as tidying up. It does not if the program went on to
 * ask for more memory and failed.
 */
static bool was_released_before_failure(const struct gt_model *model, const gt_groups *groups,
                                        uint64_t kept_blocks)
{
    uint64_t blocks = 0;
    GT_EACH(group, groups)
        blocks += gt_group_at(model, *group, GT_AT_FAILURE).blocks;
    return model->failure.outstanding_count && blocks < kept_blocks / 4 * 3;
}

/* Divides the line's rate among the stacks that gained memory, and adds those to the results. */
static bool add_parts(struct search *search, const gt_groups *groups, const struct gt_trend *trend,
                      double line_gain)
{
    const size_t first = search->found.count;
    double all_gains = 0, own_gains = 0;
    GT_EACH(group, groups) {
        const struct gt_series series = series_of_one(search->model, *group);
        const double own = gain(&series, trend->from, trend);
        if (!(own > 0))
            continue;
        all_gains += own;
        if (gt_is_in_only_forward_pass(&search->healthy, *group) ||
            gt_is_in_only_training_step(search->model, *group))
            continue;
        own_gains += own;
        GT_PUSH(&search->found, (struct gt_growth){ *group, series.floors[trend->end], own });
    }
    if (!(2 * own_gains > all_gains))
        search->found.count = first;
    const double per_second = line_gain / seconds_of(search->model, trend);
    for (size_t i = first; i < search->found.count; i++)
        search->found.items[i].per_second *= per_second / all_gains;
    return search->found.count > first;
}

/* Each step of a model that is loaded again and again looks like loading, taken by itself. */
static bool has_work_between_steps(const struct gt_model *model, const struct gt_trend *trend)
{
    return trend->shape == GT_LARGE_STEPS &&
           (trend->to - trend->from) << model->periods.shift >= GT_LITTLE_WORK * trend->steps;
}

/*
 * A buffer that swells and is then dropped while the program works on has served its purpose, as
 * the key-value cache of one long answer has.
 */
static bool is_healthy_swelling(struct search *search, const gt_groups *groups,
                                const struct gt_series *series, const struct gt_trend *trend)
{
    if (trend->shape != GT_SWELLING)
        return false;
    if (gt_was_gathered_by_library(search->model, groups)) {
        GT_PUSH(&search->gathered, groups->items[0]);
        return true;
    }
    return trend->end + 1 < series->count || gt_inputs_are_growing(&search->healthy);
}

/* `line` is the series of the whole line, of which `groups` are all or a part. */
static bool judge(struct search *search, const gt_groups *groups, const struct gt_series *line)
{
    const struct gt_series series = series_of(search->model, groups);
    const struct gt_trend trend = gt_trend_find(&series);
    if (!trend.shape)
        return false;
    const double own_gain = gain(&series, trend.from, &trend);
    /* Memory that one stack gains while another stack of the line loses it has only moved. */
    if (!(own_gain > 0) || 2 * gain(line, trend.from, &trend) < own_gain)
        return false;
    if (was_released_before_failure(search->model, groups, series.floors[trend.end].blocks) ||
        (!has_work_between_steps(search->model, &trend) &&
         gt_is_loading(search->model, groups, &series)) ||
        is_healthy_swelling(search, groups, &series, &trend))
        return false;
    return add_parts(search, groups, &trend, own_gain);
}

/* Adds up what the results from `first` on hold beyond their first blocks. */
static uint64_t grown_bytes(const struct search *search, size_t first)
{
    uint64_t bytes = 0;
    for (size_t i = first; i < search->found.count; i++) {
        const struct gt_growth *const growth = &search->found.items[i];
        bytes += growth->held.bytes - GT_MIN(growth->held.bytes, growth->group->sizes.first_bytes);
    }
    return bytes;
}

static void judge_line(struct search *search, const gt_groups *groups)
{
    const size_t first = search->found.count;
    const struct gt_series line = series_of(search->model, groups);
    /* One caller of a wrapper may leak while the others' ups and downs hide it in the sum. */
    if (!judge(search, groups, &line) && groups->count > 1 &&
        !gt_is_loading(search->model, groups, &line)) {
        GT_EACH(group, groups)
            judge(search, &(gt_groups){ .items = group, .count = 1 }, &line);
    }
    if (groups->items[0]->total.bytes && grown_bytes(search, first) < search->min_bytes)
        search->found.count = first;
}

static bool ever_had_a_floor(const struct gt_model *model, const struct gt_group *group)
{
    const struct gt_series series = series_of_one(model, group);
    bool has_floor = false;
    for (size_t i = 0; i < series.count; i++)
        has_floor |= series.floors[i].blocks > 0;
    return has_floor;
}

/* Groups that hold only temporaries are left out, since finding a stack's line is the slow part. */
static void judge_lines(struct search *search, bool of_segments)
{
    struct gt_model *const model = search->model;
    struct gt_table by_line = { 0 };
    GT_LIST(gt_groups *) lines = { 0 };
    GT_EACH(each, &model->groups) {
        const struct gt_group *const group = *each;
        if ((group->has_segments && group->is_on_device) != of_segments ||
            (!gt_kind_is_memory(group->kind) && group->total.blocks < MIN_OBJECTS_PER_STACK) ||
            !ever_had_a_floor(model, group))
            continue;
        const char *const site = gt_stack_resolve(&model->catalog, group->stack)->site;
        gt_groups *const line = gt_table_ensure(
            &by_line, gt_mix(gt_mix(group->kind, (uintptr_t)site), (uint64_t)group->device),
            sizeof *line);
        if (!line->count)
            GT_PUSH(&lines, line);
        GT_PUSH(line, group);
    }
    GT_EACH(line, &lines) {
        judge_line(search, *line);
        free((*line)->items);
    }
    free(lines.items);
    gt_table_clear(&by_line, free);
}

static bool has_growing_tensors(const struct search *search, const struct gt_group *segments)
{
    struct gt_catalog *const catalog = &search->model->catalog;
    const char *const site = gt_stack_resolve(catalog, segments->stack)->site;
    GT_EACH(growth, &search->found) {
        if (growth->group->kind == GT_TENSOR &&
            gt_stack_resolve(catalog, growth->group->stack)->site == site)
            return true;
    }
    GT_EACH(group, &search->gathered) {
        if (gt_stack_resolve(catalog, (*group)->stack)->site == site)
            return true;
    }
    return false;
}

/*
 * An allocator adds segments as its tensors grow, at whichever line next finds the pool full, so
 * growing segments are usually not the cause. They are reported only if the tensors never needed
 * half of them, and grew less than a quarter as fast.
 */
static void drop_explained_segments(struct search *search, size_t first_segment)
{
    struct {
        double of_tensors, of_segments;
    } rates[GT_MAX_DEVICES] = { 0 };
    GT_EACH(growth, &search->found) {
        if (gt_group_is_device_tensors(growth->group))
            rates[growth->group->device].of_tensors += growth->per_second;
        else if (growth >= search->found.items + first_segment)
            rates[growth->group->device].of_segments += growth->per_second;
    }
    for (size_t i = search->found.count; i-- > first_segment;) {
        const int device = search->found.items[i].group->device;
        const struct gt_tensors *const tensors = &search->model->devices[device]->tensors;
        if (2 * tensors->peak_bytes >= tensors->peak_reserved_bytes ||
            4 * rates[device].of_tensors >= rates[device].of_segments ||
            has_growing_tensors(search, search->found.items[i].group) ||
            gt_inputs_are_growing(&search->healthy))
            search->found.items[i] = search->found.items[--search->found.count];
    }
}

gt_growths gt_growth_find(struct gt_model *model, uint64_t min_bytes)
{
    struct search search = { model, min_bytes, .healthy.model = model };
    judge_lines(&search, false);
    const size_t first_segment = search.found.count;
    judge_lines(&search, true);
    drop_explained_segments(&search, first_segment);
    gt_healthy_rises_release(&search.healthy);
    free(search.gathered.items);
    return search.found;
}

bool gt_growth_fills_device(const struct gt_group *group)
{
    return gt_group_occupies_device(group) && group->kind != GT_MANAGED && group->total.bytes;
}

double gt_seconds_until_full(const struct gt_model *model, const gt_growths *growths,
                             const struct gt_group *group)
{
    const struct gt_device *const device =
        gt_growth_fills_device(group) ? model->devices[group->device] : NULL;
    if (!device || !device->total_bytes)
        return -1;
    double per_second = 0;
    GT_EACH(growth, growths) {
        if (gt_growth_fills_device(growth->group) && growth->group->device == group->device)
            per_second += growth->per_second;
    }
    const struct gt_usage *const usage = &device->highest_usage;
    uint64_t used = device->peak_bytes + usage->unattributed_bytes + usage->other_bytes;
    const struct gt_tensors *const tensors = &device->tensors;
    if (group->kind == GT_TENSOR && tensors->peak_reserved_bytes > tensors->peak_bytes)
        used -= GT_MIN(used, tensors->peak_reserved_bytes - tensors->peak_bytes);
    return used < device->total_bytes ? (double)(device->total_bytes - used) / per_second : 0;
}
