/* Follows PyTorch's gradients and autograd graphs, which Python's collector cannot see. */
#include "preload/holders/python/walk.h"

#define MAX_LAYER_DEPTH 64
#define SAVED_PREFIX "_raw_saved_" /* unlike `_saved_`, these run no hooks of checkpointing */

static bool add_labelled(struct gt_walk *walk, uint32_t parent, const char *label,
                         gt_object *object)
{
    return gt_walk_add(
        walk, (struct gt_node){
                  .object = object, .text = label, .parent = parent, .edge = GT_EDGE_LABELLED });
}

/*
 * All of a model's weights are one step from the model, however deep they lie. They then share one
 * path, which is also shorter than the one through the optimizer.
 */
static void add_layer(struct gt_walk *walk, uint32_t model, gt_object *layer, unsigned depth)
{
    static const struct {
        const char *attribute, *label;
    } parts[] = { { "_parameters", ".parameters()[*]" },
                  { "_buffers", ".buffers()[*]" },
                  { "_modules", ".modules()[*]" } };
    gt_object *const attributes = gt_py_instance_dict(layer), *name, *child;
    for (size_t i = 0; i < GT_COUNT_OF(parts); i++) {
        gt_object *const dict = gt_py_item(attributes, parts[i].attribute);
        for (ssize_t position = 0;
             gt_py_is(dict, GT_PY_IS_DICT) && gt_py.PyDict_Next(dict, &position, &name, &child);) {
            if (add_labelled(walk, model, parts[i].label, child) &&
                gt_sort_of(walk, child).is == GT_TORCH_LAYER && depth < MAX_LAYER_DEPTH)
                add_layer(walk, model, child, depth + 1);
        }
    }
    gt_py.Py_DecRef(attributes);
}

/* Asking any other tensor for its gradient would print a warning. */
static void add_gradient(struct gt_walk *walk, uint32_t node, gt_object *base)
{
    gt_object *const tensor = walk->nodes[node].object;
    if (gt_py_take_truth(gt_py_native_attribute(tensor, base, "is_leaf")) ||
        gt_py_take_truth(gt_py_native_attribute(tensor, base, "retains_grad")))
        gt_walk_adopt(walk, node, ".grad", gt_py_native_attribute(tensor, base, "grad"));
}

/* Takes over the reference to a SavedTensor, or to a tuple of them. */
static void add_saved(struct gt_walk *walk, uint32_t node, gt_object *saved)
{
    if (!gt_py_is(saved, GT_PY_IS_TUPLE))
        gt_walk_adopt(walk, node, "", gt_py_attribute(saved, "data"));
    for (ssize_t i = 0; i < gt_py_length(saved); i++)
        gt_walk_adopt(walk, node, "", gt_py_attribute(gt_py.PyTuple_GetItem(saved, i), "data"));
    gt_py.Py_DecRef(saved);
}

static void add_graph_step(struct gt_walk *walk, uint32_t node, gt_object *base)
{
    gt_object *const step = walk->nodes[node].object, *name, *unused;
    gt_object *const attributes = GT_PY_FIELD(gt_object *, base, GT_PY_TYPE_DICT);
    for (ssize_t position = 0; gt_py.PyDict_Next(attributes, &position, &name, &unused);) {
        if (!strncmp(gt_py_text(name), SAVED_PREFIX, strlen(SAVED_PREFIX)))
            add_saved(walk, node, gt_py_native_attribute(step, base, gt_py_text(name)));
    }
    gt_walk_adopt(walk, node, "", gt_py_native_attribute(step, base, "variable"));
    gt_object *const edges = gt_py_native_attribute(step, base, "next_functions");
    for (ssize_t i = 0; i < gt_py_length(edges); i++)
        add_labelled(walk, node, "", gt_py.PyTuple_GetItem(gt_py.PyTuple_GetItem(edges, i), 0));
    gt_py.Py_DecRef(edges);
}

static bool may_read_autograd(struct gt_walk *walk)
{
    walk->is_partial |= walk->is_in_backward;
    return !walk->is_in_backward;
}

void gt_torch_expand(struct gt_walk *walk, uint32_t node, struct gt_sort sort)
{
    if (sort.is == GT_TORCH_LAYER)
        add_layer(walk, node, walk->nodes[node].object, 0);
    else if (sort.is == GT_TORCH_TENSOR && may_read_autograd(walk))
        add_gradient(walk, node, sort.base);
    else if (sort.is == GT_TORCH_NODE && may_read_autograd(walk))
        add_graph_step(walk, node, sort.base);
}

void gt_torch_enter_graph(struct gt_walk *walk, uint32_t tensor, struct gt_sort sort)
{
    if (sort.is == GT_TORCH_TENSOR && may_read_autograd(walk))
        gt_walk_adopt(walk, tensor, GT_PATH_GRAPH,
                      gt_py_native_attribute(walk->nodes[tensor].object, sort.base, "grad_fn"));
}

gt_object *gt_torch_bypass_overrides(void)
{
    gt_object *const bypass =
        gt_py_call(gt_py_item(gt_py_globals_of("torch._C"), "DisableTorchFunction"), NULL);
    gt_py.Py_DecRef(gt_py_call_method(bypass, "__enter__", NULL));
    return bypass;
}

void gt_torch_restore_overrides(gt_object *bypass)
{
    gt_py.Py_DecRef(gt_py_call_method(bypass, "__exit__", NULL));
    gt_py.Py_DecRef(bypass);
}
