/* metrics: Prometheus's text format. docs/reference/metrics.md lists the series. */
#pragma once

#include "decoder/analysis/watch.h"

/* Each device of each process gets at most max_sites lines, and one more series for the rest. */
void gt_metrics_print(FILE *out, const struct gt_watch *watch, size_t max_sites);
