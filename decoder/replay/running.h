/* running: finds the traces that this user's processes on this machine are writing. */
#pragma once

#include "decoder/base/base.h"

/* Adds their paths, and a sentence for each trace that cannot be reached from here. */
void gt_find_running_traces(gt_texts *traces, gt_texts *problems);
