#include "decoder/symbols/layers.h"

#define NO_FRAME SIZE_MAX

const char *gt_backward_step_of(const struct gt_frame *frame)
{
    static const char autograd[] = "torch::autograd::";
    static const struct {
        const char *pattern, *name;
    } chores[] = {
        { "AccumulateGrad::*", "AccumulateGrad" },
        { "CopyBackwards::*", "CopyBackwards" },
        { "CopySlices::*", "CopySlices" },
        { "CppNode<*", "a custom operator" },
        { "Node::operator()*", "an unnamed step" },
        { "InputMetadata::*reduce*", "summing a broadcast gradient" },
        { "validate_outputs*", "summing a broadcast gradient" },
        { "InputBuffer::*", "adding up gradients" },
        { "Engine::evaluate_function*", "adding up gradients" },
    };
    if (frame->is_python || !frame->function ||
        strncmp(frame->function, autograd, strlen(autograd)))
        return NULL;
    const char *const name = frame->function + strlen(autograd);
    if (GT_MATCHES(name, "generated::*Backward*::apply*"))
        return gt_keep(name + strlen("generated::"), strcspn(name + strlen("generated::"), ":"));
    for (size_t i = 0; i < GT_COUNT_OF(chores); i++) {
        if (GT_MATCHES(name, chores[i].pattern))
            return gt_keep(chores[i].name, SIZE_MAX);
    }
    return NULL;
}

static bool is_in_layer_base(const struct gt_frame *frame)
{
    return frame->is_python && frame->file && strstr(frame->file, "/torch/nn/modules/module.py");
}

bool gt_frame_calls_layer(const struct gt_frame *frame)
{
    return is_in_layer_base(frame) &&
           GT_MATCHES(frame->function, "_wrapped_call_impl", "_call_impl", "inner");
}

/* One call of a layer: the frames that make the call, and the layer's own code. */
struct call {
    const char *name; /* NULL if there is no such call */
    const struct gt_frame *code;
    size_t end; /* the first frame beyond it */
};

/* Finds the innermost call that the frame at `start` lies in. */
static struct call call_around(const struct gt_stack *stack, size_t start)
{
    const gt_frames *const frames = &stack->frames;
    struct call call = { .end = start };
    const struct gt_frame *forward = NULL;
    for (; call.end < frames->count && !gt_frame_calls_layer(&frames->items[call.end]);
         call.end++) {
        const struct gt_frame *const frame = &frames->items[call.end];
        if (!frame->is_python || !frame->file)
            continue;
        /* A decorator may stand between the call and `forward`. */
        forward = strcmp(frame->function, "forward") ? forward : frame;
        call.code = forward ? forward : frame;
    }
    if (call.end == frames->count)
        return (struct call){ .end = call.end };
    for (; call.end < frames->count && !call.name; call.end++) {
        const struct gt_frame *const frame = &frames->items[call.end];
        if (frame->is_python && !gt_frame_calls_layer(frame))
            break;
        call.name = frame->is_python ? frame->class_name : NULL;
    }
    if (!call.name && call.code)
        call.name =
            gt_keepf("%s (%s:%u)", call.code->function, basename(call.code->file), call.code->line);
    return call;
}

const char *gt_layer_of_frame(const struct gt_stack *stack, size_t frame)
{
    return call_around(stack, frame).name;
}

/* Returns the innermost frame that is a step of the backward pass or that calls a layer. */
static size_t innermost_sign(const struct gt_stack *stack)
{
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct gt_frame *const frame = &stack->frames.items[i];
        if (frame->is_python ? gt_frame_calls_layer(frame) : !!gt_backward_step_of(frame))
            return i;
    }
    return NO_FRAME;
}

/* For a torch.autograd.Function, autograd's own frames do not say which one is running. */
static const char *custom_step_within(const struct gt_stack *stack, size_t end)
{
    for (size_t i = 0; i < end; i++) {
        const struct gt_frame *const frame = &stack->frames.items[i];
        if (frame->is_python && frame->file && !strcmp(frame->function, "backward"))
            return strstr(frame->file, "/torch/_functorch/")
                       ? gt_keepf("CompiledFunctionBackward")
                       : gt_keepf("backward in %s", basename(frame->file));
    }
    return NULL;
}

const char *gt_backward_step_in(const struct gt_stack *stack)
{
    const size_t sign = innermost_sign(stack);
    if (sign == NO_FRAME || stack->frames.items[sign].is_python)
        return NULL;
    const char *const custom = custom_step_within(stack, sign);
    return custom ? custom : gt_backward_step_of(&stack->frames.items[sign]);
}

const char *gt_layer_of(const struct gt_stack *stack)
{
    const char *const step = gt_backward_step_in(stack);
    return step ? step : gt_layer_of_frame(stack, 0);
}

static bool is_built_in(const struct call *call)
{
    return call->code && strstr(call->code->file, "/torch/nn/");
}

const char *gt_layer_around(const struct gt_stack *stack)
{
    const size_t sign = innermost_sign(stack);
    if (sign == NO_FRAME || !stack->frames.items[sign].is_python)
        return NULL;
    struct call call = call_around(stack, 0);
    if (!is_built_in(&call))
        return NULL;
    while (is_built_in(&call))
        call = call_around(stack, call.end);
    return call.name;
}
