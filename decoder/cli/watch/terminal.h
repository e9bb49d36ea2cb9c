/* terminal: shows `top` with curses, and turns keys into choices. */
#pragma once

#include "decoder/output/top/view.h"

/* Returns when the user quits, or when the terminal has gone. */
void gt_terminal_run(struct gt_watch *watch, struct gt_top_view *view, uint64_t every_ns);
