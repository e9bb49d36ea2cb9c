/* growth: the lines of the user's code that hold more and more, and how fast. */
#pragma once

#include "decoder/model/model.h"

/* One call stack's part in a line's growth. */
struct gt_growth {
    const struct gt_group *group;
    struct gt_amount held; /* at the end, before any tidying up */
    double per_second;     /* bytes, or objects */
};

typedef GT_LIST(struct gt_growth) gt_growths;

#define GT_DEFAULT_MIN_GROWTH_BYTES (1U << 20)

/* Leaves out lines whose memory grew by less than min_bytes. The caller frees the list. */
gt_growths gt_growth_find(struct gt_model *model, uint64_t min_bytes);

/* Whether more of this group would leave less room on a device. */
bool gt_growth_fills_device(const struct gt_group *group);

/*
 * How long the room that was left on the group's device would last, with all that grows there.
 * Negative where it does not apply, as for objects and host memory.
 */
double gt_seconds_until_full(const struct gt_model *model, const gt_growths *growths,
                             const struct gt_group *group);

/* Returns the shorter of two such times. It is negative only if both are. */
static inline double gt_sooner(double a_seconds, double b_seconds)
{
    return a_seconds < 0 || (b_seconds >= 0 && b_seconds < a_seconds) ? b_seconds : a_seconds;
}
