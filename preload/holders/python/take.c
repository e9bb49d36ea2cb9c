#include "preload/holders/python/take.h"

#include "preload/holders/census.h"
#include "preload/holders/python/paths.h"

#define BATCH_ADDRESSES 512

/* Neighbours in the walk are mostly items of one list, so this makes few records with no sorting.
 */
struct batch {
    uint32_t path;
    char form[GT_MAX_FORM_BYTES];
    uint64_t addresses[BATCH_ADDRESSES];
    size_t count;
};

static void put_batch(struct batch *batch, const struct gt_paths *paths)
{
    gt_census_put(gt_paths_text(paths, batch->path), batch->form, GT_TENSOR, batch->addresses,
                  batch->count);
    batch->count = 0;
}

/* The nodes are in the order of the search, so a storage goes to the best of its paths. */
static void put_arrays(struct gt_walk *walk)
{
    struct gt_paths paths = { 0 };
    struct gt_index named = { NULL };
    struct batch batch = { 0 };
    for (uint32_t node = 0; node < walk->count; node++) {
        gt_object *const object = walk->nodes[node].object;
        const struct gt_sort sort = gt_sort_of(walk, object);
        const uint64_t address = gt_array_address(object, sort);
        if (!address || gt_index_get(&named, address))
            continue;
        gt_index_put(&named, address, 1);
        const uint32_t path = gt_paths_name(&paths, walk, node);
        walk->is_partial |= !path;
        char form[sizeof batch.form];
        gt_array_form(object, sort, form, sizeof form);
        if (path != batch.path || strcmp(form, batch.form) || batch.count == BATCH_ADDRESSES)
            put_batch(&batch, &paths);
        batch.path = path;
        memcpy(batch.form, form, strlen(form) + 1);
        batch.addresses[batch.count++] = address;
    }
    put_batch(&batch, &paths);
    gt_index_destroy(&named);
    gt_paths_release(&paths);
}

bool gt_python_census_take(enum gt_occasion occasion, gt_object *roots)
{
    gt_object *const gc = gt_py_import("gc");
    if (!gc)
        return false;
    /* The few objects that we create could otherwise set off a collection. */
    const bool was_collecting = gt_py_take_truth(gt_py_call_method(gc, "isenabled", NULL));
    gt_py.Py_DecRef(gt_py_call_method(gc, "disable", NULL));
    gt_object *const bypass = gt_torch_bypass_overrides();

    gt_census_begin(occasion);
    struct gt_walk walk = { 0 };
    gt_walk_from_roots(&walk, roots);
    gt_object *const all_objects = gt_py_call_method(gc, "get_objects", NULL);
    gt_walk_from_strays(&walk, all_objects);
    put_arrays(&walk);
    gt_census_end(walk.is_partial);

    /* PyTorch gives up the GIL as it frees a wrapper, and other threads must find all as it was. */
    gt_torch_restore_overrides(bypass);
    if (was_collecting)
        gt_py.Py_DecRef(gt_py_call_method(gc, "enable", NULL));
    gt_py.Py_DecRef(all_objects);
    gt_walk_release(&walk);
    gt_py.Py_DecRef(gc);
    return true;
}
