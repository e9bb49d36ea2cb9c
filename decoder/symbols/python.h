/* python: Python frames, and which of a Python program's code is the user's. */
#pragma once

#include "decoder/model/catalog.h"
#include "decoder/symbols/frame.h"

struct gt_frame gt_python_frame(const struct gt_catalog *catalog, uint64_t id);

/* Takes the interpreter, its library and installed packages away from the user. */
void gt_python_disown(gt_frames *frames);

/*
 * For a stack with no frame of the user's, as in an installed application or on a framework's own
 * thread. Makes the most telling installed frame the user's, with its callers, and gives its index.
 */
void gt_python_adopt(gt_frames *frames, size_t *user);

/* What may have cut the trace short, if it is that of a multiprocessing worker; else NULL. */
const char *gt_python_termination_hint(const struct gt_catalog *catalog);
