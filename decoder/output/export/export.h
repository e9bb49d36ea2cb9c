/*
 * export: writes one trace in another tool's format.
 *
 * A format opens its output only once it knows that it will not refuse the trace, so a refusal
 * leaves an existing file alone. No format keeps more than a fixed number of events, so its memory
 * depends on the number of sites and live blocks, and not on the length of the trace.
 */
#pragma once

#include "decoder/analysis/site_totals.h"
#include "decoder/base/moment.h"
#include "decoder/replay/restored.h"

enum gt_weight { GT_WEIGH_PEAK, GT_WEIGH_LIVE, GT_WEIGH_ALLOCATED };

struct gt_export {
    const char *trace, *output;
    enum gt_tier memory;
    int device; /* GT_NO_DEVICE for all of them */
    bool keeps_all_frames;

    /* For massif. */
    unsigned depth, max_snapshots, detailed_frequency;
    double threshold_percent;
    bool times_by_bytes;

    /* For folded stacks. */
    enum gt_weight weight;
    bool counts_blocks;

    /* For Perfetto and PyTorch's snapshot. */
    struct gt_time since, until;
    uint64_t max_points, max_events;

    /* Opens `output`, and does not return if it cannot. */
    FILE *(*open_output)(const char *path);
    /* Called when a write has failed, so that the caller can end a long export early. */
    void (*on_write_error)(FILE *out);

    /* The caller closes whichever of these is open afterwards, even if the export failed. */
    struct gt_replay replay;
    FILE *out;
    bool shows_tensors_too; /* set by a format that shows them inside the device memory */
    bool has_stopped;       /* that replay ended before the trace did */
};

bool gt_export_rmm(struct gt_export *job, struct gt_error *error);
bool gt_export_massif(struct gt_export *job, struct gt_error *error);
bool gt_export_callgrind(struct gt_export *job, struct gt_error *error);
bool gt_export_perfetto(struct gt_export *job, struct gt_error *error);
bool gt_export_folded(struct gt_export *job, struct gt_error *error);
bool gt_export_torch_snapshot(struct gt_export *job, struct gt_error *error);

/* The rest is for the formats. */

static inline struct gt_scope gt_export_scope(const struct gt_export *job)
{
    return (struct gt_scope){ job->memory, job->device };
}

/* Opens job->replay afresh, for a format that runs it by itself. Closes any earlier one first. */
bool gt_export_open(struct gt_export *job, struct gt_error *error);

/* Opens it and finds how the trace ends, which takes only the part after the newest checkpoint. */
bool gt_export_survey(struct gt_export *job, struct gt_error *error);

/*
 * Opens it and replays the whole file with this observer. If the trace has rolled, the observer
 * first hears of the blocks of a checkpoint; see decoder/replay/restored.h.
 */
bool gt_export_replay(struct gt_export *job, struct gt_observer observer, struct gt_error *error);

/*
 * Call this after a replay. It refuses a device that has none of the chosen memory, and warns if no
 * device has any. With `needs_one_device` it chooses the only one used, and refuses several.
 */
bool gt_export_check_scope(struct gt_export *job, bool needs_one_device, struct gt_error *error);

/*
 * Replays the trace into `sites`, checks the scope and names the sites. `history` may be NULL. The
 * caller releases the sites if this succeeds.
 */
bool gt_export_read_sites(struct gt_export *job, struct gt_sites *sites, struct gt_history *history,
                          struct gt_error *error);

/*
 * Call this after a survey. It works out the times of --since and --until, and refuses those that
 * leave nothing. In a rolled trace the first is no earlier than the first event.
 */
bool gt_export_choose_times(const struct gt_export *job, uint64_t *first_ns, uint64_t *last_ns,
                            struct gt_error *error);

/* Returns the output, which the first call opens. */
FILE *gt_export_output(struct gt_export *job);

/* Calls on_write_error if a write has failed. */
void gt_export_check_output(const struct gt_export *job);

/* Names the scope, as in "tensors on device 1". */
const char *gt_export_scope_text(const struct gt_export *job);

/* The traced command, as one printable line. */
const char *gt_export_command_text(const struct gt_export *job);
