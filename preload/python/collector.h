/*
 * collector: tells whether Python's cycle collector is what makes the calling thread free memory.
 *
 * It only reads the interpreter's state. A callback in gc.callbacks would be simpler, but the
 * program could see that, and adding one needs the GIL.
 */
#pragma once

#include <stdbool.h>

/*
 * While Python finalises, only its first collection counts. That one finds what was garbage when
 * the program ended, whereas later ones take the modules apart.
 */
bool gt_python_is_collecting(void);

/* Call this when an allocation fails, since the program may end with no further free. */
void gt_python_count_collections(void);
