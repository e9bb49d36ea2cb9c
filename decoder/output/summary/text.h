/* text: the pieces from which the summary's text is put together. */
#pragma once

#include "decoder/base/text.h"
#include "decoder/output/summary/words.h"

/* How many rows a table shows. A table that the user asked for, or that lists a job, is long. */
#define SHORT_TABLE_ROWS 5
#define LONG_TABLE_ROWS 20

/* tables.c */
void gt_print_heading(FILE *out, const char *colour, const char *text);

/* Prints "... and 3 more sites" if a table of `count` rows showed only `limit` of them. */
void gt_print_rest(FILE *out, size_t count, size_t limit, const char *noun);

/* Both return printable text. The second adds the caller if another of the lines has that site. */
const char *gt_site_text(const char *site);
const char *gt_line_text(const gt_holders *lines, const struct gt_holder *line);

/* These add the holders up by line and caller, or by library. */
void gt_print_holders(FILE *out, const gt_holders *holders, size_t limit);
void gt_print_busiest(FILE *out, const gt_holders *holders);
void gt_print_libraries(FILE *out, const gt_holders *holders);

void gt_print_usage(FILE *out, const struct gt_usage *usage);

/* `behind` is a higher curve that is drawn shaded, or NULL. */
void gt_print_chart(FILE *out, const struct gt_curve *curve, const struct gt_curve *behind,
                    uint64_t top_bytes, uint64_t duration_ns);

/* breakdown_text.c */
void gt_print_breakdown(FILE *out, enum gt_by by, const gt_breakdown *rows);

/* failure_text.c */
void gt_print_failure(FILE *out, const struct gt_failure_summary *failure);

/* text.c */
void gt_print_summary(FILE *out, const struct gt_summary *summary, bool shows_failure);

/* Such as "exited with status 0 after 1.20 s". */
const char *gt_ending_text(const struct gt_summary *summary);
