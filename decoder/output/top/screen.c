#include "decoder/output/top/screen.h"

#include "decoder/base/text.h"

#define MAX_PROBLEM_LINES 3
#define MIN_PANE_LINES 4 /* on a screen with less room for each, only the open pane is shown */

/* Adds at most `room` of the part's lines, scrolled so that the chosen one is among them. */
static void place(struct gt_part *screen, struct gt_part part, size_t room)
{
    const size_t fixed = room > part.fixed_count ? part.fixed_count : room ? room - 1 : 0;
    const size_t window = room - fixed;
    size_t first = part.fixed_count;
    for (size_t i = first; i < part.lines.count; i++) {
        if (part.lines.items[i].is_chosen && part.lines.count - first > window &&
            i > first + window / 2)
            first = GT_MIN(i - window / 2, part.lines.count - window);
    }
    for (size_t i = 0; i < part.lines.count; i++) {
        if (i < fixed || (i >= first && i < first + window))
            GT_PUSH(&screen->lines, part.lines.items[i]);
    }
    free(part.lines.items);
}

static const char *keys_text(const struct gt_top_view *view, size_t width)
{
    static const char *const orders[] = { "rank", "held", "growth" };
    if (view->pane == GT_PANE_STACK)
        return "q quit  Esc back  Up, Down scroll";
    if (width < 78)
        return "q quit  Enter  Esc  s sort  l c m view";
    return gt_keepf("q quit  %s  s sort (%s)  l line  c category  m module",
                    view->pane == GT_PANE_ROWS ? "Enter stack  Esc back" : "Enter open",
                    orders[view->order]);
}

static struct gt_part problems_of(const struct gt_watch *watch)
{
    struct gt_part problems = gt_top_problems(watch);
    if (problems.lines.count > MAX_PROBLEM_LINES) {
        const size_t left_out = problems.lines.count - (MAX_PROBLEM_LINES - 1);
        problems.lines.count -= left_out;
        gt_part_add(&problems, GT_TONE_WARNING,
                    gt_keepf("%zu more problems, which --once lists", left_out));
    }
    return problems;
}

static void place_panes(struct gt_part *screen, const struct gt_top_view *view,
                        const struct gt_top_tables *tables, size_t width, size_t room)
{
    if (view->pane == GT_PANE_STACK) {
        place(screen, gt_top_stack(tables->row, view->first_frame), room);
        return;
    }
    const bool is_in_rows = view->pane == GT_PANE_ROWS;
    const struct gt_part upper = gt_top_processes(tables, tables->entry, width);
    const struct gt_part lower =
        gt_top_rows(view, tables->entry, &tables->rows, is_in_rows ? tables->row : NULL, width);
    if (room <= 2UL * MIN_PANE_LINES) {
        place(screen, upper, is_in_rows ? 0 : room);
        place(screen, lower, is_in_rows ? room : 0);
        return;
    }
    /* The split does not depend on the lower pane, so that it stays put while the user moves. */
    const size_t upper_room =
        GT_MIN(upper.lines.count, GT_MAX(MIN_PANE_LINES, is_in_rows ? room / 3 : room * 3 / 5));
    place(screen, upper, upper_room);
    gt_part_add(screen, GT_TONE_PLAIN, "");
    place(screen, lower, room - upper_room - 1);
}

struct gt_part gt_top_screen(const struct gt_top_view *view, const struct gt_top_tables *tables,
                             const struct gt_watch *watch, size_t width, size_t height)
{
    struct gt_part screen = { 0 };
    const size_t body = height > 2 ? height - 1 : height;
    place(&screen, gt_top_title(tables, watch), GT_MAX(body / 3, body > 0));
    place(&screen, problems_of(watch), body / 4);
    place_panes(&screen, view, tables, width, body - screen.lines.count);
    while (screen.lines.count < body)
        gt_part_add(&screen, GT_TONE_PLAIN, "");
    if (body < height)
        gt_part_add(&screen, GT_TONE_DIM, keys_text(view, width));
    return screen;
}

static void print(FILE *out, struct gt_part part)
{
    GT_EACH(line, &part.lines)
        fprintf(out, "%s\n", line->text);
    free(part.lines.items);
}

static void print_rows(FILE *out, const struct gt_top_view *view, const struct gt_top_entry *entry,
                       size_t max_rows)
{
    gt_status_rows rows = gt_top_rows_of(view, entry);
    const size_t count = rows.count;
    uint64_t rest_bytes = 0;
    for (; rows.count > max_rows; rows.count--)
        rest_bytes += rows.items[rows.count - 1].held.bytes;
    fputc('\n', out);
    print(out, gt_top_rows(view, entry, &rows, NULL, SIZE_MAX));
    if (count > rows.count)
        fprintf(out, "  and %s in %zu more\n", gt_size_text(rest_bytes), count - rows.count);
    free(rows.items);
}

void gt_top_print(FILE *out, const struct gt_top_view *view, const struct gt_top_tables *tables,
                  const struct gt_watch *watch, size_t max_rows)
{
    print(out, gt_top_title(tables, watch));
    print(out, gt_top_processes(tables, NULL, SIZE_MAX));
    /* In a long listing, the process that needs attention comes first. */
    const struct gt_top_entry *const worst = gt_top_most_urgent(tables);
    if (worst)
        print_rows(out, view, worst, max_rows);
    GT_EACH(entry, &tables->entries) {
        if (entry != worst && (entry->place || entry->trace->status.has_died_of_failure))
            print_rows(out, view, entry, max_rows);
    }
}
