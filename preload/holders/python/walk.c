#include "preload/holders/python/walk.h"

#include <stdlib.h>

/* A walk of this many takes about 1 GB of memory. */
#define MAX_NODES (1U << 24)

static bool has_key(const struct gt_node *node)
{
    return node->edge == GT_EDGE_GLOBALS || node->edge == GT_EDGE_VALUE ||
           node->edge == GT_EDGE_LOCAL;
}

static bool make_room(struct gt_walk *walk)
{
    if (walk->count < walk->capacity)
        return true;
    const uint32_t capacity = walk->capacity ? 2 * walk->capacity : 1U << 16;
    struct gt_node *const nodes =
        capacity <= MAX_NODES ? realloc(walk->nodes, capacity * sizeof *nodes) : NULL;
    if (!nodes)
        return false;
    walk->nodes = nodes;
    walk->capacity = capacity;
    return true;
}

static bool can_lead_to_memory(struct gt_walk *walk, gt_object *object)
{
    if (gt_py_is(object, GT_PY_HAS_GC))
        return gt_py.PyObject_IS_GC(object);
    return !gt_py_is(object, GT_PY_IS_STRING | GT_PY_IS_INTEGER) &&
           gt_sort_of(walk, object).is != GT_PLAIN;
}

bool gt_walk_add(struct gt_walk *walk, struct gt_node node)
{
    if (!node.object || !can_lead_to_memory(walk, node.object))
        return false;
    const enum gt_sighting sighting = gt_seen_get(&walk->seen, node.object);
    if (sighting == GT_ADDED || (sighting == GT_RESERVED && node.edge != GT_EDGE_GLOBALS))
        return false;
    if (!make_room(walk) || !gt_seen_set(&walk->seen, node.object, GT_ADDED)) {
        walk->is_partial = walk->is_full = true;
        return false;
    }
    gt_py.Py_IncRef(node.object);
    if (has_key(&node))
        gt_py.Py_IncRef(node.key);
    walk->nodes[walk->count++] = node;
    return true;
}

void gt_walk_adopt(struct gt_walk *walk, uint32_t parent, const char *label, gt_object *object)
{
    gt_walk_add(walk,
                (struct gt_node){
                    .object = object, .text = label, .parent = parent, .edge = GT_EDGE_LABELLED });
    gt_py.Py_DecRef(object);
}

void gt_walk_reserve(struct gt_walk *walk, gt_object *object)
{
    if (!gt_walk_has_seen(walk, object))
        gt_seen_set(&walk->seen, object, GT_RESERVED);
}

bool gt_walk_has_seen(struct gt_walk *walk, const gt_object *object)
{
    return gt_seen_get(&walk->seen, object) != GT_UNSEEN;
}

struct expansion {
    struct gt_walk *walk;
    uint32_t parent;
    bool is_tensor;
};

static int add_referent(gt_object *object, void *context)
{
    const struct expansion *const from = context;
    /* The traversal of a tensor may lead into its graph, which has a later turn. */
    if (from->is_tensor && object && gt_sort_of(from->walk, object).is == GT_TORCH_NODE)
        return 0;
    gt_walk_add(from->walk, (struct gt_node){
                                .object = object, .parent = from->parent, .edge = GT_EDGE_OTHER });
    return 0;
}

static void add_values(struct gt_walk *walk, uint32_t parent, gt_object *dict)
{
    struct gt_node node = { .parent = parent, .edge = GT_EDGE_VALUE };
    for (ssize_t position = 0; gt_py.PyDict_Next(dict, &position, &node.key, &node.object);)
        gt_walk_add(walk, node);
}

static void add_cells(struct gt_walk *walk, uint32_t parent, gt_object *function)
{
    gt_object *const cells = gt_py.PyFunction_GetClosure(function);
    for (ssize_t i = 0; i < gt_py_length(cells); i++)
        gt_walk_add(walk, (struct gt_node){ .object = gt_py.PyTuple_GetItem(cells, i),
                                            .parent = parent,
                                            .index = (uint16_t)i,
                                            .edge = GT_EDGE_CLOSURE });
}

/* The children that have a better name than the traversal would give them come first. */
static void expand(struct gt_walk *walk, uint32_t node)
{
    gt_object *const object = walk->nodes[node].object;
    const struct gt_sort sort = gt_sort_of(walk, object);
    if (gt_py_is(object, GT_PY_IS_DICT))
        add_values(walk, node, object);
    else if (gt_py_type(object) == gt_py.PyFunction_Type)
        add_cells(walk, node, object);
    else
        gt_torch_expand(walk, node, sort);
    gt_py_traverse(object, add_referent,
                   &(struct expansion){ walk, node, sort.is == GT_TORCH_TENSOR });
}

void gt_walk_step(struct gt_walk *walk)
{
    for (const uint32_t end = walk->count; walk->expanded_count < end;)
        expand(walk, walk->expanded_count++);
}

void gt_walk_run(struct gt_walk *walk)
{
    while (walk->expanded_count < walk->count)
        gt_walk_step(walk);
}

/*
 * Graphs come last because they also refer to the weights, which have better names. Each is
 * followed to its end before the next, so that the tensors that share one do not split it.
 */
void gt_walk_run_with_graphs(struct gt_walk *walk)
{
    for (gt_walk_run(walk); walk->graphed_count < walk->count; gt_walk_run(walk)) {
        const uint32_t node = walk->graphed_count++;
        gt_torch_enter_graph(walk, node, gt_sort_of(walk, walk->nodes[node].object));
    }
}

void gt_walk_release(struct gt_walk *walk)
{
    for (const struct gt_node *node = walk->nodes; node && node < walk->nodes + walk->count;
         node++) {
        if (has_key(node))
            gt_py.Py_DecRef(node->key);
        gt_py.Py_DecRef(node->object);
    }
    free(walk->nodes);
    free(walk->seen.entries);
    gt_index_destroy(&walk->sorts);
}
