#include <unistd.h>

#include "decoder/base/text.h"
#include "decoder/cli/verbs.h"
#include "decoder/output/csv.h"
#include "decoder/replay/restored.h"

#define FOLLOW_INTERVAL_US 100000

struct request {
    bool follows;
    const char *output;
};

#define FIELD(member) GT_FIELD(struct request, member)

static const struct gt_option options[] = {
    { "follow", 'f', NULL, "keep printing until the process has ended", FIELD(follows) },
    { GT_GROUP(gt_output_options), FIELD(output) },
    { GT_GROUP(gt_symbol_options) },
    { 0 },
};

/* Prints what is new, and returns whether more may come. If not, the replay is closed. */
static bool print_more(struct gt_csv *csv, struct gt_replay *replay, bool follows)
{
    const bool was_restored = replay->model->is_restored;
    const struct gt_reader_status *const status = gt_reader_status(replay->reader);
    const uint64_t lost_before = status->lost_events;
    gt_csv_write(csv, replay, follows ? GT_READ_SETTLED : GT_READ_ALL);
    if (replay->model->is_restored && !was_restored)
        gt_replay_warn_if_rolled(replay, "earlier events have no rows");
    if (follows && status->is_running) {
        /* The process may run for weeks, so this cannot wait for the warnings at the end. */
        if (status->lost_events > lost_before)
            gt_warn("%s: %s could not be read, and have no rows: %s", replay->path,
                    gt_count_text(status->lost_events - lost_before, "item"), status->damage);
        return true;
    }
    gt_replay_warn(replay, replay->model->launches);
    if (gt_replay_ending(replay) == GT_END_CUT_SHORT)
        gt_warn("%s: the trace was cut short", replay->path);
    gt_replay_close(replay);
    return false;
}

static int run(int argc, char **argv)
{
    struct request request = { 0 };
    gt_options_parse(argc, argv, &request);
    gt_texts traces = gt_trace_arguments(argc, argv);
    FILE *out = NULL;
    struct gt_csv *csv = NULL;
    GT_LIST(struct gt_replay) running = { 0 };
    GT_EACH(path, &traces) {
        struct gt_replay replay;
        if (!gt_replay_open(&replay, *path))
            continue;
        /* The output is opened only now, so that unreadable input leaves an older file alone. */
        if (!csv) {
            out = gt_output_open(request.output);
            csv = gt_csv_create(out, gt_output_finish);
        }
        gt_csv_attach(csv, &replay);
        replay.hides_progress = isatty(fileno(out));
        if (print_more(csv, &replay, request.follows))
            GT_PUSH(&running, replay);
    }
    while (running.count) {
        usleep(FOLLOW_INTERVAL_US);
        for (size_t i = running.count; i--;) {
            if (!print_more(csv, &running.items[i], true))
                running.items[i] = running.items[--running.count];
        }
    }
    free(running.items);
    free(traces.items);
    if (!csv)
        return GT_EXIT_USAGE;
    gt_csv_destroy(csv);
    gt_output_finish(out);
    return GT_EXIT_CLEAN;
}

const struct gt_verb gt_verb_csv = {
    .name = "csv",
    .summary = "print every event as CSV",
    .example = "csv app.*.gtrace -o events.csv",
    .usage = "csv [options] TRACE...",
    .description =
        "Prints one row for each allocation, free, launch, kernel, copy and other event.",
    .options = options,
    .run = run,
};
