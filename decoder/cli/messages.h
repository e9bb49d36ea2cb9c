/* messages: how the command shows warnings and errors, and the statuses that it exits with. */
#pragma once

#include "decoder/check/report.h"

enum gt_exit { GT_EXIT_CLEAN, GT_EXIT_FAILED, GT_EXIT_USAGE, GT_EXIT_INCONCLUSIVE };

/*
 * Enters a new session, and returns the one that was entered, if any. Each warning becomes one line
 * on stderr, and running out of memory ends the command with status 2.
 */
struct gt_session *gt_start_session(void);

/* Prints one line on stderr, with its control characters escaped, and exits with status 2. */
_Noreturn void gt_die(const char *format, ...) GT_PRINTF(1);

enum gt_exit gt_verdict_exit(enum gt_verdict verdict);
