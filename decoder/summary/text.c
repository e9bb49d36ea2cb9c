#include <inttypes.h>

#include "decoder/base/text.h"
#include "decoder/summary/summary.h"
#include "trace/path.h"

#define MAX_ROWS 5
#define MAX_HELD_ROWS 20
#define CHART_ROWS 4
#define CHART_COLUMNS 64

#define SIZE(object, key) gt_size_text(gt_number_in(object, key))
#define TIME(object, key) gt_duration_text(gt_number_in(object, key))
#define COUNT(object, key, noun) gt_count_text(gt_number_in(object, key), noun)

static void heading(FILE *out, const char *colour, const char *text)
{
    fprintf(out, "\n%s%s%s\n", colour, text, gt_style_for(out).plain);
}

static const char *site_of(const json_t *holder)
{
    return *gt_text_in(holder, "site") ? gt_text_in(holder, "site") : "(no stack)";
}

static void print_rest(FILE *out, const json_t *rows, size_t limit, const char *noun)
{
    if (json_array_size(rows) > limit)
        fprintf(out, "  ... and %s\n", gt_count_text(json_array_size(rows) - limit, noun));
}

/* Sites that share a wrapper around the allocator differ only further up. */
static const char *with_caller(const json_t *holders, size_t index)
{
    const json_t *const holder = json_array_get(holders, index);
    bool is_shared = false;
    for (size_t i = 0; i < json_array_size(holders) && i < MAX_HELD_ROWS; i++)
        is_shared |= i != index && site_of(json_array_get(holders, i)) == site_of(holder);
    const char *const caller =
        json_string_value(json_array_get(json_object_get(holder, "callers"), 0));
    return is_shared && caller ? gt_keepf("%s <- %s", site_of(holder), gt_printable(caller))
                               : site_of(holder);
}

static void print_holders(FILE *out, const json_t *holders, size_t limit)
{
    for (size_t i = 0; i < json_array_size(holders) && i < limit; i++) {
        const json_t *const holder = json_array_get(holders, i);
        fprintf(out, "  %10s %14s  %-8s %s\n", SIZE(holder, "bytes"),
                COUNT(holder, "blocks", "block"), gt_text_in(holder, "kind"),
                with_caller(holders, i));
    }
    print_rest(out, holders, limit, "more site");
}

static void print_libraries(FILE *out, const json_t *libraries)
{
    for (size_t i = 0; i < json_array_size(libraries) && i < MAX_ROWS; i++)
        fprintf(out, "%s%s %s",
                i ? ", " : "  by library: ", gt_text_in(json_array_get(libraries, i), "library"),
                SIZE(json_array_get(libraries, i), "bytes"));
    if (json_array_size(libraries))
        fputc('\n', out);
}

static void print_usage(FILE *out, const json_t *usage)
{
    if (!json_is_object(usage))
        return;
    const bool is_device_wide = !strcmp(gt_text_in(usage, "scope"), "device");
    fprintf(out, "  the driver counts %s%s: %s traced, %s cached in pools, %s unattributed\n",
            SIZE(usage, "used_bytes"),
            is_device_wide ? " device-wide, other processes included" : "",
            SIZE(usage, "traced_bytes"), SIZE(usage, "pool_cached_bytes"),
            SIZE(usage, "unattributed_bytes"));
    if (gt_number_in(usage, "other_process_bytes"))
        fprintf(out, "  other processes hold %s of this GPU\n", SIZE(usage, "other_process_bytes"));
}

static void print_failure(FILE *out, const json_t *failure)
{
    const struct gt_style style = gt_style_for(out);
    const bool is_fatal = json_is_true(json_object_get(failure, "fatal"));
    const json_t *const device = json_object_get(failure, "device"), *const callers =
                                                                         json_object_get(failure,
                                                                                         "callers");
    heading(out, is_fatal ? style.red : style.yellow,
            gt_keepf("Out of memory at %s (%s): %s %s%s", TIME(failure, "time_ns"),
                     is_fatal ? "fatal" : "the program recovered", gt_text_in(failure, "api"),
                     gt_number_in(failure, "bytes")
                         ? gt_keepf("asked for %s", SIZE(failure, "bytes"))
                         : "failed",
                     json_is_true(json_object_get(failure, "on_host")) ? " of host memory"
                     : json_is_integer(device)
                         ? gt_keepf(" on device %d", (int)json_integer_value(device))
                         : ""));
    fprintf(out, "    %s%s%s\n", style.bold, site_of(failure), style.plain);
    for (size_t i = 0; i < json_array_size(callers); i++)
        fprintf(out, "    %s\n", gt_printable(json_string_value(json_array_get(callers, i))));
    fprintf(out, "  %s was held then%s\n", SIZE(failure, "held_bytes"),
            gt_number_in(failure, "held_bytes") ? ", by" : "");
    print_holders(out, json_object_get(failure, "holders"), MAX_ROWS);
    print_libraries(out, json_object_get(failure, "libraries"));
    print_usage(out, json_object_get(failure, "driver"));
    const uint64_t earlier = gt_number_in(failure, "recovered") - !is_fatal;
    if (earlier)
        fprintf(out, "  the program had recovered from %s\n",
                gt_count_text(earlier, "earlier failure"));
}

static void print_chart(FILE *out, const json_t *device, uint64_t duration_ns)
{
    static const char *const eighths[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
    const json_t *const curve = json_object_get(device, "curve_bytes");
    const size_t count = json_array_size(curve);
    const double peak = (double)gt_number_in(device, "peak_bytes");
    for (int row = CHART_ROWS - 1; row >= 0; row--) {
        fprintf(out, "  %10s |", row == CHART_ROWS - 1 ? SIZE(device, "peak_bytes") : "");
        for (size_t column = 0; column < CHART_COLUMNS; column++) {
            /* The most in each column, so that the peak always shows. */
            size_t i = column * count / CHART_COLUMNS;
            double most = 0;
            do
                most = GT_MAX(most, (double)(uint64_t)json_integer_value(json_array_get(curve, i)));
            while (++i < (column + 1) * count / CHART_COLUMNS);
            const int level = (int)(GT_MIN(most / peak, 1) * 8 * CHART_ROWS + 0.99) - 8 * row;
            fputs(eighths[level < 0 ? 0 : GT_MIN(level, 8)], out);
        }
        fputc('\n', out);
    }
    fprintf(out, "  %10s  0%*s\n", "", CHART_COLUMNS - 1, gt_duration_text(duration_ns));
}

static void print_device(FILE *out, const json_t *device, uint64_t duration_ns)
{
    const char *const name =
        *gt_text_in(device, "name")
            ? gt_keepf(" (%s, %s)", gt_text_in(device, "name"), SIZE(device, "total_bytes"))
            : "";
    heading(out, gt_style_for(out).bold,
            gt_keepf("Device %d%s: peak %s at %s", (int)gt_number_in(device, "device"), name,
                     SIZE(device, "peak_bytes"), TIME(device, "peak_time_ns")));
    print_holders(out, json_object_get(device, "peak_holders"), MAX_ROWS);
    print_libraries(out, json_object_get(device, "peak_libraries"));
    if (gt_number_in(device, "peak_bytes"))
        print_chart(out, device, duration_ns);
    print_usage(out, json_object_get(device, "driver"));
    const json_t *const jumps = json_object_get(device, "jumps");
    for (size_t i = 0; i < json_array_size(jumps) && i < MAX_ROWS; i++) {
        const json_t *const jump = json_array_get(jumps, i);
        fprintf(out, "    unattributed memory rose by %s at %s: %s\n", SIZE(jump, "bytes"),
                TIME(jump, "time_ns"), gt_text_in(jump, "cause"));
    }
}

static void print_held(FILE *out, const json_t *summary)
{
    const bool has_at = json_is_integer(json_object_get(summary, "at_ns"));
    const bool has_since = json_is_integer(json_object_get(summary, "since_ns"));
    const json_t *const held = json_object_get(summary, "held");
    if (!has_at && !has_since && !json_array_size(held))
        return;
    uint64_t bytes = 0;
    for (size_t i = 0; i < json_array_size(held); i++)
        bytes += gt_number_in(json_array_get(held, i), "bytes");
    heading(out, gt_style_for(out).bold,
            gt_keepf("%s %s: %s",
                     has_since
                         ? gt_keepf("Allocated since %s and still held", TIME(summary, "since_ns"))
                         : "Held",
                     has_at ? gt_keepf("at %s", TIME(summary, "at_ns"))
                     : strcmp(gt_text_in(summary, "ended"), "running") ? "at the end"
                                                                       : "now",
                     gt_size_text(bytes)));
    print_holders(out, held, has_at || has_since ? MAX_HELD_ROWS : MAX_ROWS);
}

static void print_activity(FILE *out, const json_t *summary)
{
    const char *const bold = gt_style_for(out).bold;
    const json_t *const sites = json_object_get(summary, "busiest_sites"),
                        *const kernels = json_object_get(summary, "busiest_kernels");
    const json_t *const contexts = json_object_get(summary, "contexts");
    if (json_array_size(sites))
        heading(out, bold, "Busiest sites, over the whole run");
    for (size_t i = 0; i < json_array_size(sites) && i < MAX_ROWS; i++)
        fprintf(out, "  %10s %20s  %s\n", SIZE(json_array_get(sites, i), "bytes"),
                COUNT(json_array_get(sites, i), "blocks", "allocation"), with_caller(sites, i));
    if (json_array_size(kernels))
        heading(out, bold, "Busiest kernels");
    for (size_t i = 0; i < json_array_size(kernels) && i < MAX_ROWS; i++) {
        const json_t *const kernel = json_array_get(kernels, i);
        const bool has_run = gt_number_in(kernel, "runs");
        fprintf(out, "  %10s %20s  %s\n", has_run ? TIME(kernel, "gpu_ns") : "-",
                has_run ? COUNT(kernel, "runs", "run") : COUNT(kernel, "launches", "launch"),
                gt_abridged(gt_text_in(kernel, "name")));
    }
    if (json_array_size(contexts))
        heading(out, bold, "Contexts");
    for (size_t i = 0; i < json_array_size(contexts) && i < MAX_HELD_ROWS; i++) {
        const json_t *const context = json_array_get(contexts, i);
        fprintf(out, "  device %d: %s, by thread %" PRIu64 " in %s\n",
                (int)gt_number_in(context, "device"),
                COUNT(context, "count", gt_keepf("%s context", gt_text_in(context, "type"))),
                gt_number_in(context, "tid"), site_of(context));
    }
    print_rest(out, contexts, MAX_HELD_ROWS, "more site");
}

static void print_coverage(FILE *out, const json_t *summary)
{
    const json_t *const coverage = json_object_get(summary, "coverage"), *const notes =
                                                                             json_object_get(
                                                                                 summary, "notes");
    heading(out, gt_style_for(out).bold, "Coverage");
    fprintf(out, "  the hooks saw %s; ", COUNT(coverage, "hooked_calls", "call"));
    if (json_is_true(json_object_get(coverage, "cupti")))
        fprintf(out, "CUPTI saw %" PRIu64 " more that went round them, and timed %s for %s\n",
                gt_number_in(coverage, "witnessed_calls"), COUNT(coverage, "kernels", "kernel"),
                COUNT(coverage, "launches", "launch"));
    else
        fputs("without CUPTI, calls that go round them cannot be seen\n", out);
    if (gt_number_in(coverage, "cupti_buffer_cap_bytes"))
        fprintf(out, "  CUPTI's own GPU buffers are capped at %s for each context\n",
                SIZE(coverage, "cupti_buffer_cap_bytes"));
    for (size_t i = 0; i < json_array_size(notes); i++)
        fprintf(out, "  note: %s\n", gt_printable(json_string_value(json_array_get(notes, i))));
}

static const char *ending_text(const json_t *summary)
{
    const char *const ended = gt_text_in(summary, "ended");
    const int status = (int)gt_number_in(summary, "exit_status");
    if (!strcmp(ended, "exit") || !strcmp(ended, "quit"))
        return gt_keepf("exited with status %d%s after", status,
                        *ended == 'q' ? ", by _exit," : "");
    return !strcmp(ended, "exec")      ? "was replaced by exec after"
           : !strcmp(ended, "running") ? "still running after"
                                       : "was killed or crashed (the trace is cut short) after";
}

static void print_process(FILE *out, json_t *summary)
{
    const struct gt_style style = gt_style_for(out);
    json_t *item;
    size_t i;
    if (!gt_number_in(summary, "pid")) {
        fprintf(out, "%s lacks its beginning, which describes the process\n",
                gt_text_in(summary, "trace"));
        return;
    }
    fputs(style.bold, out);
    json_array_foreach(json_object_get(summary, "command"), i, item) {
        char *const word = gt_checked(gt_path_quoted(json_string_value(item)));
        fprintf(out, "%s%s", i ? " " : "", gt_printable(word));
        free(word);
    }
    const json_t *const rank = json_object_get(summary, "rank");
    fprintf(out, "%s\n%spid %" PRIu64 " on %s, began %s, %s %s\n", style.plain,
            json_is_integer(rank) ? gt_keepf("rank %d, ", (int)json_integer_value(rank)) : "",
            gt_number_in(summary, "pid"), gt_text_in(summary, "host"),
            gt_wall_time_text(gt_number_in(summary, "start_wall_ns")), ending_text(summary),
            TIME(summary, "duration_ns"));
}

void gt_summary_print(FILE *out, json_t *summary)
{
    json_t *item;
    size_t i;
    print_process(out, summary);
    const bool has_window = json_is_integer(json_object_get(summary, "at_ns")) ||
                            json_is_integer(json_object_get(summary, "since_ns"));
    if (has_window)
        print_held(out, summary);
    if (json_is_object(json_object_get(summary, "out_of_memory")))
        print_failure(out, json_object_get(summary, "out_of_memory"));
    json_array_foreach(json_object_get(summary, "devices"), i, item)
        print_device(out, item, gt_number_in(summary, "duration_ns"));
    if (!has_window)
        print_held(out, summary);
    print_activity(out, summary);
    print_coverage(out, summary);
}

static const char *names_of(const json_t *merged)
{
    const json_t *const names = json_object_get(merged, "processes");
    const char *text = "";
    for (size_t i = 0; i < json_array_size(names) && i < 4; i++)
        text = gt_keepf("%s%s%s", text, i ? ", " : "",
                        gt_printable(json_string_value(json_array_get(names, i))));
    return json_array_size(names) > 4
               ? gt_keepf("%s and %zu more", text, json_array_size(names) - 4)
               : text;
}

void gt_summary_print_job(FILE *out, json_t *job)
{
    const struct gt_style style = gt_style_for(out);
    const json_t *const processes = json_object_get(job, "processes"), *const gpus =
                                                                           json_object_get(job,
                                                                                           "gpus");
    const json_t *const sites = json_object_get(job, "peak_sites");
    json_t *const first = json_array_get(processes, 0);
    const bool has_fatal =
        json_is_true(json_object_get(json_object_get(first, "out_of_memory"), "fatal"));
    fprintf(out, "%s%s on %s%s\n", style.bold, gt_count_text(json_array_size(processes), "process"),
            gt_count_text(json_array_size(gpus), "GPU"), style.plain);
    if (has_fatal) {
        fprintf(out, "%s was the first to run out of memory\n", gt_text_in(first, "label"));
        print_failure(out, json_object_get(first, "out_of_memory"));
    }
    if (*gt_text_in(job, "odd_one"))
        fprintf(out, "%s\n", gt_text_in(job, "odd_one"));

    heading(out, style.bold, "Held at the processes' peaks");
    for (size_t i = 0; i < json_array_size(sites) && i < 2UL * MAX_ROWS; i++)
        fprintf(out, "  %10s  %s\n              in %s\n", SIZE(json_array_get(sites, i), "bytes"),
                site_of(json_array_get(sites, i)), names_of(json_array_get(sites, i)));
    heading(out, style.bold, "GPUs, with the sum of their processes' peaks");
    for (size_t i = 0; i < json_array_size(gpus) && i < MAX_HELD_ROWS; i++) {
        const json_t *const gpu = json_array_get(gpus, i);
        fprintf(out, "  %10s of %s  %s: %s\n", SIZE(gpu, "sum_of_peaks_bytes"),
                SIZE(gpu, "total_bytes"), gt_text_in(gpu, "uuid"), names_of(gpu));
    }
    print_rest(out, gpus, MAX_HELD_ROWS, "more GPU");
    heading(out, style.bold, "Processes, by peak");
    for (size_t i = 0; i < json_array_size(processes) && i < MAX_HELD_ROWS; i++) {
        const json_t *const process = json_array_get(processes, i);
        fprintf(out, "  %10s  %s %s %s\n", SIZE(process, "peak_bytes"),
                gt_text_in(process, "label"), ending_text(process), TIME(process, "duration_ns"));
    }
    print_rest(out, processes, MAX_HELD_ROWS, "more process");
    fprintf(out, "\nIn full, %s (%s):\n", gt_text_in(first, "label"), gt_text_in(first, "trace"));
    if (has_fatal)
        json_object_set_new(first, "out_of_memory", json_null());
    gt_summary_print(out, first);
}
