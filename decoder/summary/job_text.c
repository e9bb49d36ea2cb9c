/* Many processes as text. */

#include "decoder/summary/holders.h"
#include "decoder/summary/text.h"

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
    json_t *const sites = gt_lines_of(json_object_get(job, "peak_sites"));
    json_t *const first = json_array_get(processes, 0);
    const bool has_fatal =
        json_is_true(json_object_get(json_object_get(first, "out_of_memory"), "fatal"));
    fprintf(out, "%s%s on %s%s\n", style.bold, gt_count_text(json_array_size(processes), "process"),
            gt_count_text(json_array_size(gpus), "GPU"), style.plain);
    if (has_fatal) {
        fprintf(out, "%s was the first to run out of memory\n", gt_text_in(first, "label"));
        gt_print_failure(out, json_object_get(first, "out_of_memory"));
    }
    if (*gt_text_in(job, "odd_one"))
        fprintf(out, "%s\n", gt_text_in(job, "odd_one"));

    gt_print_ranges(out, json_object_get(job, "ranges"));
    gt_print_heading(out, style.bold, "Held at the processes' peaks");
    for (size_t i = 0; i < json_array_size(sites) && i < 2UL * MAX_ROWS; i++)
        fprintf(out, "  %10s  %s\n              in %s\n", SIZE(json_array_get(sites, i), "bytes"),
                gt_site_with_caller(sites, i), names_of(json_array_get(sites, i)));
    json_decref(sites);
    const json_t *const tensors = json_object_get(job, "peak_tensor_sites");
    if (json_array_size(tensors))
        gt_print_heading(out, style.bold, "Tensors at their peaks, in all processes");
    gt_print_holders(out, tensors, 2UL * MAX_ROWS);
    gt_print_heading(out, style.bold, "GPUs, with the sum of their processes' peaks");
    for (size_t i = 0; i < json_array_size(gpus) && i < MAX_HELD_ROWS; i++) {
        const json_t *const gpu = json_array_get(gpus, i);
        fprintf(out, "  %10s of %s  %s: %s\n", SIZE(gpu, "sum_of_peaks_bytes"),
                SIZE(gpu, "total_bytes"), gt_text_in(gpu, "uuid"), names_of(gpu));
    }
    gt_print_rest(out, gpus, MAX_HELD_ROWS, "more GPU");
    gt_print_heading(out, style.bold, "Processes, by peak");
    for (size_t i = 0; i < json_array_size(processes) && i < MAX_HELD_ROWS; i++) {
        const json_t *const process = json_array_get(processes, i);
        fprintf(out, "  %10s  %s %s %s\n", SIZE(process, "peak_bytes"),
                gt_text_in(process, "label"), gt_ending_text(process),
                TIME(process, "duration_ns"));
    }
    gt_print_rest(out, processes, MAX_HELD_ROWS, "more process");
    fprintf(out, "\nIn full, %s (%s):\n", gt_text_in(first, "label"), gt_text_in(first, "trace"));
    if (has_fatal)
        json_object_set_new(first, "out_of_memory", json_null());
    gt_summary_print(out, first);
}
