/* Callgrind's format, with the events of Valgrind's memory trees and two more for the peak. */
#include <inttypes.h>

#include "decoder/base/text.h"
#include "decoder/output/export/export.h"

#define UNKNOWN "???"

static const struct {
    const char *name, *meaning;
} events[] = {
    { "peakB", "Bytes at the peak" }, { "peakBk", "Blocks at the peak" },
    { "curB", "Bytes at the end" },   { "curBk", "Blocks at the end" },
    { "totB", "Bytes allocated" },    { "totBk", "Blocks allocated" },
    { "totFdB", "Bytes freed" },      { "totFdBk", "Blocks freed" },
};

struct costs {
    uint64_t of[GT_COUNT_OF(events)];
};

/* The texts are kept ones, so they can be compared by address. */
struct function {
    const char *module, *file, *name;
    unsigned line;
};

struct writer {
    FILE *out;
    struct gt_table modules, files, functions; /* the ids that names have been given */
};

static struct costs costs_of(const struct gt_sites *sites, const struct gt_site *site)
{
    const struct gt_amount peak = gt_site_at_peak(sites, site), live = site->live,
                           total = site->total;
    return (struct costs){ { peak.bytes, peak.blocks, live.bytes, live.blocks, total.bytes,
                             total.blocks, total.bytes - live.bytes, total.blocks - live.blocks } };
}

static void put_costs(FILE *out, const struct costs *costs)
{
    for (size_t i = 0; i < GT_COUNT_OF(events); i++)
        fprintf(out, " %" PRIu64, costs->of[i]);
    fputc('\n', out);
}

static const char *name_or_unknown(const char *name)
{
    return gt_printable(name && name[strspn(name, " ")] ? name : UNKNOWN);
}

static uint64_t identity_of(const struct function *function)
{
    return gt_mix(gt_mix(gt_mix(0, (uintptr_t)function->name), (uintptr_t)function->file),
                  (uintptr_t)function->module);
}

/*
 * A function that is on the stack already becomes f'2, f'3 and so on, as in Callgrind. Otherwise
 * readers would add its inclusive cost once for each time. `levels` counts them.
 */
static struct function function_of(const struct gt_step *step, struct gt_table *levels)
{
    const struct gt_frame *const frame = step->frame;
    struct function function = {
        .module = name_or_unknown(frame->is_python ? "Python" : frame->module),
        .file = name_or_unknown(frame->file ? gt_short_path(frame->file) : NULL),
        .name = name_or_unknown(frame->function ? frame->function : step->text),
        .line = frame->file ? frame->line : 0,
    };
    unsigned *const level = gt_table_ensure(levels, identity_of(&function), sizeof *level);
    if (++*level > 1)
        function.name = gt_keepf("%s'%u", function.name, *level);
    return function;
}

/*
 * A name always gets an id, so that one which starts with a parenthesis is not mistaken for an id.
 */
static void put_name(FILE *out, const char *key, struct gt_table *ids, uint64_t identity,
                     const char *name)
{
    size_t *const id = gt_table_ensure(ids, identity, sizeof *id);
    if (*id)
        fprintf(out, "%s=(%zu)\n", key, *id);
    else
        fprintf(out, "%s=(%zu) %s\n", key, *id = ids->used, name);
}

static void put_function(struct writer *writer, const struct function *function, bool is_callee)
{
    put_name(writer->out, is_callee ? "cob" : "ob", &writer->modules, (uintptr_t)function->module,
             function->module);
    put_name(writer->out, is_callee ? "cfi" : "fl", &writer->files, (uintptr_t)function->file,
             function->file);
    put_name(writer->out, is_callee ? "cfn" : "fn", &writer->functions, identity_of(function),
             function->name);
}

static void put_site(struct writer *writer, const struct gt_site *site, const struct costs *costs)
{
    struct gt_table levels = { 0 };
    size_t i = site->path.count - 1;
    struct function caller = function_of(&site->path.items[i], &levels);
    fputc('\n', writer->out);
    put_function(writer, &caller, false);
    while (i--) {
        const struct function callee = function_of(&site->path.items[i], &levels);
        /* callgrind_annotate shows only the lines that have a cost of their own, if only 0. */
        fprintf(writer->out, "%u 0\n", caller.line);
        put_function(writer, &callee, true);
        /* With a count of 0, callgrind_annotate would take the cost for the caller's own. */
        fprintf(writer->out, "calls=%" PRIu64 " %u\n%u", site->total.blocks, callee.line,
                caller.line);
        put_costs(writer->out, costs);
        caller = callee;
        put_function(writer, &caller, false);
    }
    fprintf(writer->out, "%u", caller.line);
    put_costs(writer->out, costs);
    gt_table_clear(&levels, free);
}

static void put_header(FILE *out, const struct gt_export *job)
{
    fprintf(out,
            "# callgrind format\nversion: 1\ncreator: gputrace\npid: %" PRIu64
            "\ncmd: %s\ndesc: Memory: %s\npositions: line\n",
            job->replay.model->process.pid, gt_export_command_text(job), gt_export_scope_text(job));
    for (size_t i = 0; i < GT_COUNT_OF(events); i++)
        fprintf(out, "event: %s : %s\n", events[i].name, events[i].meaning);
    fputs("events:", out);
    for (size_t i = 0; i < GT_COUNT_OF(events); i++)
        fprintf(out, " %s", events[i].name);
    fputc('\n', out);
}

bool gt_export_callgrind(struct gt_export *job, struct gt_error *error)
{
    struct gt_sites sites;
    if (!gt_export_read_sites(job, &sites, NULL, error))
        return false;
    struct writer writer = { .out = gt_export_output(job) };
    put_header(writer.out, job);
    struct costs totals = { { 0 } };
    GT_EACH(site, &sites.list) {
        if (*site == sites.short_lived)
            continue;
        const struct costs costs = costs_of(&sites, *site);
        put_site(&writer, *site, &costs);
        for (size_t i = 0; i < GT_COUNT_OF(events); i++)
            totals.of[i] += costs.of[i];
    }
    fputs("\ntotals:", writer.out);
    put_costs(writer.out, &totals);
    gt_table_clear(&writer.modules, free);
    gt_table_clear(&writer.files, free);
    gt_table_clear(&writer.functions, free);
    gt_sites_release(&sites);
    return true;
}
