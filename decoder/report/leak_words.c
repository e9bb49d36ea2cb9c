#include <inttypes.h>

#include "decoder/base/text.h"
#include "decoder/report/leak_formats.h"

#define MAX_NAMED_PROCESSES 8

const char *gt_held_by_words(unsigned held_by)
{
    return (const char *[]){ NULL, "handle", "mapping", "handle and mapping" }[held_by & 3];
}

static const char *result_name(uint32_t result)
{
    static const struct {
        uint32_t result;
        const char *name;
    } names[] = { { 1, "invalid value" },
                  { 2, "out of memory" },
                  { 17, "invalid pointer" },
                  { 201, "invalid context" },
                  { 400, "invalid handle" },
                  { 700, "illegal address in an earlier kernel" },
                  { 709, "context destroyed" },
                  { 713, "memory not registered" },
                  { 719, "an earlier launch failed" },
                  { 900, "not permitted during capture" } };
    for (size_t i = 0; i < GT_COUNT_OF(names); i++) {
        if (names[i].result == result)
            return gt_keepf("error %u, %s", result, names[i].name);
    }
    return gt_keepf("error %u", result);
}

static const char *amount_text(const struct gt_finding *finding)
{
    const char *const kind = gt_kind_word(finding->kind);
    if (!gt_kind_is_memory(finding->kind))
        return gt_keepf("%" PRIu64 " %s%s", finding->amount.blocks, kind,
                        finding->amount.blocks == 1 ? "" : "s");
    if (finding->kind == GT_TENSOR)
        return gt_keepf("%s in %s", gt_size_text(finding->amount.bytes),
                        gt_count_text(finding->amount.blocks, "tensor"));
    return gt_keepf("%s in %s of %s memory", gt_size_text(finding->amount.bytes),
                    gt_count_text(finding->amount.blocks, "block"), kind);
}

static const char *growth_text(const struct gt_finding *finding)
{
    const char *const rate = finding->amount.bytes
                                 ? gt_size_text((uint64_t)GT_MIN(finding->per_second, 1e18))
                                 : gt_keepf("%.3g", finding->per_second);
    if (finding->seconds_until_full < 0)
        return gt_keepf(", rising by %s a second", rate);
    return gt_keepf(", rising by %s a second, which fills the device in %s", rate,
                    gt_duration_text((uint64_t)GT_MIN(finding->seconds_until_full * 1e9, 1e19)));
}

const char *gt_finding_headline(const struct gt_finding *finding)
{
    if (finding->type == GT_BUDGET)
        return gt_keepf("over budget: %s is more than %s %s", gt_size_text(finding->amount.bytes),
                        finding->budget, gt_size_text(finding->limit_bytes));
    if (finding->type == GT_BAD_FREE)
        return gt_keepf("bad free: %s rejected 0x%" PRIx64 " (%s)%s", finding->api,
                        finding->address, result_name(finding->result),
                        finding->amount.blocks > 1
                            ? gt_keepf(", %" PRIu64 " times", finding->amount.blocks)
                            : "");
    const char *text =
        gt_keepf("%s: %s", gt_finding_type_word(finding->type), amount_text(finding));
    if (finding->device >= 0)
        text = gt_keepf("%s on device %d", text, finding->device);
    if (*finding->api)
        text = gt_keepf("%s, from %s", text, finding->api);
    const char *const library = finding->stack->library;
    if (finding->kind != GT_TENSOR && finding->stack->frames.count &&
        library != finding->stack->frames.items[finding->stack->user].module)
        text = gt_keepf("%s in %s", text, library);
    if (finding->type == GT_GROWTH)
        return gt_keepf("%s%s", text, growth_text(finding));
    if (finding->has_segments && finding->type == GT_HELD)
        text = gt_keepf("%s; a pool's segments, whose tensors 'gputrace summary' lists", text);
    if (finding->freed_later_blocks)
        text = gt_keepf("%s; %" PRIu64 " freed after the range had ended", text,
                        finding->freed_later_blocks);
    if (finding->held_by)
        text = gt_keepf("%s; still held by its %s", text, gt_held_by_words(finding->held_by));
    if (finding->was_swept)
        text =
            gt_keepf("%s; never freed, but swept up when its context was destroyed or reset", text);
    return text;
}

const char *gt_report_headline(const struct gt_report *report)
{
    const char *text = report->policy->level == GT_CHECK_NO ? "leaks were not checked"
                       : report->leaked.blocks
                           ? gt_keepf("%s leaked in %s", gt_size_text(report->leaked.bytes),
                                      gt_count_text(report->leaked.blocks, "block"))
                       : report->doubts.count ? "no leak is certain"
                                              : "no leaks";
    if (report->ranges_ended)
        text = gt_keepf("%s from %s named '%s'", text, gt_count_text(report->ranges_ended, "range"),
                        gt_printable(report->policy->range));
    uint64_t counts[GT_FINDING_TYPES] = { 0 };
    GT_EACH(finding, &report->findings)
        counts[(*finding)->type] += (*finding)->type == GT_BAD_FREE ? (*finding)->amount.blocks : 1;
    if (counts[GT_BAD_FREE])
        text = gt_keepf("%s, %s", text, gt_count_text(counts[GT_BAD_FREE], "bad free"));
    if (counts[GT_GROWTH])
        text = gt_keepf("%s, %s", text, gt_count_text(counts[GT_GROWTH], "growing site"));
    if (counts[GT_BUDGET])
        text = gt_keepf("%s, over budget", text);
    if (report->unchecked_bytes)
        text = gt_keepf("%s; %s inside pools is unchecked", text,
                        gt_size_text(report->unchecked_bytes));
    return text;
}

const char *gt_finding_processes(const struct gt_report *report, const struct gt_finding *finding)
{
    const size_t count = finding->shares.count, all = report->processes.count;
    if (count == all)
        return gt_keepf("in all %zu processes", all);
    const char *text = count == 1 ? "only in" : gt_keepf("in %zu of %zu processes:", count, all);
    for (size_t i = 0; i < count && i < MAX_NAMED_PROCESSES; i++)
        text = gt_keepf("%s%s %s", text, i ? "," : "",
                        report->processes.items[finding->shares.items[i].process].label);
    return count > MAX_NAMED_PROCESSES ? gt_keepf("%s, ...", text) : text;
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
    if (!most || report->processes.count < 3 ||
        most->leaked_bytes <= runner_up_bytes + runner_up_bytes / 2)
        return NULL;
    return gt_keepf("%s stands out: it leaked %s, and no other process %s", most->label,
                    gt_size_text(most->leaked_bytes),
                    runner_up_bytes ? gt_keepf("more than %s", gt_size_text(runner_up_bytes))
                                    : "leaked");
}
