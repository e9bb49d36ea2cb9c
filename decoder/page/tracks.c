#include "decoder/page/tracks.h"

#include "decoder/page/data.h"
#include "decoder/page/timeline.h"

#define MAX_NAMED_GROUPS 20000 /* looking up names is the slow part */
#define MAX_LISTED_SITES 5000
#define MAX_FOLLOWED_SITES 1000
#define FEWEST_FOLLOWED_SITES 8
#define MAX_LIBRARIES 32
#define MAX_CHANGES 2000000 /* held at once, by all tracks together */
#define STATES_PER_SITE 8   /* the balance kept between detail in time and in sites */

struct site {
    struct track *track;
    const struct gt_stack *stack; /* NULL for all those that are too small to be named */
    const char *api;
    uint8_t kind;
    uint32_t library, series;
    struct gt_amount live, total;
    uint64_t most_bytes;
    struct gt_amount at_peak; /* as in the model: valid while the stamp is the track's peak */
    uint64_t stamp;
};

/* Series 0 to MAX_LIBRARIES sum each library's sites that are not followed. The rest are sites. */
#define FIRST_SITE_SERIES (MAX_LIBRARIES + 1)

struct track {
    const struct gt_device *device; /* NULL for the host */
    int index;
    bool is_tensors;
    GT_LIST(struct site *) sites; /* the weightiest first */
    struct site unnamed;
    gt_texts libraries;
    uint64_t live_bytes, peak_bytes, driver_bytes;
    struct gt_page_timeline timeline, driver;
};

struct gt_tracks {
    struct track *by_place[1 + GT_MAX_DEVICES][2];
    GT_LIST(struct track *) all;
    struct gt_table by_group, by_stack;
};

static struct track *track_at(struct gt_tracks *tracks, const struct gt_model *model, int device,
                              bool is_tensors)
{
    struct track **const slot = &tracks->by_place[1 + device][is_tensors];
    if (!*slot) {
        *slot = GT_NEW(struct track);
        **slot = (struct track){ .device = device < 0 ? NULL : model->devices[device],
                                 .index = device,
                                 .is_tensors = is_tensors,
                                 .unnamed.track = *slot };
        GT_PUSH(&(*slot)->libraries, NULL); /* for those past the limit */
        GT_PUSH(&tracks->all, *slot);
    }
    return *slot;
}

/* The same in every replay of a trace. */
static inline uint64_t key_of(const struct gt_group *group)
{
    return (uint64_t)group->stack << 32 | (uint32_t)group->flags << 16 |
           (uint32_t)(uint8_t)group->device << 8 | group->kind;
}

static uint32_t library_of(struct track *track, const char *name)
{
    for (uint32_t i = 1; i < track->libraries.count; i++) {
        if (track->libraries.items[i] == name)
            return i;
    }
    if (track->libraries.count > MAX_LIBRARIES)
        return 0;
    GT_PUSH(&track->libraries, name);
    return (uint32_t)track->libraries.count - 1;
}

static struct site *named_site(struct gt_tracks *tracks, struct track *track,
                               struct gt_model *model, const struct gt_group *group)
{
    const struct gt_stack *const stack = gt_stack_resolve(&model->catalog, group->stack);
    const uint64_t key = gt_mix(gt_mix(group->kind, (uintptr_t)stack), (uintptr_t)track);
    struct site *const site = gt_table_ensure(&tracks->by_stack, key, sizeof *site);
    if (!site->stack) {
        const uint32_t library = library_of(track, stack->library);
        const size_t rank = track->sites.count;
        *site = (struct site){
            .track = track,
            .stack = stack,
            .api = gt_catalog_api(&model->catalog, group->api),
            .kind = group->kind,
            .library = library,
            .series = rank < MAX_FOLLOWED_SITES ? FIRST_SITE_SERIES + (uint32_t)rank : library,
        };
        GT_PUSH(&track->sites, site);
    }
    return site;
}

struct weighed {
    const struct gt_group *group;
    uint64_t bytes; /* that it is known to have held at once */
};

static int weightiest_first(const void *left, const void *right)
{
    const struct weighed *const a = left, *const b = right;
    int order = GT_COMPARE(b->bytes, a->bytes);
    order = order ? order : GT_COMPARE(b->group->total.bytes, a->group->total.bytes);
    return order ? order : GT_COMPARE(key_of(a->group), key_of(b->group));
}

static void plan_sites(struct gt_tracks *tracks, struct gt_model *model)
{
    GT_LIST(struct weighed) groups = { 0 };
    GT_EACH(each, &model->groups) {
        const struct gt_group *const group = *each;
        if (!gt_kind_is_memory(group->kind) || group->kind == GT_IMPORTED || !group->total.blocks)
            continue;
        const uint64_t at_peak = gt_group_at(model, group, GT_AT_PEAK).bytes;
        const uint64_t mean = group->total.bytes / group->total.blocks;
        GT_PUSH(&groups,
                (struct weighed){ group, GT_MAX(GT_MAX(at_peak, mean), group->live.bytes) });
    }
    GT_SORT(&groups, weightiest_first);
    for (size_t i = 0; i < groups.count; i++) {
        const struct gt_group *const group = groups.items[i].group;
        const bool is_on_device = group->is_on_device || gt_group_is_device_tensors(group);
        struct track *const track = track_at(
            tracks, model, is_on_device ? group->device : GT_NO_DEVICE, group->kind == GT_TENSOR);
        struct site *const site =
            i < MAX_NAMED_GROUPS ? named_site(tracks, track, model, group) : &track->unnamed;
        gt_amount_add(&site->total, group->total);
        *gt_table_slot(&tracks->by_group, key_of(group)) = site;
    }
    free(groups.items);
}

struct gt_tracks *gt_tracks_plan(struct gt_model *finished)
{
    struct gt_tracks *const tracks = GT_NEW(struct gt_tracks);
    for (int i = 0; i < GT_MAX_DEVICES; i++) {
        if (finished->devices[i] && finished->devices[i]->is_used)
            track_at(tracks, finished, i, false);
    }
    plan_sites(tracks, finished);
    GT_EACH(each, &tracks->all) {
        struct track *const track = *each;
        const size_t max_changes = MAX_CHANGES / tracks->all.count;
        gt_page_timeline_init(&track->timeline,
                              FIRST_SITE_SERIES + GT_MIN(track->sites.count, MAX_FOLLOWED_SITES),
                              max_changes);
        gt_page_timeline_init(&track->driver, 1, max_changes);
    }
    return tracks;
}

void gt_tracks_destroy(struct gt_tracks *tracks)
{
    GT_EACH(each, &tracks->all) {
        struct track *const track = *each;
        gt_page_timeline_release(&track->timeline);
        gt_page_timeline_release(&track->driver);
        free(track->sites.items);
        free(track->libraries.items);
        free(track);
    }
    gt_table_clear(&tracks->by_group, NULL);
    gt_table_clear(&tracks->by_stack, free);
    free(tracks->all.items);
    free(tracks);
}

static inline struct gt_amount at_peak(const struct site *site)
{
    return site->stamp == site->track->peak_bytes ? site->at_peak : site->live;
}

void gt_tracks_change(struct gt_tracks *tracks, uint64_t time_ns, const struct gt_group *group,
                      int64_t bytes, int blocks)
{
    struct site *const site = gt_table_get(&tracks->by_group, key_of(group));
    if (!site)
        return;
    struct track *const track = site->track;
    site->at_peak = at_peak(site);
    site->stamp = track->peak_bytes;
    site->live.bytes += (uint64_t)bytes;
    site->live.blocks += (uint64_t)blocks;
    site->most_bytes = GT_MAX(site->most_bytes, site->live.bytes);
    track->live_bytes += (uint64_t)bytes;
    track->peak_bytes = GT_MAX(track->peak_bytes, track->live_bytes);
    gt_page_timeline_add(&track->timeline, time_ns,
                         (struct gt_change){ (uint64_t)bytes, (uint32_t)blocks, site->series });
}

void gt_tracks_sample(struct gt_tracks *tracks, int device, const struct gt_usage *usage)
{
    struct track *const track = tracks->by_place[1 + device][false];
    /* One line cannot be both the process's figure and the whole device's. */
    if (!track || usage->is_per_process != track->device->highest_usage.is_per_process)
        return;
    gt_page_timeline_add(&track->driver, usage->time_ns,
                         (struct gt_change){ .bytes = usage->used_bytes - track->driver_bytes });
    track->driver_bytes = usage->used_bytes;
}

void gt_tracks_pin(struct gt_tracks *tracks, uint64_t time_ns, int device)
{
    GT_EACH(track, &tracks->all) {
        if ((*track)->index == device)
            gt_page_timeline_pin(&(*track)->timeline, time_ns);
    }
}

static void append_figures(json_t *row, const struct site *site, struct gt_amount peak)
{
    GT_APPEND_NUMBERS(row, peak.bytes, peak.blocks, site->live.bytes, site->live.blocks,
                      site->total.bytes, site->total.blocks);
}

/* As many of the first sites as fit. */
static json_t *sites_json(const struct track *track, struct gt_page_stacks *stacks,
                          size_t max_bytes)
{
    json_t *const rows = json_array();
    for (size_t i = 0, bytes = 0; i < GT_MIN(track->sites.count, MAX_LISTED_SITES); i++) {
        const struct site *const site = track->sites.items[i];
        const int64_t stack = bytes < max_bytes ? gt_page_stack(stacks, site->stack) : -1;
        if (stack < 0)
            break;
        json_t *const row =
            json_pack("[i I s o I]", site->library, (json_int_t)stack, gt_kind_word(site->kind),
                      gt_data_name(site->api), (json_int_t)site->most_bytes);
        append_figures(row, site, at_peak(site));
        bytes += gt_data_bytes(row) + 1;
        json_array_append_new(rows, row);
    }
    return rows;
}

/* Each library's name, and the sums of its sites that are not listed. */
static json_t *libraries_json(const struct track *track, size_t listed)
{
    struct site rest[MAX_LIBRARIES + 1] = { track->unnamed };
    rest[0].at_peak = at_peak(&track->unnamed);
    for (size_t i = listed; i < track->sites.count; i++) {
        const struct site *const site = track->sites.items[i];
        gt_amount_add(&rest[site->library].at_peak, at_peak(site));
        gt_amount_add(&rest[site->library].live, site->live);
        gt_amount_add(&rest[site->library].total, site->total);
    }
    json_t *const rows = json_array();
    for (size_t i = 0; i < track->libraries.count; i++) {
        json_t *const row = json_pack("[o]", gt_data_name(track->libraries.items[i]));
        append_figures(row, &rest[i], rest[i].at_peak);
        json_array_append_new(rows, row);
    }
    return rows;
}

static void follow_only(struct track *track, size_t followed)
{
    uint32_t into[FIRST_SITE_SERIES + MAX_FOLLOWED_SITES];
    for (uint32_t i = 0; i < track->timeline.series_count; i++)
        into[i] = i < FIRST_SITE_SERIES + followed
                      ? i
                      : track->sites.items[i - FIRST_SITE_SERIES]->library;
    gt_page_timeline_fold(&track->timeline, into);
}

/* Lowers *followed as need be. */
static json_t *timeline_json(struct track *track, size_t *followed, size_t max_bytes)
{
    struct gt_page_timeline *const timeline = &track->timeline;
    follow_only(track, *followed);
    json_t *json;
    while (!(json = gt_page_timeline_json(timeline, max_bytes))) {
        if (*followed > FEWEST_FOLLOWED_SITES &&
            timeline->states.count < *followed * STATES_PER_SITE)
            follow_only(track, *followed /= 2);
        else if (!gt_page_timeline_thin(timeline))
            return gt_page_timeline_json(timeline, SIZE_MAX);
    }
    return json;
}

static json_t *driver_json(struct track *track, uint64_t end_ns, size_t max_bytes)
{
    if (track->is_tensors || !track->device || !track->device->has_usage)
        return NULL;
    gt_page_timeline_finish(&track->driver, end_ns);
    json_t *json;
    while (!(json = gt_page_timeline_json(&track->driver, max_bytes)) &&
           gt_page_timeline_thin(&track->driver))
        continue;
    json_object_set_new(json, "isPerProcess",
                        json_boolean(track->device->highest_usage.is_per_process));
    return json;
}

static json_t *track_json(struct track *track, uint64_t end_ns, struct gt_page_stacks *stacks,
                          size_t max_bytes)
{
    gt_page_timeline_finish(&track->timeline, end_ns);
    json_t *const sites = sites_json(track, stacks, max_bytes / 4);
    json_t *const driver = driver_json(track, end_ns, max_bytes / 8);
    size_t followed = GT_MIN(json_array_size(sites), MAX_FOLLOWED_SITES);
    json_t *const timeline = timeline_json(track, &followed, max_bytes / 8 * 5);
    const struct gt_device *const device = track->device;
    return json_pack("{si sb so sI so so si so so*}", "device", track->index, "isTensors",
                     track->is_tensors, "name", gt_data_name(device ? device->name : NULL),
                     "capacity", (json_int_t)(device ? device->total_bytes : 0), "sites", sites,
                     "libraries", libraries_json(track, json_array_size(sites)), "firstSiteSeries",
                     FIRST_SITE_SERIES, "timeline", timeline, "driver", driver);
}

static int emptiest_first(const void *left, const void *right)
{
    const struct track *const a = *(void *const *)left, *const b = *(void *const *)right;
    const int order = GT_COMPARE(a->timeline.changes.count, b->timeline.changes.count);
    return order ? order : GT_COMPARE(2 * a->index + a->is_tensors, 2 * b->index + b->is_tensors);
}

json_t *gt_tracks_json(struct gt_tracks *tracks, uint64_t end_ns, struct gt_page_stacks *stacks,
                       size_t max_bytes)
{
    /* Each takes at most an equal part of the room, and leaves what it does not need to the rest.
     */
    GT_SORT(&tracks->all, emptiest_first);
    const size_t max_stack_bytes = stacks->max_bytes;
    json_t *const all = json_array();
    for (size_t i = 0; i < tracks->all.count; i++) {
        const size_t left = tracks->all.count - i;
        stacks->max_bytes =
            stacks->bytes + (max_stack_bytes - GT_MIN(max_stack_bytes, stacks->bytes)) / left;
        json_t *const json = track_json(tracks->all.items[i], end_ns, stacks, max_bytes / left);
        max_bytes -= GT_MIN(max_bytes, gt_data_bytes(json));
        json_array_append_new(all, json);
    }
    return all;
}
