#include "decoder/replay/restored.h"

#include "decoder/base/moment.h"
#include "decoder/base/text.h"

void gt_replay_run_to_end(struct gt_replay *replay)
{
    gt_replay_seek(replay, UINT64_MAX);
    gt_replay_run(replay, GT_READ_ALL);
}

static bool precedes_description(void *context, const struct gt_model *model,
                                 const struct gt_item *item)
{
    (void)context;
    (void)item;
    return gt_model_is_restoring(model) || (!model->process.host && !model->is_restored);
}

void gt_replay_peek(struct gt_replay *replay, uint64_t time_ns)
{
    replay->admit = precedes_description;
    replay->hides_progress = true;
    gt_replay_seek(replay, time_ns);
    gt_replay_run(replay, GT_READ_ALL);
}

uint64_t gt_replay_events_from_ns(const struct gt_replay *replay)
{
    const struct gt_reader_status *const status = gt_reader_status(replay->reader);
    return status->has_rolled ? GT_MIN(GT_MAX(status->first_ns, 1), INT64_MAX) : 0;
}

const char *gt_moment_in_run_text(uint64_t start_wall_ns, uint64_t time_ns)
{
    return gt_keepf("%s (%s into the run)", gt_wall_time_text(start_wall_ns + time_ns),
                    gt_duration_text(time_ns));
}

const char *gt_replay_rolled_text(const struct gt_replay *replay)
{
    struct gt_rolled_traces rolled = { 0 };
    gt_rolled_traces_add(&rolled, replay->model->process.wall_ns, gt_replay_events_from_ns(replay));
    return rolled.count ? gt_rolled_traces_text(&rolled, 1) : NULL;
}

void gt_replay_warn_if_rolled(const struct gt_replay *replay, const char *consequence)
{
    const char *const text = gt_replay_rolled_text(replay);
    if (text)
        gt_warn("%s: %s; %s", replay->path, text, consequence);
}

void gt_rolled_traces_add(struct gt_rolled_traces *rolled, uint64_t start_wall_ns,
                          uint64_t events_from_ns)
{
    if (!events_from_ns)
        return;
    rolled->count++;
    if (start_wall_ns + events_from_ns >= rolled->start_wall_ns + rolled->events_from_ns)
        *rolled = (struct gt_rolled_traces){ rolled->count, start_wall_ns, events_from_ns };
}

const char *gt_rolled_traces_text(const struct gt_rolled_traces *rolled, size_t trace_count)
{
    const char *const subject =
        trace_count == 1 ? "the trace keeps"
                         : gt_keepf("%zu of the %zu traces dropped old events, and all keep",
                                    rolled->count, trace_count);
    return gt_keepf("%s every event from %s", subject,
                    gt_moment_in_run_text(rolled->start_wall_ns, rolled->events_from_ns));
}
