#include "decoder/check/leftovers.h"

#include "decoder/check/finding.h"

struct search {
    struct gt_model *model;
    struct gt_table by_group;
    struct gt_table by_thread; /* origin, size and thread -> the last leftovers with those */
    struct gt_table by_size;   /* origin and size -> struct orphan */
};

/* The first block of its origin and size whose thread has ended. */
struct orphan {
    struct gt_leftovers *leftovers;
    uint32_t tid;
};

static struct gt_leftovers *leftovers_of(struct search *search, const struct gt_group *group)
{
    return gt_table_ensure(&search->by_group, (uintptr_t)group, sizeof(struct gt_leftovers));
}

/*
 * A block's origin is its device, the user's line and the frames that this line called. The line's
 * own callers do not matter.
 */
static uint64_t origin_of(struct gt_model *model, const struct gt_group *group)
{
    const struct gt_stack *const stack = gt_stack_resolve(&model->catalog, group->stack);
    uint64_t origin = gt_mix((uintptr_t)stack->site, (uint64_t)group->device);
    for (size_t i = 0; i < stack->user; i++)
        origin = gt_mix(origin, stack->frames.items[i].offset);
    return origin;
}

/* A handle that is made again and again leaves blocks of equal size from one origin. */
static void look_for_repeats(struct search *search, const struct gt_block *block, uint64_t count)
{
    if (!gt_kind_is_memory(block->group->kind) || block->space == GT_TENSOR)
        return;
    struct gt_leftovers *const own = leftovers_of(search, block->group);
    if (!own->origin)
        own->origin = origin_of(search->model, block->group);
    const uint64_t key = gt_mix(own->origin, block->bytes);
    struct gt_leftovers **const earlier =
        (struct gt_leftovers **)gt_table_slot(&search->by_thread, gt_mix(key, block->tid));
    if (*earlier)
        (*earlier)->is_repeated = true;
    own->is_repeated |= *earlier || count > 1;
    *earlier = own;

    if (!gt_block_outlives_thread(search->model, block))
        return;
    struct orphan *const first = gt_table_ensure(&search->by_size, key, sizeof *first);
    if (!first->leftovers)
        *first = (struct orphan){ own, block->tid };
    else if (first->tid != block->tid)
        own->is_left_by_threads = first->leftovers->is_left_by_threads = true;
}

struct nesting {
    struct search *search;
    const struct gt_block *tensor;
};

static void add_nested_bytes(void *context, const struct gt_extent *segment)
{
    const struct nesting *const nesting = context;
    const struct gt_block *const tensor = nesting->tensor;
    if (!segment->block)
        return;
    struct gt_leftovers *const left = leftovers_of(nesting->search, segment->block->group);
    const uint64_t bytes =
        GT_MIN(segment->address + segment->bytes, tensor->address + tensor->bytes) -
        GT_MAX(segment->address, tensor->address);
    left->tensor_bytes += bytes;
    left->rmm_bytes += gt_group_is_from_rmm(tensor->group) ? bytes : 0;
}

struct gt_table gt_leftovers_find(struct gt_model *model)
{
    struct search search = { .model = model };
    const struct gt_block *block;
    for (size_t cursor = 0; (block = gt_model_next_live(model, &cursor));) {
        struct gt_leftovers *const own = leftovers_of(&search, block->group);
        /* The example must not depend on where the model happens to store its blocks. */
        if (block->seq > own->newest_seq ||
            (block->seq == own->newest_seq && block->address > own->address)) {
            own->address = block->address;
            own->newest_seq = block->seq;
        }
        if (block->space == GT_VMM)
            own->held_by |=
                (block->references ? GT_BY_HANDLE : 0) | (block->mappings ? GT_BY_MAPPING : 0);
        if (block->space == GT_TENSOR)
            gt_segments_visit(model, block->address, block->bytes, add_nested_bytes,
                              &(struct nesting){ &search, block });
        look_for_repeats(&search, block, 1);
    }
    const struct gt_swept *swept;
    for (size_t cursor = 0; (swept = gt_table_next(&model->swept, &cursor));) {
        if (swept->block.group->swept.blocks)
            look_for_repeats(&search, &swept->block, swept->count);
    }
    gt_table_clear(&search.by_thread, NULL);
    gt_table_clear(&search.by_size, free);
    return search.by_group;
}
