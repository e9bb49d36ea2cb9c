/*
 * watch: follows a set of traces while their processes start, roll and end.
 *
 * It only reads. A trace that cannot be read gets a sentence that says why, and the others go on.
 */
#pragma once

#include <sys/stat.h>

#include "decoder/analysis/status.h"

struct gt_watched {
    const char *path, *quoted_path;
    const char *problem; /* such as "app.gtrace: the trace is damaged: ...", or NULL */
    bool is_named;       /* by the user, and not only found in a folder */
    bool has_status;
    struct gt_status status; /* up to date after gt_watch_survey */

    /* Private. */
    struct gt_replay replay; /* it has a reader only while the process runs */
    struct stat seen;        /* the file as it was when we last gave it up */
    uint64_t ended_wall_ns;
    bool is_listed, is_waiting;
};

struct gt_watch {
    /* Set these, and leave the rest as zeros. */
    char *const *paths; /* traces and folders; with none, this user's running traces */
    size_t path_count;
    uint64_t linger_ns; /* for how long an ended process that was not named is still reported */
    bool wants_purposes;

    GT_LIST(struct gt_watched *) traces;
    gt_texts problems;    /* those that are not about one trace */
    size_t waiting_count; /* traces that there has not yet been time to open */
    size_t old_count;     /* traces that ended too long ago */

    /* Private. */
    struct gt_table by_path;
    uint64_t next_search_ns;
};

#define GT_DEFAULT_LINGER_NS (10 * 60 * 1000000000ULL)

/* Reads what is new. It opens no further trace once it has taken budget_ns. */
void gt_watch_update(struct gt_watch *watch, uint64_t budget_ns);

/* Works out the status of each running process. */
void gt_watch_survey(struct gt_watch *watch);

/* Lists the problems of the search, and then those of the traces. The caller frees the list. */
gt_texts gt_watch_problems(const struct gt_watch *watch);

void gt_watch_release(struct gt_watch *watch);

/* A process that has ended holds nothing, so its figures are shown only if the user named it. */
static inline bool gt_watched_has_figures(const struct gt_watched *trace)
{
    return trace->has_status && (trace->is_named || trace->status.ending == GT_END_NOT_YET);
}
