/*
 * history: bytes over time, split into series such as call sites, in bounded memory.
 *
 * A history is a list of states that really occurred, never of averages. While they fit, it keeps
 * them all. After that it cuts time into equal intervals, which double in length as needed, and
 * keeps the highest state of each. So no spike is lost, and the peak is exact. The last state and
 * any pinned one are kept too.
 *
 * A state stores only how the series differ from the state before it. To find what each series held
 * in a state, add up the changes from the first to that state's changes_end.
 */
#pragma once

#include "decoder/base/base.h"

#define GT_MAX_PINS 32

enum gt_history_style {
    /*
     * Also keeps any state that lasted a whole interval, so that a chart shows the level during a
     * pause. Changes at the same time share an interval from the start. The first state is at time
     * 0. When the history is full it is thinned to three quarters, so that this is seldom needed.
     */
    GT_HISTORY_FOR_CHART,
    /*
     * Also keeps the last state of every interval. Until the history is first full, every change
     * has its own state. It is thinned no more than is needed, since a user chose the limit.
     */
    GT_HISTORY_FOR_SNAPSHOTS,
};

/* The amounts are signed, in two's complement. */
struct gt_change {
    uint64_t bytes;
    uint32_t blocks, series;
};

typedef GT_LIST(struct gt_change) gt_changes;

struct gt_state {
    uint64_t time;  /* in any unit, usually nanoseconds */
    uint64_t lasts; /* until the next change, which may have been thinned away */
    uint64_t total_bytes;
    bool is_pinned;
    size_t changes_end; /* the changes that lead from the state before end at this index */
};

/* Private: changes that are in no state yet, summed by series. */
struct gt_pending {
    struct gt_change *sums; /* by series; the field `series` is 1 in those listed in `touched` */
    GT_LIST(uint32_t) touched;
};

struct gt_history {
    GT_LIST(struct gt_state) states;
    gt_changes changes;
    int shift; /* an interval is 1 << shift long; negative while there are no intervals */
    size_t max_states, max_changes;

    /* Private. */
    enum gt_history_style style;
    size_t series_capacity;
    bool is_open;                    /* there is a current interval */
    struct gt_state highest, latest; /* of the current interval */
    bool has_fallen;                 /* `latest` came after `highest` */
    struct gt_pending until_highest, since_highest;
};

void gt_history_init(struct gt_history *history, enum gt_history_style style, size_t max_states,
                     size_t max_changes);
void gt_history_release(struct gt_history *history);

/* Series are numbered from 0. A time before the latest one counts as the latest. */
void gt_history_add(struct gt_history *history, uint64_t time, struct gt_change change);

/* The same for changes that lead to one state together, with no state in between. */
void gt_history_add_all(struct gt_history *history, uint64_t time, const gt_changes *changes);

/* Adds a state that no thinning removes, such as the moment when an allocation failed. */
void gt_history_pin(struct gt_history *history, uint64_t time);

/* Call this once, with the time of the end, before reading the states or calling those below. */
void gt_history_finish(struct gt_history *history, uint64_t time);

/* Doubles the length of an interval. Returns false if it is already as long as it can be. */
bool gt_history_thin(struct gt_history *history);

/* Moves the changes of each series `s` to the series `into[s]`, which may not be higher. */
void gt_history_fold(struct gt_history *history, const uint32_t *into);
