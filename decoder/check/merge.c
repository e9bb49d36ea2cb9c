/*
 * Merges the findings that would look the same to a reader. They have been judged one by one before
 * this.
 */
#include "decoder/analysis/growth.h"
#include "decoder/check/steps.h"

/* For fewer leaked blocks than this, the count says enough, and no rate is shown. */
#define MIN_BLOCKS_FOR_A_RATE 16

static uint64_t line_key(const struct gt_finding *finding)
{
    return gt_mix(gt_mix(finding->kind, (uintptr_t)finding->stack->site),
                  (uint64_t)finding->device);
}

/*
 * Growth is merged by its line alone. Other findings are printed with their callers, so the callers
 * must agree too.
 */
static uint64_t printed_key(const struct gt_finding *finding)
{
    const uint64_t judgement[] = { finding->type, finding->fails, (uintptr_t)finding->excuse,
                                   (uintptr_t)finding->suppressor, (uintptr_t)finding->budget };
    uint64_t key = gt_mix_words(line_key(finding), judgement, GT_COUNT_OF(judgement));
    if (finding->type == GT_GROWTH)
        return key;
    const struct gt_stack *const stack = finding->stack;
    const uint64_t details[] = { (uintptr_t)finding->api,
                                 finding->kind == GT_TENSOR ? 0 : (uintptr_t)stack->library,
                                 finding->result,
                                 finding->was_swept,
                                 gt_reachability_of(finding->standing),
                                 finding->held_by,
                                 finding->has_segments,
                                 (uintptr_t)finding->allocated_at,
                                 (uintptr_t)finding->freed_at };
    key = gt_mix_words(key, details, GT_COUNT_OF(details));
    for (size_t i = stack->user; i < stack->frames.count && !stack->is_backward_step; i++) {
        if (stack->frames.items[i].owner == GT_OWNER_USER)
            key = gt_mix(key, (uintptr_t)gt_frame_text(&stack->frames.items[i]));
    }
    return key;
}

static int by_process(const void *a, const void *b)
{
    return GT_COMPARE(((const struct gt_share *)a)->process, ((const struct gt_share *)b)->process);
}

static void join_shares(struct gt_finding *whole)
{
    GT_SORT(&whole->shares, by_process);
    size_t count = 0;
    GT_EACH(share, &whole->shares) {
        if (count && whole->shares.items[count - 1].process == share->process)
            gt_amount_add(&whole->shares.items[count - 1].amount, share->amount);
        else
            whole->shares.items[count++] = *share;
    }
    whole->shares.count = count;
}

/* The merged finding takes its stack and details from the first part, the most important one. */
static struct gt_finding *merged(struct gt_report *report, gt_findings parts)
{
    struct gt_finding *const whole =
        gt_table_ensure(&report->index, (uintptr_t)parts.items, sizeof *whole);
    *whole = *parts.items[0];
    whole->parts = parts;
    whole->shares = (__typeof__(whole->shares)){ 0 };
    whole->retention = (struct gt_retention){ 0 };
    for (size_t i = 0; i < parts.count; i++) {
        const struct gt_finding *const part = parts.items[i];
        gt_retention_add(&whole->retention, &part->retention);
        whole->standing = gt_standing_joined(whole->standing, part->standing);
        GT_EACH(share, &part->shares)
            GT_PUSH(&whole->shares, *share);
        if (!i || whole->type == GT_OUT_OF_MEMORY)
            continue;
        gt_amount_add(&whole->amount, part->amount);
        whole->per_second += part->per_second;
        whole->seconds_until_full = gt_sooner(whole->seconds_until_full, part->seconds_until_full);
        whole->freed_later_blocks += part->freed_later_blocks;
    }
    join_shares(whole);
    gt_retention_sort(&whole->retention);
    return whole;
}

void gt_findings_merge(struct gt_report *report, gt_findings *findings)
{
    struct gt_table alike = { 0 };
    GT_LIST(gt_findings *) in_order = { 0 };
    GT_EACH(finding, findings) {
        gt_retention_sort(&(*finding)->retention);
        gt_findings *const parts = gt_table_ensure(&alike, printed_key(*finding), sizeof *parts);
        if (!parts->count)
            GT_PUSH(&in_order, parts);
        GT_PUSH(parts, *finding);
    }
    findings->count = 0;
    GT_EACH(each, &in_order) {
        const gt_findings parts = **each;
        GT_PUSH(findings, parts.count > 1 ? merged(report, parts) : parts.items[0]);
        if (parts.count == 1)
            free(parts.items);
    }
    free(in_order.items);
    gt_table_clear(&alike, free);
}

void gt_report_pair_growth(struct gt_report *report)
{
    struct gt_table growing = { 0 };
    GT_EACH(finding, &report->findings) {
        void **const slot =
            (*finding)->type == GT_GROWTH ? gt_table_slot(&growing, line_key(*finding)) : NULL;
        if (slot && !*slot)
            *slot = *finding;
    }
    GT_EACH(each, &report->findings) {
        struct gt_finding *const leak = *each, *const growth =
                                                   gt_table_get(&growing, line_key(leak));
        if (leak->type == GT_LEAK && report->policy->level == GT_CHECK_FULL && growth &&
            !growth->is_told_elsewhere && leak->fails >= growth->fails &&
            (!gt_reachability_of(growth->standing) ||
             growth->standing.reach == leak->standing.reach)) {
            if (growth->fails || growth->amount.blocks >= MIN_BLOCKS_FOR_A_RATE)
                leak->growth = growth;
            growth->is_told_elsewhere = true;
        }
    }
    /*
     * An out-of-memory finding lists what was held at the failure, so we do not repeat what was
     * held at the end.
     */
    GT_EACH(held, &report->held)
        (*held)->is_told_elsewhere =
            gt_report_exhaustion(report) || gt_table_get(&growing, line_key(*held));
    gt_table_clear(&growing, NULL);
}
