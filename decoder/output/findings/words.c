#include <inttypes.h>

#include "decoder/analysis/exhaustion.h"
#include "decoder/base/text.h"
#include "decoder/model/results.h"
#include "decoder/output/findings/formats.h"

#define MAX_NAMED_PROCESSES 8
#define MIN_LINES_FOR_A_COMMON_CALLER 3

const char *gt_held_by_words(unsigned held_by)
{
    return (const char *[]){ NULL, "handle", "mapping", "handle and mapping" }[held_by & 3];
}

static const char *amount_text(const struct gt_finding *finding)
{
    const char *const kind = gt_kind_word(finding->kind);
    if (!gt_kind_is_memory(finding->kind))
        return gt_count_text(finding->amount.blocks, kind);
    if (finding->is_from_rmm)
        return gt_keepf("%s in %s of RMM's pool", gt_size_text(finding->amount.bytes),
                        gt_count_text(finding->amount.blocks, "block"));
    if (finding->kind == GT_TENSOR)
        return gt_keepf("%s in %s", gt_size_text(finding->amount.bytes),
                        gt_count_text(finding->amount.blocks, "tensor"));
    return gt_keepf("%s in %s of %s memory", gt_size_text(finding->amount.bytes),
                    gt_count_text(finding->amount.blocks, "block"), kind);
}

static const char *growth_text(const struct gt_finding *growth)
{
    const char *const rate = gt_rate_text(growth->per_second, growth->amount.bytes);
    if (growth->has_filled_device)
        return gt_keepf(", rising by %s until memory ran out", rate);
    if (growth->seconds_until_full < 0)
        return gt_keepf(", rising by %s", rate);
    return gt_keepf(", rising by %s, which fills the device in %s", rate,
                    gt_seconds_text(growth->seconds_until_full));
}

static const char *device_text(const struct gt_finding *finding)
{
    return finding->device >= 0 ? gt_keepf(" on device %d", finding->device) : "";
}

/* Such as "asking for 1.0 GiB on device 0". A context or a launch asks for no stated size. */
static const char *request_text(const struct gt_finding *finding)
{
    const struct gt_event *const request = &finding->exhaustion->request;
    if (finding->exhaustion->is_on_host)
        return gt_keepf("asking for %s of pinned host memory", gt_size_text(request->bytes));
    const char *const kind = gt_kind_word(request->kind);
    return gt_keepf("%s%s",
                    request->bytes ? gt_keepf("asking for %s", gt_size_text(request->bytes))
                    : request->type == GT_LAUNCH ? "in a launch"
                    : request->kind == GT_MODULE
                        ? "loading a module"
                        : gt_keepf("making a new %s", kind ? kind : "object"),
                    device_text(finding));
}

static const char *memory_headline(const struct gt_finding *finding)
{
    const char *text = gt_keepf("%s: %s%s", gt_finding_type_word(finding->type),
                                amount_text(finding), device_text(finding));
    if (*finding->api && !finding->is_from_rmm)
        text = gt_keepf("%s, from %s", text, finding->api);
    const char *const library = finding->stack->library;
    if (finding->kind != GT_TENSOR && finding->stack->frames.count &&
        library != finding->stack->frames.items[finding->stack->user].module)
        text = gt_keepf("%s in %s", text, library);
    if (finding->type == GT_GROWTH || finding->growth)
        text = gt_keepf("%s%s", text, growth_text(finding->growth ? finding->growth : finding));
    if (gt_finding_reach_words(finding))
        text = gt_keepf("%s; %s", text, gt_finding_reach_words(finding));
    if (finding->has_segments && finding->type == GT_HELD)
        text = gt_keepf("%s; a pool's segments, whose tensors 'gputrace summary' lists", text);
    if (finding->freed_later_blocks)
        text = gt_keepf("%s; %" PRIu64 " freed after the range had ended", text,
                        finding->freed_later_blocks);
    if (finding->is_left_by_threads)
        text = gt_keepf("%s; left by threads that have ended", text);
    if (finding->held_by)
        text = gt_keepf("%s; still held by its %s", text, gt_held_by_words(finding->held_by));
    if (finding->was_swept)
        text = gt_keepf("%s; never freed, but swept up when its %s", text,
                        finding->is_from_rmm ? "pool was destroyed"
                                             : "context was destroyed or reset");
    return text;
}

const char *gt_finding_headline(const struct gt_finding *finding)
{
    const uint64_t count = finding->amount.blocks;
    switch (finding->type) {
    case GT_BUDGET:
        return gt_keepf("over budget: %s is more than %s %s", gt_size_text(finding->amount.bytes),
                        finding->budget, gt_size_text(finding->limit_bytes));
    case GT_BAD_FREE:
        return gt_keepf("bad free: %s rejected 0x%" PRIx64 " (%s)%s", finding->api,
                        finding->address, gt_result_text(finding->result),
                        count > 1 ? gt_keepf(", %" PRIu64 " times", count) : "");
    case GT_OUT_OF_MEMORY:
        return gt_keepf("out of memory: %s failed %s, after %s", finding->api,
                        request_text(finding), gt_duration_text(finding->exhaustion->request.time));
    case GT_DEVICE_FAULT:
        return gt_keepf(
            "device fault: %s returned %s%s", finding->api, gt_result_text(finding->result),
            count > 1 ? gt_keepf(", and so did %s", gt_count_text(count - 1, "later call")) : "");
    case GT_CUDA_STARTED:
        return "CUDA was started, though --forbid-cuda forbids it";
    default:
        return memory_headline(finding);
    }
}

const char *gt_finding_processes(const struct gt_report *report, const struct gt_finding *finding)
{
    const size_t count = finding->shares.count, all = report->working_processes;
    if (finding->exhaustion)
        return count == 1 ? gt_keepf("in %s", finding->exhaustion->label)
                          : gt_keepf("first in %s, and then in %s", finding->exhaustion->label,
                                     gt_count_text(count - 1, "other process"));
    if (count >= all)
        return gt_keepf("in all %zu processes", count);
    const char *text = count == 1 ? "only in" : gt_keepf("in %zu of %zu processes:", count, all);
    for (size_t i = 0; i < count && i < MAX_NAMED_PROCESSES; i++)
        text = gt_keepf("%s%s %s", text, i ? "," : "",
                        report->processes.items[finding->shares.items[i].process].label);
    return count > MAX_NAMED_PROCESSES ? gt_keepf("%s, ...", text) : text;
}

static bool passes_through(const struct gt_stack *stack, const struct gt_frame *place)
{
    GT_EACH(frame, &stack->frames) {
        if (frame->file == place->file && frame->line == place->line)
            return true;
    }
    return false;
}

static bool is_tensor_growth(const struct gt_finding *finding)
{
    return finding->type == GT_GROWTH && finding->kind == GT_TENSOR && !finding->is_from_rmm;
}

/*
 * A training loop that keeps its loss also keeps activations from every line of the model. None of
 * those lines is the mistake, so we name the innermost line that they all run under.
 */
const char *gt_report_common_caller(const struct gt_report *report)
{
    const struct gt_stack *first = NULL;
    size_t lines = 0;
    GT_EACH(finding, &report->findings) {
        if (is_tensor_growth(*finding) && !lines++)
            first = (*finding)->stack;
    }
    for (size_t i = 0; lines >= MIN_LINES_FOR_A_COMMON_CALLER && i < first->frames.count; i++) {
        const struct gt_frame *const frame = &first->frames.items[i];
        bool is_common = frame->owner == GT_OWNER_USER && frame->file;
        GT_EACH(finding, &report->findings)
            is_common = is_common &&
                        (!is_tensor_growth(*finding) || passes_through((*finding)->stack, frame));
        if (is_common)
            return gt_keepf("all %zu growing lines run under %s; look for what keeps its result, "
                            "such as a loss with its graph",
                            lines, gt_frame_text(frame));
    }
    return NULL;
}

const char *gt_report_odd_one(const struct gt_report *report)
{
    const struct gt_reported_process *most = NULL;
    uint64_t runner_up_bytes = 0;
    GT_EACH(process, &report->processes) {
        const bool leads = !most || process->leaked_bytes > most->leaked_bytes;
        runner_up_bytes = GT_MAX(runner_up_bytes, !leads ? process->leaked_bytes
                                                  : most ? most->leaked_bytes
                                                         : 0);
        most = leads ? process : most;
    }
    if (!most || report->working_processes < 3 ||
        most->leaked_bytes <= runner_up_bytes + runner_up_bytes / 2)
        return NULL;
    return gt_keepf("%s stands out: it leaked %s, and no other process %s", most->label,
                    gt_size_text(most->leaked_bytes),
                    runner_up_bytes ? gt_keepf("more than %s", gt_size_text(runner_up_bytes))
                                    : "leaked");
}
