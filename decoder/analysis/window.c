#include "decoder/analysis/window.h"

#include "decoder/base/text.h"
#include "decoder/replay/restored.h"

static void place(struct gt_window *window, uint64_t wall_ns, uint64_t end_ns)
{
    if (window->at.form)
        window->at_ns = gt_time_elapsed_ns(&window->at, wall_ns, end_ns);
    if (window->since.form)
        window->since_ns = gt_time_elapsed_ns(&window->since, wall_ns, end_ns);
}

/* Reads the trace's last part into a model of its own, to learn how it ends. */
static void survey(struct gt_window *window, const char *path)
{
    struct gt_replay whole;
    if (!gt_replay_open(&whole, path))
        return;
    gt_replay_run_to_end(&whole);
    const struct gt_model *const model = whole.model;
    place(window, model->process.wall_ns,
          model->has_python_ended ? model->python_end_ns : model->time_ns);
    window->has_surveyed = true;
    window->may_end_python = model->has_python_ended;
    window->trace_ns = model->time_ns;
    window->is_idle = gt_model_is_idle(model);
    gt_replay_close(&whole);
}

/* A date and time can be placed as soon as the trace has said when it began. */
static void place_by_start(struct gt_window *window, const char *path)
{
    struct gt_replay start;
    if (!gt_replay_open(&start, path))
        return;
    gt_replay_peek(&start, 0);
    place(window, start.model->process.wall_ns, 0);
    gt_replay_close(&start);
}

/* Returns a time to seek to, no later than the given one, at which Python had not begun to end. */
static uint64_t before_python_ends(const char *path, uint64_t time_ns)
{
    struct gt_replay peeked;
    for (bool has_ended = true; has_ended && time_ns && gt_replay_open(&peeked, path);) {
        gt_replay_peek(&peeked, time_ns);
        const struct gt_model *const model = peeked.model;
        has_ended = model->has_python_ended && model->restored_ns <= time_ns;
        if (has_ended)
            time_ns = GT_MAX(GT_MIN(model->restored_ns, model->python_end_ns), 1) - 1;
        gt_replay_close(&peeked);
    }
    return time_ns;
}

static uint64_t latest_start_ns(const struct gt_window *window, const char *path)
{
    uint64_t time_ns = window->at.form ? (uint64_t)GT_MAX(window->at_ns, 0) : UINT64_MAX;
    if (window->needs_events)
        time_ns = GT_MIN(time_ns, (uint64_t)GT_MAX(window->since_ns, 1) - 1);
    /* --since looks at single blocks as Python ends, and a later checkpoint has only their sums. */
    return window->since.form && window->may_end_python ? before_python_ends(path, time_ns)
                                                        : time_ns;
}

static bool is_within(void *context, const struct gt_model *model, const struct gt_item *item)
{
    (void)model;
    struct gt_window *const window = context;
    const uint64_t time_ns = gt_item_time_ns(item);
    if (item->record && !time_ns)
        return true;
    window->has_stopped = (int64_t)time_ns > window->at_ns;
    return !window->has_stopped;
}

static const char *find_problem(const struct gt_window *window)
{
    if (window->at_ns < 0)
        return "--at is before the trace began";
    if (window->since.form && window->since_ns > (int64_t)window->trace_ns)
        return gt_keepf(
            "--since is after the trace's last event, at %s; for the last hour, say --since -1h",
            gt_duration_text(window->trace_ns));
    if (window->at.form && window->at_ns > (int64_t)window->trace_ns)
        return "--at is after the trace's last event, so this is its end";
    return NULL;
}

bool gt_window_replay(struct gt_window *window, struct gt_replay *replay, struct gt_error *error)
{
    struct gt_model *const model = replay->model;
    window->may_end_python = true;
    place(window, 0, 0);
    if (gt_time_depends_on_end(&window->at) || gt_time_depends_on_end(&window->since))
        survey(window, replay->path);
    else if (window->at.form == GT_WALL_CLOCK || window->since.form == GT_WALL_CLOCK)
        place_by_start(window, replay->path);
    const uint64_t start_ns = latest_start_ns(window, replay->path);
    if (start_ns)
        gt_replay_seek(replay, start_ns);
    replay->admit = window->at.form ? is_within : NULL;
    replay->admit_context = window;
    gt_replay_run(replay, GT_READ_ALL);
    if (window->at.form && model->is_restored && window->at_ns < (int64_t)model->restored_ns)
        return gt_fail(error,
                       "%s: --at is too early, since the trace keeps every event only from %s; "
                       "without --at, summary still shows the peak and the last failure",
                       replay->path,
                       gt_moment_in_run_text(model->process.wall_ns, model->restored_ns));

    /* The replay ends at the time that was asked for, even if nothing happened just then. */
    if (window->has_stopped && window->at_ns >= 0)
        model->time_ns = (uint64_t)window->at_ns;
    if (!window->has_surveyed) {
        window->trace_ns = model->time_ns;
        window->is_idle = gt_model_is_idle(model);
        /* Only the rest of the trace can tell whether work starts later, or --since is in it. */
        if (window->has_stopped && (window->is_idle || window->since_ns > window->at_ns))
            survey(window, replay->path);
    }
    window->problem = find_problem(window);
    return true;
}
