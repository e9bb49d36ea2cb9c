#include "decoder/check/policy.h"

#include "decoder/analysis/growth.h"
#include "decoder/check/baseline.h"
#include "decoder/check/rules.h"

struct gt_policy gt_policy_default(void)
{
    return (struct gt_policy){
        .kinds = (1U << GT_TENSOR) - (1U << GT_DEVICE), /* every kind of memory but tensors */
        .fails_on =
            1U << GT_LEAK | 1U << GT_BAD_FREE | 1U << GT_OUT_OF_MEMORY | 1U << GT_DEVICE_FAULT,
        .level = GT_CHECK_FULL,
        .max_leak_bytes = GT_NO_LIMIT,
        .max_peak_bytes = GT_NO_LIMIT,
        .min_growth_bytes = GT_DEFAULT_MIN_GROWTH_BYTES,
        .full_within_ns = GT_NO_LIMIT,
    };
}

void gt_policy_release(struct gt_policy *policy)
{
    gt_rules_release(&policy->rules);
    gt_baseline_destroy(policy->baseline);
    policy->baseline = NULL;
}
