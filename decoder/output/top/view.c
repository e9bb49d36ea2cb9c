#include "decoder/output/top/view.h"

#define MIN_HOST_BYTES (1U << 20) /* PyTorch alone pins a few bytes in every process */

/* GPUs come first, then host memory, then processes that hold nothing yet, then ended ones. */
static int section_of(const struct gt_top_entry *entry)
{
    return gt_top_has_ended(entry) ? 3 : !entry->place ? 2 : entry->place->device < 0;
}

/* Processes can number the same GPU differently, so its UUID is what identifies it. */
static int by_group(const struct gt_top_entry *a, const struct gt_top_entry *b)
{
    int order = GT_COMPARE(section_of(a), section_of(b));
    if (order || section_of(a))
        return order;
    order = strverscmp(a->trace->status.host, b->trace->status.host);
    order = order ? order : GT_COMPARE(a->place->device, b->place->device);
    return order
               ? order
               : strcmp(a->place->uuid ? a->place->uuid : "", b->place->uuid ? b->place->uuid : "");
}

bool gt_top_is_same_group(const struct gt_top_entry *a, const struct gt_top_entry *b)
{
    return !by_group(a, b);
}

static int by_figure(const struct gt_place_status *a, const struct gt_place_status *b,
                     enum gt_top_order order)
{
    if (!a || !b || order == GT_TOP_BY_RANK)
        return order == GT_TOP_BY_RANK ? 0 : GT_COMPARE(!a, !b);
    const int by_growth = order == GT_TOP_BY_GROWTH ? GT_COMPARE(b->per_second, a->per_second) : 0;
    return by_growth ? by_growth : GT_COMPARE(b->held_bytes, a->held_bytes);
}

static int device_of(const struct gt_top_entry *entry)
{
    return entry->place ? entry->place->device : GT_NO_DEVICE;
}

static int by_choice(const void *left, const void *right, void *view)
{
    const struct gt_top_entry *const a = left, *const b = right;
    const struct gt_status *const s = &a->trace->status, *const t = &b->trace->status;
    const enum gt_top_order chosen = ((const struct gt_top_view *)view)->order;
    /* With one process on each GPU, sorting within the GPUs would change nothing. */
    int order = GT_COMPARE(section_of(a), section_of(b));
    order = order ? order : by_figure(a->place, b->place, chosen);
    order = order ? order : by_group(a, b);
    order = order ? order : GT_COMPARE(s->rank, t->rank);
    order = order ? order : GT_COMPARE(s->pid, t->pid);
    order = order ? order : GT_COMPARE(s->trace_id, t->trace_id);
    return order ? order : GT_COMPARE((unsigned)device_of(a), (unsigned)device_of(b));
}

/* Brings each GPU's entries together, at the place of the first of them. */
static void gather_groups(struct gt_top_tables *tables)
{
    struct gt_top_entry *const entries = tables->entries.items;
    for (size_t end = 1, next = 1; end < tables->entries.count; next++) {
        if (next == tables->entries.count) {
            next = end++;
        } else if (gt_top_is_same_group(&entries[end - 1], &entries[next])) {
            const struct gt_top_entry entry = entries[next];
            memmove(&entries[end + 1], &entries[end], (next - end) * sizeof entry);
            entries[end++] = entry;
        }
    }
}

static uint64_t key_of_entry(const struct gt_top_entry *entry)
{
    return gt_mix(entry->trace->status.trace_id, (uint64_t)device_of(entry)) | 1;
}

static uint64_t key_of_row(const struct gt_status_row *row)
{
    return gt_mix((uintptr_t)row->name, row->kind) | 1;
}

static void list_entries(struct gt_top_tables *tables, const struct gt_watched *trace)
{
    const size_t count = tables->entries.count;
    for (size_t i = 0; gt_watched_has_figures(trace) && i < trace->status.places.count; i++) {
        const struct gt_place_status *const place = &trace->status.places.items[i];
        if (place->device >= 0 || place->held_bytes + place->cached_bytes >= MIN_HOST_BYTES)
            GT_PUSH(&tables->entries, (struct gt_top_entry){ trace, place });
    }
    if (trace->has_status && tables->entries.count == count)
        GT_PUSH(&tables->entries, (struct gt_top_entry){ trace, NULL });
}

gt_status_rows gt_top_rows_of(const struct gt_top_view *view, const struct gt_top_entry *entry)
{
    gt_status_rows rows = { 0 };
    if (!entry || !entry->place)
        return rows;
    GT_EACH(row, &entry->place->rows[view->by])
        GT_PUSH(&rows, *row);
    if (view->order == GT_TOP_BY_GROWTH)
        GT_SORT(&rows, gt_status_rows_by_growth);
    return rows;
}

const struct gt_top_entry *gt_top_most_urgent(const struct gt_top_tables *tables)
{
    const struct gt_top_entry *worst = NULL;
    GT_EACH(entry, &tables->entries) {
        const double seconds = entry->place ? entry->place->seconds_until_full : -1;
        if (seconds >= 0 && !gt_top_has_ended(entry) &&
            (!worst || seconds < worst->place->seconds_until_full))
            worst = entry;
    }
    return worst;
}

struct gt_top_tables gt_top_tables_make(struct gt_top_view *view, const struct gt_watch *watch)
{
    struct gt_top_tables tables = { 0 };
    GT_EACH(trace, &watch->traces)
        list_entries(&tables, *trace);
    if (!tables.entries.count) {
        view->pane = GT_PANE_PROCESSES;
        return tables;
    }
    qsort_r(tables.entries.items, tables.entries.count, sizeof *tables.entry, by_choice, view);
    gather_groups(&tables);
    /* Until the user chooses, the lower pane shows the process that needs attention most. */
    const struct gt_top_entry *const worst = gt_top_most_urgent(&tables);
    size_t position = view->entry.key ? GT_MIN(view->entry.position, tables.entries.count - 1)
                      : worst         ? (size_t)(worst - tables.entries.items)
                                      : 0;
    GT_EACH(entry, &tables.entries) {
        if (key_of_entry(entry) == view->entry.key)
            position = (size_t)(entry - tables.entries.items);
    }
    tables.entry = &tables.entries.items[view->entry.position = position];
    if (view->entry.key && view->entry.key != key_of_entry(tables.entry)) {
        view->entry.key = key_of_entry(tables.entry);
        view->pane = GT_PANE_PROCESSES;
    }

    tables.rows = gt_top_rows_of(view, tables.entry);
    if (!tables.rows.count) {
        view->pane = GT_PANE_PROCESSES;
        return tables;
    }
    position = GT_MIN(view->row.position, tables.rows.count - 1);
    GT_EACH(row, &tables.rows) {
        if (key_of_row(row) == view->row.key)
            position = (size_t)(row - tables.rows.items);
    }
    tables.row = &tables.rows.items[view->row.position = position];
    if (view->pane == GT_PANE_STACK && view->row.key != key_of_row(tables.row))
        view->pane = GT_PANE_ROWS;
    return tables;
}

void gt_top_tables_release(struct gt_top_tables *tables)
{
    free(tables->entries.items);
    free(tables->rows.items);
}

gt_frames gt_top_frames_of(const struct gt_stack *stack)
{
    bool has_python = false;
    GT_EACH(frame, &stack->frames)
        has_python |= frame->is_python;
    gt_frames frames = { 0 };
    GT_EACH(frame, &stack->frames) {
        if (!has_python || frame->is_python || frame->owner == GT_OWNER_USER)
            GT_PUSH(&frames, *frame);
    }
    return frames;
}

static size_t moved(size_t position, long steps, size_t count)
{
    const long wanted = (long)position + steps;
    return wanted < 0 ? 0 : GT_MIN((size_t)wanted, count - 1);
}

void gt_top_move(struct gt_top_view *view, const struct gt_top_tables *tables, long steps)
{
    if (view->pane == GT_PANE_STACK) {
        const gt_frames frames = gt_top_frames_of(tables->row->stack);
        view->first_frame = moved(view->first_frame, steps, GT_MAX(frames.count, 1));
        free(frames.items);
    } else if (view->pane == GT_PANE_ROWS) {
        view->row.position = moved(view->row.position, steps, tables->rows.count);
        view->row.key = key_of_row(&tables->rows.items[view->row.position]);
    } else if (tables->entry) {
        view->entry.position = moved(view->entry.position, steps, tables->entries.count);
        view->entry.key = key_of_entry(&tables->entries.items[view->entry.position]);
        view->row = (struct gt_top_choice){ 0 };
    }
}

void gt_top_open(struct gt_top_view *view, const struct gt_top_tables *tables)
{
    if (!tables->row || view->pane == GT_PANE_STACK)
        return;
    view->entry.key = key_of_entry(tables->entry);
    view->row.key = key_of_row(tables->row);
    view->first_frame = 0;
    view->pane++;
}

void gt_top_go_back(struct gt_top_view *view)
{
    view->pane -= view->pane != GT_PANE_PROCESSES;
}

void gt_top_switch(struct gt_top_view *view, enum gt_by by)
{
    view->by = by;
    view->row = (struct gt_top_choice){ 0 };
    view->pane = GT_MIN(view->pane, GT_PANE_ROWS);
}
