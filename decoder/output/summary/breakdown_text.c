/* The tables of `summary --by`, as text. */
#include <inttypes.h>

#include "decoder/base/ranking.h"
#include "decoder/output/summary/text.h"

static bool is_same_table(const struct gt_breakdown_row *a, const struct gt_breakdown_row *b)
{
    return a->tier == b->tier && a->device == b->device;
}

static void print_row(FILE *out, const struct gt_figures *figures, const char *name)
{
    fprintf(out, "  %11s %11s %11s %12" PRIu64 "  %s\n", gt_size_text(figures->at_peak_bytes),
            gt_size_text(figures->held.bytes), gt_size_text(figures->allocated.bytes),
            figures->allocated.blocks, name);
}

static void take_away(uint64_t *all, uint64_t part)
{
    *all -= GT_MIN(*all, part);
}

/* The range in which a pool happened to grow is not to blame, so segments get a row of their own.
 */
static gt_breakdown rows_of_table(const gt_breakdown *rows, const struct gt_breakdown_row *first,
                                  struct gt_figures *segments)
{
    gt_breakdown table = { 0 };
    GT_EACH(each, rows) {
        if (!is_same_table(each, first))
            continue;
        struct gt_breakdown_row row = *each;
        gt_figures_add(segments, &row.segments);
        take_away(&row.all.at_peak_bytes, row.segments.at_peak_bytes);
        take_away(&row.all.held.bytes, row.segments.held.bytes);
        take_away(&row.all.allocated.bytes, row.segments.allocated.bytes);
        take_away(&row.all.allocated.blocks, row.segments.allocated.blocks);
        if (row.all.allocated.blocks)
            GT_PUSH(&table, row);
    }
    GT_RANK(&table, all.at_peak_bytes);
    return table;
}

static const char *row_text(enum gt_by by, const struct gt_breakdown_row *row, uint64_t peak_bytes)
{
    if (!row->name)
        return by == GT_BY_RANGE
                   ? "(outside any range)"
                   : "(outside any module's call, such as parameters and optimizer state)";
    const char *const name = gt_printable(row->name);
    if (by == GT_BY_CATEGORY && peak_bytes)
        return gt_keepf("%s (%.0f%% of the peak)", name,
                        100 * (double)row->all.at_peak_bytes / (double)peak_bytes);
    return row->within ? gt_keepf("%s, most in %s", name, gt_printable(row->within)) : name;
}

static void print_table(FILE *out, enum gt_by by, const gt_breakdown *rows,
                        const struct gt_breakdown_row *first)
{
    const char *const what = first->tier == GT_TENSOR_TIER
                                 ? "tensors"
                                 : gt_keepf("%s memory", gt_range_memory_word(first));
    const bool is_unknown = first->device == GT_NO_DEVICE && first->tier != GT_HOST_TIER;
    const char *const where = first->device >= 0 ? gt_keepf(" on device %d", first->device)
                              : is_unknown       ? " on an unknown device"
                                                 : "";
    gt_print_heading(out, gt_style_for(out).bold,
                     gt_keepf("By %s: %s%s", gt_by_word(by), what, where));
    fprintf(out, "  %11s %11s %11s %12s  %s\n", "at the peak", "still held", "allocated",
            "allocations", gt_by_word(by));
    struct gt_figures segments = { 0 };
    const gt_breakdown table = rows_of_table(rows, first, &segments);
    uint64_t peak_bytes = 0;
    GT_EACH(row, &table)
        peak_bytes += row->all.at_peak_bytes;
    for (size_t i = 0; i < table.count && i < LONG_TABLE_ROWS; i++)
        print_row(out, &table.items[i].all, row_text(by, &table.items[i], peak_bytes));
    gt_print_rest(out, table.count, LONG_TABLE_ROWS, gt_keepf("more %s", gt_by_word(by)));
    if (segments.allocated.blocks)
        print_row(out, &segments, GT_SEGMENTS_TEXT);
    free(table.items);
}

void gt_print_breakdown(FILE *out, enum gt_by by, const gt_breakdown *rows)
{
    if (by >= GT_BY_CATEGORY && !rows->count)
        fprintf(out,
                "\nThere is no table by %s: it is for PyTorch's tensors, and none were found.\n",
                gt_by_word(by));
    gt_breakdown printed = { 0 }; /* the first row of each table */
    GT_EACH(row, rows) {
        bool is_new = true;
        GT_EACH(first, &printed)
            is_new &= !is_same_table(row, first);
        if (is_new) {
            GT_PUSH(&printed, *row);
            print_table(out, by, rows, row);
        }
    }
    free(printed.items);
}
