/*
 * The objects that the collector knows of and that no root leads to. We sort them as the collector
 * would, but free nothing. If one has more references than the other strays account for, then C or
 * C++ code holds it, or an expression that is being evaluated. Whatever is left is garbage.
 */
#include <stdlib.h>

#include "preload/holders/python/walk.h"

struct strays {
    gt_object **objects;
    size_t count;
    struct gt_index references; /* by object, 1 more than how many come from strays */
};

static int count_reference(gt_object *object, void *context)
{
    struct gt_index *const references = context;
    const uint64_t known = object ? gt_index_get(references, (uintptr_t)object) : 0;
    if (known)
        gt_index_put(references, (uintptr_t)object, known + 1);
    return 0;
}

/* The list of all objects has one reference itself, which the extra 1 stands for. */
static bool is_held_from_outside(struct strays *strays, gt_object *object)
{
    return GT_PY_FIELD(uint32_t, object, GT_PY_REFERENCES) >
           gt_index_get(&strays->references, (uintptr_t)object);
}

/* A path through garbage says most if it starts at an instance of the program's own class. */
static bool is_telling(struct gt_walk *walk, gt_object *object)
{
    const unsigned sort = gt_sort_of(walk, object).is;
    return gt_py_is(object, GT_PY_IS_ON_HEAP | GT_PY_IS_EXCEPTION) &&
           !gt_py_is(object, GT_PY_IS_DICT | GT_PY_IS_TUPLE) && sort == GT_PLAIN;
}

static void add_stray(struct gt_walk *walk, gt_object *object, const char *why)
{
    gt_walk_add(walk,
                (struct gt_node){
                    .object = object, .text = why, .parent = GT_NO_NODE, .edge = GT_EDGE_STRAY });
}

static void search(struct gt_walk *walk, struct strays *strays)
{
    gt_object **const end = strays->objects + strays->count;
    for (gt_object **each = strays->objects; each < end; each++)
        gt_py_traverse(*each, count_reference, &strays->references);
    for (gt_object **each = strays->objects; each < end; each++) {
        if (is_held_from_outside(strays, *each))
            add_stray(walk, *each,
                      walk->is_in_backward ? "<backward pass or native code>" : "<native code>");
    }
    gt_walk_run_with_graphs(walk);

    for (gt_object **each = strays->objects; each < end; each++) {
        if (is_telling(walk, *each))
            add_stray(walk, *each, GT_PATH_GARBAGE);
    }
    gt_walk_run(walk);
    for (int takes_arrays = 0; takes_arrays < 2; takes_arrays++) {
        for (gt_object **each = strays->objects; each < end; each++) {
            if (takes_arrays || gt_sort_of(walk, *each).is != GT_TORCH_TENSOR)
                add_stray(walk, *each, GT_PATH_GARBAGE);
            gt_walk_run(walk);
        }
    }
    gt_walk_run_with_graphs(walk);
}

void gt_walk_from_strays(struct gt_walk *walk, gt_object *all_objects)
{
    const ssize_t count = walk->is_full ? 0 : gt_py_length(all_objects);
    struct strays strays = { .objects =
                                 count ? malloc((size_t)count * sizeof *strays.objects) : NULL };
    for (ssize_t i = 0; strays.objects && i < count; i++) {
        gt_object *const object = gt_py.PyList_GetItem(all_objects, i);
        if (!gt_walk_has_seen(walk, object)) {
            strays.objects[strays.count++] = object;
            gt_index_put(&strays.references, (uintptr_t)object, 1);
        }
    }
    if (strays.objects)
        search(walk, &strays);
    else
        walk->is_partial = true;
    free(strays.objects);
    gt_index_destroy(&strays.references);
}
