/*
 * Sleeping tensors. An inference server can give its GPU back for a while by unmapping the memory
 * under its tensors, and later map new memory at the same addresses. The allocator above knows
 * nothing of this, so the tensors live on. While their memory is away they count in no total.
 */
#include "decoder/model/internal.h"

static void put_to_sleep(void *model, const struct gt_extent *tensor)
{
    if (!tensor->block->is_asleep)
        gt_block_set_asleep(model, tensor->block, true);
}

/* Marks the addresses as no longer vacant. Returns the group of a segment that had been there. */
static const struct gt_group *occupy(struct gt_model *model, uint64_t address, uint64_t bytes)
{
    const struct gt_group *group = NULL;
    bytes = GT_MIN(bytes, UINT64_MAX - address);
    for (struct gt_extent *found;
         bytes && (found = gt_extents_any(&model->vacancies, address, bytes));) {
        const struct gt_extent old = *found;
        const uint64_t end = address + bytes, old_end = old.address + old.bytes;
        group = old.group;
        gt_extents_remove(&model->vacancies, found);
        if (old.address < address)
            gt_extents_add(&model->vacancies, (struct gt_extent){ .address = old.address,
                                                                  .bytes = address - old.address,
                                                                  .group = group });
        if (old_end > end)
            gt_extents_add(
                &model->vacancies,
                (struct gt_extent){ .address = end, .bytes = old_end - end, .group = group });
    }
    return group;
}

void gt_sleep_on_unmap(struct gt_model *model, const struct gt_extent *mapping)
{
    gt_extents_visit(&model->tensors, mapping->address, mapping->bytes, put_to_sleep, model);
    if (mapping->block && mapping->block->is_segment)
        gt_extents_add(&model->vacancies, (struct gt_extent){ .address = mapping->address,
                                                              .bytes = mapping->bytes,
                                                              .group = mapping->block->group });
}

struct coverage {
    const struct gt_group *group; /* of the tensor */
    uint64_t reached;             /* it has memory up to this address */
};

static void extend_coverage(void *context, const struct gt_extent *mapping)
{
    struct coverage *const coverage = context;
    const struct gt_group *const memory = mapping->block ? mapping->block->group : NULL;
    const bool is_in_place = !memory || (coverage->group->tier == GT_HOST_TENSOR_TIER
                                             ? memory->tier == GT_HOST_TIER
                                             : memory->tier == GT_DEVICE_TIER &&
                                                   memory->device == coverage->group->device);
    if (is_in_place && mapping->address <= coverage->reached)
        coverage->reached = mapping->address + mapping->bytes;
}

/* A tensor wakes once all of it has memory again, in the place where it had been. */
static void wake_if_covered(void *context, const struct gt_extent *tensor)
{
    struct gt_model *const model = context;
    const uint64_t end = tensor->address + tensor->bytes;
    /* A large tensor may be mapped a page at a time, so its two ends are tried first. */
    if (!tensor->block->is_asleep || !gt_extents_any(&model->mappings, tensor->address, 1) ||
        (tensor->bytes && !gt_extents_any(&model->mappings, end - 1, 1)))
        return;
    struct coverage coverage = { tensor->block->group, tensor->address };
    gt_extents_visit(&model->mappings, tensor->address, tensor->bytes, extend_coverage, &coverage);
    if (coverage.reached < end)
        return;
    gt_segments_mark(model, tensor->address, tensor->bytes);
    gt_block_set_asleep(model, tensor->block, false);
}

uint64_t gt_reserved_bytes(const struct gt_block *block)
{
    return block && block->space == GT_RESERVATION && block->detail
               ? *(const uint64_t *)block->detail
               : 0;
}

void gt_sleep_on_map(struct gt_model *model, const struct gt_extent *mapping)
{
    const struct gt_group *const earlier = occupy(model, mapping->address, mapping->bytes);
    /*
     * An expandable segment also maps its addresses again, but that is new memory for new tensors.
     * It never unmaps a live tensor, and it maps only a small part of its reservation at a time.
     */
    const bool is_waking =
        earlier && mapping->block &&
        (model->has_slept || mapping->bytes == gt_reserved_bytes(gt_block_live(
                                                   model, GT_RESERVATION, mapping->address)));
    if (is_waking) {
        struct gt_group *const group = mapping->block->group;
        if (!group->has_segments)
            group->stands_in_for = earlier->stands_in_for ? earlier->stands_in_for : earlier;
        gt_segments_mark(model, mapping->address, mapping->bytes);
    }
    if (model->has_slept)
        gt_extents_visit(&model->tensors, mapping->address, mapping->bytes, wake_if_covered, model);
}

void gt_sleep_on_reserve(struct gt_block *reservation, uint64_t bytes)
{
    reservation->detail = GT_NEW(uint64_t);
    *(uint64_t *)reservation->detail = bytes;
}

void gt_sleep_on_address_free(struct gt_model *model, const struct gt_block *reservation)
{
    const uint64_t bytes = gt_reserved_bytes(reservation);
    occupy(model, reservation->address, bytes);
    if (model->has_slept && bytes)
        gt_tensors_clear(model, reservation->address, bytes);
}
