#include "decoder/output/top/lines.h"

#include <inttypes.h>

#include "decoder/base/text.h"

#define ALARM_SECONDS (2 * 3600) /* as in the alert rules that we ship */

struct column {
    const char *heading;
    int width;
    size_t needed_width; /* the column is dropped on a screen that is narrower than this */
};

static const struct column process_columns[] = {
    { "RANK", 4, 46 }, { "PID", 7, 0 },      { "HELD", 10, 0 },   { "CACHED", 10, 66 },
    { "GAP", 10, 78 }, { "GROWTH", 14, 56 }, { "FULL IN", 9, 0 },
};
static const struct column row_columns[] = { { "HELD", 10, 0 },
                                             { "BLOCKS", 7, 72 },
                                             { "GROWTH", 14, 56 } };

void gt_part_add(struct gt_part *part, enum gt_tone tone, const char *text)
{
    GT_PUSH(&part->lines, (struct gt_line){ gt_printable(text), tone, false });
}

/* With no cells, it gives the headings. */
static const char *table_line(const struct column *columns, size_t count, const char *const *cells,
                              const char *name, size_t width)
{
    const char *text = "";
    for (size_t i = 0; i < count; i++) {
        if (width >= columns[i].needed_width)
            text =
                gt_keepf("%s %*s", text, columns[i].width, cells ? cells[i] : columns[i].heading);
    }
    return gt_keepf(" %s  %s", text, name);
}

/* The mark shows the choice on a terminal that has no reverse video. */
static void choose_last(struct gt_part *part)
{
    struct gt_line *const line = &part->lines.items[part->lines.count - 1];
    line->is_chosen = true;
    line->text = gt_keepf(">%s", line->text + 1);
}

static const char *short_rate_text(double per_second)
{
    if (per_second <= 0)
        return "-";
    const char *const text = gt_replaced(gt_rate_text(per_second, true), " a second", "/s");
    return gt_replaced(gt_replaced(text, " a minute", "/min"), " an hour", "/h");
}

/* A forecast is not good to three digits, and the last ones would only flicker. */
static const char *rough_time_text(double seconds)
{
    return seconds < 0          ? "-"
           : seconds < 120      ? gt_keepf("%.0f s", seconds)
           : seconds < 7200     ? gt_keepf("%.0f min", seconds / 60)
           : seconds < 172800   ? gt_keepf("%.0f h", seconds / 3600)
           : seconds < 86400000 ? gt_keepf("%.0f days", seconds / 86400)
                                : "years";
}

static enum gt_tone tone_of(const struct gt_top_entry *entry)
{
    const struct gt_place_status *const place = entry->place;
    if (gt_top_has_ended(entry))
        return entry->trace->status.has_died_of_failure ? GT_TONE_ALARM : GT_TONE_DIM;
    if (place && place->seconds_until_full >= 0 && place->seconds_until_full < ALARM_SECONDS)
        return GT_TONE_ALARM;
    return place && place->per_second > 0 ? GT_TONE_WARNING : GT_TONE_PLAIN;
}

static const char *place_text(const struct gt_place_status *place)
{
    return place->device >= 0 ? gt_keepf("GPU %d", place->device) : "host memory";
}

static const char *heading_of(const struct gt_top_entry *entry)
{
    const struct gt_place_status *const place = entry->place;
    if (gt_top_has_ended(entry))
        return "Ended";
    if (!place || place->device < 0)
        return place ? "Host memory" : "No GPU in use yet";
    return gt_keepf("GPU %d on %s%s%s%s%s%s", place->device, entry->trace->status.host,
                    place->name ? ": " : "", place->name ? place->name : "",
                    place->total_bytes ? ", " : "",
                    place->total_bytes ? gt_size_text(place->total_bytes) : "",
                    place->sharing ? " shared with the host" : "");
}

static const char *at_site(const char *site)
{
    return site && *site ? gt_keepf(" at %s", site) : "";
}

static const char *state_text(const struct gt_status *status)
{
    if (status->has_died_of_failure)
        return gt_keepf(": ran out of memory%s", at_site(status->failure_site));
    if (status->ending == GT_END_CUT_SHORT)
        return ": killed";
    if (status->failures)
        return gt_keepf(": %s for lack of memory", gt_count_text(status->failures, "failure"));
    return status->has_holes ? ": events are missing" : "";
}

/* The driver's figure for a whole device includes other processes, so it shows no gap of ours. */
static const char *gap_text(const struct gt_place_status *place)
{
    return place->has_usage && place->usage.is_per_process
               ? gt_size_text(place->usage.unattributed_bytes)
               : "-";
}

static const char *process_line(const struct gt_top_entry *entry, size_t width)
{
    const struct gt_status *const status = &entry->trace->status;
    const struct gt_place_status *const place = entry->place;
    const bool is_running = place && !gt_top_has_ended(entry);
    const char *const cells[] = {
        status->rank >= 0 ? gt_keepf("%" PRId64, status->rank) : "-",
        gt_keepf("%" PRIu64, status->pid),
        place ? gt_size_text(place->held_bytes) : "-",
        place ? gt_size_text(place->cached_bytes) : "-",
        place ? gap_text(place) : "-",
        short_rate_text(place ? place->per_second : 0),
        rough_time_text(is_running ? place->seconds_until_full : -1),
    };
    const char *const name = gt_keepf(
        "%s%s%s", status->name, place && !is_running ? gt_keepf(", %s", place_text(place)) : "",
        state_text(status));
    return table_line(process_columns, GT_COUNT_OF(cells), cells, name, width);
}

struct gt_part gt_top_processes(const struct gt_top_tables *tables,
                                const struct gt_top_entry *chosen, size_t width)
{
    struct gt_part part = { .fixed_count = 1 };
    if (!tables->entries.count)
        return (struct gt_part){ 0 };
    gt_part_add(&part, GT_TONE_DIM,
                table_line(process_columns, GT_COUNT_OF(process_columns), NULL, "PROGRAM", width));
    GT_EACH(entry, &tables->entries) {
        if (entry == tables->entries.items || !gt_top_is_same_group(entry - 1, entry))
            gt_part_add(&part, GT_TONE_HEADING, heading_of(entry));
        gt_part_add(&part, tone_of(entry), process_line(entry, width));
        if (entry == chosen)
            choose_last(&part);
    }
    return part;
}

static const char *row_name(const struct gt_status_row *row)
{
    return row->kind && row->kind != GT_DEVICE && row->kind != GT_TENSOR
               ? gt_keepf("%s [%s]", row->name, gt_kind_word(row->kind))
               : row->name;
}

struct gt_part gt_top_rows(const struct gt_top_view *view, const struct gt_top_entry *entry,
                           const gt_status_rows *rows, const struct gt_status_row *chosen,
                           size_t width)
{
    static const char *const headings[] = {
        [GT_BY_SITE] = "LINE", [GT_BY_CATEGORY] = "CATEGORY", [GT_BY_MODULE] = "MODULE"
    };
    struct gt_part part = { 0 };
    if (!entry)
        return part;
    const struct gt_status *const status = &entry->trace->status;
    gt_part_add(&part, GT_TONE_HEADING,
                entry->place ? gt_keepf("%s, %s", status->label, place_text(entry->place))
                             : status->label);
    const struct gt_status_row *const fastest = entry->place ? gt_fastest_line(entry->place) : NULL;
    if (fastest)
        gt_part_add(&part, tone_of(entry),
                    gt_keepf("  growing: %s, by %s", fastest->name,
                             gt_rate_text(fastest->per_second, true)));
    if (status->failures)
        gt_part_add(&part, GT_TONE_ALARM,
                    gt_keepf("  ran out of memory%s", at_site(status->failure_site)));
    if (rows->count)
        gt_part_add(
            &part, GT_TONE_DIM,
            table_line(row_columns, GT_COUNT_OF(row_columns), NULL, headings[view->by], width));
    else if (gt_top_has_ended(entry))
        gt_part_add(&part, GT_TONE_PLAIN,
                    gt_keepf("  for its report: gputrace summary %s", entry->trace->quoted_path));
    else
        gt_part_add(&part, GT_TONE_PLAIN, "  it holds nothing");
    part.fixed_count = part.lines.count;
    GT_EACH(row, rows) {
        const char *const cells[] = { gt_size_text(row->held.bytes),
                                      gt_keepf("%" PRIu64, row->held.blocks),
                                      short_rate_text(row->per_second) };
        gt_part_add(&part, row->per_second > 0 ? GT_TONE_WARNING : GT_TONE_PLAIN,
                    table_line(row_columns, GT_COUNT_OF(cells), cells, row_name(row), width));
        if (row == chosen)
            choose_last(&part);
    }
    return part;
}

struct gt_part gt_top_stack(const struct gt_status_row *row, size_t first_frame)
{
    const gt_frames frames = gt_top_frames_of(row->stack);
    struct gt_part part = { .fixed_count = 2 };
    gt_part_add(&part, GT_TONE_HEADING,
                gt_keepf("%s in %s: %s", gt_size_text(row->held.bytes),
                         gt_count_text(row->held.blocks, "block"), row_name(row)));
    gt_part_add(&part, GT_TONE_DIM,
                !frames.count ? "It was recorded with no stack."
                              : gt_keepf("Its %s stack has %s, innermost first:",
                                         row->per_second > 0 ? "fastest-growing" : "largest",
                                         gt_count_text(frames.count, "frame")));
    for (size_t i = first_frame; i < frames.count; i++) {
        const struct gt_frame *const frame = &frames.items[i];
        gt_part_add(&part, frame->owner == GT_OWNER_USER ? GT_TONE_HEADING : GT_TONE_PLAIN,
                    gt_keepf("%4zu  %s", i + 1, gt_frame_text(frame)));
    }
    free(frames.items);
    return part;
}

static void add_worst(struct gt_part *part, const struct gt_top_tables *tables)
{
    const struct gt_top_entry *const worst = gt_top_most_urgent(tables);
    if (worst)
        gt_part_add(part, tone_of(worst),
                    gt_keepf("%s fills GPU %d in %s", worst->trace->status.label,
                             worst->place->device,
                             rough_time_text(worst->place->seconds_until_full)));
}

struct gt_part gt_top_title(const struct gt_top_tables *tables, const struct gt_watch *watch)
{
    uint64_t running = 0, ended = 0;
    GT_EACH(trace, &watch->traces) {
        if ((*trace)->has_status)
            ++*((*trace)->status.ending == GT_END_NOT_YET ? &running : &ended);
    }
    struct gt_part part = { 0 };
    gt_part_add(&part, GT_TONE_HEADING,
                gt_keepf("gputrace top: %s running%s%s%s",
                         running ? gt_count_text(running, "process") : "no traced process is",
                         ended ? gt_keepf(", %" PRIu64 " ended", ended) : "",
                         watch->old_count ? gt_keepf(", %zu ended earlier", watch->old_count) : "",
                         watch->waiting_count
                             ? gt_keepf(", %zu still to read", watch->waiting_count)
                             : ""));
    add_worst(&part, tables);
    if (!tables->entries.count && !watch->waiting_count && !watch->path_count)
        gt_part_add(&part, GT_TONE_PLAIN, "To start one: gputrace run -- python train.py");
    return part;
}

struct gt_part gt_top_problems(const struct gt_watch *watch)
{
    struct gt_part part = { 0 };
    gt_texts problems = gt_watch_problems(watch);
    GT_EACH(problem, &problems)
        gt_part_add(&part, GT_TONE_WARNING, *problem);
    free(problems.items);
    return part;
}
