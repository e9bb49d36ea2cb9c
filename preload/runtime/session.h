/*
 * session: the life of this process's trace, from the first CUDA call through fork to exit.
 * Everything here also works before our constructor and after our exit handler, since hooks can run
 * then.
 */
#pragma once

#include "preload/intercept/hooks.h"
#include "trace/write/writer.h"

/* Moments after which CUDA's libraries may have registered exit handlers of their own. */
enum gt_milestone { GT_AFTER_INIT = 1, GT_AFTER_CONTEXT = 2, GT_AFTER_ALLOCATION = 4 };

extern atomic_bool gt_session_is_under_way;
extern atomic_uint gt_session_milestones;

/* Opens the trace if this is the first call. Returns false if there is no trace to write to. */
bool gt_session_start(void);

/* The slow half of gt_session_admits, which runs until a CUDA call has succeeded. */
bool gt_session_admit_early(bool has_returned, int result, enum gt_role role);

/* Whether to log a call. The first call that succeeds also starts CUPTI and the sampler. */
static inline bool gt_session_admits(bool has_returned, int result, enum gt_role role)
{
    if (GT_UNLIKELY(!atomic_load_explicit(&gt_session_is_under_way, memory_order_acquire)))
        return gt_session_admit_early(has_returned, result, role);
    return gt_writer_is_on();
}

/* Whether to record tensors. This never opens the trace, since a CUDA call always comes first. */
bool gt_session_takes_tensors(void);

/* Whether this process has an open trace, and GPUTRACE_HOLDERS is set. It is signal-safe. */
bool gt_session_finds_holders(void);

void gt_session_add_exit_handler(enum gt_milestone milestone);

/*
 * Registers our exit handler again, once for each milestone. Exit handlers run from last to first,
 * so ours runs before CUDA shuts down only if it was registered after CUDA's.
 */
static inline void gt_session_watch_for_exit(enum gt_milestone milestone)
{
    if (GT_UNLIKELY(
            !(atomic_load_explicit(&gt_session_milestones, memory_order_relaxed) & milestone)))
        gt_session_add_exit_handler(milestone);
}

/* Records a change of phase. Safe in a signal handler; does nothing in a vfork child. */
void gt_session_enter_phase(enum gt_phase phase, int status);
