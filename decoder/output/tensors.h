/* tensors: what the reports say of the inside of a model, in the same words everywhere. */
#pragma once

#include <jansson.h>

#include "decoder/analysis/beneath.h"
#include "decoder/analysis/composition.h"

/* Prints a row for each of the largest parts of a line that holds line_bytes. */
void gt_library_parts_print(FILE *out, const gt_library_parts *parts, uint64_t line_bytes,
                            const char *indent);
json_t *gt_library_parts_json(const gt_library_parts *parts);

/* Prints a line with the categories, unless too few tensors have one. */
void gt_categories_print(FILE *out, const struct gt_composition *composition);
json_t *gt_composition_json(const struct gt_composition *composition);

/* What to try when these tensors do not fit, or NULL if their categories do not say. */
const char *gt_composition_advice(const struct gt_composition *composition);
