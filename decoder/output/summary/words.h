/* words: the phrases that the summary's text and its JSON have in common. */
#pragma once

#include "decoder/output/summary/summary.h"

#define MAX_CALLERS 3 /* that are shown above a site */

/* A size that wrapped round in the program is too large for the integers of JSON libraries. */
static inline int64_t gt_clamped(uint64_t number)
{
    return (int64_t)GT_MIN(number, (uint64_t)INT64_MAX);
}

/* Such as "a new context, 2 module loads". */
const char *gt_jump_cause_text(const struct gt_jump_summary *jump);

/* Such as "rank 0 on a, rank 1 on a, rank 2 on a, rank 3 on a and 12 more". It is printable. */
const char *gt_processes_text(const gt_summaries *processes);

/* Such as "ranks 1-3 each hold a context on GPU 0, and do no work there". It is printable. */
const char *gt_strays_text(const struct gt_strays *strays);

/* Returns a printable sentence, or NULL if no process stands out. */
const char *gt_odd_one_text(const struct gt_job *job);

/* "range", "category" or "module". */
const char *gt_by_word(enum gt_by by);

/* "device", "tensor" or "host". */
const char *gt_range_memory_word(const struct gt_breakdown_row *row);
