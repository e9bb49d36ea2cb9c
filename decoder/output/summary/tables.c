/* The tables and charts of the summary's text. */
#include "decoder/base/ranking.h"
#include "decoder/output/summary/text.h"
#include "decoder/output/tensors.h"

#define CHART_ROWS 4
#define CHART_COLUMNS 64

void gt_print_heading(FILE *out, const char *colour, const char *text)
{
    fprintf(out, "\n%s%s%s\n", colour, text, gt_style_for(out).plain);
}

void gt_print_rest(FILE *out, size_t count, size_t limit, const char *noun)
{
    if (count > limit)
        fprintf(out, "  ... and %s\n", gt_count_text(count - limit, noun));
}

const char *gt_site_text(const char *site)
{
    return *site ? gt_printable(site) : "(no stack)";
}

const char *gt_line_text(const gt_holders *lines, const struct gt_holder *line)
{
    if (line->has_segments)
        return GT_SEGMENTS_TEXT;
    bool is_shared = false;
    for (size_t i = 0; i < lines->count && i < LONG_TABLE_ROWS; i++) {
        const struct gt_holder *const other = &lines->items[i];
        is_shared |=
            other != line && !other->has_segments && other->stack->site == line->stack->site;
    }
    const char *const site = gt_site_text(line->stack->site), *const caller =
                                                                  gt_caller_of(line->stack, 0);
    return is_shared && caller ? gt_keepf("%s <- %s", site, gt_printable(caller)) : site;
}

static void print_line(FILE *out, const gt_holders *lines, const struct gt_holder *line,
                       const char *noun)
{
    fprintf(out, "  %10s %*s  %-8s %s\n", gt_size_text(line->amount.bytes), (int)strlen(noun) + 9,
            gt_count_text(line->amount.blocks, noun),
            line->has_segments ? "segment" : gt_kind_word(line->kind), gt_line_text(lines, line));
}

void gt_print_holders(FILE *out, const gt_holders *holders, size_t limit)
{
    const gt_holders lines = gt_holders_regroup(holders, GT_BY_LINE_AND_CALLER);
    const uint64_t total_bytes = gt_holders_bytes(holders);
    for (size_t i = 0; i < lines.count && i < limit; i++) {
        const struct gt_holder *const line = &lines.items[i];
        print_line(out, &lines, line, "block");
        if (!gt_line_stands_out(line, total_bytes))
            continue;
        const gt_library_parts parts = gt_beneath_line(holders, line, GT_BY_LINE_AND_CALLER);
        gt_library_parts_print(out, &parts, line->amount.bytes, "            ");
        free(parts.items);
    }
    gt_print_rest(out, lines.count, limit, "more site");
    free(lines.items);
}

void gt_print_busiest(FILE *out, const gt_holders *holders)
{
    const gt_holders lines = gt_holders_regroup(holders, GT_BY_LINE_AND_CALLER);
    GT_RANK(&lines, amount.blocks);
    for (size_t i = 0; i < lines.count && i < SHORT_TABLE_ROWS; i++)
        print_line(out, &lines, &lines.items[i], "allocation");
    free(lines.items);
}

void gt_print_libraries(FILE *out, const gt_holders *holders)
{
    const gt_holders libraries = gt_holders_regroup(holders, GT_BY_LIBRARY);
    for (size_t i = 0; i < libraries.count && i < SHORT_TABLE_ROWS; i++)
        fprintf(out, "%s%s %s",
                i ? ", " : "  by library: ", gt_printable(libraries.items[i].stack->library),
                gt_size_text(libraries.items[i].amount.bytes));
    if (libraries.count)
        fputc('\n', out);
    free(libraries.items);
}

void gt_print_usage(FILE *out, const struct gt_usage *usage)
{
    fprintf(out, "  the driver counts %s%s: %s traced, %s cached in pools, %s unattributed\n",
            gt_size_text(usage->used_bytes),
            usage->is_per_process ? "" : " device-wide, other processes included",
            gt_size_text(usage->traced_bytes), gt_size_text(usage->cached_bytes),
            gt_size_text(usage->unattributed_bytes));
    if (usage->other_bytes)
        fprintf(out, "  other processes hold %s of this GPU\n", gt_size_text(usage->other_bytes));
}

/* Returns a column's height in eighths of a row. We take its highest point, so no peak is lost. */
static int height_of(const struct gt_curve *curve, size_t column, uint64_t top_bytes)
{
    const size_t count = curve->last + 1;
    size_t i = column * count / CHART_COLUMNS;
    double most = 0;
    do
        most = GT_MAX(most, (double)curve->most[i]);
    while (++i < (column + 1) * count / CHART_COLUMNS);
    return (int)(GT_MIN(most / (double)top_bytes, 1) * 8 * CHART_ROWS + 0.99);
}

void gt_print_chart(FILE *out, const struct gt_curve *curve, const struct gt_curve *behind,
                    uint64_t top_bytes, uint64_t duration_ns)
{
    static const char *const eighths[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
    if (!top_bytes)
        return;
    for (int row = CHART_ROWS - 1; row >= 0; row--) {
        fprintf(out, "  %10s |", row == CHART_ROWS - 1 ? gt_size_text(top_bytes) : "");
        for (size_t column = 0; column < CHART_COLUMNS; column++) {
            const int level = height_of(curve, column, top_bytes) - 8 * row;
            const bool is_shaded = behind && height_of(behind, column, top_bytes) - 8 * row >= 4;
            fputs(level > 0 ? eighths[GT_MIN(level, 8)] : is_shaded ? "░" : " ", out);
        }
        fputc('\n', out);
    }
    fprintf(out, "  %10s  0%*s\n", "", CHART_COLUMNS - 1, gt_duration_text(duration_ns));
}
