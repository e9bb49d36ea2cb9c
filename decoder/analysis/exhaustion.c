#include "decoder/analysis/exhaustion.h"

#include "decoder/replay/restored.h"

/*
 * A running process is sampled twice a second, so one that has been silent for this long is dead.
 */
#define LONGEST_SILENCE_NS 2000000000U
#define USUAL_OVERHEAD_BYTES (3ULL << 29)

bool gt_ended_badly(const struct gt_replay *replay)
{
    const enum gt_ending ending = gt_replay_ending(replay);
    const bool has_status = ending == GT_END_EXIT || ending == GT_END_QUIT;
    const bool was_killed =
        ending == GT_END_CUT_SHORT && !gt_reader_status(replay->reader)->stop_errno;
    return was_killed || (has_status && replay->model->process.exit_status);
}

bool gt_died_for_lack_of_memory(const struct gt_replay *replay)
{
    return replay->model->failure.outstanding_count && gt_ended_badly(replay);
}

/* Objects have no size. Of them a context costs far the most, and then come modules and graphs. */
static int largest_first(const void *left, const void *right)
{
    const struct gt_holder *const a = left, *const b = right;
    int order = GT_COMPARE(b->amount.bytes, a->amount.bytes);
    order = order ? order
                  : GT_COMPARE(b->kind == GT_CONTEXT && b->amount.blocks > 1,
                               a->kind == GT_CONTEXT && a->amount.blocks > 1);
    order = order ? order : GT_COMPARE(b->amount.blocks, a->amount.blocks);
    order = order ? order : GT_COMPARE(a->kind, b->kind);
    return order ? order : strcmp(a->stack->site, b->stack->site);
}

static gt_holders finish(struct gt_tally *tally)
{
    const gt_holders lines = gt_tally_finish(tally);
    GT_SORT(&lines, largest_first);
    return lines;
}

/* Tensors are counted in place of their segments, so that nothing counts twice. */
static bool holds_device_memory(const struct gt_group *group, int device)
{
    return group->device == device && gt_group_occupies_device(group) && !group->has_segments;
}

static bool holds_wanted_memory(const struct gt_exhaustion *exhaustion,
                                const struct gt_group *group)
{
    if (!exhaustion->is_on_host)
        return holds_device_memory(group, exhaustion->request.device);
    return gt_is_on_host(group->kind, group->flags) && !group->has_segments &&
           gt_kind_is_memory(group->kind);
}

/* A library belongs to no context, and takes memory on every device that runs its code. */
static bool is_costly_object(const struct gt_exhaustion *exhaustion, const struct gt_group *group)
{
    return !exhaustion->is_on_host &&
           (group->kind == GT_CONTEXT || group->kind == GT_MODULE || group->kind == GT_GRAPH) &&
           (group->device == exhaustion->request.device || group->device < 0 ||
            exhaustion->request.device < 0);
}

static void find_holders(struct gt_exhaustion *exhaustion, struct gt_model *model,
                         const gt_growths *growths)
{
    struct gt_tally memory = { .grouping = GT_BY_LINE }, objects = { .grouping = GT_BY_LINE };
    uint64_t segment_bytes = 0, tensor_bytes = 0, rmm_bytes = 0;
    bool is_rmm_sole_allocator = true;
    GT_EACH(each, &model->groups) {
        const struct gt_group *const group = *each;
        const struct gt_amount amount = gt_group_at(model, group, GT_AT_FAILURE);
        is_rmm_sole_allocator &= group->kind != GT_TENSOR || gt_group_is_from_rmm(group);
        if (is_costly_object(exhaustion, group)) {
            gt_tally_add_group(&objects, model, group, amount);
        } else if (holds_wanted_memory(exhaustion, group)) {
            gt_tally_add_group(&memory, model, group, amount);
            exhaustion->held_bytes += amount.bytes;
            gt_retention_add_group(&exhaustion->retention, gt_census_of_failure(model), group);
            tensor_bytes += group->kind == GT_TENSOR ? amount.bytes : 0;
            rmm_bytes += gt_group_is_from_rmm(group) ? amount.bytes : 0;
        } else if (exhaustion->is_on_host
                       ? group->tier == GT_HOST_TIER
                       : group->is_on_device && group->device == exhaustion->request.device) {
            segment_bytes += amount.bytes;
        }
    }
    exhaustion->is_in_rmm =
        exhaustion->request.kind == GT_TENSOR
            ? exhaustion->request.flags & GT_FROM_RMM
            : rmm_bytes > tensor_bytes / 2 || (segment_bytes && is_rmm_sole_allocator);
    exhaustion->cached_bytes = segment_bytes - GT_MIN(segment_bytes, tensor_bytes);
    GT_EACH(growth, growths) {
        if (!gt_group_at(model, growth->group, GT_AT_FAILURE).blocks)
            continue;
        struct gt_holder rise = gt_holder_of(model, growth->group, (struct gt_amount){ 0 });
        rise.per_second = growth->per_second;
        if (is_costly_object(exhaustion, growth->group))
            gt_tally_add(&objects, &rise);
        else if (holds_wanted_memory(exhaustion, growth->group))
            gt_tally_add(&memory, &rise);
    }
    gt_retention_sort(&exhaustion->retention);
    exhaustion->memory = finish(&memory);
    exhaustion->objects = finish(&objects);
}

static void look_inside_tensors(struct gt_exhaustion *exhaustion, struct gt_model *model)
{
    const int device = exhaustion->request.device;
    if (exhaustion->is_on_host || !exhaustion->shortage.cause)
        return;
    exhaustion->composition = gt_composition_at(model, device, GT_AT_FAILURE);
    if (!exhaustion->memory.count ||
        !gt_line_stands_out(exhaustion->memory.items, exhaustion->held_bytes))
        return;
    struct gt_tally tally = { .grouping = GT_BY_STACK };
    GT_EACH(group, &model->groups) {
        if (holds_device_memory(*group, device))
            gt_tally_add_group(&tally, model, *group, gt_group_at(model, *group, GT_AT_FAILURE));
    }
    const gt_holders holders = gt_tally_finish(&tally);
    exhaustion->beneath = gt_beneath_line(&holders, exhaustion->memory.items, GT_BY_LINE);
    free(holders.items);
}

static void read_driver_figures(struct gt_exhaustion *exhaustion, const struct gt_model *model)
{
    const int index = exhaustion->request.device;
    const struct gt_device *const device =
        index >= 0 && index < GT_MAX_DEVICES ? model->devices[index] : NULL;
    if (exhaustion->is_on_host || !device)
        return;
    exhaustion->total_bytes = device->total_bytes;
    exhaustion->sharing = device->sharing;
    exhaustion->uuid = device->uuid ? gt_keep(device->uuid, SIZE_MAX) : NULL;
    if (!model->failure.has_usage)
        return;
    const struct gt_usage *const usage = &model->failure.usage;
    exhaustion->cached_bytes += usage->cached_bytes;
    exhaustion->driver_bytes = usage->unattributed_bytes;
    exhaustion->other_bytes = usage->other_bytes;
    exhaustion->is_device_wide = !usage->is_per_process;
}

/* One context and the code that a framework loads are a cost that nobody can avoid. */
static bool has_unusual_overhead(const struct gt_exhaustion *exhaustion)
{
    bool is_unusual = exhaustion->driver_bytes > USUAL_OVERHEAD_BYTES;
    GT_EACH(line, &exhaustion->objects)
        is_unusual |= line->per_second > 0 || (line->kind == GT_CONTEXT && line->amount.blocks > 1);
    return is_unusual;
}

static enum gt_blame find_blame(const struct gt_exhaustion *exhaustion)
{
    const enum gt_cause cause = exhaustion->shortage.cause;
    const uint64_t own_bytes = exhaustion->held_bytes + exhaustion->cached_bytes;
    const uint64_t used_bytes = own_bytes + exhaustion->driver_bytes + exhaustion->other_bytes;
    uint64_t growing_bytes = 0;
    GT_EACH(line, &exhaustion->memory)
        growing_bytes += line->per_second > 0 ? line->amount.bytes : 0;

    if (exhaustion->total_bytes && exhaustion->request.bytes > exhaustion->total_bytes)
        return GT_BLAME_REQUEST;
    if (growing_bytes && growing_bytes >= GT_MIN(own_bytes / 4, exhaustion->request.bytes) &&
        growing_bytes >= used_bytes / 10)
        return GT_BLAME_GROWTH;
    if (cause == GT_OWN_LIMIT)
        return GT_BLAME_LIMIT;
    if (exhaustion->other_bytes > GT_MAX(own_bytes, exhaustion->driver_bytes))
        return GT_BLAME_OTHER_PROCESSES;
    if (exhaustion->driver_bytes > GT_MAX(own_bytes, exhaustion->request.bytes) &&
        has_unusual_overhead(exhaustion))
        return GT_BLAME_DRIVER;
    if (cause == GT_FRAGMENTED)
        return GT_BLAME_FRAGMENTATION;
    /* A failed load or launch has no size, and a cache that is a sliver would not have saved it. */
    const uint64_t wanted_bytes =
        exhaustion->request.bytes ? exhaustion->request.bytes : exhaustion->held_bytes / 10;
    if (exhaustion->cached_bytes && exhaustion->cached_bytes >= wanted_bytes &&
        (cause == GT_CACHED || exhaustion->cached_bytes > exhaustion->held_bytes))
        return GT_BLAME_CACHE;
    return used_bytes + exhaustion->request.bytes < exhaustion->total_bytes / 2 ? GT_BLAME_UNKNOWN
                                                                                : GT_BLAME_USE;
}

struct gt_exhaustion *gt_exhaustion_create(const struct gt_replay *replay,
                                           const gt_growths *growths)
{
    struct gt_model *const model = replay->model;
    const struct gt_event *const request = &model->failure.event;
    struct gt_exhaustion *const exhaustion = GT_NEW(struct gt_exhaustion);
    *exhaustion = (struct gt_exhaustion){
        .request = *request,
        .is_on_host = gt_is_on_host(request->kind, request->flags),
        .wall_ns = model->process.wall_ns + request->time,
        .pid = model->process.pid,
        .parent_pid = model->process.parent_pid,
        .label = gt_replay_label(replay),
        .path = replay->path,
        .host = gt_keep(model->process.host ? model->process.host : "", SIZE_MAX),
    };
    if (!exhaustion->is_on_host || request->kind == GT_TENSOR)
        exhaustion->shortage = model->failure.shortage;
    find_holders(exhaustion, model, growths);
    look_inside_tensors(exhaustion, model);
    read_driver_figures(exhaustion, model);
    exhaustion->blame = find_blame(exhaustion);
    return exhaustion;
}

void gt_exhaustion_destroy(struct gt_exhaustion *exhaustion)
{
    if (!exhaustion)
        return;
    free(exhaustion->memory.items);
    free(exhaustion->objects.items);
    gt_retention_release(&exhaustion->retention);
    free(exhaustion->beneath.items);
    free(exhaustion->neighbours.items);
    free(exhaustion);
}

struct visit {
    const struct gt_exhaustion *exhaustion;
    bool has_stopped;
};

static bool is_before_failure(void *context, const struct gt_model *model,
                              const struct gt_item *item)
{
    struct visit *const visit = context;
    const struct gt_process *const process = &model->process;
    const uint64_t time_ns = gt_item_time_ns(item);
    visit->has_stopped = time_ns && process->wall_ns + time_ns > visit->exhaustion->wall_ns;
    return !visit->has_stopped;
}

static void add_neighbour(struct gt_exhaustion *exhaustion, const struct gt_replay *replay,
                          int index)
{
    struct gt_model *const model = replay->model;
    struct gt_tally tally = { .grouping = GT_BY_LINE };
    bool is_present = false, uses_rmm = false;
    GT_EACH(group, &model->groups) {
        uses_rmm |= gt_group_is_from_rmm(*group);
        is_present |= (*group)->device == index && (*group)->live.blocks;
        if (holds_device_memory(*group, index))
            gt_tally_add_group(&tally, model, *group, (*group)->live);
    }
    const gt_holders lines = finish(&tally);
    const struct gt_device *const device = model->devices[index];
    if (is_present)
        GT_PUSH(&exhaustion->neighbours,
                (struct gt_neighbour){
                    .label = gt_replay_label(replay),
                    .path = replay->path,
                    .is_parent = model->process.pid == exhaustion->parent_pid,
                    .uses_rmm = uses_rmm,
                    .pid = model->process.pid,
                    .held_bytes = device->live_bytes,
                    .tensor_bytes = device->tensors.allocated_bytes,
                    .reserved_bytes = device->tensors.reserved_bytes,
                    .site = lines.count ? lines.items[0].stack->site : NULL,
                });
    free(lines.items);
}

static bool was_alive(const struct gt_replay *replay, const struct visit *visit)
{
    const struct gt_model *const model = replay->model;
    if (visit->has_stopped || gt_replay_ending(replay) == GT_END_NOT_YET)
        return true;
    return model->process.phase < GT_EXITED &&
           model->process.wall_ns + model->time_ns + LONGEST_SILENCE_NS >
               visit->exhaustion->wall_ns;
}

static int most_held_first(const void *left, const void *right)
{
    const struct gt_neighbour *const a = left, *const b = right;
    return a->held_bytes != b->held_bytes ? GT_COMPARE(b->held_bytes, a->held_bytes)
                                          : GT_COMPARE(a->pid, b->pid);
}

/* Finds when the failure happened by another trace's clock. False if that process was not there. */
static bool place_failure(const struct gt_exhaustion *exhaustion, const char *path,
                          uint64_t *time_ns)
{
    struct gt_replay start;
    if (!gt_is_trace(path) || !gt_replay_open(&start, path))
        return false;
    gt_replay_peek(&start, 0);
    const struct gt_process *const process = &start.model->process;
    const bool was_there = process->host && !strcmp(process->host, exhaustion->host) &&
                           process->wall_ns <= exhaustion->wall_ns;
    *time_ns = exhaustion->wall_ns - process->wall_ns;
    gt_replay_close(&start);
    return was_there;
}

static void visit_sibling(struct gt_exhaustion *exhaustion, const char *path, gt_texts *notes)
{
    uint64_t time_ns;
    struct gt_replay replay;
    if (!place_failure(exhaustion, path, &time_ns) || !gt_replay_open(&replay, path))
        return;
    struct visit visit = { .exhaustion = exhaustion };
    replay.admit = is_before_failure;
    replay.admit_context = &visit;
    gt_replay_seek(&replay, time_ns);
    gt_replay_run(&replay, GT_READ_ALL);
    const struct gt_model *const model = replay.model;
    for (int i = 0; i < GT_MAX_DEVICES; i++) {
        const struct gt_device *const device = model->devices[i];
        if (!device || !device->uuid || strcmp(device->uuid, exhaustion->uuid))
            continue;
        if (model->is_restored && model->restored_ns > time_ns) {
            if (device->is_used)
                GT_PUSH(notes,
                        gt_keepf("%s also used the GPU that ran out of memory, but its trace "
                                 "no longer has the events of that moment",
                                 gt_replay_label(&replay)));
        } else if (was_alive(&replay, &visit)) {
            add_neighbour(exhaustion, &replay, i);
        }
    }
    gt_replay_close(&replay);
}

void gt_exhaustion_find_neighbours(struct gt_exhaustion *exhaustion, const gt_texts *traces,
                                   gt_texts *notes)
{
    GT_EACH(path, traces) {
        if (exhaustion->uuid && *path != exhaustion->path)
            visit_sibling(exhaustion, *path, notes);
    }
    GT_SORT(&exhaustion->neighbours, most_held_first);

    /* Where the driver could not tell processes apart, their own traces can. */
    uint64_t traced_bytes = 0;
    GT_EACH(neighbour, &exhaustion->neighbours)
        traced_bytes += neighbour->held_bytes;
    if (exhaustion->is_device_wide)
        exhaustion->driver_bytes -= GT_MIN(exhaustion->driver_bytes, traced_bytes);
    exhaustion->other_bytes = GT_MAX(exhaustion->other_bytes, traced_bytes);
    exhaustion->blame = find_blame(exhaustion);
}

const char *gt_blame_word(enum gt_blame blame)
{
    static const char *const words[] = {
        [GT_BLAME_REQUEST] = "too_large",
        [GT_BLAME_GROWTH] = "growth",
        [GT_BLAME_OTHER_PROCESSES] = "other_processes",
        [GT_BLAME_DRIVER] = "driver",
        [GT_BLAME_CACHE] = "cached",
        [GT_BLAME_FRAGMENTATION] = "fragmented",
        [GT_BLAME_LIMIT] = "limit",
        [GT_BLAME_USE] = "in_use",
        [GT_BLAME_UNKNOWN] = "unknown",
    };
    return words[blame];
}
