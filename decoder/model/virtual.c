/* Virtual memory: a block lives until its handle's references and all its mappings are gone. */
#include "decoder/model/internal.h"

static void let_go(struct gt_model *model, struct gt_block *block, uint32_t stack)
{
    if (block && !--block->mappings && !block->references)
        gt_block_end(model, block, GT_FREED, stack);
}

/* One call can cover several mappings. A mapping's block is NULL if we never saw its handle. */
static void unmap_range(struct gt_model *model, uint64_t address, uint64_t bytes, uint32_t stack)
{
    for (struct gt_extent *mapping; (mapping = gt_extents_any(&model->mappings, address, bytes));) {
        gt_sleep_on_unmap(model, mapping);
        let_go(model, gt_extents_remove(&model->mappings, mapping), stack);
    }
}

void gt_on_retain_handle(struct gt_model *model, const struct gt_event *event)
{
    struct gt_block *block = gt_block_live(model, GT_VMM, event->address);
    const struct gt_extent *const mapping = gt_extents_any(&model->mappings, event->parent, 1);
    if (mapping && mapping->block && mapping->block != block) {
        /* The handle's value had been let go, and is now given out for this memory again. */
        block = mapping->block;
        if (gt_block_live(model, GT_VMM, block->address) == block)
            gt_table_remove(&model->spaces[GT_VMM], block->address);
        block->address = event->address;
        *gt_table_slot(&model->spaces[GT_VMM], block->address) = block;
    }
    if (block) {
        block->references++;
        gt_set_effect(model, block);
    }
}

static void unmap_region(struct gt_model *model, struct gt_block *array, uint32_t region,
                         uint32_t stack)
{
    struct gt_array_mappings *const list = array->detail;
    for (size_t i = 0; list && i < list->count; i++) {
        if (list->items[i].region == region) {
            let_go(model, list->items[i].block, stack);
            list->items[i] = list->items[--list->count];
            return;
        }
    }
}

void gt_unmap_array(struct gt_model *model, struct gt_block *array, uint32_t stack)
{
    struct gt_array_mappings *const list = array->detail;
    while (list->count)
        let_go(model, list->items[--list->count].block, stack);
}

void gt_array_add_mapping(struct gt_block *array, uint32_t region, struct gt_block *block)
{
    struct gt_array_mappings *list = array->detail;
    const size_t count = list ? list->count : 0;
    list = array->detail =
        gt_checked(realloc(list, sizeof *list + (count + 1) * sizeof *list->items));
    list->items[count].region = region;
    list->items[count].block = block;
    list->count = count + 1;
}

static void map_into_array(struct gt_model *model, const struct gt_event *event,
                           struct gt_block *block)
{
    struct gt_block *const array = gt_block_live(model, GT_ARRAY, event->address);
    if (!array || !block)
        return;
    block->mappings++;
    unmap_region(model, array, event->name, event->stack);
    gt_array_add_mapping(array, event->name, block);
}

void gt_on_map(struct gt_model *model, const struct gt_event *event)
{
    struct gt_block *const block = gt_block_live(model, GT_VMM, event->parent);
    if (event->kind == GT_ARRAY) {
        map_into_array(model, event, block);
        return;
    }
    if (block) {
        block->mappings++;
        model->effect.device = block->group->device;
        /* An imported handle's size first shows here. */
        if (block->group->kind == GT_IMPORTED && event->bytes > block->bytes)
            gt_block_resize(model, block, event->bytes);
    }
    unmap_range(model, event->address, event->bytes, 0); /* an unmapping went unseen */
    const struct gt_extent mapping = { event->address, event->bytes, block, NULL };
    gt_extents_add(&model->mappings, mapping);
    gt_sleep_on_map(model, &mapping);
}

void gt_on_unmap(struct gt_model *model, const struct gt_event *event, uint32_t result)
{
    if (event->kind == GT_ARRAY) {
        struct gt_block *const array = gt_block_live(model, GT_ARRAY, event->address);
        if (array && !result)
            unmap_region(model, array, event->name, event->stack);
        return;
    }
    const struct gt_extent *const first = gt_extents_any(&model->mappings, event->address, 1);
    if (gt_release_stands(model, event, result, first ? first->block : NULL))
        unmap_range(model, event->address, event->bytes, event->stack);
}
