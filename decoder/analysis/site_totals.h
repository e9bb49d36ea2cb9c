/*
 * site_totals: what each call stack holds of one sort of memory, at the peak, at the end and over
 * time.
 *
 * The model knows what each group held at its own device's peak. An export may add up several
 * devices, whose sum has a peak of its own, so this observer sums the model's changes again.
 */
#pragma once

#include "decoder/analysis/history.h"
#include "decoder/model/model.h"
#include "decoder/symbols/stack.h"

/* The memory that is counted. */
struct gt_scope {
    enum gt_tier tier;
    int device; /* GT_NO_DEVICE for all of them */
};

static inline bool gt_scope_covers(struct gt_scope scope, enum gt_tier tier, int device)
{
    return tier == scope.tier && (scope.device == GT_NO_DEVICE || device == scope.device);
}

/* A frame that is shown, with its printable text. */
struct gt_step {
    const struct gt_frame *frame;
    const char *text;
};

struct gt_site {
    struct gt_amount live, total;
    struct gt_saved at_peak; /* read it with gt_site_at_peak */
    uint32_t stack;
    uint32_t index;               /* in the list, which is also its series in the history */
    GT_LIST(struct gt_step) path; /* from gt_sites_name: innermost first, and never empty */
};

struct gt_sites {
    /* Set these, and leave the rest as zeros. */
    struct gt_model *model;
    struct gt_scope scope;
    struct gt_history *history; /* optional; it is given every change */
    bool times_by_bytes; /* the history's clock counts bytes allocated and freed, not nanoseconds */

    GT_LIST(struct gt_site *) list;
    uint64_t live_bytes, peak_bytes;
    uint64_t time; /* of the latest change in the history */
    struct gt_table by_stack;

    /* For a replay that began at a checkpoint; see past.h. */
    bool has_resumed;
    bool adds_up_peaks;          /* the peak before it is the sum of several devices' own peaks */
    struct gt_site *short_lived; /* only the history has this site, or NULL */
    uint64_t moved_bytes;        /* allocated and freed before it */
};

/* Call this before the replay is run. What Python frees as it shuts down is left out. */
void gt_sites_observe(struct gt_sites *sites);

/* The peak only rises, so it serves to count the peaks. */
static inline struct gt_amount gt_site_at_peak(const struct gt_sites *sites,
                                               const struct gt_site *site)
{
    return gt_saved_amount(&site->at_peak, sites->peak_bytes, site->live);
}

/* Gives each site its path, of the user's frames or of all. Warns of names that are missing. */
void gt_sites_name(struct gt_sites *sites, bool keeps_all_frames);

void gt_sites_release(struct gt_sites *sites);
