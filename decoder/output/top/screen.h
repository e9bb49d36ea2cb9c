/* screen: puts the parts of `top` together, for a terminal or as plain text. */
#pragma once

#include "decoder/output/top/lines.h"

/* Returns at most `height` lines. The caller frees them. */
struct gt_part gt_top_screen(const struct gt_top_view *view, const struct gt_top_tables *tables,
                             const struct gt_watch *watch, size_t width, size_t height);

/* Prints every process, with up to max_rows of its rows, and with no escape sequences. */
void gt_top_print(FILE *out, const struct gt_top_view *view, const struct gt_top_tables *tables,
                  const struct gt_watch *watch, size_t max_rows);
