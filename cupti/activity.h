/* activity: CUPTI's buffers of GPU records, turned into trace records. */
#pragma once

#include "cupti/library.h"

CUptiResult gt_activity_start(void);
void gt_activity_flush(bool is_forced);
void gt_activity_stop(void);
