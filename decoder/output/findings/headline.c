/* The report's first line, which says what went wrong, starting with the worst. */
#include "decoder/analysis/growth.h"
#include "decoder/base/text.h"
#include "decoder/output/findings/formats.h"

struct rise {
    uint64_t lines;
    double per_second;
    double seconds_until_full; /* negative if none of them fills a device */
};

struct totals {
    uint64_t count[GT_FINDING_TYPES];
    uint64_t bad_frees, ended_processes;
    struct gt_amount leaked_memory, by_reach[GT_REACHABILITIES];
    uint64_t leaked_objects;
    enum gt_kind object_kind; /* GT_NO_KIND for several */
    struct rise memory, objects;
};

static struct totals totals_of(const struct gt_report *report)
{
    struct totals totals = { .memory.seconds_until_full = -1 };
    GT_EACH(each, &report->findings) {
        const struct gt_finding *const finding = *each;
        if (finding->is_told_elsewhere)
            continue;
        totals.count[finding->type]++;
        if (finding->type == GT_BAD_FREE)
            totals.bad_frees += finding->amount.blocks;
        if (finding->type == GT_OUT_OF_MEMORY)
            totals.ended_processes += finding->shares.count;
        const struct gt_finding *const growth =
            finding->type == GT_GROWTH ? finding : finding->growth;
        if (growth) {
            struct rise *const rise = growth->amount.bytes ? &totals.memory : &totals.objects;
            rise->lines++;
            rise->per_second += growth->per_second;
            rise->seconds_until_full =
                gt_sooner(rise->seconds_until_full, growth->seconds_until_full);
        }
        if (finding->type == GT_LEAK && gt_kind_is_memory(finding->kind)) {
            gt_amount_add(&totals.leaked_memory, finding->amount);
            gt_amount_add(&totals.by_reach[gt_reachability_of(finding->standing)], finding->amount);
        } else if (finding->type == GT_LEAK) {
            const bool is_alike = !totals.leaked_objects || totals.object_kind == finding->kind;
            totals.object_kind = is_alike ? finding->kind : GT_NO_KIND;
            totals.leaked_objects += finding->amount.blocks;
        }
    }
    return totals;
}

static const char *joined(const char *text, const char *separator, const char *more)
{
    return !text ? more : !more ? text : gt_keepf("%s%s%s", text, separator, more);
}

/* Such as " (3.0 MiB lost, 1.0 MiB still reachable)". It is empty if neither is known. */
static const char *reach_text(const struct totals *totals)
{
    static const char *const words[] = {
        [GT_IS_LOST] = "lost", [GT_IS_REACHABLE] = "still reachable"
    };
    const char *text = NULL;
    for (int i = GT_IS_LOST; i <= GT_IS_REACHABLE; i++) {
        const struct gt_amount part = totals->by_reach[i];
        const bool is_all = part.blocks == totals->leaked_memory.blocks;
        if (part.blocks)
            text = joined(text, ", ",
                          gt_keepf("%s %s", is_all ? "all" : gt_size_text(part.bytes), words[i]));
    }
    return text ? gt_keepf(" (%s)", text) : "";
}

/* Returns NULL if there are no leaks. */
static const char *leaks_text(const struct totals *totals)
{
    const char *text = NULL;
    if (totals->leaked_memory.blocks)
        text = gt_keepf("%s leaked in %s%s", gt_size_text(totals->leaked_memory.bytes),
                        gt_count_text(totals->leaked_memory.blocks, "block"), reach_text(totals));
    if (!totals->leaked_objects)
        return text;
    const char *const noun = totals->object_kind ? gt_kind_word(totals->object_kind) : "object";
    return joined(text, ", and ",
                  gt_keepf("%s leaked", gt_count_text(totals->leaked_objects, noun)));
}

static const char *growth_text(const struct totals *totals)
{
    const bool is_memory = totals->memory.lines;
    const struct rise rise = is_memory ? totals->memory : totals->objects;
    const bool is_over = totals->count[GT_OUT_OF_MEMORY];
    return gt_keepf("%s at %s, by %s",
                    is_memory ? (is_over ? "memory was growing" : "memory is growing")
                              : (is_over ? "objects were piling up" : "objects are piling up"),
                    gt_count_text(rise.lines, "line"), gt_rate_text(rise.per_second, is_memory));
}

/* Describes running out of memory, device faults and a forbidden start of CUDA. NULL for none. */
static const char *events_text(const struct gt_report *report, const struct totals *totals)
{
    const char *text = NULL;
    if (totals->ended_processes)
        text = report->working_processes > 1
                   ? gt_keepf("%s ran out of memory",
                              gt_count_text(totals->ended_processes, "process"))
                   : "ran out of memory";
    if (totals->count[GT_DEVICE_FAULT])
        text = joined(text, "; ", "a fault on the device made CUDA calls fail");
    if (totals->count[GT_CUDA_STARTED])
        text = joined(text, "; ", "CUDA was started");
    return text;
}

static const char *all_clear_text(const struct gt_report *report)
{
    return report->policy->forbids_cuda           ? "CUDA was not started"
           : report->policy->level == GT_CHECK_NO ? "leaks were not checked"
           : report->gaps.count                   ? "no leak is certain"
           : report->has_running_process          ? "no leaks so far"
                                                  : "no leaks";
}

const char *gt_report_headline(const struct gt_report *report)
{
    const struct totals totals = totals_of(report);
    const char *const events = events_text(report, &totals), *leaks = leaks_text(&totals);
    /* Next to a failure, the absence of leaks would only distract. */
    const bool is_all_clear = !leaks && !events && report->verdict != GT_FAILED;
    if (is_all_clear)
        leaks = all_clear_text(report);
    if (leaks && report->ranges_ended)
        leaks =
            gt_keepf("%s from %s named '%s'", leaks, gt_count_text(report->ranges_ended, "range"),
                     gt_printable(report->policy->range));
    const char *text = joined(events, "; ", leaks);
    if (totals.bad_frees)
        text = joined(text, ", ", gt_count_text(totals.bad_frees, "bad free"));
    if (totals.memory.lines || totals.objects.lines)
        text = joined(text, is_all_clear ? ", but " : "; ", growth_text(&totals));
    if (report->policy->full_within_ns != GT_NO_LIMIT && totals.memory.seconds_until_full >= 0 &&
        !totals.count[GT_OUT_OF_MEMORY])
        text = gt_keepf("%s, and fills a device in %s", text,
                        gt_seconds_text(totals.memory.seconds_until_full));
    if (totals.count[GT_BUDGET])
        text = joined(text, ", ", "over budget");
    if (report->unchecked_bytes)
        text =
            joined(text, "; ",
                   gt_keepf("%s inside pools is unchecked", gt_size_text(report->unchecked_bytes)));
    /* A forged checkpoint can make a finding that fails and yet has nothing to count. */
    return text ? text : gt_count_text(report->findings.count, "finding");
}
