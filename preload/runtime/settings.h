/* settings: the GPUTRACE_ variables. A bad value gets one line on stderr and the default. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cupti/client.h"

enum gt_command_mode { GT_COMMAND_MASKED, GT_COMMAND_FULL, GT_COMMAND_NONE };

struct gt_settings {
    const char *output;
    struct gt_cupti_settings cupti;
    enum gt_command_mode command;
    const char *run_list; /* a file where `gputrace run` collects the paths of its traces */
    unsigned stack_depth;
    uint64_t max_bytes, keep_bytes, run_id;
    uint64_t rank_plus_1;
    bool is_quiet, takes_tensors, takes_nvtx, finds_holders;
    bool is_left_out; /* a child of `gputrace run --no-children` */
};

struct gt_settings gt_settings_read(bool may_complain);
