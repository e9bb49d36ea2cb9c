#include "decoder/output/export/torch_history.h"

#include "decoder/analysis/exhaustion.h"
#include "decoder/analysis/tensor_labels.h"
#include "decoder/base/text.h"
#include "decoder/check/rules.h"

/* Above any pointer. The viewer's numbers are doubles, which are exact for multiples of a page. */
#define FIRST_MADE_UP_ADDRESS (1ULL << 52)
#define PAGE_BYTES 4096

struct teller {
    struct gt_torch_history *history;
    const struct gt_export *job;
    struct gt_model *model;
    struct gt_tensor_labels *labels;
    struct gt_table pool_groups; /* by gt_key_of_group, those whose blocks are segments */

    uint64_t since_ns, until_ns, last_seq;
    bool stops_with_python, has_begun, has_resumed;

    struct gt_extents segments; /* all that have been told of, with the mapped parts */
    struct gt_table mappings;   /* by address, the entry that began each mapped part */
    struct gt_table told;       /* by block, a struct told */
    GT_LIST(const struct gt_block *) new_tensors; /* of the current item */
    uint64_t made_up_bytes;
};

/* What one of the model's blocks was told as. It may be both. */
struct told {
    struct gt_journal_entry entry;
    bool is_segment, is_block;
};

static void tell(struct teller *teller, struct gt_journal_entry entry, enum gt_span_kind span)
{
    entry.span = span;
    const bool is_restoring = teller->model->is_restored && !teller->has_resumed;
    teller->has_begun |= !is_restoring && teller->model->time_ns >= teller->since_ns;
    (teller->has_begun ? gt_journal_add : gt_journal_fold)(&teller->history->journal, &entry);
}

static struct gt_journal_entry beginning_of(const struct gt_block *block)
{
    return (struct gt_journal_entry){ .address = block->address,
                                      .bytes = block->bytes,
                                      .seq = block->seq,
                                      .time_ns = block->time_ns,
                                      .stack = block->group->stack,
                                      .device = block->group->device,
                                      .what = GT_SPAN_BEGINS };
}

/* A tensor's release has no stack, so every end has that of its beginning. */
static struct gt_journal_entry end_of(const struct teller *teller, struct gt_journal_entry entry)
{
    entry.what = GT_SPAN_ENDS;
    entry.time_ns = teller->model->time_ns;
    return entry;
}

static bool is_shown(const struct teller *teller, int device)
{
    return device >= 0 && (teller->job->device == GT_NO_DEVICE || teller->job->device == device);
}

static bool is_pools(const struct teller *teller, const struct gt_block *block)
{
    return gt_table_get(&teller->pool_groups, gt_key_of_group(block->group));
}

static const char *category_of(struct teller *teller, const struct gt_block *block)
{
    if (block->space != GT_TENSOR)
        return "not a tensor";
    const enum gt_category category = gt_tensor_label(teller->labels, block);
    teller->history->has_categories |= category != GT_OTHER;
    return category == GT_OTHER ? GT_UNKNOWN_CATEGORY : gt_category_text(category);
}

/* Arrays and VMM blocks have handles and no addresses, and graphs may share their addresses. */
static void find_room(struct teller *teller, const struct gt_block *block,
                      struct gt_journal_entry *entry)
{
    if ((block->space != GT_DEVICE && block->space != GT_TENSOR) ||
        gt_extents_any(&teller->segments, entry->address, entry->bytes)) {
        entry->address = FIRST_MADE_UP_ADDRESS + teller->made_up_bytes;
        teller->made_up_bytes += (entry->bytes / PAGE_BYTES + 1) * PAGE_BYTES;
    }
    gt_extents_add(&teller->segments,
                   (struct gt_extent){ .address = entry->address, .bytes = entry->bytes });
}

static void begin_block(struct teller *teller, const struct gt_block *block)
{
    struct told *const told = gt_table_ensure(&teller->told, (uintptr_t)block, sizeof *told);
    const bool is_tensor = block->space == GT_TENSOR;
    const struct gt_extent *const under =
        is_tensor ? gt_extents_any(&teller->segments, block->address, 1) : NULL;
    /* Only a pool's segments have a group here. */
    *told = (struct told){ .entry = beginning_of(block),
                           .is_segment = !under || !under->group,
                           .is_block = is_tensor || !is_pools(teller, block) };
    if (told->is_segment) {
        find_room(teller, block, &told->entry);
        struct gt_extent *const own = gt_extents_any(&teller->segments, told->entry.address, 1);
        if (own && !told->is_block)
            own->group = block->group;
        tell(teller, told->entry, GT_SEGMENT_SPAN);
    }
    if (told->is_block) {
        told->entry.category = category_of(teller, block);
        tell(teller, told->entry, GT_BLOCK_SPAN);
    }
}

static void end_segment(struct teller *teller, struct gt_journal_entry entry,
                        enum gt_span_kind span)
{
    gt_extents_remove_block(&teller->segments, entry.address, NULL);
    tell(teller, end_of(teller, entry), span);
}

static void end_block(struct teller *teller, const struct gt_block *block)
{
    struct told *const told = gt_table_get(&teller->told, (uintptr_t)block);
    for (size_t i = 0; !told && i < teller->new_tensors.count; i++) {
        if (teller->new_tensors.items[i] == block)
            teller->new_tensors.items[i] = teller->new_tensors.items[--teller->new_tensors.count];
    }
    if (!told)
        return;
    if (told->is_block)
        tell(teller, end_of(teller, told->entry), GT_BLOCK_SPAN);
    if (told->is_segment)
        end_segment(teller, told->entry, GT_SEGMENT_SPAN);
    gt_table_remove(&teller->told, (uintptr_t)block);
    free(told);
}

static void on_change(void *context, const struct gt_block *block, int64_t bytes, int blocks)
{
    (void)bytes;
    struct teller *const teller = context;
    /* A pool's handles count where they are mapped. */
    if (!gt_group_occupies_device(block->group) || !is_shown(teller, block->group->device) ||
        !block->bytes || (block->space == GT_VMM && is_pools(teller, block)))
        return;
    const int change = gt_change_in_presence(block, blocks);
    if (change < 0)
        end_block(teller, block);
    else if (change > 0 && block->space == GT_TENSOR)
        GT_PUSH(&teller->new_tensors, block); /* until the mapping that wakes it has been told of */
    else if (change > 0)
        begin_block(teller, block);
}

static void begin_mapping(void *context, const struct gt_extent *mapping)
{
    struct teller *const teller = context;
    const struct gt_block *const handle = mapping->block;
    if (!handle || !handle->group->is_on_device || !is_shown(teller, handle->group->device) ||
        !is_pools(teller, handle) ||
        gt_extents_any(&teller->segments, mapping->address, mapping->bytes))
        return;
    struct gt_journal_entry *const entry =
        gt_table_ensure(&teller->mappings, mapping->address, sizeof *entry);
    *entry = beginning_of(handle);
    entry->address = mapping->address;
    entry->bytes = mapping->bytes;
    gt_extents_add(&teller->segments,
                   (struct gt_extent){ mapping->address, mapping->bytes, NULL, handle->group });
    tell(teller, *entry, GT_MAPPED_SPAN);
}

/* Observers hear of handles and not of mappings, so we compare ours with the model's. */
static void follow_mappings(struct teller *teller, uint64_t address, uint64_t bytes)
{
    const struct gt_extents *const current = &teller->model->mappings;
    const uint64_t end = address + GT_MIN(bytes, UINT64_MAX - address);
    const struct gt_extent *known;
    for (uint64_t at = address;
         at < end && (known = gt_extents_any(&teller->segments, at, end - at));) {
        const uint64_t start = known->address;
        at = start + GT_MIN(GT_MAX(known->bytes, 1), UINT64_MAX - start);
        struct gt_journal_entry *const entry = gt_table_get(&teller->mappings, start);
        const struct gt_extent *const now = gt_extents_any(current, start, 1);
        if (!entry || (now && now->address == start && now->bytes == entry->bytes))
            continue;
        end_segment(teller, *entry, GT_MAPPED_SPAN);
        gt_table_remove(&teller->mappings, start);
        free(entry);
    }
    gt_extents_visit(current, address, bytes, begin_mapping, teller);
}

/* These pools try again after CUDA refuses, and say so themselves when they give up. */
static bool is_attempt_of_pool(const struct teller *teller, const struct gt_event *request)
{
    if (request->kind == GT_TENSOR || !teller->job->replay.model->has_tensors)
        return false;
    const struct gt_rule *const pool =
        gt_builtin_pool_of(gt_stack_resolve(&teller->model->catalog, request->stack), false);
    return pool && GT_MATCHES(pool->name, "PyTorch", "RMM");
}

static void tell_failure(struct teller *teller)
{
    const struct gt_event *const request = &teller->model->failure.event;
    if (!is_shown(teller, request->device) || request->device >= GT_MAX_DEVICES ||
        gt_is_on_host(request->kind, request->flags) || is_attempt_of_pool(teller, request))
        return;
    const struct gt_device *const device = teller->model->devices[request->device];
    const struct gt_usage *const usage = &device->last_usage;
    const uint64_t used_bytes = device->live_bytes - device->managed_bytes + usage->cached_bytes +
                                usage->unattributed_bytes + usage->other_bytes;
    tell(teller,
         (struct gt_journal_entry){ .address = device->total_bytes -
                                               GT_MIN(device->total_bytes, used_bytes),
                                    .bytes = request->bytes,
                                    .time_ns = teller->model->time_ns,
                                    .stack = request->stack,
                                    .device = request->device,
                                    .what = GT_REQUEST_FAILS },
         GT_BLOCK_SPAN);
}

static void on_item(void *context, struct gt_model *model, const struct gt_item *item)
{
    struct teller *const teller = context;
    const struct gt_event *const event = item->event;
    if (!teller->has_resumed && gt_item_ends_checkpoint(item))
        follow_mappings(teller, 0, UINT64_MAX);
    else if (event && (event->type == GT_MAP || event->type == GT_UNMAP))
        follow_mappings(teller, event->address, event->bytes);
    GT_EACH(tensor, &teller->new_tensors)
        begin_block(teller, *tensor);
    teller->new_tensors.count = 0;
    teller->has_resumed |= gt_item_ends_checkpoint(item);
    if (event && item->result && model->failure.calls && model->failure.seq == item->seq)
        tell_failure(teller);
}

static bool is_before_snapshot(void *context, const struct gt_model *model,
                               const struct gt_item *item)
{
    const struct teller *const teller = context;
    return !item->event ||
           (item->seq <= teller->last_seq && item->event->time <= teller->until_ns &&
            !(teller->stops_with_python && model->has_python_ended));
}

/* By default the snapshot is of the moment that tells most, and not of a program that has tidied
 * up. */
static void choose_end(struct teller *teller)
{
    const struct gt_replay *const survey = &teller->job->replay;
    const struct gt_failure *const failure = &survey->model->failure;
    /* A running process may go on, but the labels are only for what the survey saw. */
    teller->last_seq = survey->model->seq;
    if (teller->job->until.form)
        return;
    teller->stops_with_python = teller->since_ns <= survey->model->python_end_ns;
    if (gt_died_for_lack_of_memory(survey) && failure->event.time >= teller->since_ns &&
        is_shown(teller, failure->event.device))
        teller->last_seq = failure->seq;
}

bool gt_torch_history_read(struct gt_torch_history *history, struct gt_export *job,
                           struct gt_error *error)
{
    *history = (struct gt_torch_history){ .journal.max_entries = job->max_events };
    struct teller teller = { .history = history, .job = job };
    if (!gt_export_choose_times(job, &teller.since_ns, &teller.until_ns, error) ||
        !gt_replay_try_open(&history->replay, job->trace, error))
        return false;
    choose_end(&teller);
    teller.labels = gt_tensor_labels_read(job->trace, job->replay.model);
    GT_EACH(group, &job->replay.model->groups) {
        if ((*group)->has_segments)
            *gt_table_slot(&teller.pool_groups, gt_key_of_group(*group)) = *group;
    }

    struct gt_replay *const replay = &history->replay;
    teller.model = replay->model;
    gt_model_observe(replay->model, (struct gt_observer){ on_change, on_item, &teller });
    replay->admit = is_before_snapshot;
    replay->admit_context = &teller;
    gt_replay_seek(replay, GT_MAX(teller.since_ns, 1) - 1);
    gt_replay_run(replay, GT_READ_ALL);
    /* The survey began at the newest checkpoint, and knows of no damage before that. */
    if (*gt_reader_status(replay->reader)->damage && !*gt_reader_status(job->replay.reader)->damage)
        gt_replay_warn(replay, false);

    gt_tensor_labels_destroy(teller.labels);
    gt_table_clear(&teller.pool_groups, NULL);
    gt_table_clear(&teller.mappings, free);
    gt_table_clear(&teller.told, free);
    gt_extents_clear(&teller.segments);
    free(teller.new_tensors.items);
    return true;
}

void gt_torch_history_release(struct gt_torch_history *history)
{
    gt_journal_release(&history->journal);
    gt_replay_close(&history->replay);
}
