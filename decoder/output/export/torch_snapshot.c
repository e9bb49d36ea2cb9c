/*
 * The snapshot of PyTorch's allocator, as torch.cuda.memory._dump_snapshot writes it: the segments
 * at one moment, and for each device the events that led there.
 */
#include <inttypes.h>

#include "decoder/base/text.h"
#include "decoder/output/export/pickle.h"
#include "decoder/output/export/torch_history.h"

/* PyTorch keeps tensors of up to 1 MiB in segments of this size. */
#define SMALL_SEGMENT_BYTES (2U << 20)

struct writer {
    struct gt_pickle pickle;
    const struct gt_export *job;
    struct gt_torch_history *history;
};

static void put_number(struct writer *writer, const char *key, uint64_t number)
{
    gt_pickle_text(&writer->pickle, key);
    gt_pickle_number(&writer->pickle, number);
}

static void put_text(struct writer *writer, const char *key, const char *text)
{
    gt_pickle_text(&writer->pickle, key);
    gt_pickle_text(&writer->pickle, text);
}

static void put_list(struct writer *writer, const char *key)
{
    gt_pickle_text(&writer->pickle, key);
    gt_pickle_list(&writer->pickle);
}

static void append_dict(struct writer *writer)
{
    gt_pickle_dict_end(&writer->pickle);
    gt_pickle_append(&writer->pickle);
}

static void append_frame(struct writer *writer, const char *name, const char *file, unsigned line)
{
    const uint64_t key = gt_mix(gt_mix(gt_mix(0, (uintptr_t)name), (uintptr_t)file), line);
    if (!gt_pickle_recall(&writer->pickle, key)) {
        gt_pickle_dict_begin(&writer->pickle);
        put_text(writer, "name", gt_keep(gt_printable(name), SIZE_MAX));
        put_text(writer, "filename", gt_keep(gt_printable(file), SIZE_MAX));
        put_number(writer, "line", line);
        gt_pickle_dict_end(&writer->pickle);
        gt_pickle_remember(&writer->pickle, key);
    }
    gt_pickle_append(&writer->pickle);
}

/* The viewer can search for a name, so the frame that calls an nn.Module also has its class. */
static const char *name_of(const struct gt_frame *frame)
{
    if (frame->is_python && frame->class_name)
        return gt_keepf("%s (%s)", frame->function, frame->class_name);
    return frame->function ? frame->function : gt_frame_text(frame);
}

static void append_frames(struct writer *writer, const struct gt_stack *stack)
{
    const bool keeps_all = writer->job->keeps_all_frames;
    if (stack->is_backward_step && !keeps_all) {
        append_frame(writer, stack->site, "", 0);
        return;
    }
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct gt_frame *const frame = &stack->frames.items[i];
        const char *const file = frame->file ? frame->file : frame->module ? frame->module : "";
        if (keeps_all || frame->is_python || i == stack->user ||
            (i > stack->user && frame->owner == GT_OWNER_USER))
            append_frame(writer, name_of(frame), file, frame->file ? frame->line : 0);
    }
}

/* Stack 0 has no frames. */
static void put_frames(struct writer *writer, uint32_t stack_id)
{
    const struct gt_stack *const stack =
        gt_stack_resolve(&writer->history->replay.model->catalog, stack_id);
    gt_pickle_text(&writer->pickle, "frames");
    if (gt_pickle_recall(&writer->pickle, (uintptr_t)stack))
        return;
    gt_pickle_list(&writer->pickle);
    gt_pickle_remember(&writer->pickle, (uintptr_t)stack);
    append_frames(writer, stack);
}

static void append_event(struct writer *writer, const char *action,
                         const struct gt_journal_entry *entry)
{
    gt_pickle_dict_begin(&writer->pickle);
    put_text(writer, "action", action);
    put_number(writer, entry->what == GT_REQUEST_FAILS ? "device_free" : "addr", entry->address);
    put_number(writer, "size", entry->bytes);
    put_number(writer, "stream", 0);
    put_number(writer, "time_us",
               (writer->history->replay.model->process.wall_ns + entry->time_ns) / 1000);
    put_frames(writer, entry->stack);
    if (writer->history->has_categories && entry->category && entry->span == GT_BLOCK_SPAN)
        put_text(writer, "category", entry->category);
    append_dict(writer);
}

static void append_entry(struct writer *writer, const struct gt_journal_entry *entry)
{
    static const char *const actions[][GT_REQUEST_FAILS + 1] = {
        [GT_SEGMENT_SPAN] = { "segment_alloc", "segment_free" },
        [GT_MAPPED_SPAN] = { "segment_map", "segment_unmap" },
        [GT_BLOCK_SPAN] = { "alloc", "free_completed", "oom" },
    };
    if (entry->span == GT_BLOCK_SPAN && entry->what == GT_SPAN_ENDS)
        append_event(writer, "free_requested", entry);
    append_event(writer, actions[entry->span][entry->what], entry);
}

/* PyTorch maps a page at a time, but shows neighbouring pages as one. Returns whether it joined. */
static bool join(struct gt_journal_entry *whole, const struct gt_journal_entry *next)
{
    const bool joins = whole->span == GT_MAPPED_SPAN && next->span == GT_MAPPED_SPAN &&
                       whole->what == next->what && whole->device == next->device &&
                       whole->address + whole->bytes == next->address;
    whole->bytes += joins ? next->bytes : 0;
    return joins;
}

/* Segments come first, so that each block has one to lie in. */
static int in_order_of_replay(const void *left, const void *right)
{
    const struct gt_journal_entry *const a = left, *const b = right;
    int order = GT_COMPARE(a->span, b->span);
    order = order || a->span != GT_BLOCK_SPAN ? order : GT_COMPARE(a->seq, b->seq);
    return order ? order : GT_COMPARE(a->address, b->address);
}

/*
 * The events open with all that was held before them. The viewer could take those blocks from the
 * segments instead, but would then give them no category.
 */
static void append_device_trace(struct writer *writer, const gt_journal_entries *earlier,
                                int device)
{
    const struct gt_journal *const journal = &writer->history->journal;
    gt_pickle_list(&writer->pickle);
    struct gt_journal_entry pending = { .device = GT_NO_DEVICE };
    for (size_t i = 0;; i++) {
        const struct gt_journal_entry *const entry =
            i < earlier->count ? &earlier->items[i] : gt_journal_at(journal, i - earlier->count);
        if (entry && (entry->device != device || join(&pending, entry)))
            continue;
        if (pending.device == device)
            append_entry(writer, &pending);
        if (!entry)
            break;
        pending = *entry;
    }
    /* The viewer fails on a snapshot with categories unless one of them is its own. */
    if (pending.device == device)
        append_event(writer, "snapshot",
                     &(struct gt_journal_entry){ .time_ns = writer->history->replay.model->time_ns,
                                                 .span = GT_BLOCK_SPAN,
                                                 .category = GT_UNKNOWN_CATEGORY });
    gt_pickle_append(&writer->pickle);
}

static void put_device_traces(struct writer *writer)
{
    const gt_journal_entries earlier = gt_journal_held(&writer->history->journal);
    GT_SORT(&earlier, in_order_of_replay);
    int count = GT_MAX_DEVICES;
    while (count > 1 && !writer->history->replay.model->devices[count - 1])
        count--;
    put_list(writer, "device_traces");
    for (int device = 0; device < count; device++)
        append_device_trace(writer, &earlier, device);
    free(earlier.items);
}

static void append_block(struct writer *writer, uint64_t address, uint64_t bytes,
                         const struct gt_journal_entry *owner)
{
    if (!bytes)
        return;
    gt_pickle_dict_begin(&writer->pickle);
    put_number(writer, "address", address);
    put_number(writer, "size", bytes);
    put_number(writer, "requested_size", bytes);
    put_text(writer, "state", owner ? "active_allocated" : "inactive");
    put_frames(writer, owner ? owner->stack : 0);
    append_dict(writer);
}

/* The blocks and the gaps between them fill the segment exactly, whatever a trace says. */
static void append_segment(struct writer *writer, const struct gt_journal_entry *segment,
                           const struct gt_journal_entry **block,
                           const struct gt_journal_entry *blocks_end)
{
    gt_pickle_dict_begin(&writer->pickle);
    put_list(writer, "blocks");
    uint64_t offset = 0, allocated_bytes = 0;
    for (; *block < blocks_end && (*block)->device <= segment->device; ++*block) {
        if ((*block)->device < segment->device || (*block)->address < segment->address + offset)
            continue;
        const uint64_t start = (*block)->address - segment->address;
        if (start >= segment->bytes)
            break;
        const uint64_t bytes = GT_MIN((*block)->bytes, segment->bytes - start);
        append_block(writer, segment->address + offset, start - offset, NULL);
        append_block(writer, (*block)->address, bytes, *block);
        offset = start + bytes;
        allocated_bytes += bytes;
    }
    append_block(writer, segment->address + offset, segment->bytes - offset, NULL);

    put_number(writer, "device", (uint64_t)segment->device);
    put_number(writer, "address", segment->address);
    put_number(writer, "total_size", segment->bytes);
    put_number(writer, "allocated_size", allocated_bytes);
    put_number(writer, "active_size", allocated_bytes);
    put_number(writer, "requested_size", allocated_bytes);
    put_number(writer, "stream", 0);
    put_text(writer, "segment_type", segment->bytes <= SMALL_SEGMENT_BYTES ? "small" : "large");
    put_number(writer, "segment_pool_id", 0);
    gt_pickle_number(&writer->pickle, 0);
    gt_pickle_pair(&writer->pickle);
    gt_pickle_text(&writer->pickle, "is_expandable");
    gt_pickle_bool(&writer->pickle, segment->span == GT_MAPPED_SPAN);
    put_frames(writer, segment->stack);
    append_dict(writer);
}

static int blocks_last_and_by_address(const void *left, const void *right)
{
    const struct gt_journal_entry *const a = left, *const b = right;
    int order = GT_COMPARE(a->span == GT_BLOCK_SPAN, b->span == GT_BLOCK_SPAN);
    order = order ? order : GT_COMPARE(a->device, b->device);
    return order ? order : GT_COMPARE(a->address, b->address);
}

static void put_segments(struct writer *writer)
{
    const gt_journal_entries held = gt_journal_held(&writer->history->journal);
    GT_SORT(&held, blocks_last_and_by_address);
    size_t segment_count = 0;
    while (segment_count < held.count && held.items[segment_count].span != GT_BLOCK_SPAN)
        segment_count++;
    put_list(writer, "segments");
    const struct gt_journal_entry *block = segment_count ? &held.items[segment_count] : NULL;
    for (size_t i = 0; i < segment_count;) {
        struct gt_journal_entry segment = held.items[i++];
        while (i < segment_count && join(&segment, &held.items[i]))
            i++;
        append_segment(writer, &segment, &block, held.items + held.count);
    }
    free(held.items);
}

static void warn_if_shortened(const struct gt_journal *journal)
{
    if (journal->dropped)
        gt_warn("the snapshot has the last %" PRIu64 " of %s, from %s on; --until and --max-events "
                "choose others",
                journal->max_entries,
                gt_count_text(journal->max_entries + journal->dropped, "event"),
                gt_duration_text(gt_journal_at(journal, 0)->time_ns));
}

bool gt_export_torch_snapshot(struct gt_export *job, struct gt_error *error)
{
    struct gt_torch_history history;
    job->shows_tensors_too = true;
    if (!gt_export_survey(job, error) || !gt_export_check_scope(job, false, error) ||
        !gt_torch_history_read(&history, job, error))
        return false;
    warn_if_shortened(&history.journal);

    struct writer writer = { gt_pickle_begin(gt_export_output(job)), job, &history };
    gt_pickle_dict_begin(&writer.pickle);
    put_device_traces(&writer);
    gt_journal_fold_all(&history.journal);
    put_segments(&writer);
    gt_pickle_dict_end(&writer.pickle);
    gt_pickle_end(&writer.pickle);
    gt_torch_history_release(&history);
    return true;
}
