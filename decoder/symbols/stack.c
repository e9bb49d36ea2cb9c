#include "decoder/symbols/stack.h"

#include "decoder/base/session.h"
#include "decoder/base/text.h"
#include "decoder/symbols/binary.h"
#include "decoder/symbols/layers.h"
#include "decoder/symbols/owners.h"
#include "decoder/symbols/python.h"
#include "trace/format/python.h"

static void release_stack(void *value)
{
    struct gt_stack *const stack = value;
    free(stack->frames.items);
    free(stack->problems.items);
    free(stack);
}

static void release_stacks(void *table)
{
    gt_table_clear(table, release_stack);
}

/* Maps identity_of() to the resolved stack. */
static const struct gt_session_part known_stacks = { sizeof(struct gt_table), release_stacks };

static uint64_t identity_of(const struct gt_stack *stack)
{
    uint64_t hash = stack->is_truncated;
    GT_EACH(frame, &stack->frames) {
        hash = gt_mix(gt_mix(hash, (uintptr_t)frame->function), (uintptr_t)frame->module);
        hash =
            gt_mix(gt_mix(hash, (uintptr_t)frame->file), frame->file ? frame->line : frame->offset);
        if (frame->is_python && frame->class_name)
            hash = gt_mix(hash, (uintptr_t)frame->class_name);
    }
    return hash;
}

static const char *library_of(const struct gt_stack *stack)
{
    GT_EACH(frame, &stack->frames) {
        if (frame->is_python)
            break;
        if (frame->module && !frame->is_in_cuda_core && frame->owner != GT_OWNER_SYSTEM)
            return frame->module;
    }
    const char *const innermost = stack->frames.count ? stack->frames.items[0].module : NULL;
    return innermost ? innermost : gt_keepf("unknown");
}

/* A binary that could not be read, and the first of a stack's frames that lie in it. */
struct unread {
    size_t frame;
    const char *problem;
};
typedef GT_LIST(struct unread) unread_list;

static void add_frames(struct gt_stack *stack, const struct gt_module *module, uint64_t offset,
                       unread_list *unread)
{
    if (!module) {
        GT_PUSH(&stack->frames, (struct gt_frame){ .offset = offset });
        return;
    }
    struct gt_binary *const binary = gt_binary_of(module);
    const gt_frames *const frames = gt_binary_frames(binary, offset);
    if (gt_binary_problem(binary))
        GT_PUSH(unread, (struct unread){ stack->frames.count, gt_binary_problem(binary) });
    GT_EACH(frame, frames)
        GT_PUSH(&stack->frames, *frame);
}

static bool is_built_by_user(const struct gt_frame *frame)
{
    return frame->owner == GT_OWNER_USER && !frame->is_adopted;
}

/*
 * Only the user's binaries count. A trace that is read on another machine seldom finds the same
 * driver or libc, and the report needs neither.
 */
static void find_problems(struct gt_stack *stack, const unread_list *unread)
{
    GT_EACH(each, unread) {
        if (is_built_by_user(&stack->frames.items[each->frame]))
            gt_texts_add_once(&stack->problems, each->problem);
    }
    const struct gt_frame *const user = &stack->frames.items[stack->user];
    if (is_built_by_user(user) && user->module && !user->file && !stack->problems.count)
        GT_PUSH(&stack->problems, gt_keepf("%s has no line information: build it with -g, and do "
                                           "not strip it (nvcc's -lineinfo and -G "
                                           "cover only device code)",
                                           user->module));
}

static void interpret(struct gt_stack *stack, const unread_list *unread)
{
    stack->site = "";
    if (stack->frames.count) {
        stack->user = gt_owners_assign(&stack->frames);
        find_problems(stack, unread);
        const struct gt_frame *const lead = &stack->frames.items[stack->user];
        const char *const step = lead->is_adopted && (!lead->is_python || lead->is_in_framework)
                                     ? gt_backward_step_in(stack)
                                     : NULL;
        stack->is_backward_step = step;
        stack->site = step ? gt_keepf("%s (backward pass)", step) : gt_frame_text(lead);
    }
    stack->library = library_of(stack);
}

/* Returns the session's one copy of this stack, and frees the argument's frames. */
static const struct gt_stack *intern(struct gt_stack stack, const unread_list *unread)
{
    struct gt_stack *const known =
        gt_table_ensure(gt_session_state(&known_stacks), identity_of(&stack), sizeof stack);
    if (!known->site) {
        /* A trace may have 100,000 stacks, so we keep the frames without the list's spare room. */
        const size_t count = stack.frames.count, size_bytes = count * sizeof(struct gt_frame);
        known->is_truncated = stack.is_truncated;
        if (count)
            known->frames =
                (gt_frames){ memcpy(gt_checked(malloc(size_bytes)), stack.frames.items, size_bytes),
                             count, count };
        interpret(known, unread);
    }
    free(stack.frames.items);
    return known;
}

static const struct gt_stack *resolve(struct gt_catalog *catalog, const struct gt_raw_stack *raw)
{
    struct gt_stack stack = { .is_truncated = raw->is_truncated };
    unread_list unread = { 0 };
    struct gt_span in = { .at = raw->frames, .end = raw->frames + raw->frames_bytes };
    for (int depth = 0; in.at < in.end && depth < GT_MAX_STACK_DEPTH; depth++) {
        const uint64_t module = gt_get_varint(&in), offset = gt_get_varint(&in);
        if (module != GT_PYTHON_MODULE)
            add_frames(&stack, gt_table_get(&catalog->modules, module), offset, &unread);
        else if (!gt_python_add_frame(&stack.frames, gt_python_frame(catalog, offset)))
            break;
        if (!stack.frames.count)
            unread.count = 0;
    }
    const struct gt_stack *const known = intern(stack, &unread);
    free(unread.items);
    return known;
}

const struct gt_stack *gt_stack_empty(void)
{
    return intern((struct gt_stack){ 0 }, &(unread_list){ 0 });
}

const struct gt_stack *gt_stack_resolve(struct gt_catalog *catalog, uint32_t id)
{
    struct gt_raw_stack *const raw = gt_table_get(&catalog->stacks, id);
    if (!raw)
        return gt_stack_empty();
    if (!raw->resolved)
        raw->resolved = resolve(catalog, raw);
    return raw->resolved;
}

json_t *gt_stack_json(const struct gt_stack *stack)
{
    json_t *const frames = json_array();
    GT_EACH(frame, &stack->frames) {
        /* An offset with no name means something only in that build. */
        const bool needs_build_id = !frame->function && frame->build_id && *frame->build_id;
        json_array_append_new(
            frames,
            json_pack("{so so so so sI sb sb so* so*}", "function", gt_json_text(frame->function),
                      "file", gt_json_text(frame->file), "line",
                      gt_json_index(frame->file ? (int64_t)frame->line : -1), "module",
                      gt_json_text(frame->module), "offset", (json_int_t)frame->offset, "inlined",
                      frame->is_inlined, "python", frame->is_python, "build_id",
                      needs_build_id ? gt_json_text(frame->build_id) : NULL, "class",
                      frame->is_python && frame->class_name ? gt_json_text(frame->class_name)
                                                            : NULL));
    }
    return frames;
}

void gt_stack_print(FILE *out, const struct gt_stack *stack, const char *indent, size_t max_frames)
{
    const struct gt_style style = gt_style_for(out);
    if (!stack->frames.count)
        fprintf(out, "%s(no stack)\n", indent);
    if (stack->is_backward_step) {
        fprintf(out, "%s%s%s%s\n", indent, style.bold, gt_printable(stack->site), style.plain);
        return;
    }
    size_t shown = 0, left_out = 0;
    for (size_t i = stack->user; i < stack->frames.count; i++) {
        const struct gt_frame *const frame = &stack->frames.items[i];
        if (i > stack->user && frame->owner != GT_OWNER_USER)
            continue;
        if (shown++ < max_frames)
            fprintf(out, "%s%s%s%s\n", indent, i == stack->user ? style.bold : "",
                    gt_printable(gt_frame_text(frame)), i == stack->user ? style.plain : "");
        else
            left_out++;
    }
    if (left_out)
        fprintf(out, "%s%s... %s%s\n", indent, style.dim, gt_count_text(left_out, "more frame"),
                style.plain);
    else if (stack->is_truncated)
        fprintf(out, "%s%s... cut off at GPUTRACE_STACK_DEPTH%s\n", indent, style.dim, style.plain);
}
