/* amount: a quantity of memory, and a cheap way to remember what it was at a moment of interest. */
#pragma once

#include "decoder/base/base.h"

struct gt_amount {
    uint64_t bytes, blocks;
};

/* To subtract, add a negative number in two's complement. */
static inline void gt_amount_add(struct gt_amount *sum, struct gt_amount more)
{
    sum->bytes += more.bytes;
    sum->blocks += more.blocks;
}

static inline struct gt_amount gt_amount_min(struct gt_amount a, struct gt_amount b)
{
    return (struct gt_amount){ GT_MIN(a.bytes, b.bytes), GT_MIN(a.blocks, b.blocks) };
}

/* Takes as much of `wanted` from `all` as it has, and returns what was taken. */
static inline struct gt_amount gt_amount_take(struct gt_amount *all, struct gt_amount wanted)
{
    const struct gt_amount taken = gt_amount_min(*all, wanted);
    all->bytes -= taken.bytes;
    all->blocks -= taken.blocks;
    return taken;
}

/*
 * What one holder, such as a call site, held at the latest moment of interest, such as a peak.
 *
 * Copying every holder's total at each new peak would be slow. Instead we count the peaks, and a
 * holder saves its total the first time that it changes after one. A holder that has not changed
 * since the latest peak still holds what it held then, so it needs no copy.
 *
 * In both functions, `moment` is how many such moments there have been so far, and `live` is what
 * the holder holds now. The struct starts as zeros.
 */
struct gt_saved {
    uint64_t moment;
    struct gt_amount amount;
};

/* Call this just before each change to `live`. */
static inline void gt_saved_update(struct gt_saved *saved, uint64_t moment, struct gt_amount live)
{
    if (GT_UNLIKELY(saved->moment != moment))
        *saved = (struct gt_saved){ moment, live };
}

/* Returns what the holder held at the latest moment. */
static inline struct gt_amount gt_saved_amount(const struct gt_saved *saved, uint64_t moment,
                                               struct gt_amount live)
{
    return saved->moment == moment ? saved->amount : live;
}
