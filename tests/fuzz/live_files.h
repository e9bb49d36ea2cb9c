/* live_files: turns an input into a live file of either format, beside a trace with no chunks. */
#pragma once

#include "trace/format/bytes.h"

void write_ring(struct gt_span in);
void write_buffers(struct gt_span in);
