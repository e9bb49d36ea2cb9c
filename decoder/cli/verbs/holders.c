#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "decoder/base/text.h"
#include "decoder/cli/verbs.h"
#include "decoder/output/retention.h"
#include "decoder/replay/restored.h"
#include "trace/format/system.h"

#define POLL_MS 200
#define NOTICE_MS 3000  /* a process that is watching looks for a request five times a second */
#define ANSWER_MS 30000 /* it also has to get the GIL */
#define MAX_PATHS 20

struct request {
    enum { TEXT, JSON } format;
    const char *output;
};

#define FIELD(member) GT_FIELD(struct request, member)

static const struct gt_option options[] = {
    { "format", 0, "NAME", "text (default) or json", FIELD(format), .choices = "text, json" },
    { GT_GROUP(gt_output_options), FIELD(output) },
    { 0 },
};

static uint64_t census_ns(const struct gt_replay *replay)
{
    const struct gt_census *const census = gt_census_newest(replay->model);
    return census ? census->time_ns : 0;
}

/* The newest items of a running process have no final order, so a replay of them cannot go on. */
static bool read_again(struct gt_replay *replay)
{
    struct gt_replay newer;
    if (!gt_replay_open(&newer, replay->path))
        return false;
    gt_replay_close(replay);
    *replay = newer;
    replay->hides_progress = true;
    gt_replay_run_to_end(replay);
    return true;
}

/* Returns why the process did not answer, or NULL if it did or has ended. */
static const char *ask(struct gt_replay *replay)
{
    const char *const path = gt_keepf("%s" GT_ASK_SUFFIX, gt_reader_file(replay->reader)->path);
    const int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0666);
    if (fd < 0)
        return gt_keepf("cannot create %s: %s", path, strerror(errno));
    close(fd);
    const uint64_t earlier_ns = census_ns(replay), start_ns = gt_clock_read_ns(CLOCK_MONOTONIC);
    const char *problem = NULL;
    while (!problem && census_ns(replay) == earlier_ns &&
           gt_replay_ending(replay) == GT_END_NOT_YET) {
        const uint64_t waited_ms = (gt_clock_read_ns(CLOCK_MONOTONIC) - start_ns) / 1000000;
        usleep(POLL_MS * 1000);
        if (waited_ms >= NOTICE_MS && !access(path, F_OK))
            problem = "the process takes no requests; it must be a Python program that was started "
                      "with --holders or GPUTRACE_HOLDERS=1";
        else if (waited_ms >= ANSWER_MS)
            problem = "the process has not answered, perhaps because a thread is keeping the GIL";
        else if (!read_again(replay))
            problem = "the process could not be asked";
    }
    unlink(path);
    return problem;
}

static void print(FILE *out, const char *label, const struct gt_retention *retention)
{
    const struct gt_amount total = gt_retention_total(retention);
    fprintf(out, "%s held %s in %s %s\n", gt_printable(label), gt_size_text(total.bytes),
            gt_count_text(total.blocks, "tensor"), gt_retention_moment_text(retention));
    gt_retention_print(out, retention, "tensor", MAX_PATHS, "  ");
}

/* Returns false, after a warning, if there is nothing to show or it is out of date. */
static bool find(struct gt_replay *replay, struct gt_retention *retention)
{
    gt_replay_run_to_end(replay);
    if (gt_model_is_idle(replay->model) && !gt_census_newest(replay->model))
        return true;
    const char *problem = gt_replay_ending(replay) == GT_END_NOT_YET ? ask(replay) : NULL;
    *retention = gt_retention_of_python(replay->model);
    if (!problem && !retention->occasion)
        problem = "it names no holders of Python's; record with --holders or GPUTRACE_HOLDERS=1, "
                  "and for C or C++ use 'gputrace leaks'";
    if (problem)
        gt_warn("%s: %s", replay->path, problem);
    return !problem;
}

static int run(int argc, char **argv)
{
    struct request request = { 0 };
    gt_options_parse(argc, argv, &request);
    gt_texts traces = gt_trace_arguments(argc, argv);
    struct gt_capture capture;
    FILE *const text = gt_capture_begin(&capture);
    json_t *const processes = json_array();
    enum gt_exit status = GT_EXIT_CLEAN;
    GT_EACH(path, &traces) {
        struct gt_replay replay;
        if (!gt_replay_open(&replay, *path)) {
            status = GT_EXIT_USAGE;
            continue;
        }
        struct gt_retention retention = { 0 };
        if (!find(&replay, &retention) && !status)
            status = GT_EXIT_INCONCLUSIVE;
        if (retention.occasion) {
            print(text, gt_replay_label(&replay), &retention);
            json_t *const process = json_pack("{so sI}", "trace", gt_json_text(*path), "pid",
                                              (json_int_t)replay.model->process.pid);
            json_object_update_new(process, gt_retention_json(&retention));
            json_array_append_new(processes, process);
        }
        gt_replay_warn(&replay, false);
        gt_retention_release(&retention);
        gt_replay_close(&replay);
    }
    free(traces.items);
    const char *const printed = gt_capture_end(&capture);
    json_t *const json = json_pack("{si so}", "version", 1, "processes", processes);
    if (!*printed) {
        json_decref(json);
        if (!status)
            gt_warn("no process has used a GPU");
        return status ? (int)status : GT_EXIT_INCONCLUSIVE;
    }
    FILE *const out = gt_output_open(request.output);
    if (request.format == JSON) {
        gt_json_print(out, json);
    } else {
        fputs(printed, out);
        json_decref(json);
    }
    gt_output_finish(out);
    return status;
}

const struct gt_verb gt_verb_holders = {
    .name = "holders",
    .summary = "list what refers to a Python program's tensors",
    .example = "holders python3.host.1234.gtrace",
    .usage = "holders [options] TRACE...",
    .description = "Asks a process that is running with --holders to look now, and prints what it "
                   "finds. For one that has ended, prints what it found last. Exits with 3 if a "
                   "process has no answer.",
    .options = options,
    .run = run,
};
