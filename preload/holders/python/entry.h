/*
 * entry: gets a function of ours run with the GIL, at a point where Python's objects are whole.
 *
 * A hook cannot wait for the GIL, so it asks Python's main thread to call us between two
 * instructions. If that thread is blocked, the recorder's own thread takes the GIL instead. Nothing
 * is imported from a file, so the program's sitecustomize and search path stay as they are.
 */
#pragma once

#include "preload/holders/python/api.h"

struct gt_entry_handlers {
    void (*on_turn)(void);
    void (*on_exit)(void); /* it runs among Python's atexit functions, and no turn follows it */
};

/* Call it once, from a thread that is running Python code. It asks for the first turn. */
void gt_entry_open(struct gt_entry_handlers handlers);
bool gt_entry_is_closed(void);

/* Asks for a turn on the main thread, and returns at once. */
void gt_entry_ask(void);

/* Takes a turn on the calling thread, which must be our own, if one is still being asked for. */
void gt_entry_insist(void);
bool gt_entry_is_asking(void);

/* Returns a new reference to a Python function that calls `method`, which must be static. */
gt_object *gt_entry_function(struct gt_py_method *method);

/* Returns a new reference to None, as such a function must. */
gt_object *gt_entry_none(void);

/* Gives up the GIL for a moment. */
void gt_entry_pause(void);
