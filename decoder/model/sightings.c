#include "decoder/model/sightings.h"

#include "decoder/model/internal.h"

/* A handle below this is a count, and any variable might equal it by chance. */
#define LEAST_ADDRESS 65536

static uint64_t key_of(unsigned space, uint64_t address)
{
    return gt_mix(gt_mix(0, space), address);
}

static int strength_of(unsigned reach)
{
    return reach == GT_REACHABLE ? 3 : reach == GT_LOST ? 1 : reach ? 2 : 0;
}

bool gt_sighting_outweighs(const struct gt_sighting *a, const struct gt_sighting *b)
{
    return !b || strength_of(a->reach) > strength_of(b->reach);
}

void gt_sightings_add(struct gt_sightings *sightings, struct gt_sighting sighting)
{
    if (!sighting.reach)
        return;
    struct gt_sighting *const known = gt_table_ensure(
        &sightings->by_address, key_of(sighting.space, sighting.address), sizeof *known);
    if (!known->reach)
        GT_PUSH(&sightings->all, known);
    if (!gt_sighting_outweighs(&sighting, known))
        return;
    void **const root = gt_table_slot(&sightings->roots, gt_hash_text(sighting.root));
    if (!*root)
        *root = gt_checked(strdup(sighting.root));
    *known = sighting;
    known->root = *root;
}

const struct gt_sighting *gt_sighting_at(const struct gt_sightings *sightings, unsigned kind,
                                         uint64_t address)
{
    return gt_table_get(&sightings->by_address, key_of(gt_space_of(kind), address));
}

void gt_sightings_release(struct gt_sightings *sightings)
{
    free(sightings->all.items);
    gt_table_clear(&sightings->by_address, free);
    gt_table_clear(&sightings->roots, free);
}

struct visiting {
    void (*visit)(void *context, const struct gt_pointee *pointee);
    void *context;
};

/*
 * An allocator such as PyTorch's has the address of each of its tensors, so a search would tell
 * nothing. The model's keys for primary contexts, textures and surfaces are not their handles.
 */
static void offer(const struct visiting *visiting, struct gt_pointee pointee)
{
    const struct gt_group *const group = pointee.group;
    if (pointee.address >= LEAST_ADDRESS && !(group->flags & GT_PRIMARY) &&
        group->kind != GT_TEXTURE && group->kind != GT_SURFACE &&
        (group->kind != GT_TENSOR || gt_group_is_from_rmm(group)))
        visiting->visit(visiting->context, &pointee);
}

static void offer_mapping(void *context, const struct gt_extent *mapping)
{
    if (mapping->block)
        offer(context, (struct gt_pointee){ mapping->address, mapping->bytes, mapping->block->group,
                                            mapping->block, .is_mapping = true });
}

static void offer_swept(const struct gt_model *model, const struct visiting *visiting)
{
    struct gt_table seen = { 0 };
    for (uint64_t age = 1; model->has_swept && age <= model->ended.count; age++) {
        const struct gt_remains *const remains = gt_remains_aged(model, age);
        if (!remains->group || !gt_kind_is_memory(remains->space))
            continue;
        void **const slot = gt_table_slot(&seen, key_of(remains->space, remains->address));
        const bool is_last = !*slot;
        *slot = &seen;
        if (is_last && remains->state == GT_SWEPT &&
            !gt_block_live(model, remains->space, remains->address))
            offer(visiting,
                  (struct gt_pointee){ remains->address, remains->bytes, .group = remains->group });
    }
    gt_table_clear(&seen, NULL);
}

void gt_model_visit_pointees(const struct gt_model *model,
                             void (*visit)(void *context, const struct gt_pointee *pointee),
                             void *context)
{
    struct visiting visiting = { visit, context };
    const struct gt_block *block;
    for (size_t cursor = 0; (block = gt_model_next_live(model, &cursor));) {
        if (block->space == GT_VMM && !block->references)
            continue;
        const bool starts_segment =
            block->space == GT_TENSOR && (gt_block_live(model, GT_DEVICE, block->address) ||
                                          gt_block_live(model, GT_REGISTERED, block->address));
        offer(&visiting,
              (struct gt_pointee){ block->address, block->bytes + gt_reserved_bytes(block),
                                   block->group, block, .starts_segment = starts_segment });
    }
    gt_extents_visit(&model->mappings, 0, UINT64_MAX, offer_mapping, &visiting);
    offer_swept(model, &visiting);
}
