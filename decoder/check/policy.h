/* policy: what a check counts as a failure. It is a plain value that the caller owns. */
#pragma once

#include "decoder/check/finding.h"

#define GT_NO_LIMIT UINT64_MAX

/* The values of --leak-check. */
enum gt_level { GT_CHECK_NO, GT_CHECK_SUMMARY, GT_CHECK_FULL };

typedef GT_LIST(struct gt_rule *) gt_rules;

struct gt_policy {
    uint32_t kinds;        /* a bit for each enum gt_kind that can leak */
    bool has_chosen_kinds; /* the user gave --kinds */
    uint32_t fails_on;     /* a bit for each enum gt_finding_type that fails the check */
    enum gt_level level;
    uint64_t max_leak_bytes, max_peak_bytes, min_growth_bytes;
    enum { GT_REACHABLE_FAILS, GT_REACHABLE_PASSES } reachable; /* --show-reachable=yes or no */
    uint64_t full_within_ns; /* growth fails if it fills the device this soon; or GT_NO_LIMIT */
    bool forbids_cuda, allows_no_cuda, allows_running;
    bool omits_default_rules, shows_suppressed, generates_rules, junit_skips;
    gt_rules rules;               /* the user's suppressions */
    struct gt_baseline *baseline; /* may be NULL */

    /* If set, the check is of what the ranges that match this pattern leave, not of the exit. */
    const char *range;
};

/* The policy that applies when no option is given. */
struct gt_policy gt_policy_default(void);

/* Frees the rules and the baseline. Release the reports that used the policy first. */
void gt_policy_release(struct gt_policy *policy);
