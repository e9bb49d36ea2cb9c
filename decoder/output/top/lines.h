/*
 * lines: the parts of `top`'s screen, as lines of printable text.
 *
 * A narrow width drops the less important columns. Whoever shows a line cuts it to fit.
 */
#pragma once

#include "decoder/output/top/view.h"

enum gt_tone { GT_TONE_PLAIN, GT_TONE_HEADING, GT_TONE_DIM, GT_TONE_WARNING, GT_TONE_ALARM };

struct gt_line {
    const char *text;
    enum gt_tone tone;
    bool is_chosen;
};

/* When a part has to scroll, its first `fixed_count` lines stay in place. */
struct gt_part {
    GT_LIST(struct gt_line) lines;
    size_t fixed_count;
};

void gt_part_add(struct gt_part *part, enum gt_tone tone, const char *text);

/* Says how many processes run, and what needs attention most. */
struct gt_part gt_top_title(const struct gt_top_tables *tables, const struct gt_watch *watch);

/* One line for each trace or folder that cannot be read in full. */
struct gt_part gt_top_problems(const struct gt_watch *watch);

/* In these two, `chosen` may be NULL. */
struct gt_part gt_top_processes(const struct gt_top_tables *tables,
                                const struct gt_top_entry *chosen, size_t width);
struct gt_part gt_top_rows(const struct gt_top_view *view, const struct gt_top_entry *entry,
                           const gt_status_rows *rows, const struct gt_status_row *chosen,
                           size_t width);

struct gt_part gt_top_stack(const struct gt_status_row *row, size_t first_frame);
