#include <inttypes.h>

#include "decoder/analysis/exhaustion.h"
#include "decoder/base/text.h"
#include "decoder/check/fingerprint.h"
#include "decoder/check/rules.h"
#include "decoder/output/findings/formats.h"
#include "decoder/output/retention.h"
#include "decoder/output/tensors.h"

static json_t *process_json(const struct gt_reported_process *process)
{
    return json_pack("{so so so sI}", "trace", gt_json_text(process->path), "host",
                     gt_json_text(process->host), "rank", gt_json_index(process->rank), "pid",
                     (json_int_t)process->pid);
}

static void set_amount(json_t *object, const char *prefix, struct gt_amount amount)
{
    json_object_set_new(object, gt_keepf("%sbytes", prefix),
                        json_integer((json_int_t)GT_MIN(amount.bytes, INT64_MAX)));
    json_object_set_new(object, gt_keepf("%sblocks", prefix),
                        json_integer((json_int_t)amount.blocks));
}

static void add_holdings(json_t *array, const gt_holders *lines)
{
    GT_EACH(line, lines) {
        json_t *const json = json_pack("{so ss}", "site", gt_json_text(line->stack->site), "kind",
                                       gt_kind_word(line->kind));
        set_amount(json, "", line->amount);
        if (line->per_second > 0)
            json_object_set_new(json,
                                line->amount.bytes ? "bytes_per_second" : "objects_per_second",
                                json_real(line->per_second));
        json_array_append_new(array, json);
    }
}

static json_t *exhaustion_json(const struct gt_exhaustion *exhaustion)
{
    json_t *const held = json_array(), *const neighbours = json_array();
    add_holdings(held, &exhaustion->memory);
    if (exhaustion->beneath.count)
        json_object_set_new(json_array_get(held, 0), "beneath",
                            gt_library_parts_json(&exhaustion->beneath));
    add_holdings(held, &exhaustion->objects);
    GT_EACH(each, &exhaustion->neighbours)
        json_array_append_new(
            neighbours,
            json_pack("{so sI sI sI sI so}", "trace", gt_json_text(each->path), "pid",
                      (json_int_t)each->pid, "held_bytes", (json_int_t)each->held_bytes,
                      "tensor_bytes", (json_int_t)each->tensor_bytes, "reserved_bytes",
                      (json_int_t)each->reserved_bytes, "site", gt_json_text(each->site)));
    return json_pack(
        "{ss so so sI sb sI sI sI sI sI so so so*}", "cause", gt_blame_word(exhaustion->blame),
        "explanation", gt_json_text(gt_exhaustion_cause(exhaustion)), "advice",
        gt_json_text(gt_exhaustion_advice(exhaustion)), "time_ns",
        (json_int_t)exhaustion->request.time, "on_host", exhaustion->is_on_host, "total_bytes",
        (json_int_t)exhaustion->total_bytes, "held_bytes", (json_int_t)exhaustion->held_bytes,
        "cached_bytes", (json_int_t)exhaustion->cached_bytes, "driver_bytes",
        (json_int_t)exhaustion->driver_bytes, "other_process_bytes",
        (json_int_t)exhaustion->other_bytes, "held", held, "neighbours", neighbours, "composition",
        exhaustion->composition.total_bytes ? gt_composition_json(&exhaustion->composition) : NULL);
}

static json_t *details_json(const struct gt_finding *finding)
{
    if (finding->exhaustion)
        return exhaustion_json(finding->exhaustion);
    if (finding->type == GT_DEVICE_FAULT)
        return json_pack("{si so}", "result", finding->result, "kernel",
                         gt_json_text(finding->kernel));
    if (finding->type == GT_CUDA_STARTED)
        return json_object();
    if (finding->type == GT_BAD_FREE)
        return json_pack("{si ss so* so*}", "result", finding->result, "address",
                         gt_keepf("0x%" PRIx64, finding->address), "allocated_at",
                         finding->allocated_at ? gt_stack_json(finding->allocated_at) : NULL,
                         "freed_at", finding->freed_at ? gt_stack_json(finding->freed_at) : NULL);
    if (finding->type == GT_GROWTH)
        return json_pack(
            "{sf so}", finding->amount.bytes ? "bytes_per_second" : "objects_per_second",
            finding->per_second, "seconds_until_full",
            finding->seconds_until_full < 0 ? json_null() : json_real(finding->seconds_until_full));
    if (finding->type == GT_BUDGET)
        return json_pack("{ss sI}", "budget", finding->budget, "limit_bytes",
                         (json_int_t)finding->limit_bytes);
    return json_pack("{sb ss*}", "swept", finding->was_swept, "held_by",
                     gt_held_by_words(finding->held_by));
}

static json_t *finding_json(const struct gt_report *report, const struct gt_finding *finding)
{
    json_t *const json = json_pack("{ss sb ss so}", "type", gt_finding_type_word(finding->type),
                                   "fails", finding->fails, "kind", gt_kind_word(finding->kind),
                                   "device", gt_json_index(finding->device));
    set_amount(json, "", finding->amount);
    json_t *const processes = json_array();
    GT_EACH(share, &finding->shares) {
        json_t *const process = process_json(&report->processes.items[share->process]);
        set_amount(process, "", share->amount);
        json_array_append_new(processes, process);
    }
    json_object_update_new(json, details_json(finding));
    json_object_update_new(json, gt_retention_json(gt_finding_retention(finding)));
    const enum gt_reachability reachability = gt_reachability_of(finding->standing);
    json_object_set_new(json, "reachable",
                        reachability ? json_boolean(reachability == GT_IS_REACHABLE) : json_null());
    if (gt_finding_doubt(finding))
        json_object_set_new(json, "reachable_doubt", gt_json_text(gt_finding_doubt(finding)));
    if (report->policy->range && finding->type == GT_LEAK)
        json_object_set_new(json, "freed_later_blocks",
                            json_integer((json_int_t)finding->freed_later_blocks));
    json_object_update_new(
        json, json_pack("{so so so ss ss* so* so so}", "site", gt_json_text(finding->stack->site),
                        "api", gt_json_text(finding->api), "library",
                        gt_json_text(finding->stack->library), "fingerprint",
                        gt_finding_fingerprint(finding), "excuse", finding->excuse, "suppressed_by",
                        finding->suppressor ? gt_json_text(finding->suppressor->name) : NULL,
                        "stack", gt_stack_json(finding->stack), "processes", processes));
    return json;
}

static json_t *findings_json(const struct gt_report *report, const gt_findings *findings)
{
    json_t *const array = json_array();
    GT_EACH(finding, findings) {
        json_t *const json = finding_json(report, *finding);
        if ((*finding)->parts.count)
            json_object_set_new(json, "parts", json_array());
        GT_EACH(part, &(*finding)->parts)
            json_array_append_new(json_object_get(json, "parts"), finding_json(report, *part));
        json_array_append_new(array, json);
    }
    return array;
}

json_t *gt_report_json(const struct gt_report *report)
{
    json_t *const json =
        json_pack("{si ss sb sI}", "version", 1, "verdict", gt_verdict_word(report->verdict),
                  "complete", report->is_complete, "lost_events", (json_int_t)report->lost_events);
    set_amount(json, "leaked_", report->leaked);
    set_amount(json, "live_", report->live);
    if (report->policy->range)
        json_object_set_new(json, "range",
                            json_pack("{so sI sI}", "name", gt_json_text(report->policy->range),
                                      "started", (json_int_t)report->ranges_started, "ended",
                                      (json_int_t)report->ranges_ended));

    json_t *const libraries = json_array(), *const processes = json_array();
    GT_EACH(total, &report->libraries) {
        json_t *const library =
            json_pack("{so sb}", "name", gt_json_text(total->library), "pool", total->is_pool);
        set_amount(library, "", total->amount);
        json_array_append_new(libraries, library);
    }
    GT_EACH(each, &report->processes) {
        json_t *const process = process_json(each);
        json_object_update_new(process,
                               json_pack("{sI sI sb}", "peak_bytes", (json_int_t)each->peak_bytes,
                                         "leaked_bytes", (json_int_t)each->leaked_bytes, "idle",
                                         each->is_idle));
        if (each->events_from_ns)
            json_object_set_new(process, "events_from_ns",
                                json_integer((json_int_t)each->events_from_ns));
        json_array_append_new(processes, process);
    }
    json_t *const notes = json_array();
    const gt_texts *const lists[] = { &report->gaps, &report->warnings, &report->notes };
    for (size_t i = 0; i < GT_COUNT_OF(lists); i++) {
        GT_EACH(note, lists[i])
            json_array_append_new(notes, gt_json_text(*note));
    }
    json_object_update_new(
        json,
        json_pack(
            "{sI sI so so so so* so so so}", "peak_bytes", (json_int_t)report->peak_bytes,
            "unchecked_bytes", (json_int_t)report->unchecked_bytes, "findings",
            findings_json(report, &report->findings), "live", findings_json(report, &report->held),
            "suppressed", libraries, "suppressed_findings",
            report->policy->shows_suppressed ? findings_json(report, &report->suppressed) : NULL,
            "processes", processes, "odd_one", gt_json_text(gt_report_odd_one(report)), "notes",
            notes));
    return json;
}
