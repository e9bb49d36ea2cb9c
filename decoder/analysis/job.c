#include "decoder/analysis/job.h"

#include "decoder/base/ranking.h"
#include "decoder/replay/runs.h"

/* The totals while they are being added up. The tables give a position in the job's list. */
struct totals {
    struct gt_job *job;
    struct gt_table gpus, strays, rows;
    struct gt_tally sites, tensor_sites;
};

/* Processes are added up one after another, so a repeat can only be the last in the list. */
static void add_once(gt_summaries *processes, struct gt_summary *process)
{
    if (!processes->count || processes->items[processes->count - 1] != process)
        GT_PUSH(processes, process);
}

/* Every rank may call its own GPU device 0, so the UUID is what tells GPUs apart. */
static uint64_t gpu_key(const struct gt_summary *process, const char *uuid, int index)
{
    return uuid && *uuid ? (uintptr_t)uuid : gt_mix((uintptr_t)process->host, (uint64_t)index);
}

static void add_gpu(struct totals *totals, struct gt_summary *process,
                    const struct gt_device_summary *device)
{
    struct gt_job *const job = totals->job;
    const size_t position =
        gt_position_of(&totals->gpus, gpu_key(process, device->uuid, device->index));
    if (position == job->gpus.count)
        GT_PUSH(&job->gpus, (struct gt_gpu){ .device = device });
    job->gpus.items[position].sum_of_peaks_bytes += device->peak.bytes;
    add_once(&job->gpus.items[position].processes, process);
}

static void add_sites(struct gt_job *job, struct gt_tally *tally, struct gt_summary *process,
                      const gt_holders *holders)
{
    GT_EACH(holder, holders) {
        gt_tally_add(tally, holder);
        add_once(gt_table_ensure(&job->processes_by_site, gt_holder_key(holder, GT_BY_STACK),
                                 sizeof(gt_summaries)),
                 process);
    }
}

static void add_strays(struct totals *totals, struct gt_summary *process,
                       const struct gt_context_summary *contexts)
{
    struct gt_job *const job = totals->job;
    const char *uuid = NULL;
    GT_EACH(device, &process->devices)
        uuid = device->index == contexts->device ? device->uuid : uuid;
    const size_t position =
        gt_position_of(&totals->strays, gpu_key(process, uuid, contexts->device));
    if (position == job->strays.count)
        GT_PUSH(&job->strays, (struct gt_strays){ .uuid = uuid, .device = contexts->device });
    struct gt_strays *const strays = &job->strays.items[position];
    if (strays->device != contexts->device)
        strays->device = GT_NO_DEVICE;
    add_once(&strays->processes, process);
    gt_texts_add_once(&strays->sites, contexts->stack->site);
}

static void add_row(struct totals *totals, const struct gt_breakdown_row *row)
{
    gt_breakdown *const rows = &totals->job->rows;
    const size_t position = gt_position_of(&totals->rows, gt_mix(row->tier, (uintptr_t)row->name));
    if (position == rows->count)
        GT_PUSH(rows, (struct gt_breakdown_row){ .name = row->name,
                                                 .within = row->within,
                                                 .tier = row->tier,
                                                 .device = GT_ANY_DEVICE });
    gt_figures_add(&rows->items[position].all, &row->all);
    gt_figures_add(&rows->items[position].segments, &row->segments);
}

static void add_up(struct gt_job *job)
{
    struct totals totals = { .job = job,
                             .sites.grouping = GT_BY_STACK,
                             .tensor_sites.grouping = GT_BY_STACK };
    GT_EACH(each, &job->processes) {
        struct gt_summary *const process = *each;
        GT_EACH(device, &process->devices) {
            add_gpu(&totals, process, device);
            add_sites(job, &totals.sites, process, &device->peak.holders);
            add_sites(job, &totals.tensor_sites, process, &device->tensors.holders);
        }
        GT_EACH(contexts, &process->contexts) {
            if (contexts->is_stray)
                add_strays(&totals, process, contexts);
        }
        GT_EACH(row, &process->rows)
            add_row(&totals, row);
    }
    gt_table_clear(&totals.gpus, NULL);
    gt_table_clear(&totals.strays, NULL);
    gt_table_clear(&totals.rows, NULL);
    job->peak_sites = gt_tally_finish(&totals.sites);
    job->peak_tensor_sites = gt_tally_finish(&totals.tensor_sites);
    GT_RANK(&job->gpus, sum_of_peaks_bytes);
    GT_RANK(&job->strays, processes.count);
    gt_breakdown_rank(&job->rows);
}

static uint64_t death_wall_ns(const struct gt_summary *process)
{
    return process->failure.is_fatal ? process->failure.exhaustion->wall_ns : UINT64_MAX;
}

static void order_processes(struct gt_job *job)
{
    struct ranked {
        uint64_t peak_bytes;
        struct gt_summary *process;
    };
    GT_LIST(struct ranked) ranking = { 0 };
    GT_EACH(process, &job->processes)
        GT_PUSH(&ranking, (struct ranked){ (*process)->peak_bytes, *process });
    GT_RANK(&ranking, peak_bytes);
    if (ranking.count >= 3) {
        job->next_peak_bytes = ranking.items[1].peak_bytes;
        if (ranking.items[0].peak_bytes > job->next_peak_bytes + job->next_peak_bytes / 10)
            job->odd_one = ranking.items[0].process;
    }

    struct gt_summary *first = NULL;
    GT_EACH(each, &ranking) {
        if (!first || death_wall_ns(each->process) < death_wall_ns(first))
            first = each->process;
    }
    job->processes.count = 0;
    GT_PUSH(&job->processes, first);
    GT_EACH(each, &ranking) {
        if (each->process != first)
            GT_PUSH(&job->processes, each->process);
    }
    free(ranking.items);
}

static void read_processes(const gt_texts *traces, const struct gt_summary_options *options,
                           gt_summaries *working, gt_summaries *idle)
{
    struct gt_runs runs = { 0 };
    GT_EACH(path, traces) {
        struct gt_replay replay;
        if (!gt_replay_open(&replay, *path))
            continue;
        struct gt_error error;
        struct gt_summary *const process = gt_summary_create(&replay, options, &error);
        if (!process) {
            gt_warn("%s", error.message);
            gt_replay_close(&replay);
            continue;
        }
        gt_summaries *const list = process->is_idle ? idle : working;
        GT_PUSH(list, process);
        if (*gt_reader_status(replay.reader)->damage)
            gt_warn("%s: the trace is damaged: %s", *path, gt_reader_status(replay.reader)->damage);
        gt_runs_add(&runs, &replay);
        gt_replay_close(&replay);
    }
    if (gt_runs_mixture(&runs))
        gt_warn("%s", gt_runs_mixture(&runs));
    gt_runs_release(&runs);
}

struct gt_job *gt_job_read(const gt_texts *traces, const struct gt_summary_options *options)
{
    gt_summaries working = { 0 }, idle = { 0 };
    read_processes(traces, options, &working, &idle);
    if (!working.count) {
        working = idle;
        idle = (gt_summaries){ 0 };
    }
    if (!working.count)
        return NULL;
    struct gt_job *const job = GT_NEW(struct gt_job);
    *job = (struct gt_job){ .processes = working, .working_count = working.count };
    add_up(job);
    order_processes(job);
    GT_EACH(process, &idle)
        GT_PUSH(&job->processes, *process);
    free(idle.items);

    /* This reads every other trace again, so we do it only for the process that comes first. */
    struct gt_exhaustion *const exhaustion = job->processes.items[0]->failure.exhaustion;
    if (exhaustion)
        gt_exhaustion_find_neighbours(exhaustion, traces, &job->processes.items[0]->notes);
    return job;
}

const gt_summaries *gt_job_processes_of_site(const struct gt_job *job, const struct gt_holder *site)
{
    return gt_table_get(&job->processes_by_site, gt_holder_key(site, GT_BY_STACK));
}

gt_summaries gt_job_processes_of_line(const struct gt_job *job, const struct gt_holder *line)
{
    const uint64_t key = gt_holder_key(line, GT_BY_LINE_AND_CALLER);
    gt_summaries processes = { 0 };
    struct gt_table positions = { 0 };
    GT_EACH(site, &job->peak_sites) {
        if (processes.count == job->working_count)
            break;
        if (gt_holder_key(site, GT_BY_LINE_AND_CALLER) != key)
            continue;
        const gt_summaries *const more = gt_job_processes_of_site(job, site);
        GT_EACH(process, more) {
            if (gt_position_of(&positions, (uintptr_t)*process) == processes.count)
                GT_PUSH(&processes, *process);
        }
    }
    gt_table_clear(&positions, NULL);
    return processes;
}

static void free_list(void *list)
{
    free(((gt_summaries *)list)->items);
    free(list);
}

void gt_job_destroy(struct gt_job *job)
{
    GT_EACH(process, &job->processes)
        gt_summary_destroy(*process);
    GT_EACH(gpu, &job->gpus)
        free(gpu->processes.items);
    GT_EACH(strays, &job->strays) {
        free(strays->processes.items);
        free(strays->sites.items);
    }
    gt_table_clear(&job->processes_by_site, free_list);
    free(job->processes.items);
    free(job->gpus.items);
    free(job->strays.items);
    free(job->peak_sites.items);
    free(job->peak_tensor_sites.items);
    free(job->rows.items);
    free(job);
}
