/* Virtual memory: a block lives until its handle's references and all its mappings are gone. */
#include <search.h>

#include "decoder/model/internal.h"

struct mapping {
    uint64_t address, bytes;
    struct gt_block *block; /* NULL if we never saw its handle */
};

struct array_mappings {
    size_t count;
    struct {
        uint32_t region;
        struct gt_block *block;
    } items[];
};

static void let_go(struct gt_model *model, struct gt_block *block, uint32_t stack)
{
    if (block && !--block->mappings && !block->references)
        gt_block_end(model, block, GT_FREED, stack);
}

/* Mappings never overlap each other, so to the tree a range equals any mapping that it touches. */
static int by_range(const void *left, const void *right)
{
    const struct mapping *const a = left, *const b = right;
    if (a->address < b->address)
        return b->address - a->address < a->bytes ? 0 : -1;
    return a->address == b->address || a->address - b->address < b->bytes ? 0 : 1;
}

static struct mapping *any_in(const struct gt_model *model, uint64_t address, uint64_t bytes)
{
    struct mapping *const *const node =
        tfind(&(struct mapping){ address, bytes, NULL }, &model->mappings, by_range);
    return node ? *node : NULL;
}

/* One call can cover several mappings. */
static void unmap_range(struct gt_model *model, uint64_t address, uint64_t bytes, uint32_t stack)
{
    for (struct mapping *mapping; (mapping = any_in(model, address, bytes)); free(mapping)) {
        tdelete(mapping, &model->mappings, by_range);
        let_go(model, mapping->block, stack);
    }
}

void gt_on_retain_handle(struct gt_model *model, const struct gt_event *event)
{
    struct gt_block *block = gt_block_live(model, GT_VMM, event->address);
    const struct mapping *const mapping = any_in(model, event->parent, 1);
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
    struct array_mappings *const list = array->detail;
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
    struct array_mappings *const list = array->detail;
    while (list->count)
        let_go(model, list->items[--list->count].block, stack);
}

static void map_into_array(struct gt_model *model, const struct gt_event *event,
                           struct gt_block *block)
{
    struct gt_block *const array = gt_block_live(model, GT_ARRAY, event->address);
    if (!array || !block)
        return;
    block->mappings++;
    unmap_region(model, array, event->name, event->stack);
    struct array_mappings *list = array->detail;
    const size_t count = list ? list->count : 0;
    list = array->detail =
        gt_checked(realloc(list, sizeof *list + (count + 1) * sizeof *list->items));
    list->items[count].region = event->name;
    list->items[count].block = block;
    list->count = count + 1;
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
    unmap_range(model, event->address, event->bytes, 0); /* whatever was there went unseen */
    struct mapping *const mapping = GT_NEW(struct mapping);
    *mapping = (struct mapping){ event->address, event->bytes, block };
    gt_checked(tsearch(mapping, &model->mappings, by_range));
}

void gt_on_unmap(struct gt_model *model, const struct gt_event *event, uint32_t result)
{
    if (event->kind == GT_ARRAY) {
        struct gt_block *const array = gt_block_live(model, GT_ARRAY, event->address);
        if (array && !result)
            unmap_region(model, array, event->name, event->stack);
        return;
    }
    const struct mapping *const first = any_in(model, event->address, 1);
    if (gt_release_stands(model, event, result, first ? first->block : NULL))
        unmap_range(model, event->address, event->bytes, event->stack);
}
