/*
 * layers: the part of a PyTorch model that a stack lies in. We say "layer" for an nn.Module, since
 * a module is elsewhere a shared library or CUDA's. All texts here are kept texts.
 */
#pragma once

#include "decoder/symbols/stack.h"

/*
 * Returns the class of the innermost layer, such as "LlamaAttention", or the step of the backward
 * pass, such as "SoftmaxBackward0". Returns NULL for a stack that is in neither.
 *
 * Traces of format 1 have no classes, and neither do those of PyTorch before 2.1. The layer is then
 * named by its code, as in "forward (modeling_llama.py:164)".
 */
const char *gt_layer_of(const struct gt_stack *stack);

/* If the innermost layer is one of torch.nn, returns the nearest around it that is not, or NULL. */
const char *gt_layer_around(const struct gt_stack *stack);

/* Returns the layer whose code has this frame, by the same names, or NULL. */
const char *gt_layer_of_frame(const struct gt_stack *stack, size_t frame);

/* Whether it is one of the frames with which PyTorch gets from a call of a layer to its code. */
bool gt_frame_calls_layer(const struct gt_frame *frame);

/* If this frame of autograd's is a step of the backward pass, returns its name. Otherwise NULL. */
const char *gt_backward_step_of(const struct gt_frame *frame);

/* The innermost such step on the stack, unless a layer is being run again within it. Or NULL. */
const char *gt_backward_step_in(const struct gt_stack *stack);
