#include "decoder/analysis/holders.h"

#include "decoder/base/ranking.h"

const char *gt_caller_of(const struct gt_stack *stack, size_t skipped)
{
    for (size_t i = stack->user + 1; i < stack->frames.count && !stack->is_backward_step; i++) {
        if (stack->frames.items[i].owner == GT_OWNER_USER && !skipped--)
            return gt_frame_text(&stack->frames.items[i]);
    }
    return NULL;
}

/* Equal stacks and equal kept texts have equal addresses, so it is enough to hash those. */
uint64_t gt_holder_key(const struct gt_holder *holder, enum gt_grouping grouping)
{
    const struct gt_stack *const stack = holder->stack;
    const uint64_t by_stack = gt_mix(holder->kind, (uintptr_t)stack),
                   by_line = gt_mix(holder->kind, (uintptr_t)stack->site);
    switch (grouping) {
    case GT_BY_STACK_AND_DEVICE:
        return gt_mix(by_stack, (uint64_t)holder->device);
    case GT_BY_STACK:
        return by_stack;
    case GT_BY_LINE:
        return by_line;
    case GT_BY_LINE_AND_CALLER:
        return holder->has_segments ? 0 : gt_mix(by_line, (uintptr_t)gt_caller_of(stack, 0));
    default:
        return (uintptr_t)stack->library;
    }
}

void gt_tally_add(struct gt_tally *tally, const struct gt_holder *part)
{
    const size_t position = gt_position_of(&tally->positions, gt_holder_key(part, tally->grouping));
    if (position == tally->holders.count) {
        GT_PUSH(&tally->holders, *part);
        GT_PUSH(&tally->largest_part_bytes, part->amount.bytes);
        return;
    }
    struct gt_holder *const holder = &tally->holders.items[position];
    gt_amount_add(&holder->amount, part->amount);
    holder->per_second += part->per_second;
    holder->has_segments |= part->has_segments;
    if (part->amount.bytes > tally->largest_part_bytes.items[position]) {
        tally->largest_part_bytes.items[position] = part->amount.bytes;
        holder->stack = part->stack;
    }
}

struct gt_holder gt_holder_of(struct gt_model *model, const struct gt_group *group,
                              struct gt_amount amount)
{
    return (struct gt_holder){
        .stack = gt_stack_resolve(&model->catalog, group->stack),
        .api = gt_keep(gt_catalog_api(&model->catalog, group->api), SIZE_MAX),
        .amount = amount,
        .device = group->device,
        .kind = group->kind,
        .has_segments = group->has_segments,
    };
}

void gt_tally_add_group(struct gt_tally *tally, struct gt_model *model,
                        const struct gt_group *group, struct gt_amount amount)
{
    if (!amount.blocks)
        return;
    const struct gt_holder part = gt_holder_of(model, group, amount);
    gt_tally_add(tally, &part);
    for (size_t i = 0; tally->problems && i < part.stack->problems.count; i++)
        gt_texts_add_once(tally->problems, part.stack->problems.items[i]);
}

gt_holders gt_tally_finish(struct gt_tally *tally)
{
    gt_holders holders = tally->holders;
    gt_table_clear(&tally->positions, NULL);
    free(tally->largest_part_bytes.items);
    GT_RANK(&holders, amount.bytes);
    /* A job keeps several of these lists for each of its processes, so spare room adds up. */
    holders.capacity = holders.count + 1;
    holders.items =
        gt_checked(reallocarray(holders.items, holders.capacity, sizeof *holders.items));
    return holders;
}

gt_holders gt_holders_regroup(const gt_holders *holders, enum gt_grouping grouping)
{
    struct gt_tally tally = { .grouping = grouping };
    GT_EACH(holder, holders)
        gt_tally_add(&tally, holder);
    return gt_tally_finish(&tally);
}

uint64_t gt_holders_bytes(const gt_holders *holders)
{
    uint64_t bytes = 0;
    GT_EACH(holder, holders)
        bytes += holder->amount.bytes;
    return bytes;
}
