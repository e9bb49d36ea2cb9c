/*
 * exit: with GPUTRACE_HOLDERS, searches a C or C++ program's memory for its live blocks when exit
 * begins. The hooks of exit and of main's return come before any destructor or exit handler.
 */
#pragma once

/* For our exit handler. It searches if the hooks did not, as when libc called exit by itself. */
void gt_reach_search_late(void);
