/* What a report says of a failure for lack of memory: the cause, the holders and what to try. */
#include "decoder/analysis/exhaustion.h"
#include "decoder/base/text.h"
#include "decoder/output/findings/formats.h"
#include "decoder/output/retention.h"
#include "decoder/output/tensors.h"

#define MIN_MEMORY_ROWS 3
#define MAX_MEMORY_ROWS 5
#define MAX_OBJECT_ROWS 3
#define MAX_NEIGHBOUR_ROWS 3
#define MAX_PATHS 3

static const char *site_of(const struct gt_holder *line)
{
    return *line->stack->site ? line->stack->site : "an unknown line";
}

static const struct gt_holder *largest_growing(const struct gt_exhaustion *exhaustion)
{
    const struct gt_holder *line = exhaustion->memory.items;
    while (!(line->per_second > 0))
        line++;
    return line;
}

static const char *growth_cause(const struct gt_exhaustion *exhaustion)
{
    size_t lines = 0;
    double per_second = 0;
    GT_EACH(line, &exhaustion->memory) {
        lines += line->per_second > 0;
        per_second += line->per_second;
    }
    return gt_keepf("memory kept growing at %s%s, by %s", site_of(largest_growing(exhaustion)),
                    lines > 1 ? gt_keepf(" and %s", gt_count_text(lines - 1, "other line")) : "",
                    gt_rate_text(per_second, true));
}

/* Whether garbage took up much of the memory, and the request would have fitted in its place. */
static bool awaited_collector(const struct gt_exhaustion *exhaustion)
{
    const uint64_t bytes = exhaustion->composition.collected.bytes;
    return (exhaustion->blame == GT_BLAME_GROWTH || exhaustion->blame == GT_BLAME_USE) &&
           bytes >= exhaustion->request.bytes && bytes > exhaustion->held_bytes / 4;
}

static bool is_little_free(const struct gt_exhaustion *exhaustion)
{
    return exhaustion->cached_bytes < exhaustion->held_bytes / 10;
}

const char *gt_exhaustion_cause(const struct gt_exhaustion *exhaustion)
{
    if (awaited_collector(exhaustion))
        return gt_keepf("tensors were freed late: %s",
                        gt_freed_late_text(&exhaustion->composition, "the tensors"));
    switch (exhaustion->blame) {
    case GT_BLAME_REQUEST:
        return gt_cause_text(GT_TOO_LARGE, false);
    case GT_BLAME_GROWTH:
        return growth_cause(exhaustion);
    case GT_BLAME_OTHER_PROCESSES:
        return gt_keepf("other processes held %s of the device",
                        gt_size_text(exhaustion->other_bytes));
    case GT_BLAME_DRIVER:
        return gt_keepf("%s went to contexts, modules and graphs%s, and not to allocations",
                        gt_size_text(exhaustion->driver_bytes),
                        exhaustion->is_device_wide ? " or to other processes" : "");
    case GT_BLAME_CACHE:
        return gt_cause_text(GT_CACHED, exhaustion->request.kind == GT_TENSOR);
    case GT_BLAME_FRAGMENTATION:
        if (is_little_free(exhaustion))
            return gt_keepf("nearly all the memory was in use, and the %s left was too fragmented "
                            "(the largest piece was %s)",
                            gt_size_text(exhaustion->cached_bytes),
                            gt_size_text(exhaustion->shortage.largest_free_bytes));
        return gt_keepf("%s (the largest was %s)", gt_cause_text(GT_FRAGMENTED, true),
                        gt_size_text(exhaustion->shortage.largest_free_bytes));
    case GT_BLAME_LIMIT:
        return gt_cause_text(GT_OWN_LIMIT, true);
    case GT_BLAME_USE:
        return exhaustion->is_on_host
                   ? "the host had no more memory that could be pinned"
                   : "the memory was in use: the program needs more at once than the device has";
    default:
        return exhaustion->sharing
                   ? "this process held little, so the host or other processes probably had the "
                     "memory"
                   : "the trace does not show why, since most of the device seemed to be free";
    }
}

static bool has_tensors(const struct gt_exhaustion *exhaustion)
{
    return exhaustion->shortage.cause != GT_NO_CAUSE;
}

static const char *neighbour_advice(const struct gt_exhaustion *exhaustion)
{
    const struct gt_neighbour *const first =
        exhaustion->neighbours.count ? exhaustion->neighbours.items : NULL;
    if (!first || first->held_bytes < exhaustion->other_bytes / 4)
        return "see in nvidia-smi who else uses this GPU, or choose another with "
               "CUDA_VISIBLE_DEVICES";
    if (first->reserved_bytes - GT_MIN(first->reserved_bytes, first->tensor_bytes) >
        first->held_bytes / 2)
        return gt_keepf("have %s give its cache back, %s", first->label,
                        first->uses_rmm
                            ? "or give RMM's pool there a smaller size"
                            : "with torch.cuda.empty_cache() after its tensors are gone");
    return gt_keepf("free memory in %s, or give each process a GPU of its own", first->label);
}

static const char *object_advice(const struct gt_exhaustion *exhaustion)
{
    const struct gt_holder *const first =
        exhaustion->objects.count ? exhaustion->objects.items : NULL;
    if (first && first->amount.blocks > 1)
        return gt_keepf("%s the %ss made at %s when they are done with, or make one and reuse it",
                        first->kind == GT_MODULE ? "unload" : "destroy", gt_kind_word(first->kind),
                        site_of(first));
    return "run 'gputrace summary' to see when that memory was taken, and nvidia-smi for other "
           "processes";
}

static const char *use_advice(const struct gt_exhaustion *exhaustion)
{
    if (exhaustion->is_on_host)
        return "pin less at a time, or raise the host's or the container's memory limit";
    const struct gt_composition *const composition = &exhaustion->composition;
    const char *const by_category = gt_composition_advice(composition);
    if (by_category && composition->total_bytes > exhaustion->held_bytes / 2 &&
        exhaustion->request.bytes <= exhaustion->held_bytes)
        return by_category;
    if (!exhaustion->memory.count || exhaustion->request.bytes > exhaustion->held_bytes)
        return "ask for less at once, since the request is larger than all that was held";
    return gt_keepf("hold less at %s%s", site_of(exhaustion->memory.items),
                    has_tensors(exhaustion) && !exhaustion->is_in_rmm
                        ? ": a smaller batch or model, lower precision, or torch.no_grad() if "
                          "nothing is trained"
                        : ", or free it before this request");
}

/* Returns NULL where the advice does not depend on the allocator. */
static const char *rmm_advice(const struct gt_exhaustion *exhaustion)
{
    if (awaited_collector(exhaustion))
        return NULL;
    switch (exhaustion->blame) {
    case GT_BLAME_CACHE:
        return "RMM's pool keeps what it has taken, so make this request through RMM too, or give "
               "the pool a smaller initial_pool_size and maximum_pool_size";
    case GT_BLAME_FRAGMENTATION:
        return "give RMM's pool a larger initial_pool_size, since it cannot join the pieces that "
               "it "
               "adds later, or use cuda_async_memory_resource";
    case GT_BLAME_LIMIT:
        return "raise the maximum_pool_size of RMM's pool, or the limit of the resource beneath it";
    default:
        return NULL;
    }
}

const char *gt_exhaustion_advice(const struct gt_exhaustion *exhaustion)
{
    if (exhaustion->is_in_rmm && rmm_advice(exhaustion))
        return rmm_advice(exhaustion);
    if (awaited_collector(exhaustion))
        return GT_FREED_LATE_ADVICE;
    switch (exhaustion->blame) {
    case GT_BLAME_REQUEST:
        return "check how that size is worked out, or split the work into smaller pieces";
    case GT_BLAME_GROWTH:
        if (gt_retention_advice(&exhaustion->retention))
            return gt_retention_advice(&exhaustion->retention);
        return largest_growing(exhaustion)->kind == GT_TENSOR && !exhaustion->is_in_rmm
                   ? "find the list, cache, hook or cycle that keeps that line's tensors; store "
                     ".item() or .detach().cpu() in their place, or drop the old ones"
                   : "free that line's blocks when they are done with, or put a limit on the cache "
                     "that keeps them";
    case GT_BLAME_OTHER_PROCESSES:
        return neighbour_advice(exhaustion);
    case GT_BLAME_DRIVER:
        return object_advice(exhaustion);
    case GT_BLAME_CACHE:
        return has_tensors(exhaustion)
                   ? "give the cache back before this request, with torch.cuda.empty_cache() in "
                     "PyTorch, or use fewer streams and pools"
                   : "give the pools' memory back before this request, with cudaMemPoolTrimTo or a "
                     "lower release threshold";
    case GT_BLAME_FRAGMENTATION:
        return is_little_free(exhaustion)
                   ? use_advice(exhaustion)
                   : "set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True in PyTorch, or keep "
                     "sizes more alike";
    case GT_BLAME_LIMIT:
        return "raise the allocator's limit, such as torch.cuda.set_per_process_memory_fraction";
    case GT_BLAME_USE:
        return use_advice(exhaustion);
    default:
        return exhaustion->sharing
                   ? "free memory on the host, including its cache of files, and see what else is "
                     "running"
                   : "look for a limit set from outside, as by MPS, MIG or a container, and at "
                     "nvidia-smi";
    }
}

static void print_row(FILE *out, uint64_t bytes, const char *text)
{
    if (bytes)
        fprintf(out, "    %10s  %s\n", gt_size_text(bytes), gt_printable(text));
}

static const char *holding_text(const struct gt_exhaustion *exhaustion,
                                const struct gt_holder *line)
{
    const bool is_memory = gt_kind_is_memory(line->kind);
    const char *const noun = is_memory && (line->kind != GT_TENSOR || exhaustion->is_in_rmm)
                                 ? "block"
                                 : gt_kind_word(line->kind);
    return gt_keepf("%s from %s%s", gt_count_text(line->amount.blocks, noun), site_of(line),
                    line->per_second > 0
                        ? gt_keepf(", growing by %s", gt_rate_text(line->per_second, is_memory))
                        : "");
}

static const char *neighbour_text(const struct gt_neighbour *neighbour)
{
    const char *text =
        gt_keepf("%s%s held %s", neighbour->label, neighbour->is_parent ? ", the parent," : "",
                 neighbour->held_bytes ? gt_size_text(neighbour->held_bytes) : "only a context");
    if (neighbour->reserved_bytes)
        text = gt_keepf("%s: %s reserved, with %s in tensors", text,
                        gt_size_text(neighbour->reserved_bytes),
                        gt_size_text(neighbour->tensor_bytes));
    return neighbour->site ? gt_keepf("%s, most from %s", text, neighbour->site) : text;
}

static void print_detail(FILE *out, const char *text)
{
    fprintf(out, "    %10s    %s\n", "", gt_printable(text));
}

static void print_holders(FILE *out, const struct gt_exhaustion *exhaustion)
{
    uint64_t rest_bytes = exhaustion->held_bytes;
    size_t shown = 0;
    for (; shown < exhaustion->memory.count && shown < MAX_MEMORY_ROWS; shown++) {
        const struct gt_holder *const line = &exhaustion->memory.items[shown];
        if (shown >= MIN_MEMORY_ROWS && line->amount.bytes < exhaustion->held_bytes / 100)
            break;
        print_row(out, line->amount.bytes, holding_text(exhaustion, line));
        if (!shown)
            gt_library_parts_print(out, &exhaustion->beneath, line->amount.bytes, "              ");
        rest_bytes -= line->amount.bytes;
    }
    print_row(out, rest_bytes, gt_count_text(exhaustion->memory.count - shown, "other line"));
    print_row(out, exhaustion->cached_bytes, "cached by the allocator, and not in use");

    const char *const whose = exhaustion->is_device_wide
                                  ? "contexts, modules, graphs and any untraced processes"
                                  : "the driver's, for contexts, modules and graphs";
    if (exhaustion->driver_bytes)
        print_row(out, exhaustion->driver_bytes, whose);
    else if (exhaustion->objects.count)
        fprintf(out, "    %10s  %s\n", "unknown", whose);
    /* Any program has a context and some modules, so one line of each kind is usually enough. */
    unsigned kinds_shown = 0, rows = 0;
    GT_EACH(line, &exhaustion->objects) {
        const bool is_wanted = !(kinds_shown >> line->kind & 1) ||
                               (exhaustion->blame == GT_BLAME_DRIVER && line->amount.blocks > 1);
        if (is_wanted && rows++ < MAX_OBJECT_ROWS)
            print_detail(out, holding_text(exhaustion, line));
        kinds_shown |= 1U << line->kind;
    }
    print_row(out, exhaustion->other_bytes, "other processes");
    for (size_t i = 0; i < exhaustion->neighbours.count && i < MAX_NEIGHBOUR_ROWS; i++)
        print_detail(out, neighbour_text(&exhaustion->neighbours.items[i]));
}

void gt_exhaustion_print_held(FILE *out, const struct gt_exhaustion *exhaustion)
{
    const struct gt_style style = gt_style_for(out);
    fprintf(out, "  %sheld then%s:%s%s\n", style.bold,
            exhaustion->total_bytes
                ? gt_keepf(", of the device's %s", gt_size_text(exhaustion->total_bytes))
                : "",
            style.plain,
            exhaustion->memory.count || exhaustion->objects.count || exhaustion->other_bytes
                ? ""
                : " nothing");
    print_holders(out, exhaustion);
    if (exhaustion->sharing)
        fprintf(out, "    %s\n", gt_sharing_text(exhaustion->sharing));
    const struct gt_retention *const retention = &exhaustion->retention;
    if (!retention->paths.count)
        return;
    fprintf(out, "  %swhat referred to it%s:%s\n", style.bold,
            retention->occasion == GT_ON_FAILURE
                ? ""
                : gt_keepf(", %s", gt_retention_moment_text(retention)),
            style.plain);
    gt_retention_print(out, retention,
                       has_tensors(exhaustion) && !exhaustion->is_in_rmm ? "tensor" : "block",
                       MAX_PATHS, "    ");
}

void gt_exhaustion_print(FILE *out, const struct gt_exhaustion *exhaustion)
{
    const struct gt_style style = gt_style_for(out);
    fprintf(out, "  %swhy:%s %s\n", style.bold, style.plain,
            gt_printable(gt_exhaustion_cause(exhaustion)));
    gt_exhaustion_print_held(out, exhaustion);
    gt_categories_print(out, &exhaustion->composition);
    fprintf(out, "  %stry:%s %s\n", style.bold, style.plain,
            gt_printable(gt_exhaustion_advice(exhaustion)));
}
