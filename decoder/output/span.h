/* span: writes the check of a span as the JSON that the Python package reads, text included. */
#pragma once

#include <jansson.h>

#include "decoder/check/span_check.h"

json_t *gt_span_check_json(const struct gt_span_check *check);
