/* The summary of one process, as text. */
#include "decoder/output/summary/text.h"

#include <inttypes.h>

#include "decoder/output/tensors.h"
#include "trace/format/path.h"

static const char *peak_text(const struct gt_peak *peak)
{
    return gt_keepf("peak %s at %s", gt_size_text(peak->bytes), gt_duration_text(peak->time_ns));
}

static void print_peak(FILE *out, const char *title, const struct gt_peak *peak)
{
    if (!peak->is_known)
        return;
    gt_print_heading(
        out, gt_style_for(out).bold,
        gt_keepf("%s: %s", title, peak->bytes ? peak_text(peak) : "no memory was allocated"));
    gt_print_holders(out, &peak->holders, SHORT_TABLE_ROWS);
    gt_print_libraries(out, &peak->holders);
}

static void print_device(FILE *out, const struct gt_device_summary *device, uint64_t duration_ns)
{
    const char *const name =
        device->name && *device->name
            ? gt_keepf(" (%s, %s)", gt_printable(device->name), gt_size_text(device->total_bytes))
            : "";
    print_peak(out, gt_keepf("Device %d%s", device->index, name), &device->peak);
    gt_print_chart(out, &device->curve, NULL, device->peak.bytes, duration_ns);
    if (device->has_usage)
        gt_print_usage(out, &device->usage);
    if (device->sharing)
        fprintf(out, "  %s\n", gt_sharing_text(device->sharing));
    for (size_t i = 0; i < device->jumps.count && i < SHORT_TABLE_ROWS; i++) {
        const struct gt_jump_summary *const each = &device->jumps.items[i];
        fprintf(out, "    unattributed memory rose by %s at %s: %s\n",
                gt_size_text(each->jump.bytes), gt_duration_text(each->jump.time_ns),
                gt_printable(gt_jump_cause_text(each)));
    }
}

static void print_tensors(FILE *out, const struct gt_device_summary *device, uint64_t duration_ns)
{
    if (!device->tensors.is_known)
        return;
    gt_print_heading(out, gt_style_for(out).bold,
                     gt_keepf("Tensors on device %d: %s; at most %s was reserved", device->index,
                              peak_text(&device->tensors),
                              gt_size_text(device->peak_reserved_bytes)));
    gt_print_holders(out, &device->tensors.holders, SHORT_TABLE_ROWS);
    gt_categories_print(out, &device->composition);
    if (gt_composition_is_freed_late(&device->composition))
        fprintf(out, "  freed late: %s\n  try: " GT_FREED_LATE_ADVICE "\n",
                gt_printable(gt_freed_late_text(&device->composition, "the peak")));
    gt_print_chart(out, &device->tensor_curve, &device->reserved_curve, device->peak_reserved_bytes,
                   duration_ns);
    fprintf(out, "  █ allocated, last %s; ░ reserved, last %s\n",
            gt_size_text(device->tensors.live_bytes), gt_size_text(device->reserved_bytes));
}

static const char *held_moment_text(const struct gt_summary *summary)
{
    if (summary->at_ns >= 0)
        return gt_keepf("at %s", gt_duration_text((uint64_t)summary->at_ns));
    if (summary->python_end_ns >= 0)
        return "at the end, when Python began to finalise";
    return summary->ending == GT_END_NOT_YET ? "now" : "at the end";
}

static void print_held(FILE *out, const struct gt_summary *summary, size_t limit)
{
    const gt_holders *const tensors = &summary->held_tensors;
    const char *const from_cuda = gt_size_text(gt_holders_bytes(&summary->held));
    const char *const what =
        summary->since_ns < 0
            ? "Held"
            : gt_keepf("Allocated since %s and still held",
                       summary->since_ns ? gt_duration_text((uint64_t)summary->since_ns)
                                         : "the start");
    const char *const size =
        tensors->count ? gt_keepf("%s of tensors", gt_size_text(gt_holders_bytes(tensors)))
                       : from_cuda;
    gt_print_heading(out, gt_style_for(out).bold,
                     gt_keepf("%s %s: %s", what, held_moment_text(summary), size));
    gt_print_holders(out, tensors, limit);
    if (tensors->count && summary->held.count)
        fprintf(out, "  and from CUDA itself, %s\n", from_cuda);
    gt_print_holders(out, &summary->held, limit);
}

/* We lead with the most at once: forty contexts, one after another, take no more memory than one.
 */
static void print_contexts(FILE *out, const struct gt_context_summary *contexts)
{
    const uint64_t count = contexts->count, kept = contexts->kept;
    fprintf(out, "  %s: %s%s, by thread %" PRIu64 " in %s",
            contexts->device >= 0 ? gt_keepf("device %d", contexts->device) : "unknown device",
            gt_count_text(contexts->most_at_once, gt_keepf("%s context", contexts->type)),
            count > contexts->most_at_once ? " at a time" : "", contexts->tid,
            gt_site_text(contexts->stack->site));
    if (kept < count)
        fprintf(out, "; %s",
                count == 1 ? "destroyed since"
                : kept ? gt_keepf("%" PRIu64 " of %" PRIu64 " destroyed since", count - kept, count)
                       : gt_keepf("all %" PRIu64 " destroyed since", count));
    if (contexts->is_stray)
        fputs("; the process does no work on this device", out);
    fputc('\n', out);
}

static void print_activity(FILE *out, const struct gt_summary *summary)
{
    const char *const bold = gt_style_for(out).bold;
    if (summary->busiest_sites.count)
        gt_print_heading(out, bold, "Busiest sites, over the whole run");
    gt_print_busiest(out, &summary->busiest_sites);
    if (summary->busiest_kernels.count)
        gt_print_heading(out, bold, "Busiest kernels");
    for (size_t i = 0; i < summary->busiest_kernels.count && i < SHORT_TABLE_ROWS; i++) {
        const struct gt_kernel_summary *const kernel = &summary->busiest_kernels.items[i];
        fprintf(out, "  %10s %20s  %s\n", kernel->runs ? gt_duration_text(kernel->gpu_ns) : "-",
                kernel->runs ? gt_count_text(kernel->runs, "run")
                             : gt_count_text(kernel->launches, "launch"),
                gt_abridged(gt_printable(kernel->name)));
    }
    if (summary->contexts.count)
        gt_print_heading(out, bold, "Contexts");
    for (size_t i = 0; i < summary->contexts.count && i < LONG_TABLE_ROWS; i++)
        print_contexts(out, &summary->contexts.items[i]);
    gt_print_rest(out, summary->contexts.count, LONG_TABLE_ROWS, "more site");
}

static void print_coverage(FILE *out, const struct gt_summary *summary)
{
    const struct gt_coverage *const coverage = &summary->coverage;
    gt_print_heading(out, gt_style_for(out).bold, "Coverage");
    fprintf(out, "  the hooks saw %s; ", gt_count_text(coverage->hooked_calls, "call"));
    if (coverage->had_cupti)
        fprintf(out, "CUPTI saw %" PRIu64 " more that went round them, and timed %s for %s\n",
                coverage->unhooked_calls, gt_count_text(coverage->kernels, "kernel"),
                gt_count_text(coverage->launches, "launch"));
    else
        fputs("without CUPTI, calls that go round them cannot be seen\n", out);
    if (coverage->cupti_cap_bytes)
        fprintf(out, "  CUPTI's own GPU buffers are capped at %s for each context\n",
                gt_size_text(coverage->cupti_cap_bytes));
    GT_EACH(note, &summary->notes) {
        if (*note != summary->rolled_note)
            fprintf(out, "  note: %s\n", gt_printable(*note));
    }
}

const char *gt_ending_text(const struct gt_summary *summary)
{
    const char *const duration = gt_duration_text(summary->duration_ns);
    switch (summary->ending) {
    case GT_END_EXIT:
    case GT_END_QUIT:
        return gt_keepf("exited with status %" PRId64 "%s after %s", summary->exit_status,
                        summary->ending == GT_END_QUIT ? ", by _exit," : "", duration);
    case GT_END_EXEC:
        return gt_keepf("was replaced by exec after %s", duration);
    case GT_END_NOT_YET:
        return gt_keepf("still running after %s", duration);
    default:
        return gt_keepf("was killed or crashed (the trace is cut short) after %s", duration);
    }
}

static void print_identity(FILE *out, const struct gt_summary *summary)
{
    const struct gt_style style = gt_style_for(out);
    if (!summary->pid) {
        fprintf(out, "%s lacks its beginning, which describes the process\n",
                gt_printable(summary->path));
        return;
    }
    fputs(style.bold, out);
    GT_EACH(word, &summary->command) {
        char *const quoted = gt_checked(gt_path_quoted(gt_utf8(*word)));
        fprintf(out, "%s%s", word == summary->command.items ? "" : " ", gt_printable(quoted));
        free(quoted);
    }
    fprintf(out, "%s\n%spid %" PRIu64 " on %s, began %s, %s\n", style.plain,
            summary->rank >= 0 ? gt_keepf("rank %" PRId64 ", ", summary->rank) : "", summary->pid,
            gt_printable(summary->host), gt_wall_time_text(summary->start_wall_ns),
            gt_ending_text(summary));
}

void gt_print_summary(FILE *out, const struct gt_summary *summary, bool shows_failure)
{
    /* With --at or --since, what is held is the answer that was asked for, so it comes early. */
    const bool has_window = summary->at_ns >= 0 || summary->since_ns >= 0;
    print_identity(out, summary);
    if (summary->rolled_note)
        fprintf(out, "%s\n", summary->rolled_note);
    gt_print_breakdown(out, summary->by, &summary->rows);
    if (has_window)
        print_held(out, summary, LONG_TABLE_ROWS);
    if (shows_failure && summary->failure.exhaustion)
        gt_print_failure(out, &summary->failure);
    GT_EACH(device, &summary->devices) {
        print_tensors(out, device, summary->duration_ns);
        print_device(out, device, summary->duration_ns);
    }
    print_peak(out, "Unknown device", &summary->unknown_device);
    print_peak(out, "Pinned and registered host memory", &summary->host_memory);
    if (!has_window && summary->held.count)
        print_held(out, summary, SHORT_TABLE_ROWS);
    print_activity(out, summary);
    print_coverage(out, summary);
}
