#include "decoder/replay/replay.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "decoder/base/session.h"
#include "decoder/base/text.h"
#include "decoder/model/checkpoint/checkpoint.h"
#include "decoder/replay/batches.h"
#include "decoder/symbols/binary.h"

/* For a shorter trace, starting a second thread takes longer than it saves. */
#define LONG_TRACE_BYTES 65536
#define ITEMS_BETWEEN_PROGRESS (1U << 18)

bool gt_replay_try_open(struct gt_replay *replay, const char *path, struct gt_error *error)
{
    char reason[128];
    *replay =
        (struct gt_replay){ .path = path, .reader = gt_reader_open(path, reason, sizeof reason) };
    if (!replay->reader) {
        gt_fail(error, "%s: %s", path, reason);
        return false;
    }
    replay->model = gt_model_create();
    gt_binaries_learn(gt_appendix_names(&gt_reader_file(replay->reader)->appendix), NULL, NULL);
    return true;
}

bool gt_replay_open(struct gt_replay *replay, const char *path)
{
    struct gt_error error = { 0 };
    const bool is_open = gt_replay_try_open(replay, path, &error);
    if (!is_open)
        gt_warn("%s", error.message);
    return is_open;
}

void gt_replay_close(struct gt_replay *replay)
{
    gt_reader_close(replay->reader);
    gt_model_destroy(replay->model);
}

static void tell_progress(const struct gt_replay *replay, int percent)
{
    if (!replay->hides_progress)
        gt_session_progress(replay->path, percent);
}

static bool apply_if_admitted(void *context, const struct gt_item *item)
{
    struct gt_replay *const replay = context;
    if (replay->admit && !replay->admit(replay->admit_context, replay->model, item))
        return false;
    gt_model_apply(replay->model, item);
    if (GT_UNLIKELY(!(++replay->item_count % ITEMS_BETWEEN_PROGRESS)))
        tell_progress(replay, gt_percent_read(replay->reader));
    return true;
}

static void apply_batch(void *context, const struct gt_batch *batch)
{
    struct gt_replay *const replay = context;
    for (size_t i = 0; i < batch->count; i++) {
        /* Fetching what later events will need lets the cache misses overlap. */
        __builtin_prefetch(&batch->events[i + 3 * GT_LOOK_AHEAD]);
        __builtin_prefetch(&batch->items[i + 3 * GT_LOOK_AHEAD]);
        gt_model_expect(replay->model, &batch->events[i + 2 * GT_LOOK_AHEAD],
                        &batch->events[i + GT_LOOK_AHEAD]);
        gt_model_apply(replay->model, &batch->items[i]);
    }
    tell_progress(replay, batch->percent_read);
}

void gt_replay_seek(struct gt_replay *replay, uint64_t time_ns)
{
    gt_reader_seek(replay->reader, time_ns, GT_RULES_VERSION);
}

void gt_replay_run(struct gt_replay *replay, enum gt_read_mode mode)
{
    tell_progress(replay, 0);
    struct stat file;
    const bool is_long = !stat(replay->path, &file) && file.st_size >= LONG_TRACE_BYTES;
    if (replay->admit || mode != GT_READ_ALL || !is_long ||
        !gt_read_in_batches(replay->reader, apply_batch, replay))
        gt_reader_read(replay->reader, mode, apply_if_admitted, replay);
    tell_progress(replay, GT_PROGRESS_DONE);
}

enum gt_ending gt_replay_ending(const struct gt_replay *replay)
{
    const struct gt_reader_status *const status = gt_reader_status(replay->reader);
    const enum gt_phase phase = replay->model->process.phase;
    if (status->stop_errno)
        return GT_END_CUT_SHORT;
    if (phase == GT_EXITED)
        return GT_END_EXIT;
    if (phase == GT_QUIT)
        return GT_END_QUIT;
    if (phase == GT_REPLACED)
        return GT_END_EXEC;
    return status->is_running ? GT_END_NOT_YET : GT_END_CUT_SHORT;
}

bool gt_replay_has_holes(const struct gt_replay *replay)
{
    const struct gt_process *const process = &replay->model->process;
    return *gt_reader_status(replay->reader)->damage || process->unknown_items ||
           process->dropped_memory_events || process->has_uncounted_loss ||
           process->blind_spots.count || gt_omissions_beside(replay->path)->count;
}

void gt_replay_caveats(const struct gt_replay *replay, gt_texts *notes)
{
    const struct gt_reader_status *const status = gt_reader_status(replay->reader);
    const struct gt_process *const process = &replay->model->process;
    if (*status->damage)
        GT_PUSH(notes, gt_keepf("the trace is damaged: %s", status->damage));
    if (status->stop_errno)
        GT_PUSH(notes, gt_keepf("tracing stopped early, because the trace could not be written: %s",
                                strerror(status->stop_errno)));
    if (gt_replay_ending(replay) == GT_END_CUT_SHORT && !status->has_live_file &&
        !status->stop_errno && !replay->admit)
        GT_PUSH(notes, gt_keepf("%s" GT_LIVE_SUFFIX
                                " is not beside the trace, so the newest events may be missing",
                                basename(replay->path)));
    if (process->dropped_memory_events)
        GT_PUSH(notes, gt_keepf("the trace could not be written fast enough, so it lacks %s",
                                gt_count_text(process->dropped_memory_events, "memory event")));
    if (process->dropped_details)
        GT_PUSH(notes, gt_keepf("the trace could not be written fast enough, so it lacks %s of "
                                "launches, GPU activity, ranges or samples",
                                gt_count_text(process->dropped_details, "item")));
    if (process->has_uncounted_loss)
        GT_PUSH(notes, "the trace could not be written fast enough, so the newest events were only "
                       "in the memory of the process, and are missing");
    if (process->unknown_items)
        GT_PUSH(notes, gt_keepf("the trace has %s that only a newer gputrace understands",
                                gt_count_text(process->unknown_items, "item")));
    GT_EACH(what, &process->blind_spots)
        GT_PUSH(notes, gt_keepf("blind spot: gputrace could not follow %s", *what));
    GT_EACH(omission, gt_omissions_beside(replay->path))
        GT_PUSH(notes, *omission);
    GT_EACH(note, &process->notes)
        GT_PUSH(notes, gt_keep(*note, SIZE_MAX));
}

void gt_replay_gpu_caveats(const struct gt_replay *replay, gt_texts *notes)
{
    const struct gt_process *const process = &replay->model->process;
    if (process->cupti_absence)
        GT_PUSH(notes,
                gt_keepf("%s: %s", replay->model->kernels ? "GPU times end early" : "no GPU times",
                         process->cupti_absence));
    if (process->cupti_dropped)
        GT_PUSH(notes,
                gt_keepf("CUPTI dropped %s", gt_count_text(process->cupti_dropped, "GPU record")));
}

void gt_replay_warn(const struct gt_replay *replay, bool about_gpu_times)
{
    gt_texts notes = { 0 };
    gt_replay_caveats(replay, &notes);
    if (about_gpu_times)
        gt_replay_gpu_caveats(replay, &notes);
    GT_EACH(note, &notes)
        gt_warn("%s: %s", replay->path, *note);
    free(notes.items);
}

const char *gt_replay_label(const struct gt_replay *replay)
{
    const struct gt_process *const process = &replay->model->process;
    if (!process->host)
        return replay->path;
    if (process->rank >= 0)
        return gt_keepf("rank %" PRId64 " on %s", process->rank, process->host);
    return gt_keepf("%s (pid %" PRIu64 ")", process->program, process->pid);
}

const char *gt_process_command_line(const struct gt_process *process)
{
    struct gt_capture capture;
    FILE *const out = gt_capture_begin(&capture);
    GT_EACH(word, &process->command)
        fprintf(out, "%s%s", word == process->command.items ? "" : " ", *word);
    return gt_capture_end(&capture);
}
