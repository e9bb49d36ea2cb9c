/* graph: what graph.c builds and exec.c runs. Edges are not kept: nodes run in the order added. */
#ifndef SIM_GRAPH_H
#define SIM_GRAPH_H

#include "driver.h"

#pragma GCC visibility push(hidden)

/* An allocation node's address, which is taken while a node, a step or a live block refers to it.
 */
struct graph_memory {
    struct object object;
    uint64_t address, bytes;
    int device, references;
    bool has_free_node, freed_by_owner;
};

struct step {
    CUgraphNodeType type;
    uint32_t node_id;
    const void *function;
    struct sim_work work;
    struct graph_memory *memory;
};

struct node {
    struct object object;
    struct node *sibling;
    struct graph *child;
    struct step step;
};

struct graph {
    struct object object;
    struct node *first, *last;
    bool has_memory_nodes, is_child;
};

void graph_memory_drop(struct graph_memory *memory);

#pragma GCC visibility pop

#endif
