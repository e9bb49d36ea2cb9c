#include "decoder/analysis/by_range.h"

#include "decoder/replay/restored.h"

/* Names such as "step 17" give a long job millions of ranges. The smallest are added together. */
#define MAX_ROWS 10000

struct counts {
    struct gt_amount allocated, live, at_python_end;
    struct gt_saved at_peak;
};

/* The running counts that become a row. */
struct account {
    const char *path;
    enum gt_tier tier;
    int device;
    struct counts all, segments;
};

static int device_of(const struct gt_group *group)
{
    return group->tier == GT_HOST_TIER ? GT_NO_DEVICE : group->device;
}

static struct account *account_of(struct gt_by_range *sums, const char *path,
                                  const struct gt_group *group)
{
    const enum gt_tier tier = group->tier;
    const int device = device_of(group);
    struct account *const account = gt_table_ensure(
        &sums->accounts, gt_mix(gt_mix(tier, (uintptr_t)path), (uint64_t)device), sizeof *account);
    if (!account->all.allocated.blocks)
        *account = (struct account){ .path = path, .tier = tier, .device = device };
    return account;
}

static struct account *account_for(struct gt_by_range *sums, const struct gt_block *block)
{
    const struct gt_range *const range = gt_model_range_of(sums->model, block->tid);
    return account_of(sums, range ? gt_range_path(sums->model, range) : NULL, block->group);
}

static void catch_up_with_peak(const struct gt_by_range *sums, struct account *account)
{
    const uint64_t count = sums->peak_counts[account->tier][1 + account->device];
    gt_saved_update(&account->all.at_peak, count, account->all.live);
    gt_saved_update(&account->segments.at_peak, count, account->segments.live);
}

static void change(const struct gt_model *model, struct counts *counts, int64_t bytes, int blocks)
{
    gt_amount_add(&counts->live, (struct gt_amount){ (uint64_t)bytes, (uint64_t)blocks });
    if (!model->has_python_ended)
        counts->at_python_end = counts->live;
}

/* We learn that a block is a segment only when a tensor is placed in it, so we count it late. */
static void count_as_segment(void *context, const struct gt_extent *extent)
{
    struct gt_by_range *const sums = context;
    const struct gt_block *const block = extent->block;
    if (!block || !block->is_segment || !block->group->is_on_device ||
        gt_table_get(&sums->segments, (uintptr_t)block))
        return;
    struct account *const account = gt_table_get(&sums->by_block, (uintptr_t)block);
    if (!account)
        return;
    *gt_table_slot(&sums->segments, (uintptr_t)block) = account;
    catch_up_with_peak(sums, account);
    gt_amount_add(&account->segments.allocated, (struct gt_amount){ block->bytes, 1 });
    change(sums->model, &account->segments, (int64_t)block->bytes, 1);
    if (block->time_ns <= sums->model->devices[account->device]->peak_time_ns)
        account->segments.at_peak.amount.bytes += block->bytes;
}

static void on_change(void *context, const struct gt_block *block, int64_t bytes, int blocks)
{
    struct gt_by_range *const sums = context;
    const enum gt_tier tier = block->group->tier;
    const uintptr_t key = (uintptr_t)block;
    if (tier > GT_HOST_TIER)
        return;
    if (GT_UNLIKELY(sums->model->is_restored && !sums->has_resumed)) {
        if ((int64_t)block->time_ns >= *sums->since_ns)
            GT_PUSH(&sums->restored, block);
        return;
    }
    if (blocks > 0 && (int64_t)block->time_ns >= *sums->since_ns) {
        struct account *const owner = account_for(sums, block);
        gt_amount_add(&owner->all.allocated, (struct gt_amount){ block->bytes, 1 });
        *gt_table_slot(&sums->by_block, key) = owner;
    }
    struct account *const account = gt_table_get(&sums->by_block, key);
    if (account) {
        catch_up_with_peak(sums, account);
        change(sums->model, &account->all, bytes, gt_change_in_presence(block, blocks));
        if (block->is_segment && gt_table_get(&sums->segments, key))
            change(sums->model, &account->segments, bytes, blocks);
        if (blocks < 0)
            gt_table_remove(&sums->by_block, key);
        if (blocks < 0 && block->is_segment)
            gt_table_remove(&sums->segments, key);
    }
    const int device = device_of(block->group);
    sums->peak_counts[tier][1 + device] = gt_model_peak_count(sums->model, tier, device);
    if (tier == GT_TENSOR_TIER && bytes > 0)
        gt_segments_visit(sums->model, block->address, block->bytes, count_as_segment, sums);
}

static uint64_t peak_time_ns(const struct gt_model *model, const struct gt_group *group)
{
    if (group->tier == GT_HOST_TIER || group->device < 0)
        return (group->tier == GT_HOST_TIER ? model->host : model->unknown_device).peak_time_ns;
    const struct gt_device *const device = model->devices[group->device];
    return group->tier == GT_TENSOR_TIER ? device->tensors.peak_time_ns : device->peak_time_ns;
}

static void add_dropped(struct gt_by_range *sums, const struct gt_group *group, bool is_segment,
                        struct counts more)
{
    struct account *const account = account_of(sums, gt_keepf(GT_DROPPED_RANGES), group);
    catch_up_with_peak(sums, account);
    struct counts *const both[] = { &account->all, &account->segments };
    for (size_t i = 0; i < 1U + is_segment; i++) {
        gt_amount_add(&both[i]->allocated, more.allocated);
        gt_amount_add(&both[i]->live, more.live);
        gt_amount_add(&both[i]->at_python_end, more.at_python_end);
        gt_amount_add(&both[i]->at_peak.amount, more.at_peak.amount);
    }
}

/*
 * The ranges of a checkpoint's blocks are not known, so they share a row. Without --since, the
 * groups' totals give that row's exact figures. With it, only the blocks that are still live can.
 */
static void adopt(struct gt_by_range *sums, const struct gt_block *block)
{
    const struct gt_group *const group = block->group;
    const bool is_segment = block->is_segment && group->is_on_device;
    const struct gt_amount own = { block->bytes, 1 }, none = { 0 };
    const struct gt_amount live = block->is_asleep ? none : own;
    if (*sums->since_ns > 0)
        add_dropped(sums, group, is_segment,
                    (struct counts){
                        own, live, live,
                        .at_peak.amount =
                            block->time_ns <= peak_time_ns(sums->model, group) ? live : none });
    struct account *const account = account_of(sums, gt_keepf(GT_DROPPED_RANGES), group);
    *gt_table_slot(&sums->by_block, (uintptr_t)block) = account;
    if (is_segment)
        *gt_table_slot(&sums->segments, (uintptr_t)block) = account;
}

static void on_item(void *context, struct gt_model *model, const struct gt_item *item)
{
    struct gt_by_range *const sums = context;
    if (!gt_item_ends_checkpoint(item))
        return;
    sums->has_resumed = true;
    GT_EACH(each, &model->groups) {
        const struct gt_group *const group = *each;
        if (group->tier > GT_HOST_TIER)
            continue;
        sums->peak_counts[group->tier][1 + device_of(group)] =
            gt_model_peak_count(model, group->tier, device_of(group));
        if (*sums->since_ns <= 0 && group->total.blocks)
            add_dropped(sums, group, group->has_segments && group->is_on_device,
                        (struct counts){ group->total, group->live, gt_group_at_end(model, group),
                                         .at_peak.amount = gt_group_at(model, group, GT_AT_PEAK) });
    }
    GT_EACH(block, &sums->restored)
        adopt(sums, *block);
    sums->restored.count = 0;
}

void gt_by_range_begin(struct gt_by_range *sums, struct gt_model *model)
{
    sums->model = model;
    gt_model_observe(model, (struct gt_observer){ on_change, on_item, sums });
}

/* Replaces the rows past MAX_ROWS with one row for each tier and device. */
static void merge_the_smallest(gt_breakdown *rows)
{
    const size_t count = rows->count;
    struct gt_breakdown_row *rests[GT_TIERS][1 + GT_MAX_DEVICES] = { 0 };
    rows->count = GT_MIN(count, MAX_ROWS);
    for (size_t i = MAX_ROWS; i < count; i++) {
        const struct gt_breakdown_row row = rows->items[i];
        struct gt_breakdown_row **const rest = &rests[row.tier][1 + row.device];
        if (*rest) {
            gt_figures_add(&(*rest)->all, &row.all);
            gt_figures_add(&(*rest)->segments, &row.segments);
        } else {
            *rest = &rows->items[rows->count++];
            **rest = row;
            (*rest)->name = gt_keepf("(other ranges)");
        }
    }
}

static struct gt_figures figures_of(const struct counts *counts, bool ends_with_python)
{
    return (struct gt_figures){ counts->at_peak.amount.bytes,
                                ends_with_python ? counts->at_python_end : counts->live,
                                counts->allocated };
}

gt_breakdown gt_by_range_finish(struct gt_by_range *sums, bool ends_with_python)
{
    gt_breakdown rows = { 0 };
    struct account *account;
    for (size_t cursor = 0; (account = gt_table_next(&sums->accounts, &cursor));) {
        catch_up_with_peak(sums, account);
        GT_PUSH(&rows,
                (struct gt_breakdown_row){ account->path, NULL, account->tier, account->device,
                                           figures_of(&account->all, ends_with_python),
                                           figures_of(&account->segments, ends_with_python) });
    }
    gt_table_clear(&sums->accounts, free);
    gt_table_clear(&sums->by_block, NULL);
    free(sums->restored.items);
    gt_table_clear(&sums->segments, NULL);
    gt_breakdown_sort(&rows);
    merge_the_smallest(&rows);
    gt_breakdown_sort(&rows);
    gt_breakdown_rank(&rows);
    return rows;
}
