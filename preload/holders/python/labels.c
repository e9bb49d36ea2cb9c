#include "preload/holders/python/labels.h"

#include <stdio.h>

#include "preload/python/frame.h"
#include "preload/python/interpreter.h"

/* A larger dictionary is a collection, and not a record with named fields. */
#define MAX_RECORD_KEYS 16
#define ANY_ITEM "[*]"

#define SET(label, ...) snprintf((label)->text, sizeof(label)->text, __VA_ARGS__)

static const char *short_name(const gt_object *type)
{
    const char *const name = gt_py_type_name(type), *const dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/*
 * Only a key that is written in the source is interned. Any other is the program's data, which does
 * not belong in a trace, and would give each item a path of its own.
 */
static bool is_field_name(gt_object *dict, gt_object *key)
{
    return gt_py_is(key, GT_PY_IS_STRING) &&
           GT_PY_FIELD(uint8_t, key, GT_PY_STRING_STATE) & GT_PY_STRING_IS_INTERNED &&
           strlen(gt_py_text(key)) > 1 && gt_py.PyDict_Size(dict) <= MAX_RECORD_KEYS;
}

static void label_value(struct gt_label *label, const struct gt_node *parent, gt_object *key)
{
    if (parent->is_namespace && *gt_py_text(key))
        SET(label, ".%s", gt_py_text(key));
    else if (is_field_name(parent->object, key))
        SET(label, "['%s']", gt_py_text(key));
    else
        SET(label, ANY_ITEM);
}

static void label_local(struct gt_label *label, gt_object *code, size_t index)
{
    SET(label, GT_ARROW "%s.<locals>.%s",
        gt_py_text(GT_PY_FIELD(gt_object *, code, gt_python_layout()->code_name)),
        gt_py_text(gt_local_name(code, index)));
}

static void label_cell(struct gt_label *label, gt_object *function, uint16_t index)
{
    gt_object *const names = gt_py_attribute(gt_py.PyFunction_GetCode(function), "co_freevars");
    SET(label, ".<closure>.%s",
        index < gt_py_length(names) ? gt_py_text(gt_py.PyTuple_GetItem(names, index)) : "");
    gt_py.Py_DecRef(names);
}

/* The frame may have ended, so its variables are compared and never followed. */
static void label_in_frame(struct gt_label *label, const gt_object *frame, const gt_object *child)
{
    const struct gt_python_layout *const layout = gt_python_layout();
    const char *const address =
        layout->minor <= 10 ? frame : GT_PY_FIELD(char *, frame, GT_PY_FRAME_OBJECT_FRAME);
    gt_object *const code = gt_py_attribute((gt_object *)frame, "f_code");
    for (size_t i = 0; gt_local_name(code, i); i++) {
        if (gt_python_local(layout, address, i) == child) {
            label_local(label, code, i);
            break;
        }
    }
    gt_py.Py_DecRef(code);
}

/* Returns false if the parent is not a frame, and has none. */
static bool label_if_local(struct gt_label *label, gt_object *parent, const gt_object *child)
{
    const gt_object *const type = gt_py_type(parent);
    if (type == gt_py.PyFrame_Type) {
        label_in_frame(label, parent, child);
        return true;
    }
    const char *const attribute = type == gt_py.PyGen_Type        ? "gi_frame"
                                  : type == gt_py.PyCoro_Type     ? "cr_frame"
                                  : type == gt_py.PyAsyncGen_Type ? "ag_frame"
                                                                  : NULL;
    gt_object *const frame = attribute ? gt_py_attribute(parent, attribute) : NULL;
    if (frame && gt_py_type(frame) == gt_py.PyFrame_Type)
        label_in_frame(label, frame, child);
    gt_py.Py_DecRef(frame);
    return attribute;
}

/* These are __slots__, and fields of built-in types such as a method's __self__. */
static const char *member_name(const gt_object *parent, const gt_object *child)
{
    for (const gt_object *type = gt_py_type(parent); type;
         type = GT_PY_FIELD(gt_object *, type, GT_PY_TYPE_BASE)) {
        for (const struct gt_py_member *member =
                 GT_PY_FIELD(struct gt_py_member *, type, GT_PY_TYPE_MEMBERS);
             member && member->name; member++) {
            if ((member->type == GT_PY_MEMBER_OBJECT || member->type == GT_PY_MEMBER_OBJECT_EX) &&
                GT_PY_FIELD(gt_object *, parent, member->offset) == child)
                return member->name;
        }
    }
    return NULL;
}

/* From 3.11 an instance may refer to its attributes itself, with no dictionary in between. */
static bool label_if_attribute(struct gt_label *label, gt_object *parent, struct gt_node *node)
{
    gt_object *const attributes = gt_py_instance_dict(parent), *name, *value;
    node->is_namespace = attributes == node->object;
    for (ssize_t position = 0; attributes && !node->is_namespace && !*label->text &&
                               gt_py.PyDict_Next(attributes, &position, &name, &value);) {
        if (value == node->object)
            SET(label, ".%s", gt_py_text(name));
    }
    gt_py.Py_DecRef(attributes);
    return node->is_namespace || *label->text;
}

static void label_other(struct gt_label *label, struct gt_walk *walk, struct gt_node *node)
{
    gt_object *const parent = walk->nodes[node->parent].object, *const child = node->object;
    const gt_object *const type = gt_py_type(parent);
    if (type == gt_py.PyCell_Type || type == gt_py.PyTraceBack_Type ||
        label_if_local(label, parent, child) || label_if_attribute(label, parent, node))
        return;
    if (gt_py_is(parent, GT_PY_IS_TYPE) &&
        GT_PY_FIELD(gt_object *, parent, GT_PY_TYPE_DICT) == child)
        node->is_namespace = true;
    else if (gt_py_type(child) == gt_py.PyTraceBack_Type)
        SET(label, GT_PATH_TRACEBACK);
    else if (member_name(parent, child))
        SET(label, ".%s", member_name(parent, child));
    else if (!strcmp(gt_py_type_name(type), "functools._lru_cache_wrapper"))
        SET(label, GT_PATH_CACHE "%s", gt_py_is(child, GT_PY_IS_DICT) ? "" : ANY_ITEM);
    else if (gt_py_is(parent, GT_PY_IS_DICT))
        SET(label, ".keys()" ANY_ITEM);
    else if (GT_PY_FIELD(void *, type, GT_PY_TYPE_ITERATE) &&
             gt_sort_of(walk, parent).is == GT_PLAIN)
        SET(label, ANY_ITEM);
    else
        SET(label, ".<%s>", short_name(gt_py_type(child)));
}

/* A script that runpy or exec runs has globals too, though no module owns them. */
static bool is_globals(const struct gt_node *node)
{
    return node->edge == GT_EDGE_GLOBALS || gt_py_item(node->object, "__builtins__");
}

void gt_label_find(struct gt_walk *walk, struct gt_node *node, struct gt_label *label)
{
    *label->text = '\0';
    label->starts_path = node->parent == GT_NO_NODE;
    if (is_globals(node)) {
        const char *const module = node->edge == GT_EDGE_GLOBALS ? gt_py_text(node->key) : "";
        SET(label, "%s", strcmp(module, "__main__") ? module : "");
        label->starts_path = node->is_namespace = true;
    } else if (node->edge == GT_EDGE_STRAY) {
        SET(label, "%s %s", node->text, short_name(gt_py_type(node->object)));
    } else if (node->edge == GT_EDGE_LOCAL) {
        label_local(label, node->key, node->index);
    } else if (node->edge == GT_EDGE_LABELLED) {
        SET(label, "%s", node->text);
    } else if (node->edge == GT_EDGE_VALUE) {
        label_value(label, &walk->nodes[node->parent], node->key);
    } else if (node->edge == GT_EDGE_CLOSURE) {
        label_cell(label, walk->nodes[node->parent].object, node->index);
    } else if (gt_py_is(node->object, GT_PY_IS_TYPE)) {
        SET(label, "%s", short_name(node->object));
        label->starts_path = true;
    } else {
        label_other(label, walk, node);
    }
}
