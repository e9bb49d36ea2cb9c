/* watching: what `top` and `metrics` share, as commands that may run for weeks. */
#pragma once

#include "decoder/analysis/watch.h"
#include "decoder/cli/options/options.h"

/* A rolling trace can drop events within seconds, so it is read at least this often. */
#define GT_POLL_NS 1000000000U

/* For GT_GROUP. It fills a struct gt_watch. */
extern const struct gt_option gt_watch_options[];

/* The `take` function of --every. */
void gt_take_interval(const struct gt_argument *argument);

/* Gives the watch the operands, which may be none. */
void gt_watch_operands(struct gt_watch *watch, int argc, char **argv);

/* Warns of each problem that is not in `told`, which then has the present ones. */
void gt_tell_problems(const struct gt_watch *watch, gt_texts *told);

/* Reads everything, and warns of problems. Returns false if there were only problems. */
bool gt_watch_once(struct gt_watch *watch);

/*
 * Every text that is kept between these two calls is released by the second. Without that, each
 * figure that was ever shown would stay in memory.
 */
struct gt_session *gt_scratch_begin(void);
void gt_scratch_end(struct gt_session *earlier);
