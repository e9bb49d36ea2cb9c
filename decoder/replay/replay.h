/*
 * replay: reads a trace file into a model, and says how complete the result is.
 *
 * Open a replay, add observers to its model with gt_model_observe, and then run it. One run serves
 * all the observers.
 */
#pragma once

#include "decoder/model/model.h"
#include "decoder/replay/folders.h"
#include "trace/read/reader.h"

struct gt_replay {
    const char *path;
    struct gt_reader *reader;
    struct gt_model *model;

    /* Optional. The replay stops before the first item for which this returns false. */
    bool (*admit)(void *context, const struct gt_model *model, const struct gt_item *item);
    void *admit_context;
    bool hides_progress; /* set this to keep the session's `progress` handler from being called */

    uint64_t item_count; /* private */
};

bool gt_replay_try_open(struct gt_replay *replay, const char *path, struct gt_error *error);

/* The same for a caller that goes on with other traces. A failure becomes a warning. */
bool gt_replay_open(struct gt_replay *replay, const char *path);

/*
 * Call this before the first run, to start at the last checkpoint that is not later than time_ns.
 * The model ends up the same, but observers see only the items after the checkpoint.
 */
void gt_replay_seek(struct gt_replay *replay, uint64_t time_ns);

/* Applies the items not yet read. For a trace that is still being written, it can be run again. */
void gt_replay_run(struct gt_replay *replay, enum gt_read_mode mode);
void gt_replay_close(struct gt_replay *replay);

/* How the traced process ended. */
enum gt_ending {
    GT_END_EXIT,      /* it called exit, or returned from main */
    GT_END_QUIT,      /* it left without running exit handlers, as _exit does */
    GT_END_EXEC,      /* it replaced itself with another program */
    GT_END_CUT_SHORT, /* it was killed, or the trace could not be written to the end */
    GT_END_NOT_YET,   /* it is still running */
};
enum gt_ending gt_replay_ending(const struct gt_replay *replay);

/* Whether events are missing from the trace, or are in files beside it that could not be read. */
bool gt_replay_has_holes(const struct gt_replay *replay);

/* Adds a note for each thing that the trace lacks, such as a part that is damaged. */
void gt_replay_caveats(const struct gt_replay *replay, gt_texts *notes);

/* Adds a note for each reason why GPU times are missing. */
void gt_replay_gpu_caveats(const struct gt_replay *replay, gt_texts *notes);

/* Passes those notes to the session as warnings. */
void gt_replay_warn(const struct gt_replay *replay, bool about_gpu_times);

/* A name for the process, such as "rank 3 on node7" or "app (pid 41)". */
const char *gt_replay_label(const struct gt_replay *replay);

/* Returns the words of the command with spaces between them, as a kept text. */
const char *gt_process_command_line(const struct gt_process *process);
