/* breakdown: the rows of `summary --by`, which add memory up by something other than its site. */
#pragma once

#include "decoder/model/amount.h"
#include "decoder/model/tier.h"

#define GT_BREAKDOWN_CHOICES "site, range, category, module"
enum gt_by { GT_BY_SITE, GT_BY_RANGE, GT_BY_CATEGORY, GT_BY_MODULE };

struct gt_figures {
    uint64_t at_peak_bytes;
    struct gt_amount held, allocated;
};

/* One tier of memory on one device, with one name. */
struct gt_breakdown_row {
    /* A range's path such as "step / backward", a category, or a class. NULL for what has none. */
    const char *name;
    const char *within; /* for a class of torch.nn: the class around most of its memory, or NULL */
    enum gt_tier tier;
    int device;
    struct gt_figures all;
    struct gt_figures segments; /* the part of `all` that an allocator hands out as tensors */
};

typedef GT_LIST(struct gt_breakdown_row) gt_breakdown;

void gt_figures_add(struct gt_figures *sum, const struct gt_figures *more);

/* Orders by what was held at the peak, and settles every tie. */
void gt_breakdown_sort(gt_breakdown *rows);

/* Puts tensors first, and then orders by what was held at the peak. Ties keep their order. */
void gt_breakdown_rank(gt_breakdown *rows);
