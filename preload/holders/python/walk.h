/*
 * walk: a breadth-first search of Python's objects, which remembers how it reached each.
 *
 * It is written in C so that the GIL stays with us throughout. A walk in Python would let other
 * threads run, and would keep alive the tensors that they drop. Each node owns a reference until
 * the walk is released, which makes it safe even if an extension does give the GIL up.
 */
#pragma once

#include "preload/holders/python/api.h"
#include "preload/holders/python/seen.h"
#include "trace/format/index.h"
#include "trace/format/python.h"

/* How a node was reached from its parent. Names are worked out later, for the few that matter. */
enum gt_edge {
    GT_EDGE_GLOBALS,  /* a module's dictionary; `key` is the module's name */
    GT_EDGE_STRAY,    /* no root leads to it; `text` says why it is alive */
    GT_EDGE_LABELLED, /* `text` is the step, such as ".grad" */
    GT_EDGE_VALUE,    /* of a dictionary, under `key` */
    GT_EDGE_LOCAL,    /* variable number `index` of a running function, whose code is `key` */
    GT_EDGE_CLOSURE,  /* cell number `index` of a function */
    GT_EDGE_OTHER,
};

#define GT_NO_NODE UINT32_MAX

struct gt_node {
    gt_object *object;
    union {
        const char *text;
        gt_object *key; /* the node owns a reference to it */
    };
    uint32_t parent;
    uint32_t path; /* 0 until paths.c has named it */
    uint16_t index;
    uint8_t edge;
    bool is_namespace; /* a dictionary of attributes or globals; paths.c sets it */
};

/* What the objects of one type are to us. */
struct gt_sort {
    enum {
        GT_PLAIN = 1,
        GT_TORCH_TENSOR,
        GT_TORCH_STORAGE,
        GT_TORCH_LAYER,
        GT_TORCH_NODE, /* of an autograd graph */
        GT_CUPY_ARRAY,
        GT_BUFFER, /* it has an address in `ptr` */
    } is;
    gt_object *base; /* the class that makes it so */
};

struct gt_walk {
    struct gt_node *nodes;
    uint32_t count;
    bool is_partial;
    bool is_full; /* an object was left out for lack of room, so it would look like a stray */
    bool is_in_backward; /* autograd's threads may be changing graphs and gradients, with no GIL */

    /* Private. */
    uint32_t capacity, expanded_count, graphed_count;
    struct gt_seen seen;
    struct gt_index sorts;
};

/* walk.c */

/* Adds the node, unless its object has been seen or can lead nowhere. Returns whether it did. */
bool gt_walk_add(struct gt_walk *walk, struct gt_node node);

/* Does the same and takes over the caller's reference. The object may be NULL. */
void gt_walk_adopt(struct gt_walk *walk, uint32_t parent, const char *label, gt_object *object);

/* Keeps gt_walk_add from taking the object, except as a GT_EDGE_GLOBALS. */
void gt_walk_reserve(struct gt_walk *walk, gt_object *object);
bool gt_walk_has_seen(struct gt_walk *walk, const gt_object *object);

/* Adds the children of each node that is waiting, but not theirs. */
void gt_walk_step(struct gt_walk *walk);

/* Adds all that the nodes lead to, short of autograd's graphs. */
void gt_walk_run(struct gt_walk *walk);

/* Does that, and then goes through the graphs too. */
void gt_walk_run_with_graphs(struct gt_walk *walk);
void gt_walk_release(struct gt_walk *walk);

/* roots.c: searches from every root. `first` is a dictionary of further roots by name, or NULL. */
void gt_walk_from_roots(struct gt_walk *walk, gt_object *first);

/* Returns a borrowed name of the variable at this place in a frame, or NULL past the last. */
gt_object *gt_local_name(gt_object *code, size_t index);

/* strays.c: searches from the objects of this list that have not been seen. */
void gt_walk_from_strays(struct gt_walk *walk, gt_object *all_objects);

/* arrays.c */

struct gt_sort gt_sort_of(struct gt_walk *walk, gt_object *object);

/* Returns the address of the memory that the object owns or views, or 0. */
uint64_t gt_array_address(gt_object *object, struct gt_sort sort);

/* Writes its dtype and shape, as in "float32[8, 512]", or an empty text. */
void gt_array_form(gt_object *object, struct gt_sort sort, char *form, size_t size_bytes);

/* torch.c: the references that PyTorch keeps in C++, and shorter ways through a model. */

void gt_torch_expand(struct gt_walk *walk, uint32_t node, struct gt_sort sort);
void gt_torch_enter_graph(struct gt_walk *walk, uint32_t tensor, struct gt_sort sort);

/* In between, subclasses and modes cannot run their __torch_function__. */
gt_object *gt_torch_bypass_overrides(void);
void gt_torch_restore_overrides(gt_object *bypass);
