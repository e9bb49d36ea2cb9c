#include "decoder/gate/range_watch.h"

#include "decoder/gate/rules.h"

static bool is_watched(void *context, const struct gt_range *range)
{
    enum { UNKNOWN, YES, NO };
    struct gt_range_watch *const watch = context;
    char *const answer =
        gt_table_ensure(&watch->is_match, (uint64_t)range->domain << 32 | range->name, 1);
    if (*answer == UNKNOWN)
        *answer = gt_wildcard_matches(watch->pattern, gt_range_name(watch->model, range)) ||
                          gt_wildcard_matches(watch->pattern,
                                              gt_catalog_text(&watch->model->catalog, range->name))
                      ? YES
                      : NO;
    return *answer == YES;
}

static struct gt_left_over *leave(struct gt_range_watch *watch, const struct gt_block *block)
{
    struct gt_left_over *const left =
        gt_table_ensure(&watch->left_over, (uintptr_t)block->group, sizeof *left);
    gt_amount_add(&left->amount, (struct gt_amount){ block->bytes, 1 });
    left->address = block->address;
    left->endings += !left->endings || left->last_ending != watch->ended;
    left->last_ending = watch->ended;
    return left;
}

static void on_begin(struct gt_range_watch *watch, const struct gt_block *block)
{
    const struct gt_range *const range =
        gt_model_range_of(watch->model, block->tid, is_watched, watch);
    if (!range)
        return;
    struct gt_table *const blocks = gt_table_ensure(&watch->open, (uintptr_t)range, sizeof *blocks);
    *gt_table_slot(blocks, (uintptr_t)block) = (void *)block;
    *gt_table_slot(&watch->owners, (uintptr_t)block) = blocks;
}

static void on_end(struct gt_range_watch *watch, const struct gt_block *block)
{
    const uintptr_t key = (uintptr_t)block;
    struct gt_table *const blocks = gt_table_get(&watch->owners, key);
    struct gt_left_over *const left = gt_table_get(&watch->leavers, key);
    if (blocks) {
        gt_table_remove(blocks, key);
        gt_table_remove(&watch->owners, key);
        if (block->state == GT_SWEPT && !block->is_segment)
            leave(watch, block);
    } else if (left) {
        left->freed_later_blocks += block->state == GT_FREED;
        gt_table_remove(&watch->leavers, key);
    }
}

static void on_change(void *watch, const struct gt_block *block, int64_t bytes, int blocks)
{
    (void)bytes;
    if (blocks)
        (blocks > 0 ? on_begin : on_end)(watch, block);
}

static void release_blocks(void *blocks)
{
    gt_table_clear(blocks, NULL);
    free(blocks);
}

static void on_item(struct gt_replay *replay, const struct gt_item *item)
{
    struct gt_range_watch *const watch = replay->context;
    const struct gt_range *const range = item->event ? replay->model->effect.range : NULL;
    if (!range || !is_watched(watch, range))
        return;
    if (item->event->type == GT_RANGE_START) {
        watch->started++;
        return;
    }
    struct gt_table *const blocks = gt_table_get(&watch->open, (uintptr_t)range);
    if (blocks) {
        const struct gt_block *block;
        for (size_t cursor = 0; (block = gt_table_next(blocks, &cursor));) {
            gt_table_remove(&watch->owners, (uintptr_t)block);
            /* A pool that grew meanwhile is meant to stay. Its tensors are judged instead. */
            if (!block->is_segment) {
                struct gt_left_over *const left = leave(watch, block);
                *gt_table_slot(&watch->leavers, (uintptr_t)block) = left;
            }
        }
        gt_table_remove(&watch->open, (uintptr_t)range);
        release_blocks(blocks);
    }
    watch->ended++;
}

void gt_range_watch_begin(struct gt_range_watch *watch, struct gt_replay *replay,
                          const char *pattern)
{
    *watch = (struct gt_range_watch){ .pattern = pattern, .model = replay->model };
    replay->observe = on_item;
    replay->model->on_change = on_change;
    replay->context = replay->model->change_context = watch;
}

void gt_range_watch_release(struct gt_range_watch *watch)
{
    gt_table_clear(&watch->left_over, free);
    gt_table_clear(&watch->is_match, free);
    gt_table_clear(&watch->open, release_blocks);
    gt_table_clear(&watch->owners, NULL);
    gt_table_clear(&watch->leavers, NULL);
}
