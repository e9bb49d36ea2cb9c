#include "decoder/output/export/export.h"

#include "decoder/base/text.h"

static const char *const memory_words[] = { "device memory", "tensors", "pinned host memory" };

bool gt_export_open(struct gt_export *job, struct gt_error *error)
{
    if (job->replay.reader)
        gt_replay_close(&job->replay);
    return gt_replay_try_open(&job->replay, job->trace, error);
}

bool gt_export_survey(struct gt_export *job, struct gt_error *error)
{
    if (!gt_export_open(job, error))
        return false;
    gt_replay_run_to_end(&job->replay);
    return true;
}

bool gt_export_replay(struct gt_export *job, struct gt_observer observer, struct gt_error *error)
{
    if (!gt_export_open(job, error))
        return false;
    gt_model_observe(job->replay.model, observer);
    job->replay.hides_progress = job->out == stdout;
    gt_replay_run(&job->replay, GT_READ_ALL);
    return true;
}

bool gt_export_read_sites(struct gt_export *job, struct gt_sites *sites, struct gt_history *history,
                          struct gt_error *error)
{
    *sites = (struct gt_sites){ .scope = gt_export_scope(job),
                                .history = history,
                                .times_by_bytes = job->times_by_bytes };
    if (!gt_export_open(job, error))
        return false;
    sites->model = job->replay.model;
    gt_sites_observe(sites);
    gt_replay_run(&job->replay, GT_READ_ALL);
    if (!gt_export_check_scope(job, false, error)) {
        gt_sites_release(sites);
        return false;
    }
    gt_replay_warn_if_rolled(&job->replay,
                             history ? "the totals and the peak cover the whole run, and the other "
                                       "snapshots before then are coarse"
                                     : "the totals and the peak cover the whole run");
    if (sites->adds_up_peaks)
        gt_warn("%s: before then, the peak is the sum of each device's own peak, which may be too "
                "high; with --device it is exact",
                job->trace);
    gt_sites_name(sites, job->keeps_all_frames);
    return true;
}

/* A device whose only request failed counts as used too. */
static bool is_used(const struct gt_model *model, enum gt_tier memory, int device)
{
    const struct gt_scope scope = { memory, device };
    GT_EACH(group, &model->groups) {
        if (gt_scope_covers(scope, (*group)->tier, (*group)->device))
            return true;
    }
    const struct gt_event *const failed = &model->failure.event;
    return failed->type == GT_ALLOC &&
           gt_scope_covers(scope, gt_tier_of(failed->kind, failed->flags), failed->device);
}

bool gt_export_check_scope(struct gt_export *job, bool needs_one_device, struct gt_error *error)
{
    const struct gt_model *const model = job->replay.model;
    const char *const what = memory_words[job->memory], *list = "";
    int count = 0, last = GT_NO_DEVICE;
    for (int i = 0; job->memory != GT_HOST_TIER && i < GT_MAX_DEVICES; i++) {
        if (model->devices[i] && is_used(model, job->memory, i))
            list = gt_keepf("%s%s%d", list, count++ ? ", " : "", last = i);
    }
    if (!is_used(model, job->memory, GT_NO_DEVICE))
        gt_warn("%s has no %s, so the export is empty", job->trace, what);
    else if (!is_used(model, job->memory, job->device))
        return gt_fail(error, "%s has no %s on device %d, only on %s", job->trace, what,
                       job->device, list);
    if (needs_one_device && job->device == GT_NO_DEVICE) {
        if (count > 1)
            return gt_fail(error, "%s has %s on devices %s; choose one with --device", job->trace,
                           what, list);
        job->device = last;
    }
    if ((job->memory == GT_TENSOR_TIER || job->shows_tensors_too) &&
        gt_model_why_tensors_lack(model))
        gt_warn("%s", gt_model_why_tensors_lack(model));
    if (job->memory == GT_DEVICE_TIER && !job->shows_tensors_too &&
        is_used(model, GT_TENSOR_TIER, job->device))
        gt_warn("this shows an allocator's segments; --memory tensor shows the tensors in them");
    return true;
}

bool gt_export_choose_times(const struct gt_export *job, uint64_t *first_ns, uint64_t *last_ns,
                            struct gt_error *error)
{
    const struct gt_model *const model = job->replay.model;
    const uint64_t wall_ns = model->process.wall_ns;
    const int64_t since_ns =
        job->since.form ? gt_time_elapsed_ns(&job->since, wall_ns, model->time_ns) : 0;
    const int64_t until_ns =
        job->until.form ? gt_time_elapsed_ns(&job->until, wall_ns, model->time_ns) : INT64_MAX;
    *first_ns = (uint64_t)GT_MAX(since_ns, 0);
    *last_ns = (uint64_t)until_ns;
    if (until_ns < 0 || *first_ns > GT_MIN(*last_ns, model->time_ns))
        return gt_fail(error, "--since and --until leave nothing of %s, which is %s long",
                       job->trace, gt_duration_text(model->time_ns));
    const uint64_t from_ns = gt_replay_events_from_ns(&job->replay);
    if (from_ns && *last_ns <= from_ns)
        return gt_fail(error, "--until leaves nothing of %s, since %s", job->trace,
                       gt_replay_rolled_text(&job->replay));
    if (from_ns && *first_ns <= from_ns) {
        gt_replay_warn_if_rolled(&job->replay, "the export begins there");
        *first_ns = from_ns + 1;
    }
    return true;
}

FILE *gt_export_output(struct gt_export *job)
{
    if (!job->out)
        job->out = job->open_output(job->output);
    return job->out;
}

void gt_export_check_output(const struct gt_export *job)
{
    if (GT_UNLIKELY(ferror_unlocked(job->out)))
        job->on_write_error(job->out);
}

const char *gt_export_scope_text(const struct gt_export *job)
{
    const char *const what = memory_words[job->memory];
    return job->device == GT_NO_DEVICE ? what : gt_keepf("%s on device %d", what, job->device);
}

const char *gt_export_command_text(const struct gt_export *job)
{
    const char *const text = gt_process_command_line(&job->replay.model->process);
    return text[strspn(text, " ")] ? gt_printable(text) : "unknown";
}
