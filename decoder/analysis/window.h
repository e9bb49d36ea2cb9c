/* window: replays the part of a trace that --at and --since select. */
#pragma once

#include "decoder/base/moment.h"
#include "decoder/replay/replay.h"

/* Set the first three members, and leave the rest as zeros. */
struct gt_window {
    struct gt_time at, since;
    bool needs_events; /* observers must see every event after --since, or all without it */

    /* Where those lie in this trace: 0 if not given, and negative if before its start. */
    int64_t at_ns, since_ns;
    bool has_stopped;    /* the trace goes on after --at */
    bool is_idle;        /* the process does not use a GPU, even after --at */
    const char *problem; /* a sentence about a time that lies outside the trace, or NULL */

    /* Private. */
    bool has_surveyed, may_end_python;
    uint64_t trace_ns;
};

/*
 * Runs an opened replay up to --at, from the last checkpoint that will do. Its observers may read
 * since_ns, which is set before the first event. It fails if --at is among the dropped events.
 */
bool gt_window_replay(struct gt_window *window, struct gt_replay *replay, struct gt_error *error);
