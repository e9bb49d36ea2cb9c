#include "decoder/output/diff.h"

#include <inttypes.h>

#include "decoder/base/text.h"
#include "decoder/output/summary/summary.h"

#define MAX_ROWS 15

static const char *count_text(uint64_t count)
{
    return gt_keepf("%" PRIu64, count);
}

static const struct {
    const char *title, *key;
    const char *(*text)(uint64_t);
} measures[GT_MEASURES] = {
    { "Leaked", "leaked_bytes", gt_size_text },
    { "Held at the peak", "peak_bytes", gt_size_text },
    { "Tensors held at the end", "held_bytes", gt_size_text },
    { "Allocations", "allocations", count_text },
    { "Kernel time", "gpu_ns", gt_duration_text },
    { "Kernel runs", "runs", count_text },
};

/*
 * The part of a figure that is this site's own doing. It leaves out an allocator's segments, since
 * any line may be the one that happens to make the pool grow. Of the memory held at the end it
 * counts only tensors, since the rest is already shown as leaked.
 */
static uint64_t own_value(const struct gt_entry *entry, enum gt_side side, enum gt_measure measure)
{
    if (measure == GT_HELD_BYTES && entry->kind != GT_TENSOR)
        return 0;
    return entry->value[side][measure] - entry->of_segments[side][measure];
}

static uint64_t distance(uint64_t old, uint64_t new)
{
    return new > old ? new - old : old - new;
}

static uint64_t change_in(const struct gt_entry *entry, enum gt_measure measure)
{
    return distance(own_value(entry, GT_OLD_RUN, measure), own_value(entry, GT_NEW_RUN, measure));
}

static int largest_change_first(const void *left, const void *right, void *by)
{
    const enum gt_measure measure = *(const enum gt_measure *)by;
    const struct gt_entry *const a = *(void *const *)left, *const b = *(void *const *)right;
    int order = GT_COMPARE(change_in(b, measure), change_in(a, measure));
    order = order ? order : GT_COMPARE(b->kind == GT_TENSOR, a->kind == GT_TENSOR);
    order = order ? order : GT_COMPARE(change_in(b, GT_PEAK_BYTES), change_in(a, GT_PEAK_BYTES));
    return order ? order : strcmp(a->name, b->name);
}

static void sort_by_change(struct gt_comparison *comparison, enum gt_measure measure)
{
    if (comparison->entries.count)
        qsort_r(comparison->entries.items, comparison->entries.count,
                sizeof *comparison->entries.items, largest_change_first, &measure);
}

static void print_change(FILE *out, enum gt_measure measure, bool is_first, uint64_t old,
                         uint64_t new, const char *name)
{
    const struct gt_style style = gt_style_for(out);
    if (is_first)
        fprintf(out, "\n%s%s%s\n", style.bold, measures[measure].title, style.plain);
    fprintf(out, "  %11s  %10s -> %-10s  %s\n",
            gt_keepf("%c%s", new > old ? '+' : '-', measures[measure].text(distance(old, new))),
            measures[measure].text(old), measures[measure].text(new), name);
}

static void print_measure(FILE *out, struct gt_comparison *comparison, enum gt_measure measure)
{
    sort_by_change(comparison, measure);
    size_t count = 0;
    uint64_t segments[GT_SIDES] = { 0 };
    GT_EACH(each, &comparison->entries) {
        const struct gt_entry *const entry = *each;
        for (enum gt_side side = 0; side < GT_SIDES; side++)
            segments[side] += entry->of_segments[side][measure];
        if (!change_in(entry, measure) || count++ >= MAX_ROWS)
            continue;
        print_change(out, measure, count == 1, own_value(entry, GT_OLD_RUN, measure),
                     own_value(entry, GT_NEW_RUN, measure),
                     gt_keepf("%s%s%s", entry->kind == GT_TENSOR ? "tensors: " : "",
                              gt_printable(entry->name),
                              entry->has_more_lines ? " and other lines" : ""));
    }
    if (count > MAX_ROWS)
        fprintf(out, "  ... and %s\n", gt_count_text(count - MAX_ROWS, "smaller change"));
    if (segments[GT_OLD_RUN] != segments[GT_NEW_RUN])
        print_change(out, measure, !count, segments[GT_OLD_RUN], segments[GT_NEW_RUN],
                     GT_SEGMENTS_TEXT);
}

static const char *headline_of(const struct gt_regression *regression)
{
    const char *const peak = "the peak grew past the tolerance";
    if (!regression->worse_leaks)
        return regression->peak_grew ? peak : "no new or larger leak";
    const char *const leaks = gt_count_text(regression->worse_leaks, "new or larger leak");
    return regression->peak_grew ? gt_keepf("%s; %s", leaks, peak) : leaks;
}

/* The gaps, and then from when each run has every event. The caller frees the list. */
static gt_texts notes_of(const struct gt_comparison *comparison,
                         const struct gt_regression *regression)
{
    gt_texts notes = { 0 };
    GT_EACH(gap, &regression->gaps)
        GT_PUSH(&notes, *gap);
    for (enum gt_side side = 0; side < GT_SIDES; side++) {
        const char *const rolled = comparison->reports[side].rolled_note;
        if (rolled)
            GT_PUSH(&notes, gt_keepf("%s run: %s", side == GT_OLD_RUN ? "old" : "new", rolled));
    }
    return notes;
}

void gt_diff_print(FILE *out, struct gt_comparison *comparison,
                   const struct gt_regression *regression)
{
    const struct gt_report *const old = &comparison->reports[GT_OLD_RUN],
                                  *const new = &comparison->reports[GT_NEW_RUN];
    fprintf(out, "%s: %s\nleaked %s -> %s, peak %s -> %s\n", gt_verdict_word(regression->verdict),
            headline_of(regression), gt_size_text(old->leaked.bytes),
            gt_size_text(new->leaked.bytes), gt_size_text(old->peak_bytes),
            gt_size_text(new->peak_bytes));
    const gt_texts notes = notes_of(comparison, regression);
    GT_EACH(note, &notes)
        fprintf(out, "%s\n", gt_printable(*note));
    free(notes.items);
    for (enum gt_measure measure = 0; measure < GT_MEASURES; measure++)
        print_measure(out, comparison, measure);
}

static json_t *pair_json(uint64_t old, uint64_t new)
{
    return json_pack("{sI sI}", "old", (json_int_t)old, "new", (json_int_t) new);
}

json_t *gt_diff_json(struct gt_comparison *comparison, const struct gt_regression *regression)
{
    const struct gt_report *const old = &comparison->reports[GT_OLD_RUN],
                                  *const new = &comparison->reports[GT_NEW_RUN];
    json_t *const sites = json_array(), *const kernels = json_array();
    sort_by_change(comparison, GT_LEAKED_BYTES);
    GT_EACH(each, &comparison->entries) {
        const struct gt_entry *const entry = *each;
        json_t *const json = entry->stack
                                 ? json_pack("{so ss sb so}", "site", gt_json_text(entry->name),
                                             "kind", gt_kind_word(entry->kind), "fails",
                                             gt_entry_leaks_more(comparison, entry), "stack",
                                             gt_stack_json(entry->stack))
                                 : json_pack("{so}", "name", gt_json_text(entry->name));
        for (enum gt_measure m = entry->stack ? 0 : GT_KERNEL_NS;
             m < (entry->stack ? GT_KERNEL_NS : GT_MEASURES); m++)
            json_object_set_new(
                json, measures[m].key,
                pair_json(entry->value[GT_OLD_RUN][m], entry->value[GT_NEW_RUN][m]));
        if (entry->of_segments[GT_OLD_RUN][GT_ALLOCATIONS] ||
            entry->of_segments[GT_NEW_RUN][GT_ALLOCATIONS])
            json_object_set_new(json, "segments", json_true());
        json_array_append_new(entry->stack ? sites : kernels, json);
    }
    const gt_texts notes = notes_of(comparison, regression);
    json_t *const notes_json = gt_json_texts(&notes);
    free(notes.items);
    return json_pack(
        "{si ss so so sb so so so}", "version", 1, "verdict", gt_verdict_word(regression->verdict),
        "leaked_bytes", pair_json(old->leaked.bytes, new->leaked.bytes), "peak_bytes",
        pair_json(old->peak_bytes, new->peak_bytes), "peak_fails", regression->peak_grew, "sites",
        sites, "kernels", kernels, "notes", notes_json);
}
