/*
 * nesting: remembers which of this thread's pushes were dropped, so that their pops can be dropped
 * too. A pop has no id, and would otherwise end the enclosing range.
 */
#pragma once

#include <stdbool.h>

/* Whether a dropped push could be remembered now. If not, the push has to be recorded. */
bool gt_nesting_can_drop(const char *domain);
void gt_nesting_push(const char *domain, bool is_dropped);

/* Returns whether the push that this ends was dropped. */
bool gt_nesting_pop(const char *domain);
