/* baseline: an earlier report whose findings are accepted, up to their bytes and blocks. */
#pragma once

#include "decoder/gate/report.h"

/* A file that is not a JSON report ends the command. */
struct gt_baseline *gt_baseline_read(const char *path);

/* Gives an excuse to the findings that it covers. `baseline` may be NULL. */
void gt_baseline_excuse(const struct gt_baseline *baseline, const gt_findings *findings);

/* What tells a finding from others across builds: its type, kind and the user's function names. */
const char *gt_finding_fingerprint(const struct gt_finding *finding);
