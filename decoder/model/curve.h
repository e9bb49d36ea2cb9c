/* curve: a level over time in fixed memory, thinned so that no peak is lost. */
#pragma once

#include "decoder/base/base.h"

#define GT_CURVE_POINTS 128

struct gt_curve {
    unsigned shift, last;
    uint64_t most[GT_CURVE_POINTS]; /* in each stretch of 1 << shift nanoseconds */
};

/* Brings it up to a time, at the level that has held since the last change. */
static inline void gt_curve_extend(struct gt_curve *curve, uint64_t time_ns, uint64_t level)
{
    while (time_ns >> curve->shift >= GT_CURVE_POINTS) {
        for (size_t i = 0; i < GT_CURVE_POINTS; i++)
            curve->most[i] =
                i < GT_CURVE_POINTS / 2 ? GT_MAX(curve->most[2 * i], curve->most[2 * i + 1]) : 0;
        curve->shift++;
        curve->last /= 2;
    }
    while (curve->last < time_ns >> curve->shift)
        curve->most[++curve->last] = level;
}

/* Adds to a level, in two's complement, and to its curve. */
static inline void gt_curve_change(struct gt_curve *curve, uint64_t time_ns, uint64_t *level,
                                   uint64_t change)
{
    if (GT_UNLIKELY(time_ns >> curve->shift > curve->last))
        gt_curve_extend(curve, time_ns, *level);
    *level += change;
    curve->most[curve->last] = GT_MAX(curve->most[curve->last], *level);
}
