/* take: one census of Python's objects, from the search to the records in the trace. */
#pragma once

#include "preload/holders/python/api.h"
#include "trace/format/event.h"

/*
 * Call it with the GIL. `roots` is a dictionary of objects by name, which are searched first, or
 * NULL. Returns false if nothing could be searched.
 */
bool gt_python_census_take(enum gt_occasion occasion, gt_object *roots);
