/*
 * pickle: writes Python's pickle format, with plain data only, so that loading it runs no code.
 *
 * It keeps to the instructions that PyTorch's viewer knows, whose unpickler is its own. A pickle is
 * a program for a stack machine: each function below pushes a value or works on the topmost ones.
 */
#pragma once

#include <stdio.h>

#include "decoder/base/table.h"

struct gt_pickle {
    FILE *out;
    struct gt_table memo; /* by the caller's key, 1 more than the value's number */
};

struct gt_pickle gt_pickle_begin(FILE *out);
/* The one value that is left is the result. */
void gt_pickle_end(struct gt_pickle *pickle);

void gt_pickle_number(struct gt_pickle *pickle, uint64_t number);
void gt_pickle_bool(struct gt_pickle *pickle, bool value);
/* The text must be UTF-8, and be a literal or a kept text. It is written only once. */
void gt_pickle_text(struct gt_pickle *pickle, const char *text);
/* Makes a tuple of the two topmost values. */
void gt_pickle_pair(struct gt_pickle *pickle);

/* Pushes an empty list. Follow each of its items with gt_pickle_append. */
void gt_pickle_list(struct gt_pickle *pickle);
void gt_pickle_append(struct gt_pickle *pickle);

/* Between these two go keys and values in turn. */
void gt_pickle_dict_begin(struct gt_pickle *pickle);
void gt_pickle_dict_end(struct gt_pickle *pickle);

/*
 * To share a value, try to recall it. If that returns false, write it and then remember it. The key
 * must be new to gt_pickle_remember, and texts use their addresses as keys.
 */
bool gt_pickle_recall(struct gt_pickle *pickle, uint64_t key);
void gt_pickle_remember(struct gt_pickle *pickle, uint64_t key);
