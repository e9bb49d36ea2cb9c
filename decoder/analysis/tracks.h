/*
 * tracks: what each call site held over time, for the charts of the page.
 *
 * A track is one chart: a device's memory, the tensors within it, or the host's page-locked memory.
 * There is no room to follow every site, so the model of a finished replay decides which ones
 * matter most, and the changes of a second replay are then given to gt_tracks_change.
 */
#pragma once

#include "decoder/analysis/history.h"
#include "decoder/analysis/tensor_labels.h"
#include "decoder/symbols/stack.h"

#define GT_MAX_FOLLOWED_SITES 1000
#define GT_FEW_REMAINDERS 47
#define GT_MAX_REMAINDERS 191 /* for the tensors of a model, which has many layers */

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

/* What the tensors of a PyTorch model are for. Both are NULL for any other memory. */
struct gt_purpose {
    const char *category; /* a kept text */
    const char *layer;    /* as `summary --by module` names it, and "" outside any layer */
};

/* The blocks of one kind and purpose that one stack allocated. */
struct gt_track_site {
    struct gt_track *track;
    const struct gt_stack *stack; /* NULL for the sum of the sites that are too small to name */
    const char *api;
    struct gt_purpose purpose;
    uint8_t kind;
    bool has_mixed_group; /* some group has tensors here and in a site of another category */
    uint32_t remainder;   /* the one that it counts in when it is not shown by itself */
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
 *
 * The sites of a remainder have the same purpose. When the remainders run out, those that are left
 * go to one that has only a category, so that the categories are always whole.
 */
struct gt_remainder {
    const char *library, *line;
    struct gt_purpose purpose;
};

/* A group whose tensors are of several categories, such as gradients and temporaries. */
struct gt_mixed_group {
    const struct gt_group *group; /* of the finished model */
    struct gt_track_site *by_category[GT_CATEGORIES], *by_span[GT_SPANS_OF_LIFE];
};

struct gt_track {
    const struct gt_device *device; /* NULL for the host, and for an unknown device */
    int place;
    bool is_tensors;
    bool has_purposes;                     /* its tensors are those of a PyTorch model */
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
    struct gt_table by_group, by_stack; /* a mixed group has the site of its lasting tensors */
    struct gt_table mixed_groups;       /* by gt_key_of_group, like by_group */
    struct gt_categoriser categoriser;  /* of the finished model */
    struct gt_tensor_labels *labels;    /* NULL unless there are mixed groups */
};

/*
 * `finished` is a model of the trace at `path`. The tracks point into it, so it must outlive them.
 * A track with purposes may have up to max_remainders, within the two limits above.
 */
struct gt_tracks *gt_tracks_plan(const char *path, struct gt_model *finished,
                                 size_t max_remainders);
void gt_tracks_destroy(struct gt_tracks *tracks);

void gt_tracks_change(struct gt_tracks *tracks, uint64_t time_ns, const struct gt_block *block,
                      int64_t bytes, int blocks);

/*
 * Fills in the time before the checkpoint that the model has just been restored from. If the last
 * failure is to be pinned, `failure_place` points to its place, and otherwise it is NULL.
 */
void gt_tracks_restore(struct gt_tracks *tracks, struct gt_model *restored,
                       const int *failure_place);

void gt_tracks_sample(struct gt_tracks *tracks, int device, const struct gt_usage *usage);

/* Keeps the present state in every track of the place, however they are thinned. */
void gt_tracks_pin(struct gt_tracks *tracks, uint64_t time_ns, int place);

/* What the site held at its track's peak. The peak only rises, so it serves to count the peaks. */
static inline struct gt_amount gt_track_site_at_peak(const struct gt_track_site *site)
{
    return gt_saved_amount(&site->at_peak, site->track->peak_bytes, site->live);
}

/* For the files of tracks: changes a site's own figures, and neither the total nor the history. */
static inline void gt_track_site_change(struct gt_track_site *site, struct gt_amount amount)
{
    gt_saved_update(&site->at_peak, site->track->peak_bytes, site->live);
    gt_amount_add(&site->live, amount);
    site->most_bytes = GT_MAX(site->most_bytes, site->live.bytes);
}

/* For the same: the site of a block of any replay, or NULL if the plan does not know its group. */
struct gt_track_site *gt_tracks_site_of(const struct gt_tracks *tracks,
                                        const struct gt_block *block);

/* For a finished history: moves all but the first `followed` sites into their remainders. */
void gt_track_follow_only(struct gt_track *track, size_t followed);
