#include "decoder/analysis/watch.h"

#include <errno.h>

#include "decoder/base/text.h"
#include "decoder/model/checkpoint/checkpoint.h"
#include "decoder/replay/following.h"
#include "decoder/replay/running.h"
#include "trace/format/path.h"
#include "trace/format/system.h"

/* A search of a crowded folder or machine is repeated less often, in this ratio to its own time. */
#define SEARCH_TIME_FACTOR 500
#define LONGEST_SEARCH_GAP_NS 10000000000U
#define HEADER_DELAY_NS 5000000000U

static uint64_t modified_ns(const struct stat *file)
{
    return (uint64_t)file->st_mtim.tv_sec * 1000000000U + (uint64_t)file->st_mtim.tv_nsec;
}

static bool is_long_ago(const struct gt_watch *watch, uint64_t wall_ns)
{
    return wall_ns + watch->linger_ns < gt_clock_read_ns(CLOCK_REALTIME);
}

static void stop_reading(struct gt_watched *trace)
{
    if (trace->replay.reader)
        gt_replay_close(&trace->replay);
    trace->replay = (struct gt_replay){ 0 };
}

static void forget(struct gt_watched *trace)
{
    stop_reading(trace);
    gt_status_release(&trace->status);
    trace->has_status = false;
    trace->problem = NULL;
}

/* Each trace has one line, so this gives the worst. Counts are left out, since they would change.
 */
static const char *problem_of(const struct gt_watched *trace)
{
    const struct gt_reader_status *const status = gt_reader_status(trace->replay.reader);
    const struct gt_process *const process = &trace->replay.model->process;
    if (*status->damage)
        return gt_keepf("%s: the trace is damaged: %s", trace->path, status->damage);
    if (status->stop_errno)
        return gt_keepf("%s: tracing has stopped: %s", trace->path, strerror(status->stop_errno));
    if (process->dropped_memory_events || process->blind_spots.count || process->unknown_items)
        return gt_keepf("%s: some memory events are missing, and 'gputrace leaks' says why",
                        trace->path);
    return NULL;
}

static void after_reading(const struct gt_watch *watch, struct gt_watched *trace,
                          const struct stat *file)
{
    trace->problem = problem_of(trace);
    if (gt_reader_status(trace->replay.reader)->is_running) {
        gt_model_forget_now_and_then(trace->replay.model);
        return;
    }
    gt_status_update(&trace->status, &trace->replay, watch->wants_purposes);
    trace->has_status = true;
    trace->seen = *file;
    trace->ended_wall_ns = modified_ns(file);
    stop_reading(trace);
}

static bool is_copy(const struct gt_watch *watch, uint64_t trace_id)
{
    GT_EACH(other, &watch->traces) {
        if (((*other)->replay.reader || (*other)->has_status) &&
            (*other)->status.trace_id == trace_id)
            return true;
    }
    return false;
}

static void open_trace(struct gt_watch *watch, struct gt_watched *trace, const struct stat *file)
{
    forget(trace);
    trace->seen = (struct stat){ 0 };
    trace->ended_wall_ns = modified_ns(file);
    struct gt_replay replay;
    struct gt_error error;
    if (!gt_replay_try_open(&replay, trace->path, &error)) {
        /* A recorder writes the header a moment after it has made the file. */
        const bool is_being_made =
            S_ISREG(file->st_mode) && !file->st_size &&
            modified_ns(file) + HEADER_DELAY_NS > gt_clock_read_ns(CLOCK_REALTIME);
        trace->problem = is_being_made && !trace->is_named ? NULL : error.message;
        return;
    }
    const uint64_t trace_id = gt_reader_status(replay.reader)->trace_id;
    if (is_copy(watch, trace_id)) {
        gt_replay_close(&replay);
        return;
    }
    trace->replay = replay;
    trace->status.trace_id = trace_id;
    gt_follow_begin(&trace->replay);
    after_reading(watch, trace, file);
}

/* A restarted process takes over the path, and the older trace then turns up under another. */
static bool is_replaced(const struct gt_watched *trace)
{
    uint64_t id;
    return gt_follow_has_new_file(&trace->replay) &&
           (!gt_trace_id(trace->path, &id) || id != trace->status.trace_id);
}

static void follow(struct gt_watch *watch, struct gt_watched *trace, const struct stat *file)
{
    const struct gt_reader_status *const status = gt_reader_status(trace->replay.reader);
    const bool was_damaged = *status->damage;
    bool starts_again = is_replaced(trace) || gt_follow_is_far_behind(&trace->replay);
    if (!starts_again) {
        gt_follow_step(&trace->replay);
        /* If events rolled away while we were held up, a checkpoint still has what they did. */
        starts_again = *status->damage && !was_damaged;
    }
    if (starts_again)
        open_trace(watch, trace, file);
    else
        after_reading(watch, trace, file);
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size && modified_ns(a) == modified_ns(b);
}

static void lose(struct gt_watched *trace, int cause)
{
    const bool was_running = trace->replay.reader;
    if (!was_running && trace->problem && !trace->has_status)
        return;
    forget(trace);
    trace->seen = (struct stat){ 0 };
    trace->ended_wall_ns = gt_clock_read_ns(CLOCK_REALTIME);
    if (was_running && cause == ENOENT)
        trace->problem = gt_keepf("%s: the trace was moved or deleted", trace->path);
    else if (was_running || trace->is_named || cause != ENOENT)
        trace->problem = gt_keepf("%s: %s", trace->path, strerror(cause));
}

/* Follows a trace that is open. For any other, decides whether it has to be opened. */
static void visit(struct gt_watch *watch, struct gt_watched *trace)
{
    struct stat file;
    trace->is_waiting = false;
    if (stat(trace->path, &file)) {
        lose(trace, errno);
    } else if (trace->replay.reader) {
        follow(watch, trace, &file);
    } else if (!is_unchanged(&file, &trace->seen)) {
        forget(trace);
        trace->ended_wall_ns = modified_ns(&file);
        trace->is_waiting = trace->is_named || !is_long_ago(watch, trace->ended_wall_ns) ||
                            gt_path_is_locked(trace->path);
        trace->seen = trace->is_waiting ? (struct stat){ 0 } : file;
    }
}

static void list(struct gt_watch *watch, const char *path, bool is_named)
{
    path = gt_keep(path, SIZE_MAX);
    struct gt_watched *const trace =
        gt_table_ensure(&watch->by_path, (uintptr_t)path, sizeof *trace);
    if (!trace->path) {
        char *const quoted = gt_checked(gt_path_quoted(gt_short_path(path)));
        trace->path = path;
        trace->quoted_path = gt_keep(quoted, SIZE_MAX);
        free(quoted);
        GT_PUSH(&watch->traces, trace);
    }
    trace->is_named |= is_named;
    trace->is_listed = true;
}

static bool is_followed(const struct gt_watch *watch, const char *path)
{
    return gt_table_get(&watch->by_path, (uintptr_t)gt_keep(path, SIZE_MAX));
}

/* What the user names may not exist yet, and may then turn out to be a file or a folder. */
static void search(struct gt_watch *watch)
{
    GT_EACH(trace, &watch->traces)
        (*trace)->is_listed = false;
    watch->problems.count = 0;
    gt_texts found = { 0 };
    if (!watch->path_count)
        gt_find_running_traces(&found, &watch->problems);
    for (size_t i = 0; i < watch->path_count; i++) {
        struct stat file = { 0 };
        if (stat(watch->paths[i], &file) && !is_followed(watch, watch->paths[i]))
            GT_PUSH(&watch->problems, gt_keepf("%s: %s", watch->paths[i], strerror(errno)));
        else if (S_ISDIR(file.st_mode))
            gt_list_folder(watch->paths[i], &found, &watch->problems);
        else
            list(watch, gt_trace_of_live_file(watch->paths[i]), true);
    }
    GT_EACH(path, &found)
        list(watch, *path, false);
    free(found.items);
}

static void drop_outdated(struct gt_watch *watch)
{
    size_t count = 0;
    watch->old_count = 0;
    GT_EACH(each, &watch->traces) {
        struct gt_watched *const trace = *each;
        const bool is_over = !trace->replay.reader && !trace->is_waiting;
        if (is_over && !trace->is_named && is_long_ago(watch, trace->ended_wall_ns)) {
            forget(trace);
            watch->old_count += trace->is_listed;
        }
        if (trace->is_listed || !is_over || trace->has_status || trace->problem) {
            watch->traces.items[count++] = trace;
        } else {
            gt_table_remove(&watch->by_path, (uintptr_t)trace->path);
            free(trace);
        }
    }
    watch->traces.count = count;
}

void gt_watch_update(struct gt_watch *watch, uint64_t budget_ns)
{
    const uint64_t start_ns = gt_clock_read_ns(CLOCK_MONOTONIC);
    const bool searches = start_ns >= watch->next_search_ns;
    if (searches) {
        const uint64_t cpu_ns = gt_clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
        search(watch);
        watch->next_search_ns =
            start_ns +
            GT_MIN(SEARCH_TIME_FACTOR * (gt_clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns),
                   LONGEST_SEARCH_GAP_NS);
    }
    GT_EACH(trace, &watch->traces) {
        if (searches || (*trace)->replay.reader)
            visit(watch, *trace);
    }
    watch->waiting_count = 0;
    bool has_time = true;
    GT_EACH(each, &watch->traces) {
        struct gt_watched *const trace = *each;
        struct stat file;
        watch->waiting_count += trace->is_waiting && !has_time;
        if (!trace->is_waiting || !has_time)
            continue;
        trace->is_waiting = false;
        if (stat(trace->path, &file))
            continue;
        open_trace(watch, trace, &file);
        has_time = gt_clock_read_ns(CLOCK_MONOTONIC) - start_ns < budget_ns;
    }
    drop_outdated(watch);
}

void gt_watch_survey(struct gt_watch *watch)
{
    GT_EACH(each, &watch->traces) {
        struct gt_watched *const trace = *each;
        /* For its first tenth of a second, a trace does not yet say whose it is. */
        if (!trace->replay.reader || !trace->replay.model->process.host)
            continue;
        gt_status_update(&trace->status, &trace->replay, watch->wants_purposes);
        trace->has_status = true;
    }
}

gt_texts gt_watch_problems(const struct gt_watch *watch)
{
    gt_texts problems = { 0 };
    GT_EACH(problem, &watch->problems)
        GT_PUSH(&problems, *problem);
    GT_EACH(trace, &watch->traces) {
        if ((*trace)->problem)
            GT_PUSH(&problems, (*trace)->problem);
    }
    return problems;
}

void gt_watch_release(struct gt_watch *watch)
{
    GT_EACH(trace, &watch->traces)
        forget(*trace);
    gt_table_clear(&watch->by_path, free);
    free(watch->traces.items);
    free(watch->problems.items);
}
