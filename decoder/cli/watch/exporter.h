/* exporter: keeps Prometheus's text up to date in a file, over HTTP, or both. */
#pragma once

#include "decoder/analysis/watch.h"

struct gt_exporter {
    struct gt_watch watch;
    size_t max_sites;
    const char *path, *address; /* either may be NULL */
    uint64_t every_ns;          /* for the file */
};

/*
 * Replaces the file in one step, so that a reader never sees half of it. Returns 0 or a negative
 * errno.
 */
int gt_exporter_write(const struct gt_exporter *exporter);

/* Returns after SIGINT or SIGTERM. It ends the command if it cannot start. */
void gt_exporter_run(struct gt_exporter *exporter);
