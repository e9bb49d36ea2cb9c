/* perfetto: what the parts of the Perfetto export share. Each part keeps its own tracks. */
#pragma once

#include "decoder/output/export/export.h"
#include "decoder/output/export/packets.h"

struct gt_perfetto {
    struct gt_export *job;
    struct gt_packets packets;
    uint64_t pid, process_track;
    uint64_t since_ns, until_ns;
    uint64_t seek_ns; /* where the replay may start; 0 for the start of the file */
    bool has_gpu_times, has_resumed;
    uint64_t step_ns; /* the length of an interval of a thinned counter; 0 for no thinning */
    const char *device_names[GT_MAX_DEVICES];
    uint64_t device_tracks[GT_MAX_DEVICES];
    struct gt_table thread_tracks;

    struct gt_table counters;
    struct gt_table streams;
    struct gt_waiting_launch *launches;
    uint64_t untimed_count;
    uint64_t awaited_count;  /* launches up to until_ns whose GPU records have not come */
    uint64_t latest_work_ns; /* the latest start of GPU work so far */
    struct gt_table range_tracks, domains, started_ranges;
    GT_LIST(struct gt_range_track *) lent_tracks;
    bool shows_ranges; /* the replay has reached since_ns */
};

static inline bool gt_perfetto_shows(const struct gt_perfetto *perfetto, uint64_t time_ns)
{
    return time_ns >= perfetto->since_ns && time_ns <= perfetto->until_ns;
}

/* Returns the thread's track, which the first call defines. */
uint64_t gt_perfetto_thread(struct gt_perfetto *perfetto, uint32_t tid);

/* The same for a device. For a number that is not a device's, it returns the process's track. */
uint64_t gt_perfetto_device(struct gt_perfetto *perfetto, int64_t device);

/* Returns a string of the trace as a demangled kept text, or `otherwise` if it is empty. */
const char *gt_perfetto_text(const struct gt_perfetto *perfetto, uint64_t id,
                             const char *otherwise);

/* perfetto_memory.c: counters, and calls that ran out of memory. */
void gt_perfetto_change(void *perfetto, const struct gt_block *block, int64_t bytes, int blocks);
void gt_perfetto_memory(struct gt_perfetto *perfetto, const struct gt_item *item);
void gt_perfetto_finish_memory(struct gt_perfetto *perfetto);

/* perfetto_work.c: launches, and what ran on the GPU. */
void gt_perfetto_work(struct gt_perfetto *perfetto, const struct gt_item *item);
/* Whether records that are still to come may tell of GPU work that began by until_ns. */
bool gt_perfetto_awaits_work(const struct gt_perfetto *perfetto);
void gt_perfetto_finish_work(struct gt_perfetto *perfetto);

/* perfetto_ranges.c: NVTX. */
void gt_perfetto_ranges(struct gt_perfetto *perfetto, const struct gt_item *item);
void gt_perfetto_finish_ranges(struct gt_perfetto *perfetto);
