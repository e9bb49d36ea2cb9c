/*
 * past: a coarse history of the time before a checkpoint, for a trace that dropped those events.
 *
 * It is pieced together from what the model remembers. Each group holds its floor for the whole of
 * a period (floors.h). Where the device's curve of highs (curve.h) is above the sum of the floors,
 * the difference is "short-lived memory", whose holders are not known. The peak, the last failure
 * and the checkpoint itself are exact.
 */
#pragma once

#include "decoder/model/model.h"

struct gt_past_change {
    const struct gt_group *group; /* NULL for short-lived memory */
    struct gt_amount amount;      /* signed, in two's complement */
};

/* What a state is made from. The failure is the last one for lack of memory. */
enum gt_past_source { GT_PAST_FLOORS, GT_PAST_PEAK, GT_PAST_FAILURE, GT_PAST_END };

struct gt_past_state {
    uint64_t time_ns;
    GT_LIST(struct gt_past_change) changes; /* from the state before, which at first is empty */
    enum gt_past_source source;
};

struct gt_past {
    const struct gt_model *model;            /* just restored from a checkpoint */
    GT_LIST(const struct gt_group *) groups; /* all those of one tier, on one device or several */

    /* Called for each state in order of time. The last has what gt_group_at_end gives. */
    void (*visit)(void *context, const struct gt_past_state *state);
    void *context;
};

/*
 * Visits the states. If the groups are on several devices, the state of the peak has each device at
 * its own peak, at the time of the latest, and the result is false.
 */
bool gt_past_trace(const struct gt_past *past);
