#include "decoder/analysis/summary.h"

#include "decoder/analysis/by_purpose.h"
#include "decoder/analysis/by_range.h"
#include "decoder/analysis/context_use.h"
#include "decoder/base/ranking.h"
#include "decoder/base/text.h"
#include "decoder/replay/restored.h"

#define MAX_BUSIEST 10

/* A summary that is being made, and what is gathered for it during the replay. */
struct builder {
    struct gt_summary *summary;
    struct gt_model *model;
    struct gt_window window;
    bool ends_with_python;      /* "the end" is the moment at which Python began to finalise */
    bool has_missed_python_end; /* the replay began at a checkpoint after that */
    struct gt_table held; /* by group, what was allocated since --since and is held at the end */
};

static const char *kept_or_null(const char *text)
{
    return text ? gt_keep(text, SIZE_MAX) : NULL;
}

/* Room for every group costs nothing until it is used, unlike a list that is copied as it grows. */
static struct gt_tally new_tally(struct builder *builder)
{
    const size_t room = builder->model->groups.count + 1;
    return (struct gt_tally){
        .grouping = GT_BY_STACK_AND_DEVICE,
        .problems = &builder->summary->notes,
        .holders = { gt_checked(reallocarray(NULL, room, sizeof(struct gt_holder))), 0, room },
    };
}

static bool belongs_to(const struct gt_group *group, enum gt_tier tier, int device)
{
    return group->tier == tier && (device == GT_ANY_DEVICE || group->device == device);
}

static gt_holders holders_at(struct builder *builder, enum gt_moment moment, enum gt_tier tier,
                             int device)
{
    struct gt_model *const model = builder->model;
    struct gt_tally tally = new_tally(builder);
    GT_EACH(group, &model->groups) {
        if (belongs_to(*group, tier, device))
            gt_tally_add_group(&tally, model, *group, gt_group_at(model, *group, moment));
    }
    return gt_tally_finish(&tally);
}

static struct gt_amount at_end(const struct builder *builder, const struct gt_group *group)
{
    return builder->ends_with_python ? group->at_python_end : group->live;
}

static struct gt_peak peak_of(struct builder *builder, uint64_t bytes, uint64_t time_ns,
                              enum gt_tier tier, int device)
{
    struct gt_peak peak = { .is_known = true,
                            .bytes = bytes,
                            .time_ns = time_ns,
                            .holders = holders_at(builder, GT_AT_PEAK, tier, device) };
    GT_EACH(group, &builder->model->groups) {
        if (belongs_to(*group, tier, device))
            peak.live_bytes += at_end(builder, *group).bytes;
    }
    return peak;
}

static struct gt_peak peak_of_total(struct builder *builder, const struct gt_total *total,
                                    enum gt_tier tier, int device)
{
    return total->peak_count
               ? peak_of(builder, total->peak_bytes, total->peak_time_ns, tier, device)
               : (struct gt_peak){ 0 };
}

static struct gt_curve curve_until(struct gt_curve curve, uint64_t time_ns, uint64_t level)
{
    gt_curve_extend(&curve, time_ns, level);
    return curve;
}

static void add_tensors(struct builder *builder, struct gt_device_summary *device,
                        const struct gt_tensors *tensors)
{
    const uint64_t end_ns = builder->model->time_ns;
    const bool with_python = builder->ends_with_python;
    device->tensors =
        peak_of(builder, tensors->peak_bytes, tensors->peak_time_ns, GT_TENSOR_TIER, device->index);
    device->composition = gt_composition_at(builder->model, device->index, GT_AT_PEAK);
    device->tensors.live_bytes =
        with_python ? tensors->allocated_at_python_end_bytes : tensors->allocated_bytes;
    device->reserved_bytes =
        with_python ? tensors->reserved_at_python_end_bytes : tensors->reserved_bytes;
    device->peak_reserved_bytes = tensors->peak_reserved_bytes;
    device->tensor_curve = curve_until(tensors->allocated_curve, end_ns, tensors->allocated_bytes);
    device->reserved_curve = curve_until(tensors->reserved_curve, end_ns, tensors->reserved_bytes);
}

static void add_device(struct builder *builder, int index)
{
    const struct gt_model *const model = builder->model;
    const struct gt_device *const source = model->devices[index];
    struct gt_device_summary device = {
        .index = index,
        .name = kept_or_null(source->name),
        .uuid = kept_or_null(source->uuid),
        .total_bytes = source->total_bytes,
        .sharing = source->sharing,
        .peak = peak_of(builder, source->peak_bytes, source->peak_time_ns, GT_DEVICE_TIER, index),
        .curve = curve_until(source->curve, model->time_ns, source->live_bytes),
        .has_usage = source->has_usage,
        .usage = source->highest_usage,
    };
    for (const struct gt_jump *jump = source->jumps; jump < source->jumps + GT_MAX_JUMPS; jump++) {
        const char *const kernel = gt_catalog_text(&model->catalog, jump->suspects.first_kernel);
        if (jump->bytes)
            GT_PUSH(&device.jumps, (struct gt_jump_summary){ *jump, gt_demangled(kernel) });
    }
    GT_RANK(&device.jumps, jump.bytes);
    if (source->tensors.peak_bytes)
        add_tensors(builder, &device, &source->tensors);
    GT_PUSH(&builder->summary->devices, device);
}

static void add_failure(struct builder *builder, const struct gt_replay *replay,
                        uint64_t min_growth_bytes)
{
    struct gt_model *const model = builder->model;
    const struct gt_event *const request = &model->failure.event;
    const gt_growths growths = gt_growth_find(model, min_growth_bytes);
    struct gt_exhaustion *const exhaustion = gt_exhaustion_create(replay, &growths);
    free(growths.items);

    const bool is_fatal = !builder->window.has_stopped && gt_died_for_lack_of_memory(replay),
               is_on_host = exhaustion->is_on_host;
    struct gt_failure_summary *const failure = &builder->summary->failure;
    *failure = (struct gt_failure_summary){
        .exhaustion = exhaustion,
        .is_fatal = is_fatal,
        .count = model->failure.count,
        .recovered_count = model->failure.count - (is_fatal ? model->failure.outstanding_count : 0),
        .api = gt_keep(gt_catalog_api(&model->catalog, request->api), SIZE_MAX),
        .stack = gt_stack_resolve(&model->catalog, request->stack),
        .has_usage = model->failure.has_usage && !is_on_host,
        .usage = model->failure.usage,
    };
    GT_EACH(problem, &failure->stack->problems)
        gt_texts_add_once(&builder->summary->notes, *problem);
    failure->holders =
        holders_at(builder, GT_AT_FAILURE, is_on_host ? GT_HOST_TIER : GT_DEVICE_TIER,
                   is_on_host || request->device < 0 ? GT_ANY_DEVICE : request->device);
    if (exhaustion->shortage.cause)
        failure->tensors = holders_at(builder, GT_AT_FAILURE, GT_TENSOR_TIER, request->device);
}

static void add_contexts(struct builder *builder, const struct gt_group *group)
{
    struct gt_model *const model = builder->model;
    GT_PUSH(&builder->summary->contexts,
            (struct gt_context_summary){
                .stack = gt_stack_resolve(&model->catalog, group->stack),
                .device = group->device,
                .type = group->flags & GT_PRIMARY ? "primary"
                        : group->flags & GT_GREEN ? "green"
                                                  : "created",
                .tid = group->first_tid,
                .count = group->total.blocks,
                .live = group->live.blocks,
                .kept = gt_contexts_kept(model, group),
                .most_at_once = gt_context_history_of(model, group)->most_at_once,
                .is_stray = gt_contexts_are_stray(model, group),
            });
}

/* Looking up names is slow, so only the groups with the most allocations are given theirs. */
static void add_busiest_sites(struct builder *builder)
{
    struct candidate {
        struct gt_amount total;
        const struct gt_group *group;
    };
    GT_LIST(struct candidate) candidates = { 0 };
    GT_EACH(group, &builder->model->groups) {
        if (gt_kind_is_memory((*group)->kind))
            GT_PUSH(&candidates, (struct candidate){ (*group)->total, *group });
    }
    GT_RANK(&candidates, total.bytes);
    GT_RANK(&candidates, total.blocks);
    struct gt_tally tally = new_tally(builder);
    GT_EACH(each, &candidates) {
        if (tally.holders.count < 10UL * MAX_BUSIEST)
            gt_tally_add_group(&tally, builder->model, each->group, each->total);
    }
    free(candidates.items);

    GT_RANK(&tally.holders, amount.blocks);
    for (size_t i = 0; i < tally.holders.count && i < MAX_BUSIEST; i++)
        GT_PUSH(&builder->summary->busiest_sites, tally.holders.items[i]);
    free(gt_tally_finish(&tally).items);
}

static void add_busiest_kernels(struct gt_summary *summary, const struct gt_model *model)
{
    GT_LIST(struct gt_kernel_summary) all = { 0 };
    const struct gt_string *name;
    for (size_t cursor = 0; (name = gt_table_next(&model->catalog.strings, &cursor));) {
        if (name->launches || name->runs)
            GT_PUSH(&all, (struct gt_kernel_summary){ gt_demangled(name->text), name->launches,
                                                      name->runs, name->gpu_ns });
    }
    if (model->kernels)
        GT_RANK(&all, gpu_ns);
    else
        GT_RANK(&all, launches);
    for (size_t i = 0; i < all.count && i < MAX_BUSIEST; i++)
        GT_PUSH(&summary->busiest_kernels, all.items[i]);
    free(all.items);
}

/* Adds up the live blocks that --since selects. Without it, the groups' own totals will do. */
static void count_held(struct builder *builder)
{
    if (!builder->window.since.form)
        return;
    gt_table_clear(&builder->held, free);
    const struct gt_block *block;
    for (size_t cursor = 0; (block = gt_model_next_live(builder->model, &cursor));) {
        if ((int64_t)block->time_ns < builder->window.since_ns)
            continue;
        struct gt_amount *const amount =
            gt_table_ensure(&builder->held, (uintptr_t)block->group, sizeof *amount);
        gt_amount_add(amount, (struct gt_amount){ block->bytes, 1 });
    }
}

static gt_holders holders_at_end(struct builder *builder, bool of_tensors)
{
    struct gt_tally tally = new_tally(builder);
    GT_EACH(group, &builder->model->groups) {
        if (!gt_kind_is_memory((*group)->kind) || ((*group)->kind == GT_TENSOR) != of_tensors)
            continue;
        const struct gt_amount *const recent = gt_table_get(&builder->held, (uintptr_t)*group);
        if (recent || !builder->window.since.form)
            gt_tally_add_group(&tally, builder->model, *group,
                               recent ? *recent : at_end(builder, *group));
    }
    return gt_tally_finish(&tally);
}

static void on_item(void *context, struct gt_model *model, const struct gt_item *item)
{
    struct builder *const builder = context;
    if (GT_UNLIKELY(model->has_python_ended && !builder->ends_with_python)) {
        builder->ends_with_python = true;
        builder->has_missed_python_end = gt_item_ends_checkpoint(item);
        count_held(builder);
    }
}

static bool run(struct builder *builder, struct gt_replay *replay, struct gt_error *error)
{
    const struct gt_window *const window = &builder->window;
    struct gt_model *const model = replay->model;
    if (window->since.form)
        gt_model_observe(model, (struct gt_observer){ .on_item = on_item, .context = builder });
    if (!gt_window_replay(&builder->window, replay, error))
        return false;

    /* If Python is finalising right now, or was at --at, we show that moment and not its start. */
    const bool is_finalising = window->has_stopped ? window->at_ns > (int64_t)model->python_end_ns
                                                   : gt_replay_ending(replay) == GT_END_NOT_YET;
    builder->ends_with_python =
        model->has_python_ended && !is_finalising && !builder->has_missed_python_end;
    if (!builder->ends_with_python)
        count_held(builder);
    return true;
}

static void describe_process(const struct builder *builder, const struct gt_replay *replay)
{
    const struct gt_model *const model = builder->model;
    const struct gt_process *const process = &model->process;
    const struct gt_window *const window = &builder->window;
    const enum gt_ending ending = window->has_stopped ? GT_END_NOT_YET : gt_replay_ending(replay);
    *builder->summary = (struct gt_summary){
        .path = replay->path,
        .label = gt_replay_label(replay),
        .host = kept_or_null(process->host),
        .pid = process->pid,
        .start_wall_ns = process->wall_ns,
        .duration_ns = model->time_ns,
        .peak_bytes = model->peak_bytes,
        .events_from_ns = gt_replay_events_from_ns(replay),
        .ending = ending,
        .is_idle = window->is_idle && gt_model_is_idle(model),
        .rank = process->rank,
        .exit_status = ending == GT_END_EXIT || ending == GT_END_QUIT ? process->exit_status : -1,
        .at_ns = window->at.form ? GT_MAX(window->at_ns, 0) : -1,
        .since_ns = window->since.form ? GT_MAX(window->since_ns, 0) : -1,
        .python_end_ns = builder->ends_with_python ? (int64_t)model->python_end_ns : -1,
        .coverage = { process->had_cupti, model->hooked_calls, model->unhooked_calls,
                      model->launches, model->kernels, process->cupti_cap_bytes },
    };
    GT_EACH(word, &process->command)
        GT_PUSH(&builder->summary->command, gt_keep(*word, SIZE_MAX));
}

static const char *rolled_note(const struct gt_summary *summary, const struct gt_replay *replay)
{
    const char *const rolled = gt_replay_rolled_text(replay), *ranges = "";
    if (!rolled)
        return NULL;
    if (summary->by == GT_BY_RANGE && summary->since_ns <= (int64_t)summary->events_from_ns)
        ranges =
            summary->since_ns > 0
                ? "; ranges are known only from then, and " GT_DROPPED_RANGES
                  " has just the earlier blocks that were still live then"
                : "; ranges are known only from then, and the rest is under " GT_DROPPED_RANGES;
    if (summary->by >= GT_BY_CATEGORY && summary->since_ns > 0 &&
        summary->since_ns <= (int64_t)summary->events_from_ns)
        ranges = "; of the earlier tensors, the table has just those that were still live then";
    return gt_keepf("%s; " GT_COVERS_WHOLE_RUN "%s", rolled, ranges);
}

static void add_notes(struct gt_summary *summary, const struct gt_window *window,
                      const struct gt_replay *replay)
{
    summary->rolled_note = rolled_note(summary, replay);
    if (summary->rolled_note)
        GT_PUSH(&summary->notes, summary->rolled_note);
    if (window->problem) {
        GT_PUSH(&summary->notes, window->problem);
        gt_warn("%s: %s", replay->path, window->problem);
    }
    gt_replay_caveats(replay, &summary->notes);
    gt_replay_gpu_caveats(replay, &summary->notes);
    const char *const no_tensors = kept_or_null(gt_model_why_tensors_lack(replay->model)),
                      *const no_ranges = kept_or_null(gt_model_why_ranges_lack(replay->model));
    if (no_tensors)
        GT_PUSH(&summary->notes, no_tensors);
    if (no_ranges && summary->by == GT_BY_RANGE)
        GT_PUSH(&summary->notes, no_ranges);
}

static gt_breakdown finish_rows(const struct builder *builder, struct gt_by_range *by_range,
                                struct gt_by_purpose *by_purpose)
{
    return by_purpose->by >= GT_BY_CATEGORY
               ? gt_by_purpose_finish(by_purpose, builder->ends_with_python)
               : gt_by_range_finish(by_range, builder->ends_with_python);
}

struct gt_summary *gt_summary_create(struct gt_replay *replay,
                                     const struct gt_summary_options *options,
                                     struct gt_error *error)
{
    struct gt_model *const model = replay->model;
    struct gt_summary *const summary = GT_NEW(struct gt_summary);
    const bool has_since = options->since.form;
    struct builder builder = {
        .summary = summary,
        .model = model,
        .window = { .at = options->at,
                    .since = options->since,
                    .needs_events = options->by == GT_BY_RANGE || (options->by && has_since) },
    };
    struct gt_by_range by_range = { .since_ns = &builder.window.since_ns };
    struct gt_by_purpose by_purpose = { .by = options->by,
                                        .since_ns = has_since ? &builder.window.since_ns : NULL };
    if (options->by == GT_BY_RANGE)
        gt_by_range_begin(&by_range, model);
    else if (options->by)
        gt_by_purpose_begin(&by_purpose, model);
    const bool has_run = run(&builder, replay, error);
    const gt_breakdown rows = finish_rows(&builder, &by_range, &by_purpose);
    if (!has_run) {
        free(rows.items);
        gt_table_clear(&builder.held, free);
        free(summary);
        return NULL;
    }

    describe_process(&builder, replay);
    summary->by = options->by;
    summary->rows = rows;
    add_notes(summary, &builder.window, replay);
    for (int i = 0; i < GT_MAX_DEVICES; i++) {
        if (model->devices[i] && model->devices[i]->is_used)
            add_device(&builder, i);
    }
    summary->unknown_device =
        peak_of_total(&builder, &model->unknown_device, GT_DEVICE_TIER, GT_NO_DEVICE);
    summary->host_memory = peak_of_total(&builder, &model->host, GT_HOST_TIER, GT_ANY_DEVICE);
    if (model->failure.count)
        add_failure(&builder, replay, options->min_growth_bytes);
    GT_EACH(group, &model->groups) {
        if ((*group)->kind == GT_CONTEXT)
            add_contexts(&builder, *group);
    }
    summary->held = holders_at_end(&builder, false);
    summary->held_tensors = holders_at_end(&builder, true);
    gt_table_clear(&builder.held, free);
    add_busiest_sites(&builder);
    add_busiest_kernels(summary, model);
    return summary;
}

void gt_summary_destroy(struct gt_summary *summary)
{
    GT_EACH(device, &summary->devices) {
        free(device->peak.holders.items);
        free(device->tensors.holders.items);
        free(device->jumps.items);
    }
    gt_exhaustion_destroy(summary->failure.exhaustion);
    free(summary->failure.holders.items);
    free(summary->failure.tensors.items);
    free(summary->command.items);
    free(summary->devices.items);
    free(summary->unknown_device.holders.items);
    free(summary->host_memory.holders.items);
    free(summary->held.items);
    free(summary->held_tensors.items);
    free(summary->rows.items);
    free(summary->busiest_sites.items);
    free(summary->busiest_kernels.items);
    free(summary->contexts.items);
    free(summary->notes.items);
    free(summary);
}
