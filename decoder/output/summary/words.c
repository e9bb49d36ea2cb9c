#include "decoder/output/summary/words.h"

#include <inttypes.h>

#include "decoder/base/text.h"

#define MAX_NAMES 4

/* Returns "a new context", "2 new contexts", or NULL for none. */
static const char *some(uint64_t count, const char *noun)
{
    return count == 1 ? gt_keepf("a %s", noun) : count ? gt_count_text(count, noun) : NULL;
}

const char *gt_jump_cause_text(const struct gt_jump_summary *jump)
{
    const struct gt_suspects *const suspects = &jump->jump.suspects;
    const char *const other_kernels =
        suspects->first_launches > 1
            ? gt_keepf(" and %s", gt_count_text(suspects->first_launches - 1, "other kernel"))
            : "";
    const char *const causes[] = {
        some(suspects->contexts, "new context"),
        some(suspects->modules, "module load"),
        suspects->graphs ? gt_count_text(suspects->graphs, "new executable graph") : NULL,
        suspects->first_launches
            ? gt_keepf("the first launch of %s%s", gt_abridged(jump->first_kernel), other_kernels)
            : NULL,
    };
    const char *text = NULL;
    for (size_t i = 0; i < GT_COUNT_OF(causes); i++) {
        if (causes[i])
            text = text ? gt_keepf("%s, %s", text, causes[i]) : causes[i];
    }
    return text ? text : "no traced call explains it";
}

const char *gt_processes_text(const gt_summaries *processes)
{
    const char *text = "";
    for (size_t i = 0; i < processes->count && i < MAX_NAMES; i++)
        text = gt_keepf("%s%s%s", text, i ? ", " : "", gt_printable(processes->items[i]->label));
    return processes->count > MAX_NAMES
               ? gt_keepf("%s and %zu more", text, processes->count - MAX_NAMES)
               : text;
}

static int ascending(const void *left, const void *right)
{
    return GT_COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* Such as "ranks 1-3, 6". Processes are named instead if any of them has no rank. */
static const char *ranks_text(const gt_summaries *processes)
{
    GT_EACH(process, processes) {
        if ((*process)->rank < 0)
            return gt_processes_text(processes);
    }
    GT_LIST(int64_t) ranks = { 0 };
    GT_EACH(process, processes)
        GT_PUSH(&ranks, (*process)->rank);
    GT_SORT(&ranks, ascending);
    struct gt_capture capture;
    FILE *const out = gt_capture_begin(&capture);
    fputs(ranks.count > 1 ? "ranks " : "rank ", out);
    for (size_t first = 0, last; first < ranks.count; first = last + 1) {
        for (last = first;
             last + 1 < ranks.count && ranks.items[last + 1] <= ranks.items[last] + 1;)
            last++;
        fprintf(out, "%s%" PRId64, first ? ", " : "", ranks.items[first]);
        if (ranks.items[last] > ranks.items[first])
            fprintf(out, "-%" PRId64, ranks.items[last]);
    }
    free(ranks.items);
    return gt_capture_end(&capture);
}

const char *gt_strays_text(const struct gt_strays *strays)
{
    const bool are_many = strays->processes.count > 1;
    const char *const uuid = strays->uuid ? gt_printable(strays->uuid) : "";
    const char *const gpu = strays->device < 0 ? uuid
                            : *uuid            ? gt_keepf("GPU %d (%s)", strays->device, uuid)
                                               : gt_keepf("GPU %d", strays->device);
    return gt_keepf("%s %s a context on %s, and %s no work there", ranks_text(&strays->processes),
                    are_many ? "each hold" : "holds", gpu, are_many ? "do" : "does");
}

const char *gt_odd_one_text(const struct gt_job *job)
{
    if (!job->odd_one)
        return NULL;
    return gt_keepf("%s stands out: its peak is %s, and no other is above %s",
                    gt_printable(job->odd_one->label), gt_size_text(job->odd_one->peak_bytes),
                    gt_size_text(job->next_peak_bytes));
}

const char *gt_by_word(enum gt_by by)
{
    return by == GT_BY_RANGE ? "range" : by == GT_BY_CATEGORY ? "category" : "module";
}

const char *gt_range_memory_word(const struct gt_breakdown_row *row)
{
    return row->tier == GT_TENSOR_TIER ? "tensor" : row->tier == GT_HOST_TIER ? "host" : "device";
}
