/* Virtual memory: a block lives until its handle's references and all its mappings are gone. */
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

static void remove_mapping(struct gt_model *model, struct mapping *mapping, uint32_t stack)
{
    gt_table_remove(&model->mappings, mapping->address);
    let_go(model, mapping->block, stack);
    free(mapping);
}

/* The lowest mapping that overlaps the range. It nearly always starts there. */
static struct mapping *first_in(const struct gt_model *model, uint64_t address, uint64_t bytes)
{
    struct mapping *first = gt_table_get(&model->mappings, address), *mapping;
    if (first)
        return first;
    for (size_t cursor = 0; (mapping = gt_table_next(&model->mappings, &cursor));) {
        if ((mapping->address - address < bytes || address - mapping->address < mapping->bytes) &&
            (!first || mapping->address < first->address))
            first = mapping;
    }
    return first;
}

void gt_on_retain_handle(struct gt_model *model, const struct gt_event *event)
{
    struct gt_block *block = gt_block_live(model, GT_VMM, event->address);
    /* A value that is still held can mean nothing else, which saves a search. */
    const struct mapping *const mapping =
        block && block->references ? NULL : first_in(model, event->parent, 1);
    if (mapping && mapping->block && mapping->block != block) {
        /* The handle's value had been let go, and is now given out for this memory again. */
        block = mapping->block;
        if (gt_block_find(model, GT_VMM, block->address) == block)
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
    struct mapping *mapping = gt_table_get(&model->mappings, event->address);
    if (mapping)
        remove_mapping(model, mapping, 0);
    mapping = gt_table_ensure(&model->mappings, event->address, sizeof *mapping);
    *mapping = (struct mapping){ event->address, event->bytes, block };
}

void gt_on_unmap(struct gt_model *model, const struct gt_event *event, uint32_t result)
{
    if (event->kind == GT_ARRAY) {
        struct gt_block *const array = gt_block_live(model, GT_ARRAY, event->address);
        if (array && !result)
            unmap_region(model, array, event->name, event->stack);
        return;
    }
    struct mapping *mapping = gt_table_get(&model->mappings, event->address);
    if (!gt_release_stands(model, event, result, mapping ? mapping->block : NULL))
        return;
    /* One call can cover several mappings. */
    for (uint64_t address = event->address, left = event->bytes;
         left && (mapping = first_in(model, address, left));) {
        const uint64_t covered = GT_MIN(mapping->address + mapping->bytes - address, left);
        remove_mapping(model, mapping, event->stack);
        address += covered;
        left -= covered;
    }
}
