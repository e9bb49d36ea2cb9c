/*
 * When a context ends, the driver releases what the program had left in it. We call that a sweep.
 *
 * Searching all live blocks at each sweep would take quadratic time in a program that destroys many
 * contexts. But most programs destroy few, and should not pay for an index at every allocation. So
 * a sweep builds an index of the blocks by context, and later sweeps reuse it. New blocks are added
 * to it, and ended ones are simply passed over. Once as many have been added as a new search would
 * look at, the index is dropped.
 */
#include "decoder/model/internal.h"

/* Where the blocks of one context are stored. Some places may since have been given to others. */
struct members {
    GT_LIST(uint32_t) positions;
    bool is_out_of_order;
};

struct gt_context_index {
    struct gt_table members; /* by key_of */
    size_t additions_left;
    bool lacks_blocks; /* those that a sweep at exit has left live */
};

static uint64_t key_of(int device, uint32_t context)
{
    return (uint64_t)(uint32_t)device << 32 | context;
}

static void add(struct gt_context_index *index, const struct gt_block *block)
{
    if (!block->dies_with_context)
        return;
    struct members *const members = gt_table_ensure(
        &index->members, key_of(block->group->device, block->context), sizeof *members);
    const size_t count = members->positions.count;
    members->is_out_of_order |= count && members->positions.items[count - 1] > block->position;
    GT_PUSH(&members->positions, block->position);
}

void gt_context_index_add(struct gt_model *model, const struct gt_block *block)
{
    if (model->context_index->additions_left--)
        add(model->context_index, block);
    else
        gt_context_index_release(model);
}

static void release_members(void *members)
{
    free(((struct members *)members)->positions.items);
    free(members);
}

void gt_context_index_release(struct gt_model *model)
{
    if (model->context_index)
        gt_table_clear(&model->context_index->members, release_members);
    free(model->context_index);
    model->context_index = NULL;
}

static struct gt_context_index *build_index(const struct gt_model *model)
{
    struct gt_context_index *const index = GT_NEW(struct gt_context_index);
    size_t cursor = 0;
    for (const struct gt_block *block; (block = gt_model_next_live(model, &cursor));)
        add(index, block);
    index->additions_left = cursor;
    return index;
}

static int by_value(const void *left, const void *right)
{
    return GT_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void gt_sweep_context(struct gt_model *model, int device, uint32_t context, uint64_t before_seq,
                      uint32_t stack)
{
    /* After an exec that failed, the process runs on, and those blocks can be swept after all. */
    if (model->context_index && model->context_index->lacks_blocks &&
        model->process.phase == GT_RUNNING)
        gt_context_index_release(model);
    if (!model->context_index)
        model->context_index = build_index(model);
    struct members *const members =
        gt_table_get(&model->context_index->members, key_of(device, context));
    if (!members)
        return;
    /* Observers see the order in which blocks end, and it must not depend on the index. */
    if (members->is_out_of_order)
        GT_SORT(&members->positions, by_value);
    size_t kept = 0;
    GT_EACH(position, &members->positions) {
        struct gt_block *const block = gt_block_at(model, *position);
        if (block->state != GT_LIVE || !block->dies_with_context || block->context != context ||
            block->group->device != device)
            continue;
        if (block->seq >= before_seq) {
            members->positions.items[kept++] = *position;
        } else if (model->process.phase == GT_RUNNING) {
            gt_block_end(model, block, GT_SWEPT, stack);
        } else {
            /*
             * The runtime ends its contexts at exit. What they held was held to the end, and a
             * destructor may still release it.
             */
            block->was_swept_at_exit = model->context_index->lacks_blocks = true;
        }
    }
    members->positions.count = kept;
    members->is_out_of_order = false;
}
