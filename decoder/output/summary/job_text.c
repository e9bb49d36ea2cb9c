/* The summary of a job, as text: its totals, and then the process that matters most in full. */
#include "decoder/output/summary/text.h"

#include "decoder/replay/restored.h"

#define SITE_ROWS 10

static void print_strays(FILE *out, const struct gt_job *job)
{
    const struct gt_style style = gt_style_for(out);
    for (size_t i = 0; i < job->strays.count && i < SHORT_TABLE_ROWS; i++) {
        const struct gt_strays *const strays = &job->strays.items[i];
        fprintf(out, "%s%s%s\n", style.yellow, gt_strays_text(strays), style.plain);
        for (size_t j = 0; j < strays->sites.count && j < SHORT_TABLE_ROWS; j++)
            fprintf(out, "  made in %s\n", gt_site_text(strays->sites.items[j]));
        gt_print_rest(out, strays->sites.count, SHORT_TABLE_ROWS, "more site");
    }
    gt_print_rest(out, job->strays.count, SHORT_TABLE_ROWS, "more GPU");
    if (job->strays.count)
        fputs("  try: choose the device in every thread before it calls CUDA, or give each process "
              "its own CUDA_VISIBLE_DEVICES\n",
              out);
}

static void print_peak_sites(FILE *out, const struct gt_job *job)
{
    const char *const bold = gt_style_for(out).bold;
    if (job->peak_tensor_sites.count)
        gt_print_heading(out, bold, "Tensors at their peaks, in all processes");
    gt_print_holders(out, &job->peak_tensor_sites, SITE_ROWS);

    const gt_holders lines = gt_holders_regroup(&job->peak_sites, GT_BY_LINE_AND_CALLER);
    if (lines.count)
        gt_print_heading(out, bold, "Held at the processes' peaks");
    for (size_t i = 0; i < lines.count && i < SITE_ROWS; i++) {
        const struct gt_holder *const line = &lines.items[i];
        const gt_summaries processes = gt_job_processes_of_line(job, line);
        fprintf(out, "  %10s  %s\n              in %s\n", gt_size_text(line->amount.bytes),
                gt_line_text(&lines, line), gt_processes_text(&processes));
        free(processes.items);
    }
    free(lines.items);
}

static void print_gpus(FILE *out, const struct gt_job *job)
{
    gt_print_heading(out, gt_style_for(out).bold, "GPUs, with the sum of their processes' peaks");
    for (size_t i = 0; i < job->gpus.count && i < LONG_TABLE_ROWS; i++) {
        const struct gt_gpu *const gpu = &job->gpus.items[i];
        fprintf(out, "  %10s of %s  %s: %s\n", gt_size_text(gpu->sum_of_peaks_bytes),
                gt_size_text(gpu->device->total_bytes),
                gpu->device->uuid ? gt_printable(gpu->device->uuid) : "",
                gt_processes_text(&gpu->processes));
    }
    gt_print_rest(out, job->gpus.count, LONG_TABLE_ROWS, "more GPU");
}

static void print_processes(FILE *out, const struct gt_job *job)
{
    gt_print_heading(out, gt_style_for(out).bold, "Processes, by peak");
    for (size_t i = 0; i < job->working_count && i < LONG_TABLE_ROWS; i++) {
        const struct gt_summary *const process = job->processes.items[i];
        fprintf(out, "  %10s  %s %s", gt_size_text(process->peak_bytes),
                gt_printable(process->label), gt_ending_text(process));
        if (process->host_memory.is_known)
            fprintf(out, ", and pinned up to %s of host memory",
                    gt_size_text(process->host_memory.bytes));
        fputc('\n', out);
    }
    gt_print_rest(out, job->working_count, LONG_TABLE_ROWS, "more process");
}

static void print_rolled(FILE *out, const struct gt_job *job)
{
    struct gt_rolled_traces rolled = { 0 };
    GT_EACH(process, &job->processes)
        gt_rolled_traces_add(&rolled, (*process)->start_wall_ns, (*process)->events_from_ns);
    if (rolled.count)
        fprintf(out, "%s; " GT_COVERS_WHOLE_RUN "\n",
                gt_rolled_traces_text(&rolled, job->processes.count));
}

static void print_job(FILE *out, const struct gt_job *job)
{
    const struct gt_style style = gt_style_for(out);
    const struct gt_summary *const first = job->processes.items[0];
    fprintf(out, "%s%s on %s%s\n", style.bold, gt_count_text(job->working_count, "process"),
            gt_count_text(job->gpus.count, "GPU"), style.plain);
    print_rolled(out, job);
    if (first->failure.is_fatal) {
        fprintf(out, "%s was the first to run out of memory\n", gt_printable(first->label));
        gt_print_failure(out, &first->failure);
    }
    if (job->odd_one)
        fprintf(out, "%s\n", gt_odd_one_text(job));
    print_strays(out, job);
    gt_print_breakdown(out, first->by, &job->rows);
    print_peak_sites(out, job);
    print_gpus(out, job);
    print_processes(out, job);
    fprintf(out, "\nIn full, %s (%s):\n", gt_printable(first->label), gt_printable(first->path));
    gt_print_summary(out, first, !first->failure.is_fatal);
}

void gt_summary_write_text(FILE *out, const struct gt_job *job)
{
    if (job->working_count > 1)
        print_job(out, job);
    else
        gt_print_summary(out, job->processes.items[0], true);
    if (job->processes.count > job->working_count)
        fprintf(out, "  note: left out %s that did not use a GPU, such as a launcher\n",
                gt_count_text(job->processes.count - job->working_count, "process"));
}
