#include "preload/python/stack.h"

#include <stdlib.h>

#include "preload/arch/arch.h"
#include "preload/python/frame.h"
#include "preload/python/interpreter.h"
#include "trace/format/index.h"
#include "trace/format/python.h"
#include "trace/write/fork.h"

struct outline {
    size_t size_bytes;
    bool is_truncated;
    uint8_t frames[];
};

GT_DEFINE_MUTEX(lock);
static struct {
    struct gt_index outline_ids; /* by hash */
    struct gt_index outlines;    /* by id */
    uint32_t outline_count;
    struct gt_index stack_ids; /* by the hash of an outline's id and of Python frames */
} self GT_HOT_DATA;

uint32_t gt_python_outline_add(const struct gt_stack_record *outline)
{
    const uint64_t hash = gt_stack_record_hash(outline);
    const size_t size_bytes = (size_t)(outline->end - outline->start);
    gt_lock(&lock);
    uint32_t id = (uint32_t)gt_index_get(&self.outline_ids, hash);
    struct outline *const copy = id ? NULL : malloc(sizeof *copy + size_bytes);
    if (copy) {
        *copy = (struct outline){ size_bytes, outline->is_truncated };
        memcpy(copy->frames, outline->start, size_bytes);
        id = GT_OUTLINE_BIT | ++self.outline_count;
        gt_index_put(&self.outlines, id, (uintptr_t)copy);
        gt_index_put(&self.outline_ids, hash, id);
    }
    gt_unlock(&lock);
    return id;
}

/* Adds the frames that one native frame runs, and returns the one after them. */
static const char *add_evaluation(struct gt_stack_record *stack,
                                  const struct gt_python_layout *layout, const char *address)
{
    for (bool has_ended = false; address && !has_ended && !stack->is_truncated;) {
        const struct gt_python_frame frame = gt_python_frame_read(layout, address);
        if (frame.code)
            gt_stack_record_add(stack, GT_PYTHON_MODULE, gt_python_frame_intern(layout, &frame));
        has_ended = frame.ends_evaluation;
        address = frame.previous;
    }
    return address;
}

static void fill_in(struct gt_stack_record *stack, const struct outline *outline,
                    const struct gt_python_layout *layout, const char *frame)
{
    struct gt_span in = { .at = outline->frames, .end = outline->frames + outline->size_bytes };
    while (in.at < in.end) {
        const uint64_t module = gt_get_varint(&in), offset = gt_get_varint(&in);
        if (module == GT_PYTHON_MODULE)
            frame = add_evaluation(stack, layout, frame);
        else
            gt_stack_record_add(stack, module, offset);
    }
    /* The native walk may have ended early, as in generated code. */
    while (frame && !stack->is_truncated)
        frame = add_evaluation(stack, layout, frame);
    stack->is_truncated |= outline->is_truncated;
}

/* The buffer is on the heap, because the thread's stack may be small. */
__attribute__((noinline)) static uint32_t build(uint32_t outline_id, unsigned max_depth,
                                                const struct gt_python_layout *layout,
                                                const char *frame, bool is_finalising)
{
    const struct outline *const outline = (void *)gt_index_get(&self.outlines, outline_id);
    uint8_t *const buffer = outline ? malloc(max_depth * GT_MAX_FRAME_BYTES) : NULL;
    if (!buffer)
        return 0;
    struct gt_stack_record stack = { buffer, buffer, .max_depth = max_depth - is_finalising };
    fill_in(&stack, outline, layout, frame);
    if (is_finalising) {
        stack.max_depth++;
        gt_stack_record_add(&stack, GT_PYTHON_MODULE,
                            gt_python_remark_intern("<Python was finalising: native frames only>"));
    }
    const uint32_t id = gt_stack_record_intern(&stack);
    free(buffer);
    return id;
}

__attribute__((hot)) uint32_t gt_python_stack_capture(uint32_t outline_id, unsigned max_depth)
{
    const struct gt_python_layout *const layout = gt_python_layout();
    const char *frame = NULL;
    const bool is_finalising = layout && !gt_python_innermost_frame(layout, &frame);
    /* One frame more than is kept tells whether the stack is cut off. */
    const uint64_t key = gt_mix(gt_python_frames_hash(layout, frame, max_depth + 1),
                                (uint64_t)outline_id << 1 | is_finalising);
    uint32_t id = (uint32_t)gt_index_get(&self.stack_ids, key);
    if (GT_UNLIKELY(!id) && (id = build(outline_id, max_depth, layout, frame, is_finalising))) {
        gt_lock(&lock);
        gt_index_put(&self.stack_ids, key, id);
        gt_unlock(&lock);
    }
    return id;
}

static void reset_in_child(void)
{
    self.outline_ids = self.outlines = self.stack_ids = (struct gt_index){ NULL };
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
