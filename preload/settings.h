/* settings: the GPUTRACE_ variables. A bad value gets one line on stderr and the default. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gt_settings {
    const char *output, *cupti;
    const char *run_list; /* a file where `gputrace run` collects the paths of its traces */
    unsigned stack_depth;
    uint64_t max_bytes, run_id;
    uint64_t rank_plus_1;
    bool is_quiet, takes_tensors, takes_nvtx;
    bool is_left_out; /* a child of `gputrace run --no-children` */
};

struct gt_settings gt_settings_read(bool may_complain);
