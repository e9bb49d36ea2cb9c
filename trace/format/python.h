/* python: how a trace holds Python frames. */
#pragma once

#include <stdbool.h>
#include <string.h>

/* A frame with this module id is a Python frame, and its offset is the Python frame's id. */
#define GT_PYTHON_MODULE (1U << 24)

/*
 * The fields of GT_REC_PYTHON_FRAME. Its text is the function's name, a zero byte and the file's
 * name. With no file, it is a remark that stands in for frames that could not be read. A frame
 * that calls an nn.Module has another zero byte, and then the name of the module's class.
 */
enum { GT_PYTHON_FRAME_ID, GT_PYTHON_FRAME_LINE };

/* Parts of the paths in a census, by which a report can tell what to advise. */
#define GT_PATH_GRAPH ".<autograd graph>"
#define GT_PATH_CACHE ".<lru_cache>"
#define GT_PATH_TRACEBACK ".__traceback__"
#define GT_PATH_GARBAGE "<garbage>"

/* Whether a file of this name is CPython and nothing else, unlike a program that embeds it. */
static inline bool gt_is_python_binary(const char *name)
{
    if (!strncmp(name, "lib", 3))
        name += 3;
    return !strncmp(name, "python", 6) && (!name[6] || (name[6] >= '2' && name[6] <= '9'));
}
