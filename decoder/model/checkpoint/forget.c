#include "decoder/model/checkpoint/checkpoint.h"
#include "decoder/model/internal.h"

#define SLOTS_BETWEEN_FORGETTING (1U << 20)

static void mark(struct gt_table *set, uint64_t key)
{
    *gt_table_slot(set, key) = set;
}

static void forget_names(struct gt_model *model)
{
    struct gt_table in_use = { 0 };
    const struct gt_range *range;
    for (size_t cursor = 0; (range = gt_model_next_range(model, &cursor));)
        mark(&in_use, range->name);
    gt_catalog_forget_transient(&model->catalog, &in_use);
    gt_table_clear(&in_use, NULL);
}

/* The end of a thread matters only for blocks that it had made before. */
static void forget_threads(struct gt_model *model)
{
    if (!model->ended_threads.used)
        return;
    struct gt_table in_use = { 0 }, ended = model->ended_threads;
    const struct gt_block *block;
    for (size_t cursor = 0; (block = gt_block_next(model, &cursor));) {
        if (block->state == GT_LIVE)
            mark(&in_use, block->tid);
    }
    GT_EACH_ENTRY(entry, &model->swept)
        mark(&in_use, ((const struct gt_swept *)entry->value)->block.tid);

    model->ended_threads = (struct gt_table){ 0 };
    GT_EACH_ENTRY(entry, &ended) {
        if (gt_table_get(&in_use, entry->key))
            gt_on_thread_end(model, entry->key, *(const uint64_t *)entry->value);
    }
    gt_table_clear(&ended, free);
    gt_table_clear(&in_use, NULL);
}

void gt_model_forget_unused(struct gt_model *model)
{
    forget_names(model);
    forget_threads(model);
    gt_ranges_forget_idle_threads(model);
}

void gt_model_forget_now_and_then(struct gt_model *model)
{
    /* Forgetting takes time in proportion to the model's size, so a large model does it less. */
    const uint64_t size = model->spaces[GT_DEVICE].used + model->spaces[GT_TENSOR].used;
    const uint64_t strings = model->catalog.last_string - model->forgot_at_string;
    if (strings < GT_TRANSIENT_STRING_LIFE + size / 4 &&
        model->seq - model->forgot_at_seq < SLOTS_BETWEEN_FORGETTING + 4 * size)
        return;
    gt_model_forget_unused(model);
    model->forgot_at_string = model->catalog.last_string;
    model->forgot_at_seq = model->seq;
}
