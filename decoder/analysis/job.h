/* job: the summaries of one or more processes, and their totals by GPU, by site and by --by. */
#pragma once

#include "decoder/analysis/summary.h"

typedef GT_LIST(struct gt_summary *) gt_summaries;

/* One physical GPU, whatever number each process gives it. */
struct gt_gpu {
    const struct gt_device_summary *device; /* as the first of its processes describes it */
    gt_summaries processes;
    uint64_t sum_of_peaks_bytes;
};

/* The contexts that processes hold on a GPU where they do no work. */
struct gt_strays {
    const char *uuid; /* NULL if unknown */
    int device;       /* GT_NO_DEVICE if the processes give it different numbers */
    gt_summaries processes;
    gt_texts sites;
};

struct gt_job {
    /*
     * First comes the first process to die for lack of memory, because the others' failures often
     * follow from it. The rest are ordered by peak. Idle processes, such as a launcher, come last,
     * and count neither in working_count nor in the totals, unless there are no others.
     */
    gt_summaries processes;
    size_t working_count;

    GT_LIST(struct gt_gpu) gpus;
    GT_LIST(struct gt_strays) strays;
    gt_holders peak_sites, peak_tensor_sites; /* each process's share is taken at its own peak */
    gt_breakdown rows;                        /* their device is GT_ANY_DEVICE */

    /* A process whose peak is more than a tenth above all the others' peaks, or NULL. */
    const struct gt_summary *odd_one;
    uint64_t next_peak_bytes;

    struct gt_table processes_by_site; /* private */
};

/*
 * Leaves out, with a warning, each trace that cannot be opened or no longer has the moment that was
 * asked for. Returns NULL if none is left.
 */
struct gt_job *gt_job_read(const gt_texts *traces, const struct gt_summary_options *options);
void gt_job_destroy(struct gt_job *job);

/* Returns the processes that have a share in one of peak_sites or peak_tensor_sites. */
const gt_summaries *gt_job_processes_of_site(const struct gt_job *job,
                                             const struct gt_holder *site);

/* The same for a holder from regrouping peak_sites GT_BY_LINE_AND_CALLER. The caller frees it. */
gt_summaries gt_job_processes_of_line(const struct gt_job *job, const struct gt_holder *line);
