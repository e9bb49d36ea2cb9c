#include "decoder/analysis/range_watch.h"

#include "decoder/base/text.h"
#include "decoder/replay/restored.h"

struct gt_watched_range {
    LIST_ENTRY(gt_watched_range) of_thread, with_id;
    struct gt_table blocks; /* the set of live blocks that belong to it */
};

static bool is_watched(struct gt_range_watch *watch, const struct gt_range *range)
{
    enum { UNKNOWN, YES, NO };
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
    const struct gt_watched_ranges *const own = gt_table_get(&watch->by_thread, block->tid);
    struct gt_watched_range *const range =
        LIST_FIRST(own && !LIST_EMPTY(own) ? own : &watch->with_id);
    if (!range) {
        watch->has_bystanders |=
            watch->started > watch->ended && gt_kind_is_memory(block->group->kind);
    } else if (!watch->model->process.has_passed_size_limit) {
        *gt_table_slot(&range->blocks, (uintptr_t)block) = (void *)block;
        *gt_table_slot(&watch->owners, (uintptr_t)block) = range;
    }
}

static void on_end(struct gt_range_watch *watch, const struct gt_block *block)
{
    const uintptr_t key = (uintptr_t)block;
    struct gt_watched_range *const range = gt_table_get(&watch->owners, key);
    struct gt_left_over *const left = gt_table_get(&watch->leavers, key);
    if (range) {
        gt_table_remove(&range->blocks, key);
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

static void start_range(struct gt_range_watch *watch, const struct gt_range *range)
{
    struct gt_watched_range *const watched =
        gt_table_ensure(&watch->open, (uintptr_t)range, sizeof *watched);
    struct gt_watched_ranges *const own =
        gt_table_ensure(&watch->by_thread, range->tid, sizeof *own);
    LIST_INSERT_HEAD(own, watched, of_thread);
    if (range->id)
        LIST_INSERT_HEAD(&watch->with_id, watched, with_id);
    watch->started++;
}

static void release_range(void *watched)
{
    gt_table_clear(&((struct gt_watched_range *)watched)->blocks, NULL);
    free(watched);
}

static void end_range(struct gt_range_watch *watch, const struct gt_range *range,
                      struct gt_watched_range *watched)
{
    LIST_REMOVE(watched, of_thread);
    if (range->id)
        LIST_REMOVE(watched, with_id);
    const struct gt_block *block;
    for (size_t cursor = 0; (block = gt_table_next(&watched->blocks, &cursor));) {
        gt_table_remove(&watch->owners, (uintptr_t)block);
        /* An allocator is meant to keep its new segments. The tensors in them are judged instead.
         */
        if (!block->is_segment) {
            struct gt_left_over *const left = leave(watch, block);
            *gt_table_slot(&watch->leavers, (uintptr_t)block) = left;
        }
    }
    gt_table_remove(&watch->open, (uintptr_t)range);
    release_range(watched);
    watch->ended++;
}

static int outermost_first(const void *left, const void *right)
{
    const struct gt_range *const a = *(void *const *)left, *const b = *(void *const *)right;
    return a->start_ns != b->start_ns ? GT_COMPARE(a->start_ns, b->start_ns)
                                      : GT_COMPARE(a->depth, b->depth);
}

/* The ranges that are open in a checkpoint are judged by what they allocate from then on. */
static void start_open_ranges(struct gt_range_watch *watch)
{
    GT_LIST(const struct gt_range *) open = { 0 };
    const struct gt_range *next;
    for (size_t cursor = 0; (next = gt_model_next_range(watch->model, &cursor));) {
        if (is_watched(watch, next))
            GT_PUSH(&open, next);
    }
    GT_SORT(&open, outermost_first);
    GT_EACH(range, &open)
        start_range(watch, *range);
    free(open.items);
}

static void on_item(void *context, struct gt_model *model, const struct gt_item *item)
{
    struct gt_range_watch *const watch = context;
    if (gt_item_ends_checkpoint(item))
        start_open_ranges(watch);
    const struct gt_range *const range = item->event ? model->effect.range : NULL;
    if (!range)
        return;
    struct gt_watched_range *const watched = gt_table_get(&watch->open, (uintptr_t)range);
    if (watched)
        end_range(watch, range, watched);
    else if (item->event->type == GT_RANGE_START && is_watched(watch, range))
        start_range(watch, range);
}

void gt_range_watch_begin(struct gt_range_watch *watch, struct gt_replay *replay,
                          const char *pattern)
{
    *watch = (struct gt_range_watch){ .pattern = pattern, .model = replay->model };
    gt_model_observe(replay->model, (struct gt_observer){ on_change, on_item, watch });
}

void gt_range_watch_release(struct gt_range_watch *watch)
{
    gt_table_clear(&watch->by_thread, free);
    gt_table_clear(&watch->left_over, free);
    gt_table_clear(&watch->is_match, free);
    gt_table_clear(&watch->open, release_range);
    gt_table_clear(&watch->owners, NULL);
    gt_table_clear(&watch->leavers, NULL);
}
