/*
 * view: what the user of `top` has chosen to see, and the tables that follow from it.
 *
 * The choices outlast the tables, which are made afresh for each screen. An entry or a row stays
 * chosen when the order changes, and its neighbour takes over when it goes away.
 */
#pragma once

#include "decoder/analysis/watch.h"

#define GT_TOP_ORDER_CHOICES "rank, held, growth"
enum gt_top_order { GT_TOP_BY_RANK, GT_TOP_BY_HELD, GT_TOP_BY_GROWTH, GT_TOP_ORDERS };

/* Each pane is opened from the one before. */
enum gt_top_pane { GT_PANE_PROCESSES, GT_PANE_ROWS, GT_PANE_STACK };

struct gt_top_choice {
    uint64_t key; /* 0 until the user has moved */
    size_t position;
};

struct gt_top_view {
    enum gt_top_order order;
    enum gt_by by;
    enum gt_top_pane pane;
    struct gt_top_choice entry, row;
    size_t first_frame; /* how far the stack is scrolled */
};

/* One process on one GPU. `place` is NULL for a process that has no figures. */
struct gt_top_entry {
    const struct gt_watched *trace;
    const struct gt_place_status *place;
};

struct gt_top_tables {
    GT_LIST(struct gt_top_entry) entries; /* grouped by GPU, with the ended processes last */
    gt_status_rows rows;                  /* of the chosen entry */
    const struct gt_top_entry *entry;     /* these two are the chosen ones, or NULL */
    const struct gt_status_row *row;
};

struct gt_top_tables gt_top_tables_make(struct gt_top_view *view, const struct gt_watch *watch);
void gt_top_tables_release(struct gt_top_tables *tables);

/* The entry's rows in the view's order. The caller frees the list. */
gt_status_rows gt_top_rows_of(const struct gt_top_view *view, const struct gt_top_entry *entry);

/* Of a Python program, it leaves out the native frames that are not the user's. Free the list. */
gt_frames gt_top_frames_of(const struct gt_stack *stack);

/* The running entry that will fill its GPU first, or NULL if none will. */
const struct gt_top_entry *gt_top_most_urgent(const struct gt_top_tables *tables);

/* Whether two entries belong under the same heading. */
bool gt_top_is_same_group(const struct gt_top_entry *a, const struct gt_top_entry *b);

static inline bool gt_top_has_ended(const struct gt_top_entry *entry)
{
    return entry->trace->status.ending != GT_END_NOT_YET;
}

/* Moves within the open pane, by a negative number of steps for upwards. */
void gt_top_move(struct gt_top_view *view, const struct gt_top_tables *tables, long steps);
void gt_top_open(struct gt_top_view *view, const struct gt_top_tables *tables);
void gt_top_go_back(struct gt_top_view *view);
void gt_top_switch(struct gt_top_view *view, enum gt_by by);
