/*
 * summary: what `gputrace summary` says about one process.
 *
 * A summary keeps no pointer into the model, so a job of a thousand ranks needs only one model at a
 * time. Its texts are kept texts, and its lists of holders have the most bytes first.
 */
#pragma once

#include "decoder/analysis/breakdown.h"
#include "decoder/analysis/composition.h"
#include "decoder/analysis/exhaustion.h"
#include "decoder/analysis/holders.h"
#include "decoder/analysis/window.h"

struct gt_summary_options {
    struct gt_time at, since;
    enum gt_by by;
    uint64_t min_growth_bytes; /* slower growth is not blamed for running out of memory */
};

/* The peak of one total, such as a device's memory. */
struct gt_peak {
    bool is_known; /* false if the process never had such memory */
    uint64_t bytes, time_ns;
    uint64_t live_bytes; /* at the end */
    gt_holders holders;
};

/* A rise in the memory that the driver counts and no traced allocation accounts for. */
struct gt_jump_summary {
    struct gt_jump jump;
    const char *first_kernel; /* the name of jump.suspects.first_kernel */
};

struct gt_device_summary {
    int index;
    const char *name, *uuid; /* NULL if unknown */
    uint64_t total_bytes;
    enum gt_sharing sharing;
    struct gt_peak peak;
    struct gt_curve curve;

    bool has_usage;
    struct gt_usage usage; /* the driver's highest figure */
    GT_LIST(struct gt_jump_summary) jumps;

    struct gt_peak tensors;
    struct gt_composition composition;            /* of the tensors at their peak */
    uint64_t reserved_bytes, peak_reserved_bytes; /* by the allocator of the tensors */
    struct gt_curve tensor_curve, reserved_curve;
};

/* The last request that failed for lack of memory. */
struct gt_failure_summary {
    struct gt_exhaustion *exhaustion; /* NULL if memory never ran out */
    bool is_fatal;
    uint64_t count, recovered_count;
    const char *api;
    const struct gt_stack *stack;
    gt_holders holders, tensors; /* at that moment */
    bool has_usage;
    struct gt_usage usage;
};

/* The contexts that one call stack made on one device. */
struct gt_context_summary {
    const struct gt_stack *stack;
    int device;
    const char *type; /* "primary", "green" or "created" */
    uint64_t tid, count, live, kept, most_at_once;
    bool is_stray; /* see gt_contexts_are_stray */
};

struct gt_kernel_summary {
    const char *name;
    uint64_t launches, runs, gpu_ns;
};

/* How much of the process's activity was seen. */
struct gt_coverage {
    bool had_cupti;
    uint64_t hooked_calls, unhooked_calls, launches, kernels, cupti_cap_bytes;
};

struct gt_summary {
    const char *path, *label, *host;
    gt_texts command;
    uint64_t pid, start_wall_ns, duration_ns, peak_bytes;
    uint64_t events_from_ns; /* 0 unless the trace has rolled */
    const char *rolled_note; /* one of the notes, which says so; or NULL */
    enum gt_ending ending;
    bool is_idle; /* it never used a GPU, as is usual for a launcher */

    /* Each of these is negative where it does not apply. */
    int64_t rank, exit_status, at_ns, since_ns;
    int64_t python_end_ns; /* if set, "the end" is this moment, when Python began to finalise */

    GT_LIST(struct gt_device_summary) devices;
    struct gt_peak unknown_device, host_memory;
    struct gt_failure_summary failure;
    gt_holders held, held_tensors; /* allocated since since_ns and still live at the end */
    enum gt_by by;
    gt_breakdown rows; /* empty for GT_BY_SITE */

    gt_holders busiest_sites; /* most allocations first */
    GT_LIST(struct gt_kernel_summary) busiest_kernels;
    GT_LIST(struct gt_context_summary) contexts;
    struct gt_coverage coverage;
    gt_texts notes;
};

/*
 * Runs a replay that has just been opened. Afterwards the replay must not be run again. It fails if
 * the trace no longer has the moment that was asked for.
 */
struct gt_summary *gt_summary_create(struct gt_replay *replay,
                                     const struct gt_summary_options *options,
                                     struct gt_error *error);
void gt_summary_destroy(struct gt_summary *summary);
