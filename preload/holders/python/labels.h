/* labels: names the step from a node's parent to the node, as Python's syntax would. */
#pragma once

#include "preload/holders/python/walk.h"

/* A label that starts with this names a variable, and can also start a path. */
#define GT_ARROW " -> "

struct gt_label {
    char text[160];   /* such as ".history" or "[*]"; it is empty for a step that says nothing */
    bool starts_path; /* the steps before it would only distract */
};

/* The node's parent must have been labelled. This also sets the node's is_namespace. */
void gt_label_find(struct gt_walk *walk, struct gt_node *node, struct gt_label *label);
