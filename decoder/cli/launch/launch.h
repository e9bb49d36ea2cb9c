/* launch: starts a command under the recorder, and finds the traces that it left. */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "decoder/check/report.h"

struct gt_launch {
    const char *output; /* for GPUTRACE_OUTPUT, or NULL */
    const char *keep;   /* for GPUTRACE_KEEP, or NULL */
    bool skips_children, finds_holders;
    bool lacks_a_trace; /* set by gt_launch_finish if a process used CUDA but left none */

    /* gt_launch_prepare sets these. Without that call, the command runs untraced. */
    const char *library, *run_id;
    const char *list_path; /* a temporary file in which each process names its trace */
};

/* Call this before forking. It ends the command if the library cannot be found. */
void gt_launch_prepare(struct gt_launch *launch);

/* Call this in the child. Like a shell, it exits with 126 or 127 if the command cannot be run. */
_Noreturn void gt_launch_exec(const struct gt_launch *launch, char **argv);

/* Returns the traces, once the command has ended. The caller frees the list. */
gt_texts gt_launch_finish(struct gt_launch *launch);

/* Builds the report. A trace that is missing or unreadable makes the report inconclusive. */
void gt_launch_judge(const struct gt_launch *launch, const gt_texts *traces,
                     const struct gt_policy *policy, struct gt_report *report);

/* Returns a template for mkstemp or mkdtemp, in TMPDIR or /tmp. */
const char *gt_temporary_template(void);

/*
 * Runs the command to its end, reaping orphans and passing on the signals that reached us alone.
 * Returns its wait status. `argv` must be the tail of main()'s own arguments.
 */
int gt_launch_supervise(const struct gt_launch *launch, char **argv);

/* Exits with the same code, or dies of the same signal, as the process with this wait status. */
_Noreturn void gt_exit_like(int status);
