#include "decoder/analysis/breakdown.h"

#include "decoder/base/ranking.h"

static int most_held_first(const void *left, const void *right)
{
    const struct gt_breakdown_row *const a = left, *const b = right;
    int order = GT_COMPARE(b->all.at_peak_bytes, a->all.at_peak_bytes);
    order = order ? order : GT_COMPARE(b->all.held.bytes, a->all.held.bytes);
    order = order ? order : GT_COMPARE(b->all.allocated.bytes, a->all.allocated.bytes);
    order = order ? order : strcmp(a->name ? a->name : "", b->name ? b->name : "");
    return order ? order
                 : GT_COMPARE(a->device * GT_TIERS + a->tier, b->device * GT_TIERS + b->tier);
}

void gt_figures_add(struct gt_figures *sum, const struct gt_figures *more)
{
    sum->at_peak_bytes += more->at_peak_bytes;
    gt_amount_add(&sum->held, more->held);
    gt_amount_add(&sum->allocated, more->allocated);
}

void gt_breakdown_sort(gt_breakdown *rows)
{
    GT_SORT(rows, most_held_first);
}

void gt_breakdown_rank(gt_breakdown *rows)
{
    GT_RANK(rows, all.at_peak_bytes);
    gt_breakdown ranked = { 0 };
    for (int wants_tensors = 1; wants_tensors >= 0; wants_tensors--) {
        GT_EACH(row, rows) {
            if ((row->tier == GT_TENSOR_TIER) == wants_tensors)
                GT_PUSH(&ranked, *row);
        }
    }
    free(rows->items);
    *rows = ranked;
}
