#include "tests/fuzz/checked_model.h"

#include "decoder/analysis/trend.h"
#include "decoder/model/curve.h"
#include "decoder/model/floors.h"

bool checked_model_apply(void *context, const struct gt_item *item)
{
    struct checked_model *const checked = context;
    INSIST(!item->event != !item->record);
    /* All the records of a checkpoint have the number of the last item that it stands for. */
    INSIST(item->seq + (item->record && !checked->has_seen_event) >= checked->next_seq);
    checked->next_seq = item->seq + 1;
    if (item->event) {
        INSIST(item->event->time >= checked->time_ns);
        checked->time_ns = item->event->time;
        checked->has_seen_event = true;
    }
    gt_model_apply(checked->model, item);
    return true;
}

/* Sums may wrap, but then they all do alike. */
static void check_accounts(const struct gt_model *model)
{
    struct gt_amount in_blocks = { 0 }, in_groups = { 0 };
    uint64_t on_devices_by_group = 0, on_devices = model->unknown_device.live_bytes;
    const struct gt_block *block;
    for (size_t cursor = 0; (block = gt_model_next_live(model, &cursor)); in_blocks.blocks++)
        in_blocks.bytes += block->bytes;
    GT_EACH(group, &model->groups) {
        in_groups.bytes += (*group)->live.bytes;
        in_groups.blocks += (*group)->live.blocks;
        on_devices_by_group += (*group)->tier == GT_DEVICE_TIER ? (*group)->live.bytes : 0;
    }
    for (size_t i = 0; i < GT_MAX_DEVICES; i++)
        on_devices += model->devices[i] ? model->devices[i]->live_bytes : 0;
    uint64_t on_host = 0;
    GT_EACH(group, &model->groups)
        on_host += (*group)->tier == GT_HOST_TIER ? (*group)->live.bytes : 0;
    INSIST(on_host == model->host.live_bytes);
    INSIST(in_blocks.blocks == in_groups.blocks && in_blocks.bytes == in_groups.bytes);
    INSIST(on_devices == on_devices_by_group && on_devices == model->device_bytes);
}

static void check_tensors(const struct gt_model *model)
{
    uint64_t by_group[GT_MAX_DEVICES] = { 0 };
    GT_EACH(group, &model->groups) {
        if (gt_group_is_device_tensors(*group))
            by_group[(*group)->device] += (*group)->live.bytes;
    }
    for (size_t i = 0; i < GT_MAX_DEVICES; i++)
        INSIST(by_group[i] == (model->devices[i] ? model->devices[i]->tensors.allocated_bytes : 0));
}

static void check_ranges(const struct gt_model *model)
{
    for (uint32_t tid = 0; tid < 5; tid++) {
        const struct gt_range *const range = gt_model_range_of(model, tid);
        INSIST(!range || gt_range_path(model, range));
    }
}

void checked_model_finish(struct checked_model *checked)
{
    struct gt_model *const model = checked->model;
    check_accounts(model);
    check_tensors(model);
    check_ranges(model);
    GT_EACH(group, &model->groups) {
        struct gt_series series = { .count = gt_period_count(model) + 1 };
        gt_floors_read(model, *group, series.floors);
        const struct gt_trend trend = gt_trend_find(&series);
        INSIST(!trend.shape || (trend.from <= trend.end && trend.to <= trend.end));
        if (model->is_restored && checked->may_be_forged)
            continue;
        for (size_t i = 0; i < series.count; i++)
            INSIST(series.floors[i].blocks <= (*group)->total.blocks);
        INSIST(gt_group_at(model, *group, GT_AT_PEAK).blocks <= (*group)->total.blocks);
        INSIST(gt_group_at(model, *group, GT_AT_FAILURE).blocks <= (*group)->total.blocks);
    }
    for (size_t i = 0; i < GT_MAX_DEVICES; i++) {
        if (model->devices[i])
            gt_curve_extend(&model->devices[i]->curve, model->time_ns,
                            model->devices[i]->live_bytes);
    }
    gt_model_destroy(model);
}
