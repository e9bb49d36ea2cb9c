#include "decoder/analysis/spans.h"

/*
 * A block is known to be a segment only once a tensor has been put in it. By then another thread
 * may have made and passed a peak, which must not include the segment. So changes wait in a queue
 * before they reach the totals, and a block that turns out to be a segment is struck from it. The
 * queue is long enough for all the pages of one expandable segment.
 */
#define WAITING_CHANGES 16384UL

struct gt_span_change {
    struct gt_span_share *share;
    struct gt_amount amount; /* signed, in two's complement */
};

/* A live block of the span. */
struct member {
    const struct gt_block *block;
    struct gt_span_share *share;
    uint64_t first_change;   /* the position of its beginning among all the span's changes */
    const char *path, *form; /* kept texts from the latest census, or NULL */
};

static void apply_changes(struct gt_marked_span *span, size_t count)
{
    if (!count)
        return;
    struct gt_span_change *const changes = span->changes.items;
    for (const struct gt_span_change *each = changes; each < changes + count; each++) {
        gt_saved_update(&each->share->at_peak, span->peak_count, each->share->live);
        gt_amount_add(&each->share->live, each->amount);
        span->live_bytes += each->amount.bytes;
        if (span->live_bytes > span->peak_bytes) {
            span->peak_bytes = span->live_bytes;
            span->peak_count++;
        }
    }
    span->applied_changes += count;
    span->changes.count -= count;
    memmove(changes, changes + count, span->changes.count * sizeof *changes);
}

void gt_span_catch_up(struct gt_marked_span *span)
{
    apply_changes(span, span->changes.count);
}

static void queue_change(struct gt_marked_span *span, const struct member *member, int64_t bytes,
                         int blocks)
{
    if (span->changes.count >= 2 * WAITING_CHANGES)
        apply_changes(span, WAITING_CHANGES);
    GT_PUSH(&span->changes,
            (struct gt_span_change){ member->share, { (uint64_t)bytes, (uint64_t)blocks } });
}

static struct member *add_member(struct gt_marked_span *span, const struct gt_block *block)
{
    struct gt_span_share *const share =
        gt_table_ensure(&span->share_index, (uintptr_t)block->group, sizeof *share);
    if (!share->group) {
        share->group = block->group;
        GT_PUSH(&span->shares, share);
    }
    struct member *const member = gt_table_ensure(&span->members, (uintptr_t)block, sizeof *member);
    *member = (struct member){ .block = block,
                               .share = share,
                               .first_change = span->applied_changes + span->changes.count };
    span->plain_members += block->space != GT_TENSOR;
    return member;
}

static void remove_member(struct gt_marked_span *span, struct member *member)
{
    span->plain_members -= member->block->space != GT_TENSOR;
    gt_table_remove(&span->members, (uintptr_t)member->block);
    free(member);
}

static void strike_segment(void *context, const struct gt_extent *extent)
{
    struct gt_marked_span *const span = context;
    struct member *const member = gt_table_get(&span->members, (uintptr_t)extent->block);
    if (!member || !member->block->is_segment)
        return;
    if (member->first_change >= span->applied_changes)
        span->changes.items[member->first_change - span->applied_changes].amount =
            (struct gt_amount){ 0 };
    else
        queue_change(span, member, -(int64_t)member->block->bytes, -1);
    remove_member(span, member);
}

static void strike_segments(const struct gt_span_watch *spans, struct gt_marked_span *span,
                            uint64_t address, uint64_t bytes)
{
    if (span->plain_members && spans->model->has_tensors)
        gt_segments_visit(spans->model, address, bytes, strike_segment, span);
}

static void on_change(void *context, const struct gt_block *block, int64_t bytes, int blocks)
{
    const struct gt_span_watch *const spans = context;
    if (block->group->tier != GT_DEVICE_TIER && block->group->tier != GT_TENSOR_TIER)
        return;
    GT_EACH(each, &spans->open) {
        struct gt_marked_span *const span = *each;
        if (blocks > 0 && block->space == GT_TENSOR)
            strike_segments(spans, span, block->address, block->bytes);
        struct member *const member = blocks > 0 && span->is_counting
                                          ? add_member(span, block)
                                          : gt_table_get(&span->members, (uintptr_t)block);
        if (member)
            queue_change(span, member, bytes, gt_change_in_presence(block, blocks));
        if (member && blocks < 0)
            remove_member(span, member);
    }
}

/* A block that is newer than the census has only taken over the address of one that it saw. */
static void explain(void *context, struct gt_block *block, const char *path, const char *form)
{
    const struct gt_marked_span *const span = context;
    struct member *const member = gt_table_get(&span->members, (uintptr_t)block);
    if (member && !member->path && block->seq < span->latest_census.seq) {
        member->path = gt_keep(path, SIZE_MAX);
        member->form = gt_keep(form, SIZE_MAX);
    }
}

static void on_record(const struct gt_model *model, struct gt_marked_span *span,
                      const struct gt_record *record)
{
    struct gt_census *const census = &span->latest_census;
    if (record->type == GT_REC_SPAN && record->field[GT_SPAN_ID] == span->id) {
        if (!span->marks++)
            span->dropped_before = model->process.dropped_memory_events;
        span->is_counting = record->field[GT_SPAN_IS_COUNTING];
        if (span->is_counting)
            *census = (struct gt_census){ 0 };
    } else if (record->type == GT_REC_CENSUS && !span->is_counting) {
        *census = (struct gt_census){ .occasion = GT_MAX(record->field[GT_CENSUS_OCCASION], 1),
                                      .time_ns = record->field[GT_CENSUS_NS],
                                      .seq = model->seq,
                                      .is_partial = true };
        GT_EACH_ENTRY(entry, &span->members)
            ((struct member *)entry->value)->path = NULL;
    } else if (record->type == GT_REC_RETAINER && census->occasion) {
        gt_retainer_visit(model, record, explain, span);
    } else if (record->type == GT_REC_CENSUS_END) {
        census->is_partial = record->field[GT_CENSUS_END_IS_PARTIAL];
    }
}

static void on_item(void *context, struct gt_model *model, const struct gt_item *item)
{
    const struct gt_span_watch *const spans = context;
    GT_EACH(span, &spans->open) {
        if (item->record)
            on_record(model, *span, item->record);
        else if (item->event->type == GT_NEW_SEGMENT)
            strike_segments(spans, *span, item->event->address, item->event->bytes);
    }
}

void gt_span_watch_observe(struct gt_span_watch *spans, struct gt_model *model)
{
    *spans = (struct gt_span_watch){ .model = model };
    gt_model_observe(model, (struct gt_observer){ on_change, on_item, spans });
}

static void destroy_span(struct gt_marked_span *span)
{
    gt_table_clear(&span->members, free);
    gt_table_clear(&span->share_index, free);
    free(span->shares.items);
    free(span->changes.items);
    free(span);
}

void gt_span_watch_release(struct gt_span_watch *spans)
{
    GT_EACH(span, &spans->open)
        destroy_span(*span);
    free(spans->open.items);
    spans->open.count = 0;
}

struct gt_marked_span *gt_span_open(struct gt_span_watch *spans, uint64_t id)
{
    struct gt_marked_span *const span = GT_NEW(struct gt_marked_span);
    span->id = id;
    GT_PUSH(&spans->open, span);
    return span;
}

void gt_span_close(struct gt_span_watch *spans, struct gt_marked_span *span)
{
    for (size_t i = spans->open.count; i--;) {
        if (spans->open.items[i] == span)
            spans->open.items[i] = spans->open.items[--spans->open.count];
    }
    destroy_span(span);
}

struct gt_census gt_span_census(const struct gt_marked_span *span)
{
    struct gt_census census = span->latest_census;
    if (!census.occasion)
        return census;
    GT_EACH(share, &span->shares) {
        if ((*share)->live.blocks)
            gt_census_entry(&census, (*share)->group, "")->amount = (*share)->live;
    }
    GT_EACH_ENTRY(entry, &span->members) {
        const struct member *const member = entry->value;
        if (member->path && !member->block->is_asleep)
            gt_census_assign(&census, member->block, member->path, member->form);
    }
    return census;
}
