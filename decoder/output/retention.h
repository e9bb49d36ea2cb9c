/* retention: writes what referred to some memory, for people and as JSON. */
#pragma once

#include <jansson.h>

#include "decoder/analysis/retainers.h"

/*
 * Prints a line for each of the largest paths, as in "1.9 GiB in 500 tensors held by history[*]",
 * and then what is left over. `noun` names the blocks. It prints nothing if there was no census.
 */
void gt_retention_print(FILE *out, const struct gt_retention *retention, const char *noun,
                        size_t max_paths, const char *indent);

/* Says what to change, if one path holds most of the memory, which is growing. Otherwise NULL. */
const char *gt_retention_advice(const struct gt_retention *retention);

/* Returns when the census was taken, as in "at exit". */
const char *gt_retention_moment_text(const struct gt_retention *retention);

/* Returns an object with `holders`, and with `holders_census` if there was one. */
json_t *gt_retention_json(const struct gt_retention *retention);
