/* The summary as JSON. Scripts depend on these names, so none may change or go. */
#include "decoder/base/text.h"
#include "decoder/output/findings/formats.h"
#include "decoder/output/summary/json_stream.h"
#include "decoder/output/summary/words.h"
#include "decoder/output/tensors.h"

#define NUMBER(value) ((json_int_t)gt_clamped(value))

static json_t *callers_json(const struct gt_stack *stack)
{
    json_t *const callers = json_array();
    const char *caller;
    for (size_t i = 0; i < MAX_CALLERS && (caller = gt_caller_of(stack, i)); i++)
        json_array_append_new(callers, gt_json_text(caller));
    return callers;
}

static void put_holders(struct gt_json_stream *stream, const char *key, const gt_holders *holders)
{
    gt_json_open(stream, key, '[');
    GT_EACH(holder, holders) {
        const struct gt_stack *const stack = holder->stack;
        gt_json_open(stream, NULL, '{');
        gt_json_put_members(stream, "{ss so sI sI so so so so}", "kind", gt_kind_word(holder->kind),
                            "device", gt_json_index(holder->device), "bytes",
                            NUMBER(holder->amount.bytes), "blocks", NUMBER(holder->amount.blocks),
                            "site", gt_json_text(stack->site), "callers", callers_json(stack),
                            "api", gt_json_text(holder->api), "library",
                            gt_json_text(stack->library));
        gt_json_put_stack(stream, stack);
        if (holder->has_segments)
            gt_json_put(stream, "segments", json_true());
        gt_json_close(stream, '}');
    }
    gt_json_close(stream, ']');
}

static void put_lines(struct gt_json_stream *stream, const char *key, const gt_holders *holders)
{
    const gt_holders lines = gt_holders_regroup(holders, GT_BY_LINE_AND_CALLER);
    const uint64_t total_bytes = gt_holders_bytes(holders);
    gt_json_open(stream, key, '[');
    GT_EACH(line, &lines) {
        const char *const caller = gt_caller_of(line->stack, 0);
        gt_json_open(stream, NULL, '{');
        if (line->has_segments)
            gt_json_put(stream, "segments", json_true());
        else
            gt_json_put_members(stream, "{so ss s[o*]}", "site", gt_json_text(line->stack->site),
                                "kind", gt_kind_word(line->kind), "callers",
                                caller ? gt_json_text(caller) : NULL);
        gt_json_put_members(stream, "{sI sI}", "bytes", NUMBER(line->amount.bytes), "blocks",
                            NUMBER(line->amount.blocks));
        if (gt_line_stands_out(line, total_bytes)) {
            const gt_library_parts parts = gt_beneath_line(holders, line, GT_BY_LINE_AND_CALLER);
            gt_json_put(stream, "beneath", gt_library_parts_json(&parts));
            free(parts.items);
        }
        gt_json_close(stream, '}');
    }
    gt_json_close(stream, ']');
    free(lines.items);
}

static json_t *libraries_json(const gt_holders *holders)
{
    const gt_holders libraries = gt_holders_regroup(holders, GT_BY_LIBRARY);
    json_t *const array = json_array();
    GT_EACH(each, &libraries)
        json_array_append_new(array,
                              json_pack("{so sI}", "library", gt_json_text(each->stack->library),
                                        "bytes", NUMBER(each->amount.bytes)));
    free(libraries.items);
    return array;
}

static json_t *curve_json(const struct gt_curve *curve)
{
    json_t *const points = json_array();
    for (size_t i = 0; i <= curve->last; i++)
        json_array_append_new(points, json_integer(NUMBER(curve->most[i])));
    return points;
}

static json_t *usage_json(const struct gt_usage *usage)
{
    return json_pack(
        "{ss sI sI sI sI sI sI}", "scope", usage->is_per_process ? "process" : "device", "time_ns",
        NUMBER(usage->time_ns), "used_bytes", NUMBER(usage->used_bytes), "traced_bytes",
        NUMBER(usage->traced_bytes), "pool_cached_bytes", NUMBER(usage->cached_bytes),
        "unattributed_bytes", NUMBER(usage->unattributed_bytes), "other_process_bytes",
        NUMBER(usage->other_bytes));
}

/* Opens an object and returns true, or else writes null in its place. */
static bool open_if(struct gt_json_stream *stream, const char *key, bool is_present)
{
    if (is_present)
        gt_json_open(stream, key, '{');
    else
        gt_json_put(stream, key, json_null());
    return is_present;
}

static void put_peak_members(struct gt_json_stream *stream, const struct gt_peak *peak)
{
    gt_json_put_members(stream, "{sI sI sI}", "peak_bytes", NUMBER(peak->bytes), "peak_time_ns",
                        NUMBER(peak->time_ns), "live_bytes", NUMBER(peak->live_bytes));
    put_holders(stream, "peak_holders", &peak->holders);
    gt_json_put(stream, "peak_libraries", libraries_json(&peak->holders));
}

static void put_peak(struct gt_json_stream *stream, const char *key, const struct gt_peak *peak)
{
    if (!open_if(stream, key, peak->is_known))
        return;
    put_peak_members(stream, peak);
    gt_json_close(stream, '}');
}

static void put_tensors(struct gt_json_stream *stream, const struct gt_device_summary *device)
{
    const struct gt_peak *const peak = &device->tensors;
    if (!open_if(stream, "tensors", peak->is_known))
        return;
    gt_json_put_members(stream, "{sI sI sI sI sI}", "allocated_bytes", NUMBER(peak->live_bytes),
                        "reserved_bytes", NUMBER(device->reserved_bytes), "peak_bytes",
                        NUMBER(peak->bytes), "peak_time_ns", NUMBER(peak->time_ns),
                        "peak_reserved_bytes", NUMBER(device->peak_reserved_bytes));
    put_holders(stream, "peak_holders", &peak->holders);
    put_lines(stream, "peak_lines", &peak->holders);
    gt_json_put(stream, "peak_composition", gt_composition_json(&device->composition));
    gt_json_put(stream, "allocated_curve_bytes", curve_json(&device->tensor_curve));
    gt_json_put(stream, "reserved_curve_bytes", curve_json(&device->reserved_curve));
    gt_json_close(stream, '}');
}

static void put_device(struct gt_json_stream *stream, const struct gt_device_summary *device)
{
    json_t *const jumps = json_array();
    GT_EACH(each, &device->jumps)
        json_array_append_new(jumps, json_pack("{sI sI so}", "time_ns", NUMBER(each->jump.time_ns),
                                               "bytes", NUMBER(each->jump.bytes), "cause",
                                               gt_json_text(gt_jump_cause_text(each))));
    gt_json_open(stream, NULL, '{');
    gt_json_put_members(stream, "{si so so sI ss?}", "device", device->index, "name",
                        gt_json_text(device->name), "uuid", gt_json_text(device->uuid),
                        "total_bytes", NUMBER(device->total_bytes), "shared_memory",
                        gt_sharing_word(device->sharing));
    put_peak_members(stream, &device->peak);
    gt_json_put_members(stream, "{so? so so sI}", "driver",
                        device->has_usage ? usage_json(&device->usage) : NULL, "jumps", jumps,
                        "curve_bytes", curve_json(&device->curve), "curve_step_ns",
                        NUMBER(1ULL << device->curve.shift));
    put_tensors(stream, device);
    gt_json_close(stream, '}');
}

static void put_shortage(struct gt_json_stream *stream, const struct gt_failure_summary *failure)
{
    const struct gt_shortage *const shortage = &failure->exhaustion->shortage;
    const bool is_for_tensor = failure->exhaustion->request.kind == GT_TENSOR;
    if (!open_if(stream, "tensors", shortage->cause != GT_NO_CAUSE))
        return;
    gt_json_put_members(stream, "{ss ss sI sI so}", "cause", gt_cause_word(shortage->cause),
                        "explanation", gt_cause_text(shortage->cause, is_for_tensor),
                        "allocated_bytes", NUMBER(shortage->allocated_bytes), "reserved_bytes",
                        NUMBER(shortage->reserved_bytes), "largest_free_bytes",
                        gt_json_index(is_for_tensor ? NUMBER(shortage->largest_free_bytes) : -1));
    put_holders(stream, "holders", &failure->tensors);
    put_lines(stream, "lines", &failure->tensors);
    gt_json_put(stream, "composition", gt_composition_json(&failure->exhaustion->composition));
    gt_json_close(stream, '}');
}

static void put_explanation_members(struct gt_json_stream *stream,
                                    const struct gt_exhaustion *exhaustion)
{
    gt_json_put_members(stream, "{ss so so}", "cause", gt_blame_word(exhaustion->blame),
                        "explanation", gt_json_text(gt_exhaustion_cause(exhaustion)), "advice",
                        gt_json_text(gt_exhaustion_advice(exhaustion)));
    gt_json_open(stream, "objects", '[');
    GT_EACH(line, &exhaustion->objects)
        gt_json_put(stream, NULL,
                    json_pack("{ss sI so so}", "kind", gt_kind_word(line->kind), "count",
                              NUMBER(line->amount.blocks), "site", gt_json_text(line->stack->site),
                              "stack", gt_stack_json(line->stack)));
    gt_json_close(stream, ']');
    gt_json_open(stream, "neighbours", '[');
    GT_EACH(each, &exhaustion->neighbours)
        gt_json_put(stream, NULL,
                    json_pack("{so so sI sb sI sI sI so}", "label", gt_json_text(each->label),
                              "trace", gt_json_text(each->path), "pid", NUMBER(each->pid),
                              "is_parent", each->is_parent, "held_bytes", NUMBER(each->held_bytes),
                              "tensor_bytes", NUMBER(each->tensor_bytes), "reserved_bytes",
                              NUMBER(each->reserved_bytes), "site", gt_json_text(each->site)));
    gt_json_close(stream, ']');
}

static void put_failure(struct gt_json_stream *stream, const struct gt_failure_summary *failure)
{
    if (!open_if(stream, "out_of_memory", failure->exhaustion))
        return;
    const struct gt_event *const request = &failure->exhaustion->request;
    gt_json_put_members(
        stream, "{sb sI sI sI sI ss sb so so so so so sI}", "fatal", failure->is_fatal, "failures",
        NUMBER(failure->count), "recovered", NUMBER(failure->recovered_count), "time_ns",
        NUMBER(request->time), "bytes", NUMBER(request->bytes), "kind", gt_kind_word(request->kind),
        "on_host", failure->exhaustion->is_on_host, "device", gt_json_index(request->device), "api",
        gt_json_text(failure->api), "site", gt_json_text(failure->stack->site), "callers",
        callers_json(failure->stack), "stack", gt_stack_json(failure->stack), "held_bytes",
        NUMBER(gt_holders_bytes(&failure->holders)));
    put_holders(stream, "holders", &failure->holders);
    gt_json_put(stream, "libraries", libraries_json(&failure->holders));
    gt_json_put(stream, "driver", failure->has_usage ? usage_json(&failure->usage) : json_null());
    put_shortage(stream, failure);
    put_explanation_members(stream, failure->exhaustion);
    gt_json_close(stream, '}');
}

static json_t *contexts_json(const struct gt_context_summary *contexts)
{
    return json_pack("{so ss sI sI sI sI sI sb so so}", "device", gt_json_index(contexts->device),
                     "type", contexts->type, "tid", NUMBER(contexts->tid), "count",
                     NUMBER(contexts->count), "live", NUMBER(contexts->live), "kept",
                     NUMBER(contexts->kept), "most_at_once", NUMBER(contexts->most_at_once),
                     "unused", contexts->is_stray, "site", gt_json_text(contexts->stack->site),
                     "stack", gt_stack_json(contexts->stack));
}

static json_t *figures_json(const struct gt_figures *figures)
{
    return json_pack(
        "{sI sI sI sI sI}", "at_peak_bytes", NUMBER(figures->at_peak_bytes), "held_bytes",
        NUMBER(figures->held.bytes), "held_blocks", NUMBER(figures->held.blocks), "allocated_bytes",
        NUMBER(figures->allocated.bytes), "allocations", NUMBER(figures->allocated.blocks));
}

static void put_breakdown(struct gt_json_stream *stream, enum gt_by by, const gt_breakdown *rows)
{
    gt_json_open(stream, by == GT_BY_CATEGORY ? "categories" : gt_keepf("%ss", gt_by_word(by)),
                 '[');
    GT_EACH(row, rows) {
        json_t *const json =
            json_pack("{so ss so*}", gt_by_word(by), gt_json_text(row->name), "memory",
                      gt_range_memory_word(row), "device",
                      row->device == GT_ANY_DEVICE ? NULL : gt_json_index(row->device));
        if (row->within)
            json_object_set_new(json, "within", gt_json_text(row->within));
        json_object_update_new(json, figures_json(&row->all));
        if (row->segments.allocated.blocks)
            json_object_set_new(json, "segments", figures_json(&row->segments));
        gt_json_put(stream, NULL, json);
    }
    gt_json_close(stream, ']');
}

static void put_identity_members(struct gt_json_stream *stream, const struct gt_summary *process)
{
    static const char *const endings[] = { "exit", "quit", "exec", "cut_short", "running" };
    const struct gt_coverage *const coverage = &process->coverage;
    gt_json_put_members(stream, "{so so sI so so so sI sI sI}", "trace",
                        gt_json_text(process->path), "label", gt_json_text(process->label), "pid",
                        NUMBER(process->pid), "host", gt_json_text(process->host), "rank",
                        gt_json_index(process->rank), "command", gt_json_texts(&process->command),
                        "start_wall_ns", NUMBER(process->start_wall_ns), "duration_ns",
                        NUMBER(process->duration_ns), "peak_bytes", NUMBER(process->peak_bytes));
    gt_json_put(stream, "coverage",
                json_pack("{sI sI sb sI sI sI}", "hooked_calls", NUMBER(coverage->hooked_calls),
                          "witnessed_calls", NUMBER(coverage->unhooked_calls), "cupti",
                          coverage->had_cupti, "launches", NUMBER(coverage->launches), "kernels",
                          NUMBER(coverage->kernels), "cupti_buffer_cap_bytes",
                          NUMBER(coverage->cupti_cap_bytes)));
    gt_json_put_members(stream, "{ss so so so so sb}", "ended", endings[process->ending],
                        "exit_status", gt_json_index(process->exit_status), "at_ns",
                        gt_json_index(process->at_ns), "since_ns", gt_json_index(process->since_ns),
                        "python_end_ns", gt_json_index(process->python_end_ns), "idle",
                        process->is_idle);
    if (process->events_from_ns)
        gt_json_put(stream, "events_from_ns", json_integer(NUMBER(process->events_from_ns)));
}

static void put_process(struct gt_json_stream *stream, const struct gt_summary *process)
{
    gt_json_open(stream, NULL, '{');
    put_identity_members(stream, process);
    gt_json_open(stream, "devices", '[');
    GT_EACH(device, &process->devices)
        put_device(stream, device);
    gt_json_close(stream, ']');
    put_peak(stream, "unknown_device", &process->unknown_device);
    put_peak(stream, "host_memory", &process->host_memory);
    put_failure(stream, &process->failure);
    gt_json_open(stream, "contexts", '[');
    GT_EACH(contexts, &process->contexts)
        gt_json_put(stream, NULL, contexts_json(contexts));
    gt_json_close(stream, ']');
    put_holders(stream, "held", &process->held);
    put_holders(stream, "held_tensors", &process->held_tensors);
    if (process->by)
        put_breakdown(stream, process->by, &process->rows);
    put_holders(stream, "busiest_sites", &process->busiest_sites);
    gt_json_open(stream, "busiest_kernels", '[');
    GT_EACH(kernel, &process->busiest_kernels)
        gt_json_put(stream, NULL,
                    json_pack("{so sI sI sI}", "name", gt_json_text(kernel->name), "launches",
                              NUMBER(kernel->launches), "runs", NUMBER(kernel->runs), "gpu_ns",
                              NUMBER(kernel->gpu_ns)));
    gt_json_close(stream, ']');
    gt_json_put(stream, "notes", gt_json_texts(&process->notes));
    gt_json_close(stream, '}');
}

static json_t *labels_json(const gt_summaries *processes)
{
    json_t *const labels = json_array();
    GT_EACH(process, processes)
        json_array_append_new(labels, gt_json_text((*process)->label));
    return labels;
}

static json_t *strays_json(const struct gt_strays *strays)
{
    json_t *const ranks = json_array();
    GT_EACH(process, &strays->processes) {
        if ((*process)->rank >= 0)
            json_array_append_new(ranks, json_integer((*process)->rank));
    }
    return json_pack("{so so so so so sI so}", "uuid", gt_json_text(strays->uuid), "device",
                     gt_json_index(strays->device), "ranks", ranks, "sites",
                     gt_json_texts(&strays->sites), "processes", labels_json(&strays->processes),
                     "count", NUMBER(strays->processes.count), "explanation",
                     gt_json_text(gt_strays_text(strays)));
}

static json_t *gpu_json(const struct gt_gpu *gpu)
{
    return json_pack("{so so so sI sI so}", "uuid", gt_json_text(gpu->device->uuid), "name",
                     gt_json_text(gpu->device->name), "host",
                     gt_json_text(gpu->processes.items[0]->host), "total_bytes",
                     NUMBER(gpu->device->total_bytes), "sum_of_peaks_bytes",
                     NUMBER(gpu->sum_of_peaks_bytes), "processes", labels_json(&gpu->processes));
}

static void put_job_sites(struct gt_json_stream *stream, const char *key, const struct gt_job *job,
                          const gt_holders *sites)
{
    gt_json_open(stream, key, '[');
    GT_EACH(site, sites) {
        gt_json_open(stream, NULL, '{');
        gt_json_put_members(stream, "{ss so so}", "kind", gt_kind_word(site->kind), "site",
                            gt_json_text(site->stack->site), "callers", callers_json(site->stack));
        gt_json_put_stack(stream, site->stack);
        gt_json_put_members(stream, "{so* sI sI so}", "segments",
                            site->has_segments ? json_true() : NULL, "bytes",
                            NUMBER(site->amount.bytes), "blocks", NUMBER(site->amount.blocks),
                            "processes", labels_json(gt_job_processes_of_site(job, site)));
        gt_json_close(stream, '}');
    }
    gt_json_close(stream, ']');
}

void gt_summary_write_json(FILE *out, const struct gt_job *job)
{
    struct gt_json_stream *const stream = &(struct gt_json_stream){ .out = out };
    gt_json_open(stream, NULL, '{');
    gt_json_put_members(stream, "{si sI}", "version", 1, "process_count",
                        NUMBER(job->working_count));
    gt_json_open(stream, "stray_contexts", '[');
    GT_EACH(strays, &job->strays)
        gt_json_put(stream, NULL, strays_json(strays));
    gt_json_close(stream, ']');
    gt_json_open(stream, "gpus", '[');
    GT_EACH(gpu, &job->gpus)
        gt_json_put(stream, NULL, gpu_json(gpu));
    gt_json_close(stream, ']');
    put_job_sites(stream, "peak_sites", job, &job->peak_sites);
    put_job_sites(stream, "peak_tensor_sites", job, &job->peak_tensor_sites);
    gt_json_put(stream, "odd_one", gt_json_text(gt_odd_one_text(job)));
    if (job->processes.items[0]->by)
        put_breakdown(stream, job->processes.items[0]->by, &job->rows);
    gt_json_open(stream, "processes", '[');
    GT_EACH(process, &job->processes)
        put_process(stream, *process);
    gt_json_close(stream, ']');
    gt_json_close(stream, '}');
}
