/*
 * api: the functions that the Python package calls, through ctypes. They only record facts, and
 * `gputrace judge-spans` reads those back. They are not a public interface, and change with the
 * package.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "preload/intercept/hook_macros.h"

/* Opens the trace if need be. Returns NULL if this process has none, or tracing has stopped. */
GT_VISIBLE const char *gputrace_trace_path(void);

/* Moves all that has been recorded from the live file to the trace. */
GT_VISIBLE void gputrace_flush(void);

/* Says whether the allocations that follow, on any thread, count for this span. */
GT_VISIBLE void gputrace_mark_span(uint64_t span, bool is_counting);

/* Records a block of a pool as a tensor: its beginning, or with a negative size its end. */
GT_VISIBLE void gputrace_put_block(const char *pool, uint64_t address, int64_t signed_bytes);
