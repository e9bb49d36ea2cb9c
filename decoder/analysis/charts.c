#include "decoder/analysis/charts.h"

#include "decoder/replay/restored.h"

/* A process that is still running may have written more since the first replay. */
static inline bool is_past_the_end(const struct gt_charts *charts)
{
    return charts->replay.model->time_ns > charts->finished->time_ns;
}

static void on_change(void *context, const struct gt_block *block, int64_t bytes, int blocks)
{
    struct gt_charts *const charts = context;
    if (charts->replay.model->is_restored && !charts->has_resumed)
        return;
    /* Python frees most things as it shuts down, which would hide what was held at the end. */
    if (!is_past_the_end(charts) && !charts->replay.model->has_python_ended)
        gt_tracks_change(charts->tracks, charts->replay.model->time_ns, block, bytes,
                         gt_change_in_presence(block, blocks));
}

/* Adds the model's last failure, and returns its place. */
static int add_failure(struct gt_charts *charts, uint64_t time_ns)
{
    const struct gt_failure *const failure = &charts->replay.model->failure;
    const struct gt_event *const event = &failure->event;
    const int place = gt_track_place(event->kind, event->flags, event->device);
    GT_PUSH(&charts->failures, (struct gt_charted_failure){ .number = failure->count,
                                                            .time_ns = time_ns,
                                                            .place = place,
                                                            .event = *event,
                                                            .shortage = failure->shortage });
    return place;
}

static void on_failure(struct gt_charts *charts)
{
    const struct gt_failure *const failure = &charts->replay.model->failure;
    charts->failures_seen = failure->calls;
    GT_EACH(earlier, &charts->failures)
        earlier->was_retried |= earlier->number >= failure->count;
    /* The first few show how it began, and the last few how it ended. */
    if (charts->failures.count >= charts->failures_at_each_end &&
        failure->calls + charts->failures_at_each_end <= charts->finished->failure.calls)
        return;
    const uint64_t time_ns = charts->replay.model->time_ns;
    gt_tracks_pin(charts->tracks, time_ns, add_failure(charts, time_ns));
}

/* Of the failures whose events were dropped, only the last is known. */
static void on_checkpoint(struct gt_charts *charts, struct gt_model *model)
{
    charts->has_resumed = true;
    charts->failures_seen = model->failure.calls;
    const bool shows_failure = model->failure.calls && charts->failures_at_each_end;
    const int place = shows_failure ? add_failure(charts, model->failure.event.time) : 0;
    gt_tracks_restore(charts->tracks, model, shows_failure ? &place : NULL);
}

static void on_sample(struct gt_charts *charts, uint64_t index)
{
    const struct gt_device *const device =
        index < GT_MAX_DEVICES ? charts->replay.model->devices[index] : NULL;
    if (device && device->has_usage)
        gt_tracks_sample(charts->tracks, (int)index, &device->last_usage);
}

static void on_item(void *context, struct gt_model *model, const struct gt_item *item)
{
    struct gt_charts *const charts = context;
    if (GT_UNLIKELY(gt_item_ends_checkpoint(item)))
        on_checkpoint(charts, model);
    if (is_past_the_end(charts))
        return;
    if (GT_UNLIKELY(charts->replay.model->failure.calls != charts->failures_seen))
        on_failure(charts);
    if (item->record && item->record->type == GT_REC_SAMPLE)
        on_sample(charts, item->record->field[GT_SAMPLE_DEVICE]);
    gt_lanes_observe(charts->lanes, model, item);
}

bool gt_charts_read(struct gt_charts *charts, const char *path, struct gt_model *finished,
                    size_t max_failures, size_t max_remainders)
{
    *charts = (struct gt_charts){ .finished = finished,
                                  .failures_at_each_end = GT_MIN(GT_MAX_PINS, max_failures) / 2 };
    if (!gt_replay_open(&charts->replay, path))
        return false;
    charts->tracks = gt_tracks_plan(path, finished, max_remainders);
    charts->lanes = gt_lanes_create(!finished->kernels);
    gt_model_observe(charts->replay.model, (struct gt_observer){ on_change, on_item, charts });
    gt_replay_run(&charts->replay, GT_READ_ALL);
    gt_lanes_finish(charts->lanes, charts->replay.model);
    return true;
}

void gt_charts_release(struct gt_charts *charts)
{
    gt_tracks_destroy(charts->tracks);
    gt_lanes_destroy(charts->lanes);
    free(charts->failures.items);
    gt_replay_close(&charts->replay);
}
