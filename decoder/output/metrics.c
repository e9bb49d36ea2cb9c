#include "decoder/output/metrics.h"

#include <inttypes.h>

#include "decoder/base/ranking.h"
#include "decoder/base/text.h"

#define OTHER_SITES "(other)"

/* Without the prefix "gputrace_". Those that end in "_total" are counters. */
#define METRICS(X) \
    X(process_running, "1 while the process runs, and 0 once it has ended.") \
    X(process_info, "The path of the process's trace.") \
    X(live_bytes, "Memory that the process has from CUDA. Tensors lie within it.") \
    X(tensor_bytes, \
      "Memory in the tensors, or the pool's blocks, that an allocator has handed out.") \
    X(held_bytes, "Memory in use: what is live, with tensors in place of their segments.") \
    X(cached_bytes, "Memory that an allocator or one of CUDA's pools keeps free for reuse.") \
    X(peak_bytes, "The most memory that was live on the device at once.") \
    X(device_size_bytes, "All the memory that the device has.") \
    X(driver_used_bytes, "The driver's figure, for the process or for the whole device.") \
    X(driver_gap_bytes, "The part of the driver's figure that is neither held nor cached.") \
    X(site_live_bytes, "Memory that a line of code holds.") \
    X(growth_bytes_per_second, "How fast a growing line of code gains memory.") \
    X(seconds_until_full, "When the device will be full, if any line is growing on it.") \
    X(allocations_total, "Allocations that succeeded.") \
    X(launches_total, "Launches of kernels and graphs.") \
    X(out_of_memory_total, "Requests that failed for lack of memory.") \
    X(out_of_memory_info, "The line of the last such request, and whether it ended the process.") \
    X(lost_events_total, "Events that are known to be missing from the trace.") \
    X(trace_incomplete, \
      "1 if the trace is damaged or lacks events, so that figures may be wrong.") \
    X(traces, "How many traces are running, have ended lately, are older, or cannot be read.")

#define AS_CONSTANT(name, help) M_##name,
enum metric { METRICS(AS_CONSTANT) METRIC_COUNT };

#define AS_ROW(name, help) { #name, help },
static const struct {
    const char *name, *help;
} metrics[] = { METRICS(AS_ROW) };

/* The format wants all the series of a metric together, so each metric collects its own. */
struct page {
    struct gt_capture of[METRIC_COUNT];
    size_t max_sites;
};

/* Adds to a list of labels. Control characters are escaped as in reports, so no newline is left. */
static const char *with(const char *labels, const char *name, const char *value)
{
    value = gt_replaced(gt_replaced(gt_printable(value), "\\", "\\\\"), "\"", "\\\"");
    return gt_keepf("%s%s%s=\"%s\"", labels, *labels ? "," : "", name, value);
}

static void put(struct page *page, enum metric metric, const char *labels, uint64_t value)
{
    fprintf(page->of[metric].stream, "gputrace_%s{%s} %" PRIu64 "\n", metrics[metric].name, labels,
            value);
}

static void put_real(struct page *page, enum metric metric, const char *labels, double value)
{
    fprintf(page->of[metric].stream, "gputrace_%s{%s} %.9g\n", metrics[metric].name, labels, value);
}

static void put_site(struct page *page, const char *place, const struct gt_status_row *row)
{
    const char *const labels =
        with(with(place, "kind", row->kind ? gt_kind_word(row->kind) : ""), "site", row->name);
    put(page, M_site_live_bytes, labels, row->held.bytes);
    if (row->per_second > 0)
        put_real(page, M_growth_bytes_per_second, labels, row->per_second);
}

/* Two names can be the same once they are made printable, and no series may appear twice. */
static gt_status_rows distinct_rows(const gt_status_rows *all)
{
    gt_status_rows rows = { 0 };
    struct gt_table positions = { 0 };
    GT_EACH(row, all) {
        const size_t position =
            gt_position_of(&positions, gt_mix(row->kind, (uintptr_t)gt_printable(row->name)));
        if (position >= rows.count)
            GT_PUSH(&rows, (struct gt_status_row){ .name = row->name, .kind = row->kind });
        gt_amount_add(&rows.items[position].held, row->held);
        rows.items[position].per_second += row->per_second;
    }
    gt_table_clear(&positions, NULL);
    return rows;
}

/* The fastest-growing lines get up to half of the series, however small they still are. */
static void put_sites(struct page *page, const char *labels, const struct gt_place_status *place)
{
    gt_status_rows rows = distinct_rows(&place->rows[GT_BY_SITE]);
    GT_SORT(&rows, gt_status_rows_by_growth);
    size_t growing = 0;
    while (growing < GT_MIN(rows.count, (page->max_sites + 1) / 2) &&
           rows.items[growing].per_second > 0)
        growing++;
    if (rows.count)
        GT_RANK(&((gt_status_rows){ .items = rows.items + growing, .count = rows.count - growing }),
                held.bytes);
    struct gt_status_row rest = { .name = OTHER_SITES };
    GT_EACH(row, &rows) {
        if (row < rows.items + page->max_sites) {
            put_site(page, labels, row);
        } else {
            gt_amount_add(&rest.held, row->held);
            rest.per_second += row->per_second;
        }
    }
    if (rows.count > page->max_sites)
        put_site(page, labels, &rest);
    free(rows.items);
}

static void put_place(struct page *page, const char *process, const struct gt_place_status *place)
{
    const char *const labels =
        with(process, "device", place->device >= 0 ? gt_keepf("%d", place->device) : "");
    for (unsigned kind = 0; kind < GT_KIND_COUNT; kind++) {
        if (place->live_bytes[kind] || (kind == GT_DEVICE && place->device >= 0))
            put(page, M_live_bytes, with(labels, "kind", gt_kind_word(kind)),
                place->live_bytes[kind]);
    }
    put(page, M_tensor_bytes, labels, place->tensor_bytes);
    put(page, M_held_bytes, labels, place->held_bytes);
    put(page, M_cached_bytes, labels, place->cached_bytes);
    if (place->device >= 0)
        put(page, M_peak_bytes, labels, place->peak_bytes);
    if (place->total_bytes)
        put(page, M_device_size_bytes, with(labels, "uuid", place->uuid ? place->uuid : ""),
            place->total_bytes);
    if (place->has_usage) {
        const char *const scoped =
            with(labels, "scope", place->usage.is_per_process ? "process" : "device");
        put(page, M_driver_used_bytes, scoped, place->usage.used_bytes);
        put(page, M_driver_gap_bytes, scoped, place->usage.unattributed_bytes);
    }
    if (place->seconds_until_full >= 0)
        put_real(page, M_seconds_until_full, labels, place->seconds_until_full);
    put_sites(page, labels, place);
}

/* A restarted container can have the same host, rank and pid as before, but not the same trace. */
static const char *labels_of(const struct gt_status *status)
{
    const char *labels = with("", "host", status->host);
    labels = with(labels, "rank", status->rank >= 0 ? gt_keepf("%" PRId64, status->rank) : "");
    labels = with(labels, "pid", gt_keepf("%" PRIu64, status->pid));
    labels = with(labels, "program", status->program);
    labels = with(labels, "run", status->run_id ? gt_keepf("%016" PRIx64, status->run_id) : "");
    return with(labels, "trace_id", gt_keepf("%016" PRIx64, status->trace_id));
}

static void put_process(struct page *page, const struct gt_watched *trace)
{
    const struct gt_status *const status = &trace->status;
    const char *const labels = labels_of(status);
    put(page, M_process_running, labels, status->ending == GT_END_NOT_YET);
    put(page, M_process_info, with(labels, "trace", trace->path), 1);
    put(page, M_allocations_total, labels, status->allocations);
    put(page, M_launches_total, labels, status->launches);
    put(page, M_out_of_memory_total, labels, status->failures);
    if (status->failure_site)
        put(page, M_out_of_memory_info,
            with(with(labels, "site", status->failure_site), "fatal",
                 status->has_died_of_failure ? "true" : "false"),
            1);
    put(page, M_lost_events_total, labels, status->lost_events);
    put(page, M_trace_incomplete, labels, status->has_holes);
    for (size_t i = 0; gt_watched_has_figures(trace) && i < status->places.count; i++)
        put_place(page, labels, &status->places.items[i]);
}

void gt_metrics_print(FILE *out, const struct gt_watch *watch, size_t max_sites)
{
    struct page page = { .max_sites = max_sites };
    for (size_t i = 0; i < METRIC_COUNT; i++)
        gt_capture_begin(&page.of[i]);
    uint64_t running = 0, ended = 0, unreadable = watch->problems.count;
    GT_EACH(each, &watch->traces) {
        const struct gt_watched *const trace = *each;
        unreadable += trace->problem && !trace->has_status;
        if (!trace->has_status)
            continue;
        ++*(trace->status.ending == GT_END_NOT_YET ? &running : &ended);
        put_process(&page, trace);
    }
    put(&page, M_traces, with("", "state", "running"), running);
    put(&page, M_traces, with("", "state", "ended"), ended);
    put(&page, M_traces, with("", "state", "old"), watch->old_count);
    put(&page, M_traces, with("", "state", "unreadable"), unreadable);
    for (size_t i = 0; i < METRIC_COUNT; i++) {
        const char *const name = metrics[i].name, *const series = gt_capture_end(&page.of[i]);
        if (*series)
            fprintf(out, "# HELP gputrace_%s %s\n# TYPE gputrace_%s %s\n%s", name, metrics[i].help,
                    name, gt_wildcard_matches("*_total", name) ? "counter" : "gauge", series);
    }
}
