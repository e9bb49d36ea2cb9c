/* Lists the addresses to look for, from the model of this process's own trace. */
#include "decoder/model/model.h"
#include "preload/cuda/contexts.h"
#include "preload/reach/scan.h"

static enum gt_layer layer_of(const struct gt_pointee *pointee)
{
    const enum gt_kind kind = pointee->group->event_kind;
    if (kind == GT_TENSOR)
        return GT_POOL_BLOCKS;
    return !pointee->is_mapping && (kind == GT_VMM || kind == GT_ARRAY || !gt_kind_is_memory(kind))
               ? GT_HANDLES
               : GT_BLOCKS;
}

static void add_target(void *context, const struct gt_pointee *pointee)
{
    struct gt_scan *const scan = context;
    const struct gt_group *const group = pointee->group;
    const enum gt_kind kind = group->event_kind;
    const enum gt_layer layer = layer_of(pointee);
    const bool has_extent = pointee->bytes && (layer != GT_HANDLES || kind == GT_RESERVATION);
    GT_APPEND(
        scan, &scan->targets,
        ((struct gt_target){
            .bounds = { pointee->address, pointee->address + (has_extent ? pointee->bytes : 1) },
            .kind = kind,
            .layer = layer,
            .is_swept = !pointee->block,
            .is_mapping = pointee->is_mapping,
            .starts_segment = pointee->starts_segment,
            .is_unread = pointee->block && layer == GT_BLOCKS && kind != GT_PINNED &&
                         kind != GT_REGISTERED &&
                         (kind == GT_MANAGED || group->flags & (GT_UNIFIED | GT_ON_HOST)),
        }));
}

static void add_barrier(struct gt_scan *scan, uintptr_t handle, enum gt_kind kind)
{
    GT_APPEND(scan, &scan->targets,
              ((struct gt_target){ .bounds = { handle, handle + 1 },
                                   .kind = kind,
                                   .layer = GT_HANDLES,
                                   .is_unreported = true }));
}

/* A primary context and a default pool cannot leak, but no path may pass through their handles. */
static void add_barriers(struct gt_scan *scan, const struct gt_model *model)
{
    GT_EACH_ENTRY(pool, &model->pools)
        add_barrier(scan, pool->key, GT_MEMPOOL);
    struct gt_index_table *const table = gt_context_places.table;
    for (size_t i = 0; table && i <= table->mask; i++) {
        const uintptr_t handle = table->entries[i].key;
        if (handle && table->entries[i].value)
            add_barrier(scan, handle, GT_CONTEXT);
    }
}

static int by_layer_and_address(const void *left, const void *right)
{
    const struct gt_target *const a = left, *const b = right;
    int order = GT_COMPARE(a->layer, b->layer);
    order = order ? order : gt_bounds_compare(a, b);
    return order ? order : GT_COMPARE(a->is_unreported, b->is_unreported);
}

/* A pointer into a swept block that another overlaps could mean either, so that one is dropped. */
static void drop_overlaps(struct gt_scan *scan)
{
    const struct gt_target *const end = scan->targets.items + scan->targets.count;
    size_t count = 0;
    uintptr_t seen_high = 0, kept_high = 0;
    unsigned layer = 0;
    for (const struct gt_target *each = scan->targets.items; each < end; each++) {
        for (; layer < each->layer; seen_high = kept_high = 0)
            scan->layer_starts[++layer] = count;
        const struct gt_bounds bounds = each->bounds;
        const bool overlaps = bounds.low < seen_high || (each + 1 < end && each[1].layer == layer &&
                                                         each[1].bounds.low < bounds.high);
        seen_high = GT_MAX(seen_high, bounds.high);
        if (each->is_swept ? overlaps : bounds.low < kept_high)
            continue;
        kept_high = bounds.high;
        scan->targets.items[count++] = *each;
    }
    while (layer < GT_LAYERS)
        scan->layer_starts[++layer] = count;
    scan->targets.count = count;
}

void gt_scan_list_targets(struct gt_scan *scan, const struct gt_model *model)
{
    gt_model_visit_pointees(model, add_target, scan);
    add_barriers(scan, model);
    qsort(scan->targets.items, scan->targets.count, sizeof *scan->targets.items,
          by_layer_and_address);
    drop_overlaps(scan);
}
