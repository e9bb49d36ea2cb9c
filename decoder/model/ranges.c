/*
 * NVTX ranges: which are open, how they nest, and which one a thread is in.
 *
 * A range is either pushed and popped, or started and ended by an id. Pushed ranges form a stack
 * for each thread and domain. Ranges with an id may overlap freely and end on any thread.
 */
#include <sys/queue.h>

#include "decoder/model/internal.h"

/* A program that pushes and never pops would otherwise have ever longer paths. */
#define MAX_PATH_RANGES 8

struct open_range {
    struct gt_range range;
    LIST_ENTRY(open_range) of_thread, with_id;
    const char *path; /* NULL until gt_range_path is asked for it */
    size_t index;     /* in gt_ranges.open */
    uint64_t number;  /* how many ranges had started before it */
};

LIST_HEAD(range_list, open_range); /* newest first */

struct gt_ranges {
    struct gt_table by_thread; /* a range_list of all that the thread began */
    struct range_list with_id;
    struct gt_table by_id;
    struct gt_table innermost; /* see innermost_pushed */
    GT_LIST(struct open_range *) open;
    uint64_t started_count;
    struct open_range *ended; /* the latest to end is kept, since gt_effect points to it */
};

/* The top of the stack of pushed ranges in the event's thread and domain. */
static const struct gt_range **innermost_pushed(struct gt_ranges *ranges,
                                                const struct gt_event *event)
{
    return gt_table_ensure(&ranges->innermost, (uint64_t)event->tid << 32 | (uint32_t)event->parent,
                           sizeof(void *));
}

static struct open_range *start(struct gt_ranges *ranges, const struct gt_event *event,
                                uint64_t time_ns)
{
    if (event->address && gt_table_get(&ranges->by_id, event->address))
        return NULL;
    struct open_range *const range = GT_NEW(struct open_range);
    range->range = (struct gt_range){ .start_ns = time_ns,
                                      .id = event->address,
                                      .name = event->name,
                                      .domain = (uint32_t)event->parent,
                                      .tid = event->tid };
    range->index = ranges->open.count;
    range->number = ranges->started_count++;
    GT_PUSH(&ranges->open, range);
    struct range_list *const own = gt_table_ensure(&ranges->by_thread, event->tid, sizeof *own);
    LIST_INSERT_HEAD(own, range, of_thread);
    if (event->address) {
        *gt_table_slot(&ranges->by_id, event->address) = range;
        LIST_INSERT_HEAD(&ranges->with_id, range, with_id);
    } else {
        const struct gt_range **const innermost = innermost_pushed(ranges, event);
        range->range.enclosing = *innermost;
        range->range.depth = *innermost ? (*innermost)->depth + 1 : 0;
        *innermost = &range->range;
    }
    return range;
}

static struct open_range *end(struct gt_ranges *ranges, const struct gt_event *event)
{
    const struct gt_range **const innermost =
        event->address ? NULL : innermost_pushed(ranges, event);
    struct open_range *const range =
        innermost ? (struct open_range *)*innermost : gt_table_get(&ranges->by_id, event->address);
    if (!range)
        return NULL;
    LIST_REMOVE(range, of_thread);
    if (innermost) {
        *innermost = range->range.enclosing;
    } else {
        gt_table_remove(&ranges->by_id, range->range.id);
        LIST_REMOVE(range, with_id);
    }
    struct open_range *const last = ranges->open.items[--ranges->open.count];
    ranges->open.items[last->index = range->index] = last;
    free(ranges->ended);
    return ranges->ended = range;
}

void gt_on_range(struct gt_model *model, const struct gt_event *event)
{
    if (model->process.has_passed_size_limit)
        return;
    if (!model->ranges)
        model->ranges = GT_NEW(struct gt_ranges);
    const struct open_range *const range = event->type == GT_RANGE_START
                                               ? start(model->ranges, event, model->time_ns)
                                               : end(model->ranges, event);
    model->effect.range = range ? &range->range : NULL;
}

const struct gt_range *gt_model_next_range(const struct gt_model *model, size_t *cursor)
{
    const struct gt_ranges *const ranges = model->ranges;
    return ranges && *cursor < ranges->open.count ? &ranges->open.items[(*cursor)++]->range : NULL;
}

const struct gt_range *gt_model_range_of(const struct gt_model *model, uint32_t tid)
{
    const struct gt_ranges *const ranges = model->ranges;
    if (!ranges || model->process.has_passed_size_limit)
        return NULL;
    const struct range_list *const own = gt_table_get(&ranges->by_thread, tid);
    const struct open_range *const range =
        LIST_FIRST(own && !LIST_EMPTY(own) ? own : &ranges->with_id);
    return range ? &range->range : NULL;
}

const char *gt_range_name(const struct gt_model *model, const struct gt_range *range)
{
    const char *const name = gt_catalog_text(&model->catalog, range->name);
    return range->domain ? gt_keepf("%s:%s", gt_catalog_text(&model->catalog, range->domain), name)
                         : gt_keep(name, SIZE_MAX);
}

const char *gt_range_path(const struct gt_model *model, const struct gt_range *range)
{
    struct open_range *const innermost = (struct open_range *)range;
    if (innermost->path)
        return innermost->path;
    const char *path = gt_range_name(model, range);
    const struct open_range *outer = LIST_NEXT(innermost, of_thread);
    for (int i = 1; outer && i < MAX_PATH_RANGES; i++, outer = LIST_NEXT(outer, of_thread))
        path = gt_keepf("%s / %s", gt_range_name(model, &outer->range), path);
    return innermost->path = outer ? gt_keepf("... / %s", path) : path;
}

const char *gt_model_why_ranges_lack(const struct gt_model *model)
{
    return model->process.has_passed_size_limit
               ? "the trace passed GPUTRACE_MAX_SIZE, and has no ranges from then on"
               : model->process.ranges_absence;
}

static int by_number(const void *left, const void *right)
{
    const struct open_range *const a = left, *const b = right;
    return GT_COMPARE(a->number, b->number);
}

void gt_ranges_describe(const struct gt_model *model, gt_event_sink *sink, void *context)
{
    if (!model->ranges)
        return;
    GT_LIST(struct open_range) copies = { 0 };
    GT_EACH(range, &model->ranges->open)
        GT_PUSH(&copies, **range);
    GT_SORT(&copies, by_number);
    GT_EACH(copy, &copies) {
        const struct gt_range *const range = &copy->range;
        sink(context, &(struct gt_event){ .type = GT_RANGE_START,
                                          .time = range->start_ns,
                                          .address = range->id,
                                          .parent = range->domain,
                                          .name = range->name,
                                          .tid = range->tid,
                                          .device = GT_NO_DEVICE });
    }
    free(copies.items);
}

/* Each value in the table starts with a pointer to a range, which is NULL if none is open. */
static void drop_empty_lists(struct gt_table *table)
{
    struct gt_table old = *table;
    *table = (struct gt_table){ 0 };
    GT_EACH_ENTRY(entry, &old) {
        if (*(void *const *)entry->value)
            *gt_table_slot(table, entry->key) = entry->value;
        else
            free(entry->value);
    }
    gt_table_clear(&old, NULL);
}

void gt_ranges_forget_idle_threads(struct gt_model *model)
{
    if (!model->ranges)
        return;
    drop_empty_lists(&model->ranges->by_thread);
    drop_empty_lists(&model->ranges->innermost);
}

void gt_ranges_release(struct gt_model *model)
{
    struct gt_ranges *const ranges = model->ranges;
    if (!ranges)
        return;
    GT_EACH(range, &ranges->open)
        free(*range);
    free(ranges->open.items);
    free(ranges->ended);
    gt_table_clear(&ranges->by_thread, free);
    gt_table_clear(&ranges->innermost, free);
    gt_table_clear(&ranges->by_id, NULL);
    free(ranges);
}
