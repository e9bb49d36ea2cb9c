#include "decoder/summary/by_range.h"

#include "decoder/base/text.h"
#include "decoder/summary/summary.h"

/* Names such as "step 17" give a long job millions. */
#define MAX_RANGES 10000

struct gt_range_account {
    const char *path; /* NULL outside any range */
    enum gt_tier tier;
    int device;
    struct gt_amount total, live;
    uint64_t at_peak_bytes, peak_count; /* as for a group; see gt_group_at */
};

static struct gt_range_account *account_for(struct gt_by_range *sums, const struct gt_block *block)
{
    const struct gt_range *const range = gt_model_range_of(sums->model, block->tid);
    const char *const path = range ? gt_range_path(sums->model, range) : NULL;
    const enum gt_tier tier = gt_tier_of(block->group);
    const int device = tier == GT_HOST_TIER ? GT_NO_DEVICE : block->group->device;
    struct gt_range_account *const account = gt_table_ensure(
        &sums->accounts, gt_mix(gt_mix(tier, (uintptr_t)path), (uint64_t)device), sizeof *account);
    if (!account->total.blocks) {
        *account = (struct gt_range_account){ .path = path, .tier = tier, .device = device };
        GT_PUSH(&sums->in_order, account);
    }
    return account;
}

static void catch_up_with_peak(const struct gt_by_range *sums, struct gt_range_account *account)
{
    const uint64_t count =
        account->device < 0 ? 0 : sums->peak_counts[account->tier][account->device];
    if (account->peak_count != count) {
        account->at_peak_bytes = account->live.bytes;
        account->peak_count = count;
    }
}

static void on_change(void *context, const struct gt_block *block, int64_t bytes, int blocks)
{
    struct gt_by_range *const sums = context;
    const enum gt_tier tier = gt_tier_of(block->group);
    if (tier == GT_NO_TIER)
        return;
    if (blocks > 0 && (int64_t)block->time_ns >= sums->since_ns) {
        struct gt_range_account *const owner = account_for(sums, block);
        gt_amount_add(&owner->total, (struct gt_amount){ block->bytes, 1 });
        *gt_table_slot(&sums->by_block, (uintptr_t)block) = owner;
    }
    struct gt_range_account *const account = gt_table_get(&sums->by_block, (uintptr_t)block);
    if (account) {
        catch_up_with_peak(sums, account);
        gt_amount_add(&account->live, (struct gt_amount){ (uint64_t)bytes, (uint64_t)blocks });
        if (blocks < 0)
            gt_table_remove(&sums->by_block, (uintptr_t)block);
    }
    if (tier != GT_HOST_TIER) {
        const struct gt_device *const device = sums->model->devices[block->group->device];
        sums->peak_counts[tier][block->group->device] =
            tier == GT_TENSOR_TIER ? device->tensors.peak_count : device->peak_count;
    }
}

void gt_by_range_begin(struct gt_by_range *sums, struct gt_model *model, int64_t since_ns)
{
    *sums = (struct gt_by_range){ .model = model, .since_ns = since_ns };
    model->on_change = on_change;
    model->change_context = sums;
}

static int most_held_first(const void *left, const void *right)
{
    const struct gt_range_account *const a = *(void *const *)left, *const b = *(void *const *)right;
    int order = GT_COMPARE(b->at_peak_bytes, a->at_peak_bytes);
    order = order ? order : GT_COMPARE(b->live.bytes, a->live.bytes);
    order = order ? order : GT_COMPARE(b->total.bytes, a->total.bytes);
    order = order ? order : strcmp(a->path ? a->path : "", b->path ? b->path : "");
    return order ? order
                 : GT_COMPARE(a->device * GT_TIERS + a->tier, b->device * GT_TIERS + b->tier);
}

static void sum_up_the_smallest(struct gt_by_range *sums)
{
    const size_t count = sums->in_order.count;
    struct gt_range_account *rests[GT_TIERS][GT_MAX_DEVICES + 1] = { 0 };
    sums->in_order.count = GT_MIN(count, MAX_RANGES);
    for (size_t i = MAX_RANGES; i < count; i++) {
        struct gt_range_account *const account = sums->in_order.items[i];
        struct gt_range_account **const rest = &rests[account->tier][account->device + 1];
        if (*rest) {
            gt_amount_add(&(*rest)->total, account->total);
            gt_amount_add(&(*rest)->live, account->live);
            (*rest)->at_peak_bytes += account->at_peak_bytes;
        } else {
            account->path = "(other ranges)";
            sums->in_order.items[sums->in_order.count++] = *rest = account;
        }
    }
}

static json_t *account_json(const struct gt_range_account *account)
{
    static const char *const words[] = {
        [GT_DEVICE_TIER] = "device", [GT_TENSOR_TIER] = "tensor", [GT_HOST_TIER] = "host"
    };
    return json_pack("{so ss so sI sI sI sI sI}", "range", gt_json_text(account->path), "memory",
                     words[account->tier], "device", gt_json_index(account->device),
                     "at_peak_bytes", GT_NUMBER(account->at_peak_bytes), "held_bytes",
                     GT_NUMBER(account->live.bytes), "held_blocks", GT_NUMBER(account->live.blocks),
                     "allocated_bytes", GT_NUMBER(account->total.bytes), "allocations",
                     GT_NUMBER(account->total.blocks));
}

json_t *gt_by_range_finish(struct gt_by_range *sums)
{
    GT_EACH(account, &sums->in_order)
        catch_up_with_peak(sums, *account);
    GT_SORT(&sums->in_order, most_held_first);
    sum_up_the_smallest(sums);
    GT_SORT(&sums->in_order, most_held_first);
    json_t *const rows = json_array();
    GT_EACH(account, &sums->in_order)
        json_array_append_new(rows, account_json(*account));
    gt_table_clear(&sums->accounts, free);
    gt_table_clear(&sums->by_block, NULL);
    free(sums->in_order.items);
    return rows;
}
