/* One process as text. */
#include <inttypes.h>

#include "decoder/summary/text.h"
#include "trace/path.h"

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

static void print_shortage(FILE *out, const json_t *failure)
{
    const json_t *const tensors = json_object_get(failure, "tensors");
    if (!json_is_object(tensors))
        return;
    const struct gt_style style = gt_style_for(out);
    const uint64_t allocated = gt_number_in(tensors, "allocated_bytes"),
                   reserved = gt_number_in(tensors, "reserved_bytes");
    fprintf(out, "  %s%s%s\n  %s was reserved, with %s free", style.bold,
            gt_text_in(tensors, "explanation"), style.plain, gt_size_text(reserved),
            gt_size_text(reserved - GT_MIN(reserved, allocated)));
    if (json_is_integer(json_object_get(tensors, "largest_free_bytes")))
        fprintf(out, " (the largest piece %s)", SIZE(tensors, "largest_free_bytes"));
    fprintf(out, " and %s in tensors%s\n", gt_size_text(allocated), allocated ? ", from" : "");
    gt_print_holders(out, json_object_get(tensors, "lines"), MAX_ROWS);
}

void gt_print_failure(FILE *out, const json_t *failure)
{
    const struct gt_style style = gt_style_for(out);
    const bool is_fatal = json_is_true(json_object_get(failure, "fatal"));
    const json_t *const device = json_object_get(failure, "device"), *const callers =
                                                                         json_object_get(failure,
                                                                                         "callers");
    gt_print_heading(
        out, is_fatal ? style.red : style.yellow,
        gt_keepf("Out of memory at %s (%s): %s %s%s", TIME(failure, "time_ns"),
                 is_fatal ? "fatal" : "the program recovered", gt_text_in(failure, "api"),
                 gt_number_in(failure, "bytes") ? gt_keepf("asked for %s", SIZE(failure, "bytes"))
                                                : "failed",
                 json_is_true(json_object_get(failure, "on_host")) ? " of host memory"
                 : json_is_integer(device)
                     ? gt_keepf(" on device %d", (int)json_integer_value(device))
                     : ""));
    fprintf(out, "    %s%s%s\n", style.bold, gt_site_of(failure), style.plain);
    for (size_t i = 0; i < json_array_size(callers); i++)
        fprintf(out, "    %s\n", gt_printable(json_string_value(json_array_get(callers, i))));
    print_shortage(out, failure);
    fprintf(out, "  %s was held then%s\n", SIZE(failure, "held_bytes"),
            gt_number_in(failure, "held_bytes") ? ", by" : "");
    gt_print_holders(out, json_object_get(failure, "holders"), MAX_ROWS);
    print_libraries(out, json_object_get(failure, "libraries"));
    print_usage(out, json_object_get(failure, "driver"));
    const uint64_t earlier = gt_number_in(failure, "recovered") - !is_fatal;
    if (earlier)
        fprintf(out, "  the program had recovered from %s\n",
                gt_count_text(earlier, "earlier failure"));
}

static void print_device(FILE *out, const json_t *device, uint64_t duration_ns)
{
    const char *const name =
        *gt_text_in(device, "name")
            ? gt_keepf(" (%s, %s)", gt_text_in(device, "name"), SIZE(device, "total_bytes"))
            : "";
    gt_print_heading(out, gt_style_for(out).bold,
                     gt_keepf("Device %d%s: peak %s at %s", (int)gt_number_in(device, "device"),
                              name, SIZE(device, "peak_bytes"), TIME(device, "peak_time_ns")));
    gt_print_holders(out, json_object_get(device, "peak_holders"), MAX_ROWS);
    print_libraries(out, json_object_get(device, "peak_libraries"));
    gt_print_chart(out, json_object_get(device, "curve_bytes"), NULL,
                   gt_number_in(device, "peak_bytes"), duration_ns);
    print_usage(out, json_object_get(device, "driver"));
    const json_t *const jumps = json_object_get(device, "jumps");
    for (size_t i = 0; i < json_array_size(jumps) && i < MAX_ROWS; i++) {
        const json_t *const jump = json_array_get(jumps, i);
        fprintf(out, "    unattributed memory rose by %s at %s: %s\n", SIZE(jump, "bytes"),
                TIME(jump, "time_ns"), gt_text_in(jump, "cause"));
    }
}

static void print_tensors(FILE *out, const json_t *device, uint64_t duration_ns)
{
    const json_t *const tensors = json_object_get(device, "tensors");
    if (!json_is_object(tensors))
        return;
    gt_print_heading(out, gt_style_for(out).bold,
                     gt_keepf("Tensors on device %d: peak %s at %s; at most %s was reserved",
                              (int)gt_number_in(device, "device"), SIZE(tensors, "peak_bytes"),
                              TIME(tensors, "peak_time_ns"), SIZE(tensors, "peak_reserved_bytes")));
    gt_print_holders(out, json_object_get(tensors, "peak_lines"), MAX_ROWS);
    gt_print_chart(out, json_object_get(tensors, "allocated_curve_bytes"),
                   json_object_get(tensors, "reserved_curve_bytes"),
                   gt_number_in(tensors, "peak_reserved_bytes"), duration_ns);
    fprintf(out, "  █ allocated, last %s; ░ reserved, last %s\n", SIZE(tensors, "allocated_bytes"),
            SIZE(tensors, "reserved_bytes"));
}

static uint64_t bytes_of(const json_t *holders)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < json_array_size(holders); i++)
        bytes += gt_number_in(json_array_get(holders, i), "bytes");
    return bytes;
}

static void print_held(FILE *out, const json_t *summary)
{
    const bool has_at = json_is_integer(json_object_get(summary, "at_ns"));
    const bool has_since = json_is_integer(json_object_get(summary, "since_ns"));
    const json_t *const held = json_object_get(summary, "held");
    if (!has_at && !has_since && !json_array_size(held))
        return;

    gt_print_heading(out, gt_style_for(out).bold,
                     gt_keepf("%s %s: %s",
                              has_since ? gt_keepf("Allocated since %s and still held",
                                                   TIME(summary, "since_ns"))
                                        : "Held",
                              has_at ? gt_keepf("at %s", TIME(summary, "at_ns"))
                              : strcmp(gt_text_in(summary, "ended"), "running") ? "at the end"
                                                                                : "now",
                              gt_size_text(bytes_of(held))));
    const size_t limit = has_at || has_since ? MAX_HELD_ROWS : MAX_ROWS;
    gt_print_holders(out, held, limit);
    const json_t *const tensors = json_object_get(summary, "held_tensors");
    if (json_array_size(tensors))
        fprintf(out, "  and inside segments, %s of tensors\n", gt_size_text(bytes_of(tensors)));
    gt_print_holders(out, tensors, limit);
}

static void print_activity(FILE *out, const json_t *summary)
{
    const char *const bold = gt_style_for(out).bold;
    const json_t *const sites = json_object_get(summary, "busiest_sites"),
                        *const kernels = json_object_get(summary, "busiest_kernels");
    const json_t *const contexts = json_object_get(summary, "contexts");
    if (json_array_size(sites))
        gt_print_heading(out, bold, "Busiest sites, over the whole run");
    gt_print_busiest(out, sites);
    if (json_array_size(kernels))
        gt_print_heading(out, bold, "Busiest kernels");
    for (size_t i = 0; i < json_array_size(kernels) && i < MAX_ROWS; i++) {
        const json_t *const kernel = json_array_get(kernels, i);
        const bool has_run = gt_number_in(kernel, "runs");
        fprintf(out, "  %10s %20s  %s\n", has_run ? TIME(kernel, "gpu_ns") : "-",
                has_run ? COUNT(kernel, "runs", "run") : COUNT(kernel, "launches", "launch"),
                gt_abridged(gt_text_in(kernel, "name")));
    }
    if (json_array_size(contexts))
        gt_print_heading(out, bold, "Contexts");
    for (size_t i = 0; i < json_array_size(contexts) && i < MAX_HELD_ROWS; i++) {
        const json_t *const context = json_array_get(contexts, i);
        fprintf(out, "  device %d: %s, by thread %" PRIu64 " in %s\n",
                (int)gt_number_in(context, "device"),
                COUNT(context, "count", gt_keepf("%s context", gt_text_in(context, "type"))),
                gt_number_in(context, "tid"), gt_site_of(context));
    }
    gt_print_rest(out, contexts, MAX_HELD_ROWS, "more site");
}

static void print_coverage(FILE *out, const json_t *summary)
{
    const json_t *const coverage = json_object_get(summary, "coverage"), *const notes =
                                                                             json_object_get(
                                                                                 summary, "notes");
    gt_print_heading(out, gt_style_for(out).bold, "Coverage");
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

const char *gt_ending_text(const json_t *summary)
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
            gt_wall_time_text(gt_number_in(summary, "start_wall_ns")), gt_ending_text(summary),
            TIME(summary, "duration_ns"));
}

void gt_summary_print(FILE *out, json_t *summary)
{
    json_t *item;
    size_t i;
    print_process(out, summary);
    gt_print_ranges(out, json_object_get(summary, "ranges"));
    const bool has_window = json_is_integer(json_object_get(summary, "at_ns")) ||
                            json_is_integer(json_object_get(summary, "since_ns"));
    if (has_window)
        print_held(out, summary);
    if (json_is_object(json_object_get(summary, "out_of_memory")))
        gt_print_failure(out, json_object_get(summary, "out_of_memory"));
    json_array_foreach(json_object_get(summary, "devices"), i, item) {
        print_tensors(out, item, gt_number_in(summary, "duration_ns"));
        print_device(out, item, gt_number_in(summary, "duration_ns"));
    }
    if (!has_window)
        print_held(out, summary);
    print_activity(out, summary);
    print_coverage(out, summary);
}
