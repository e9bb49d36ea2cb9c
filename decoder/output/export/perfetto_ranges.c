/*
 * NVTX ranges and marks. Pushed ranges nest within a thread and a domain, and those of the default
 * domain enclose the thread's launches. Started ranges overlap freely, so each borrows a track.
 */
#include "decoder/output/export/perfetto.h"

#define UNNAMED "[unnamed]"

struct gt_range_track {
    uint64_t id;
    const struct gt_range *innermost; /* of those that are open on it, or NULL */
};

/* The tracks that started ranges of one domain have borrowed and given back. */
struct domain {
    GT_LIST(struct gt_range_track *) idle;
};

static struct gt_range_track *track_of_thread(struct gt_perfetto *perfetto, uint32_t tid,
                                              uint32_t domain)
{
    struct gt_range_track *const track =
        gt_table_ensure(&perfetto->range_tracks, (uint64_t)tid << 32 | domain, sizeof *track);
    if (!track->id) {
        const uint64_t thread = gt_perfetto_thread(perfetto, tid);
        track->id = domain ? gt_track_of_slices(&perfetto->packets, thread,
                                                gt_perfetto_text(perfetto, domain, UNNAMED))
                           : thread;
    }
    return track;
}

static struct gt_range_track *borrow_track(struct gt_perfetto *perfetto,
                                           const struct gt_range *range)
{
    struct domain *const domain =
        gt_table_ensure(&perfetto->domains, range->domain, sizeof *domain);
    struct gt_range_track *const track = domain->idle.count
                                             ? domain->idle.items[--domain->idle.count]
                                             : GT_NEW(struct gt_range_track);
    if (!track->id) {
        track->id = gt_track_of_slices(&perfetto->packets, perfetto->process_track,
                                       gt_perfetto_text(perfetto, range->domain, "NVTX ranges"));
        GT_PUSH(&perfetto->lent_tracks, track);
    }
    return *gt_table_slot(&perfetto->started_ranges, range->id) = track;
}

static struct gt_range_track *return_track(struct gt_perfetto *perfetto,
                                           const struct gt_range *range)
{
    struct gt_range_track *const track = gt_table_get(&perfetto->started_ranges, range->id);
    struct domain *const domain =
        gt_table_ensure(&perfetto->domains, range->domain, sizeof *domain);
    gt_table_remove(&perfetto->started_ranges, range->id);
    GT_PUSH(&domain->idle, track);
    return track;
}

static void put(struct gt_perfetto *perfetto, enum gt_packet_type type,
                const struct gt_range_track *track, uint64_t time_ns, const char *name)
{
    if (!gt_perfetto_shows(perfetto, time_ns))
        return;
    gt_packet_begin(&perfetto->packets, type, track->id, time_ns);
    if (name)
        gt_packet_name(&perfetto->packets, type == GT_INSTANT ? "mark" : "range", name);
    gt_packet_end(&perfetto->packets);
}

static void put_open_ranges(struct gt_perfetto *perfetto, const struct gt_range_track *track)
{
    gt_texts names = { 0 };
    for (const struct gt_range *range = track->innermost; range; range = range->enclosing)
        GT_PUSH(&names, gt_perfetto_text(perfetto, range->name, UNNAMED));
    while (names.count)
        put(perfetto, GT_SLICE_BEGIN, track, perfetto->since_ns, names.items[--names.count]);
    free(names.items);
}

/* Ranges that began before the time shown begin with it. */
static void start_showing(struct gt_perfetto *perfetto)
{
    perfetto->shows_ranges = true;
    const struct gt_range_track *track;
    for (size_t cursor = 0; (track = gt_table_next(&perfetto->range_tracks, &cursor));)
        put_open_ranges(perfetto, track);
    GT_EACH(lent, &perfetto->lent_tracks)
        put_open_ranges(perfetto, *lent);
}

static struct gt_range_track *track_for_new(struct gt_perfetto *perfetto,
                                            const struct gt_range *range)
{
    return range->id ? borrow_track(perfetto, range)
                     : track_of_thread(perfetto, range->tid, range->domain);
}

static void restore_ranges(struct gt_perfetto *perfetto, const struct gt_model *model)
{
    const struct gt_range *range;
    for (size_t cursor = 0; (range = gt_model_next_range(model, &cursor));) {
        struct gt_range_track *const track = track_for_new(perfetto, range);
        if (!track->innermost || track->innermost->depth < range->depth)
            track->innermost = range;
    }
}

void gt_perfetto_ranges(struct gt_perfetto *perfetto, const struct gt_item *item)
{
    const struct gt_model *const model = perfetto->job->replay.model;
    if (gt_item_ends_checkpoint(item))
        restore_ranges(perfetto, model);
    if (GT_UNLIKELY(!perfetto->shows_ranges) && model->time_ns >= perfetto->since_ns)
        start_showing(perfetto);
    const struct gt_event *const event = item->event;
    if (!event)
        return;
    const struct gt_range *const range = model->effect.range;
    if (event->type == GT_MARK) {
        put(perfetto, GT_INSTANT, track_of_thread(perfetto, event->tid, (uint32_t)event->parent),
            model->time_ns, gt_perfetto_text(perfetto, event->name, UNNAMED));
    } else if (range && event->type == GT_RANGE_START) {
        struct gt_range_track *const track = track_for_new(perfetto, range);
        track->innermost = range;
        put(perfetto, GT_SLICE_BEGIN, track, model->time_ns,
            gt_perfetto_text(perfetto, range->name, UNNAMED));
    } else if (range && event->type == GT_RANGE_END) {
        struct gt_range_track *const track =
            range->id ? return_track(perfetto, range)
                      : track_of_thread(perfetto, range->tid, range->domain);
        track->innermost = range->enclosing;
        put(perfetto, GT_SLICE_END, track, model->time_ns, NULL);
    }
}

static void release_domain(void *domain)
{
    free(((struct domain *)domain)->idle.items);
    free(domain);
}

/* A range that never ended is left open, and the viewer says so. */
void gt_perfetto_finish_ranges(struct gt_perfetto *perfetto)
{
    if (!perfetto->shows_ranges)
        start_showing(perfetto);
    const char *const lack = gt_model_why_ranges_lack(perfetto->job->replay.model);
    if (lack)
        gt_warn("%s: %s", perfetto->job->trace, lack);
    GT_EACH(track, &perfetto->lent_tracks)
        free(*track);
    free(perfetto->lent_tracks.items);
    gt_table_clear(&perfetto->range_tracks, free);
    gt_table_clear(&perfetto->domains, release_domain);
    gt_table_clear(&perfetto->started_ranges, NULL);
}
