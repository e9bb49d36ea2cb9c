/* steps: the steps by which report.c builds a report. Only the files in check/ use them. */
#pragma once

#include "decoder/analysis/range_watch.h"
#include "decoder/check/report.h"

/* collect.c: adds one replayed trace's findings. `watch` is NULL unless the policy has a range. */
void gt_report_collect(struct gt_report *report, struct gt_replay *replay,
                       const struct gt_range_watch *watch);

/* collect.c: adds `part` to the finding for its stack, which it returns. */
struct gt_finding *gt_report_add_part(struct gt_report *report, struct gt_model *model,
                                      struct gt_finding part, const struct gt_group *group);

/* report.c: applies the suppressions, decides which findings fail, and puts them in order. */
void gt_report_judge_findings(struct gt_report *report);

/* merge.c: joins findings that would print the same. Sort the list before this, and again after. */
void gt_findings_merge(struct gt_report *report, gt_findings *findings);

/* merge.c: marks the findings that people are shown as part of another, such as a leak's growth. */
void gt_report_pair_growth(struct gt_report *report);

/* notes.c: these add the gaps and the notes. */
void gt_report_note_process(struct gt_report *report, const struct gt_replay *replay,
                            const char *label);
void gt_report_note_pools(struct gt_report *report, struct gt_model *model);
/* The same for some groups only. `seen_pool` may name a pool that needs no note. */
void gt_report_note_pools_among(struct gt_report *report, struct gt_model *model,
                                struct gt_group *const *groups, size_t count,
                                const char *seen_pool);
void gt_report_note_static_runtime(struct gt_report *report);
void gt_report_suggest_holders(struct gt_report *report);
