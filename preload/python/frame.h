/* frame: reads Python's frames and code objects, without calling Python or changing its memory. */
#pragma once

#include "preload/python/layout.h"
#include "trace/format/bytes.h"

struct gt_python_frame {
    const char *code;     /* NULL for a frame that a traceback leaves out */
    int32_t offset_bytes; /* of the current instruction */
    bool ends_evaluation; /* the outermost of those that one native frame runs */
    const char *address, *previous;
};

static inline struct gt_python_frame gt_python_frame_read(const struct gt_python_layout *layout,
                                                          const char *address)
{
    struct gt_python_frame frame = {
        /* From 3.14 the low bits are tags. */
        .code = (const char *)(GT_PY_FIELD(uintptr_t, address, layout->frame_code) & ~7UL),
        .ends_evaluation = true,
        .address = address,
        .previous = GT_PY_FIELD(char *, address, layout->frame_previous),
    };
    if (layout->minor <= 10) {
        frame.offset_bytes = GT_PY_FIELD(int32_t, address, layout->frame_instruction) *
                             (layout->minor == 10 ? 2 : 1);
        return frame;
    }
    const char owner = address[layout->frame_owner];
    if (owner >= GT_PY_OWNED_BY_EVALUATOR) {
        frame.code = NULL;
        return frame;
    }
    frame.ends_evaluation = layout->frame_is_entry && address[layout->frame_is_entry];
    frame.offset_bytes = (int32_t)(GT_PY_FIELD(char *, address, layout->frame_instruction) -
                                   (frame.code + layout->code_size));
    if (frame.offset_bytes < 2 * GT_PY_FIELD(int32_t, frame.code, layout->code_first_traceable) &&
        owner != GT_PY_OWNED_BY_GENERATOR)
        frame.code = NULL; /* it is still being set up */
    return frame;
}

/* Returns the object in one of a frame's variables, or NULL. From 3.14 the low bits are tags. */
static inline const char *gt_python_local(const struct gt_python_layout *layout, const char *frame,
                                          size_t index)
{
    return (const char *)(GT_PY_FIELD(uintptr_t, frame, layout->frame_locals + 8 * index) & ~7UL);
}

/*
 * Hashes everything that decides the names and lines of at most `limit` frames, from `address`
 * outwards. Addresses are not part of the hash: a new code object often lies where a freed one did,
 * and so do its name, its file and its line table.
 */
uint64_t gt_python_frames_hash(const struct gt_python_layout *layout, const char *address,
                               unsigned limit);

/* Returns the frame's id, and writes the frame to the trace if it is new. */
uint32_t gt_python_frame_intern(const struct gt_python_layout *layout,
                                const struct gt_python_frame *frame);

/* Returns the id of a pseudo-frame that holds only this text. */
uint32_t gt_python_remark_intern(const char *remark);
