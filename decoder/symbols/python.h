/* python: Python frames, and which of a Python program's code is the user's. */
#pragma once

#include "decoder/model/catalog.h"
#include "decoder/symbols/frame.h"

struct gt_frame gt_python_frame(const struct gt_catalog *catalog, uint64_t id);

/*
 * Adds the next outer frame to a stack, and returns whether those beyond it are wanted. It leaves
 * out gputrace's own frames, and may empty the stack.
 */
bool gt_python_add_frame(gt_frames *frames, struct gt_frame frame);

/* Marks the frames of the interpreter, its library and installed packages as not the user's. */
void gt_python_disown(gt_frames *frames);

/*
 * Handles a stack with no frame of the user's, as in an installed application or on a framework's
 * own thread. It counts the most informative installed frame and its callers as the user's, and
 * sets *user to that frame's index.
 */
void gt_python_adopt(gt_frames *frames, size_t *user);

/* If the trace is of a multiprocessing worker, says what may have killed it. Otherwise NULL. */
const char *gt_python_termination_hint(const struct gt_catalog *catalog);
