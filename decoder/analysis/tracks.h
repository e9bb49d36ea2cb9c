/*
 * tracks: what each call site held over time, for the charts of the page.
 *
 * A track is one chart: a device's memory, the tensors within it, or the host's page-locked memory.
 * There is no room to follow every site, so the model of a finished replay decides which ones
 * matter most, and the changes of a second replay are then given to gt_tracks_change.
 */
#pragma once

#include "decoder/analysis/history.h"
#include "decoder/model/model.h"
#include "decoder/symbols/stack.h"

#define GT_MAX_FOLLOWED_SITES 1000
#define GT_MAX_REMAINDERS 47

/*
 * The series of a track's history are its remainders, then the short-lived memory of the time
 * before a checkpoint (see past.h), and then its followed sites.
 */
#define GT_SHORT_LIVED_SERIES GT_MAX_REMAINDERS
#define GT_FIRST_SITE_SERIES (GT_SHORT_LIVED_SERIES + 1)

/* A track's place is a device's index, or one of these. */
enum { GT_UNKNOWN_DEVICE_PLACE = -2, GT_HOST_PLACE = -1 };

static inline int gt_track_place(unsigned kind, unsigned flags, int device)
{
    return gt_is_on_host(kind, flags) ? GT_HOST_PLACE
           : device < 0               ? GT_UNKNOWN_DEVICE_PLACE
                                      : device;
}

/* The blocks of one kind that one stack allocated. */
struct gt_track_site {
    struct gt_track *track;
    const struct gt_stack *stack; /* NULL for the sum of the sites that are too small to name */
    const char *api;
    uint8_t kind;
    uint32_t remainder; /* the one that it counts in when it is not shown by itself */
    uint32_t series;
    uint64_t weight; /* in bytes: how much it matters */
    struct gt_amount live, total;
    uint64_t most_bytes;
    struct gt_saved at_peak; /* read it with gt_track_site_at_peak */
};

/*
 * A remainder is the sum of sites that there is no room to tell apart. It takes those of one line
 * that many stacks lead to, or else those of one library. A track's first remainder has neither a
 * line nor a library, and takes what is left.
 */
struct gt_remainder {
    const char *library, *line;
};

struct gt_track {
    const struct gt_device *device; /* NULL for the host, and for an unknown device */
    int place;
    bool is_tensors;
    GT_LIST(struct gt_track_site *) sites; /* in falling order of weight */
    struct gt_track_site unnamed;
    GT_LIST(struct gt_remainder) remainders;
    uint64_t live_bytes, peak_bytes, driver_bytes;
    struct gt_history history;
    struct gt_history driver; /* the driver's own figure for used memory, as one series */
};

struct gt_tracks {
    GT_LIST(struct gt_track *) all;

    /* Private. */
    struct gt_track *by_place[2 + GT_MAX_DEVICES][2]; /* the second index is `is_tensors` */
    struct gt_table by_group, by_stack;
};

/* The tracks point into the model, so it must outlive them. */
struct gt_tracks *gt_tracks_plan(struct gt_model *finished);
void gt_tracks_destroy(struct gt_tracks *tracks);

void gt_tracks_change(struct gt_tracks *tracks, uint64_t time_ns, const struct gt_group *group,
                      int64_t bytes, int blocks);

/*
 * Fills in the time before the checkpoint that the model has just been restored from. If the last
 * failure is to be pinned, `failure_place` points to its place, and otherwise it is NULL.
 */
void gt_tracks_restore(struct gt_tracks *tracks, const struct gt_model *restored,
                       const int *failure_place);

void gt_tracks_sample(struct gt_tracks *tracks, int device, const struct gt_usage *usage);

/* Keeps the present state in every track of the place, however they are thinned. */
void gt_tracks_pin(struct gt_tracks *tracks, uint64_t time_ns, int place);

/* What the site held at its track's peak. The peak only rises, so it serves to count the peaks. */
static inline struct gt_amount gt_track_site_at_peak(const struct gt_track_site *site)
{
    return gt_saved_amount(&site->at_peak, site->track->peak_bytes, site->live);
}

/* For a finished history: moves all but the first `followed` sites into their remainders. */
void gt_track_follow_only(struct gt_track *track, size_t followed);
