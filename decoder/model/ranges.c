/* NVTX ranges: which are open, and which one a thread is in. */
#include "decoder/model/internal.h"

/* A program that pushes and never pops would otherwise have ever longer paths. */
#define MAX_PATH_RANGES 8

/* A range is in two lists, newest last: its thread's, and if it has an id that of all such. */
enum { OF_THREAD, OF_PROCESS };

struct open_range {
    struct gt_range range;
    struct open_range *older[2], *newer[2];
    const char *path;
    size_t index; /* among those that are open */
};

struct gt_ranges {
    struct gt_table newest_by_thread, by_id;
    struct open_range *newest_with_id, *ended;
    GT_LIST(struct open_range *) open;
};

static void link_after(struct open_range *range, struct open_range *older, int list)
{
    range->older[list] = older;
    if (older)
        older->newer[list] = range;
}

/* Returns whether it was the newest. */
static bool unlink_from(const struct open_range *range, int list)
{
    if (range->older[list])
        range->older[list]->newer[list] = range->newer[list];
    if (range->newer[list])
        range->newer[list]->older[list] = range->older[list];
    return !range->newer[list];
}

static void start(struct gt_model *model, const struct gt_event *event)
{
    struct gt_ranges *const ranges = model->ranges;
    if (event->address && gt_table_get(&ranges->by_id, event->address))
        return;
    struct open_range *const range = GT_NEW(struct open_range);
    range->range = (struct gt_range){ .start_ns = model->time_ns,
                                      .id = event->address,
                                      .name = event->name,
                                      .domain = (uint32_t)event->parent,
                                      .tid = event->tid };
    range->index = ranges->open.count;
    GT_PUSH(&ranges->open, range);
    void **const newest = gt_table_slot(&ranges->newest_by_thread, event->tid);
    link_after(range, *newest, OF_THREAD);
    *newest = range;
    if (event->address) {
        *gt_table_slot(&ranges->by_id, event->address) = range;
        link_after(range, ranges->newest_with_id, OF_PROCESS);
        ranges->newest_with_id = range;
    }
    model->effect.range = &range->range;
}

static void end(struct gt_ranges *ranges, struct open_range *range)
{
    if (unlink_from(range, OF_THREAD)) {
        if (range->older[OF_THREAD])
            *gt_table_slot(&ranges->newest_by_thread, range->range.tid) = range->older[OF_THREAD];
        else
            gt_table_remove(&ranges->newest_by_thread, range->range.tid);
    }
    if (range->range.id) {
        gt_table_remove(&ranges->by_id, range->range.id);
        if (unlink_from(range, OF_PROCESS))
            ranges->newest_with_id = range->older[OF_PROCESS];
    }
    struct open_range *const last = ranges->open.items[--ranges->open.count];
    ranges->open.items[last->index = range->index] = last;
    free(ranges->ended);
    ranges->ended = range;
}

/* Each domain has its own stack of pushed ranges. */
static struct open_range *named_by(const struct gt_ranges *ranges, const struct gt_event *event)
{
    if (event->address)
        return gt_table_get(&ranges->by_id, event->address);
    struct open_range *range = gt_table_get(&ranges->newest_by_thread, event->tid);
    while (range && (range->range.id || range->range.domain != event->parent))
        range = range->older[OF_THREAD];
    return range;
}

void gt_on_range(struct gt_model *model, const struct gt_event *event)
{
    if (model->process.has_passed_size_limit)
        return;
    if (!model->ranges)
        model->ranges = GT_NEW(struct gt_ranges);
    struct open_range *const range =
        event->type == GT_RANGE_END ? named_by(model->ranges, event) : NULL;
    if (event->type == GT_RANGE_START)
        start(model, event);
    if (range) {
        end(model->ranges, range);
        model->effect.range = &range->range;
    }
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
    const struct open_range *range = gt_table_get(&ranges->newest_by_thread, tid);
    range = range ? range : ranges->newest_with_id;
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
    const struct open_range *outer = innermost->older[OF_THREAD];
    for (int i = 1; outer && i < MAX_PATH_RANGES; i++, outer = outer->older[OF_THREAD])
        path = gt_keepf("%s / %s", gt_range_name(model, &outer->range), path);
    return innermost->path = outer ? gt_keepf("... / %s", path) : path;
}

const char *gt_model_why_ranges_lack(const struct gt_model *model)
{
    return model->process.has_passed_size_limit
               ? "the trace passed GPUTRACE_MAX_SIZE, and has no ranges from then on"
               : model->process.ranges_absence;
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
    gt_table_clear(&ranges->newest_by_thread, NULL);
    gt_table_clear(&ranges->by_id, NULL);
    free(ranges);
}
