/*
 * census: writes down what refers to the live blocks. decoder/model/census.h reads it.
 *
 * Begin before looking, so that the decoder can tell a block that was seen from a later one at the
 * same address. One thread at a time may take a census.
 */
#pragma once

#include "trace/format/event.h"

void gt_census_begin(enum gt_occasion occasion);

/*
 * `path` leads to the blocks of this kind at these addresses, which all have the same `form`, such
 * as "float32[8, 512]". The form may be empty. For GT_TENSOR, any address within a block will do.
 */
void gt_census_put(const char *path, const char *form, enum gt_kind kind, const uint64_t *addresses,
                   size_t count);

/* For GT_ON_C_EXIT. `root` is a variable's symbol, or empty. The addresses are the blocks' own. */
void gt_census_put_reach(const char *root, enum gt_reach reach, enum gt_kind kind,
                         const uint64_t *addresses, size_t count);

/* A census is partial if the search was cut short, so that it may have missed some paths. */
void gt_census_end(bool is_partial);
