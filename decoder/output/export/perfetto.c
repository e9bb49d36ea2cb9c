/*
 * Perfetto's format. The export writes as it reads, and so keeps nothing. But first it has to know
 * the trace's length, and whether the time shown has too many points, to choose how to thin the
 * counters. Each of those takes a short pass of its own.
 */
#include "decoder/output/export/perfetto.h"

#include <inttypes.h>

#include "decoder/base/text.h"

/* Each interval of a thinned counter gives its lowest point, its highest and its last. */
#define POINTS_PER_INTERVAL 3

uint64_t gt_perfetto_thread(struct gt_perfetto *perfetto, uint32_t tid)
{
    void **const slot = gt_table_slot(&perfetto->thread_tracks, tid);
    if (!*slot)
        *slot = (void *)gt_track_of_thread(&perfetto->packets, perfetto->pid, tid);
    return (uintptr_t)*slot;
}

uint64_t gt_perfetto_device(struct gt_perfetto *perfetto, int64_t device)
{
    if (device < 0 || device >= GT_MAX_DEVICES)
        return perfetto->process_track;
    const char *const name = perfetto->device_names[device];
    if (!perfetto->device_tracks[device])
        perfetto->device_tracks[device] = gt_track_of_slices(
            &perfetto->packets, perfetto->process_track,
            gt_keepf("GPU %" PRId64 "%s%s", device, name ? ": " : "", name ? name : ""));
    return perfetto->device_tracks[device];
}

const char *gt_perfetto_text(const struct gt_perfetto *perfetto, uint64_t id, const char *otherwise)
{
    struct gt_string *const string =
        gt_table_get(&perfetto->job->replay.model->catalog.strings, id);
    if (!string || !*string->text)
        return otherwise;
    if (!string->cached)
        string->cached = gt_demangled(string->text);
    return string->cached;
}

/* Counts the points of the counters from a time on, until the count or the time is too high. */
struct census {
    const struct gt_model *model;
    uint64_t since_ns, until_ns, max_points;
    uint64_t points, first_ns;
};

static void count_change(void *context, const struct gt_block *block, int64_t bytes, int blocks)
{
    (void)blocks;
    struct census *const census = context;
    census->points +=
        bytes && block->group->tier <= GT_HOST_TIER && census->model->time_ns >= census->since_ns;
}

static void count_sample(void *context, struct gt_model *model, const struct gt_item *item)
{
    struct census *const census = context;
    census->points +=
        item->record && item->record->type == GT_REC_SAMPLE && model->time_ns >= census->since_ns;
}

static bool needs_counting(void *context, const struct gt_model *model, const struct gt_item *item)
{
    (void)model;
    struct census *const census = context;
    const uint64_t time_ns = gt_item_time_ns(item);
    if (!census->first_ns)
        census->first_ns = time_ns;
    return time_ns <= census->until_ns && census->points <= census->max_points;
}

static bool open_to_count(struct gt_export *job, struct census *census, struct gt_error *error)
{
    if (!gt_export_open(job, error))
        return false;
    census->model = job->replay.model;
    gt_model_observe(job->replay.model, (struct gt_observer){ count_change, count_sample, census });
    return true;
}

static bool count_points_shown(struct gt_perfetto *perfetto, uint64_t *points,
                               struct gt_error *error)
{
    struct gt_replay *const replay = &perfetto->job->replay;
    struct census census = { .since_ns = perfetto->since_ns,
                             .until_ns = perfetto->until_ns,
                             .max_points = perfetto->job->max_points };
    if (!open_to_count(perfetto->job, &census, error))
        return false;
    replay->admit = needs_counting;
    replay->admit_context = &census;
    gt_replay_seek(replay, perfetto->seek_ns);
    gt_replay_run(replay, GT_READ_ALL);
    *points = census.points;
    /*
     * GPU records do not move the model's clock. If no event lies between the checkpoint and the
     * time shown, work that reaches into that time may have been recorded before the checkpoint.
     */
    if (replay->model->is_restored && perfetto->has_gpu_times &&
        (!census.first_ns || census.first_ns >= perfetto->since_ns))
        perfetto->seek_ns = GT_MAX(replay->model->restored_ns, 1) - 1;
    return true;
}

static bool survey(struct gt_perfetto *perfetto, struct gt_error *error)
{
    struct gt_export *const job = perfetto->job;
    struct census whole = { 0 };
    if (!open_to_count(job, &whole, error))
        return false;
    gt_replay_run_to_end(&job->replay);
    const struct gt_model *const model = job->replay.model;
    if (!gt_export_choose_times(job, &perfetto->since_ns, &perfetto->until_ns, error))
        return false;
    perfetto->seek_ns = GT_MAX(perfetto->since_ns, 1) - 1;
    perfetto->pid = model->process.pid;
    perfetto->has_gpu_times = model->process.had_cupti || model->kernels;
    for (size_t i = 0; i < GT_MAX_DEVICES; i++) {
        if (model->devices[i] && model->devices[i]->name)
            perfetto->device_names[i] = gt_keep(model->devices[i]->name, SIZE_MAX);
    }

    const uint64_t end_ns = GT_MIN(perfetto->until_ns, model->time_ns);
    const uint64_t length_ns = end_ns - GT_MIN(perfetto->since_ns, end_ns);
    /* In a trace without checkpoints, the first pass has counted every point. */
    const bool is_settled = !model->is_restored && (whole.points <= job->max_points ||
                                                    (!job->since.form && !job->until.form));
    uint64_t points = whole.points;
    if (!is_settled && !count_points_shown(perfetto, &points, error))
        return false;
    /* One point is kept for each end of the time shown. */
    if (points > job->max_points)
        perfetto->step_ns = length_ns / ((job->max_points - 2) / POINTS_PER_INTERVAL) + 1;
    return true;
}

/* The name has no pid, because the viewer adds it. */
static const char *name_of(const struct gt_replay *replay)
{
    const struct gt_process *const process = &replay->model->process;
    return process->program && process->rank < 0 ? process->program : gt_replay_label(replay);
}

static void on_item(void *context, struct gt_model *model, const struct gt_item *item)
{
    struct gt_perfetto *const perfetto = context;
    if (GT_UNLIKELY(gt_item_ends_checkpoint(item))) {
        /* A trace that is still being written may have rolled again since the survey. */
        perfetto->since_ns = GT_MAX(perfetto->since_ns, model->restored_ns + 1);
        perfetto->has_resumed = true;
    }
    gt_perfetto_ranges(perfetto, item);
    gt_perfetto_memory(perfetto, item);
    gt_perfetto_work(perfetto, item);
    gt_export_check_output(perfetto->job);
}

static bool may_matter(void *context, const struct gt_model *model, const struct gt_item *item)
{
    (void)model;
    struct gt_perfetto *const perfetto = context;
    perfetto->job->has_stopped =
        gt_item_time_ns(item) > perfetto->until_ns && !gt_perfetto_awaits_work(perfetto);
    return !perfetto->job->has_stopped;
}

static bool replay_time_shown(struct gt_perfetto *perfetto, struct gt_error *error)
{
    struct gt_export *const job = perfetto->job;
    struct gt_replay *const replay = &job->replay;
    if (!gt_export_open(job, error))
        return false;
    gt_model_observe(replay->model, (struct gt_observer){ gt_perfetto_change, on_item, perfetto });
    replay->hides_progress = job->out == stdout;
    replay->admit = job->until.form ? may_matter : NULL;
    replay->admit_context = perfetto;
    gt_replay_seek(replay, perfetto->seek_ns);
    gt_replay_run(replay, GT_READ_ALL);
    if (job->has_stopped)
        replay->model->time_ns = GT_MAX(replay->model->time_ns, perfetto->until_ns);
    return true;
}

bool gt_export_perfetto(struct gt_export *job, struct gt_error *error)
{
    struct gt_perfetto perfetto = { .job = job };
    if (!survey(&perfetto, error))
        return false;
    gt_packets_start(&perfetto.packets, gt_export_output(job));
    perfetto.process_track =
        gt_track_of_process(&perfetto.packets, perfetto.pid, name_of(&job->replay));
    const bool is_read = replay_time_shown(&perfetto, error);
    if (is_read) {
        gt_perfetto_finish_work(&perfetto);
        gt_perfetto_finish_memory(&perfetto);
        gt_perfetto_finish_ranges(&perfetto);
    }
    gt_table_clear(&perfetto.thread_tracks, NULL);
    gt_packets_release(&perfetto.packets);
    return is_read;
}
