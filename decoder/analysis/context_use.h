/*
 * context_use: finds the contexts that a process holds on a GPU where it does nothing.
 *
 * A thread that calls CUDA without choosing a device gets a context on device 0. Each such context
 * takes a few hundred MiB from whichever process really works there.
 */
#pragma once

#include "decoder/model/model.h"

/* How many of the group's contexts were alive when the process began to end, or else are now. */
uint64_t gt_contexts_kept(const struct gt_model *model, const struct gt_group *contexts);

/*
 * Whether the process works on other GPUs only, and yet held these contexts to its end or for most
 * of its run. One that was made to ask a question and then destroyed does not count.
 */
bool gt_contexts_are_stray(const struct gt_model *model, const struct gt_group *contexts);
