/* Chooses, from a finished model, which sites are named, followed or only summed. */
#include "decoder/analysis/tracks.h"

#include "decoder/analysis/by_purpose.h"

#define MAX_NAMED_GROUPS 20000 /* looking up names is the slow part */
#define MAX_BUSY_LINES 12
#define MAX_STATES 12000
#define MAX_CHANGES 2000000 /* held at once, by all tracks together */

static struct gt_track *track_at(struct gt_tracks *tracks, const struct gt_model *model, int device,
                                 bool is_tensors)
{
    struct gt_track **const slot = &tracks->by_place[2 + device][is_tensors];
    if (!*slot) {
        *slot = GT_NEW(struct gt_track);
        **slot = (struct gt_track){ .device = device < 0 ? NULL : model->devices[device],
                                    .place = device,
                                    .is_tensors = is_tensors,
                                    .unnamed.track = *slot };
        GT_PUSH(&(*slot)->remainders, (struct gt_remainder){ 0 });
        GT_PUSH(&tracks->all, *slot);
    }
    return *slot;
}

static uint64_t mix_purpose(uint64_t key, struct gt_purpose purpose)
{
    return gt_mix(gt_mix(key, (uintptr_t)purpose.category), (uintptr_t)purpose.layer);
}

static struct gt_track_site *named_site(struct gt_tracks *tracks, struct gt_track *track,
                                        const struct gt_group *group, struct gt_purpose purpose)
{
    struct gt_model *const model = tracks->categoriser.model;
    const struct gt_stack *const stack = gt_stack_resolve(&model->catalog, group->stack);
    const uint64_t key =
        mix_purpose(gt_mix(gt_mix(group->kind, (uintptr_t)stack), (uintptr_t)track), purpose);
    struct gt_track_site *const site = gt_table_ensure(&tracks->by_stack, key, sizeof *site);
    if (!site->stack) {
        *site = (struct gt_track_site){ .track = track,
                                        .stack = stack,
                                        .api = gt_catalog_api(&model->catalog, group->api),
                                        .purpose = purpose,
                                        .kind = group->kind };
        GT_PUSH(&track->sites, site);
    }
    return site;
}

static const char *category_name(enum gt_category category)
{
    return gt_keep(gt_category_text(category), SIZE_MAX);
}

/* Gives the group a site for each category of its tensors, and returns that of the lasting ones. */
static struct gt_track_site *plan_purposes(struct gt_tracks *tracks, struct gt_track *track,
                                           const struct gt_group *group)
{
    const char *const layer = gt_layer_of_group(tracks->categoriser.model, group);
    const struct gt_spans spans = gt_spans_in_all(&tracks->categoriser, group);
    struct gt_mixed_group mixed = { .group = group };
    struct gt_track_site *first = NULL;
    bool is_mixed = false;
    for (enum gt_span_of_life span = 0; span < GT_SPANS_OF_LIFE; span++) {
        if (!spans.of[span].blocks)
            continue;
        const enum gt_category category = gt_category_of(&tracks->categoriser, group, span);
        const struct gt_purpose purpose = { category_name(category),
                                            layer ? layer : gt_keep("", 0) };
        struct gt_track_site *const site = named_site(tracks, track, group, purpose);
        gt_amount_add(&site->total, spans.of[span]);
        mixed.by_category[category] = mixed.by_span[span] = site;
        first = first ? first : site;
        is_mixed |= site != first;
    }
    if (!is_mixed)
        return first;
    for (enum gt_span_of_life span = 0; span < GT_SPANS_OF_LIFE; span++)
        mixed.by_span[span] = mixed.by_span[span] ? mixed.by_span[span] : first;
    first->has_mixed_group = true;
    memcpy(gt_table_ensure(&tracks->mixed_groups, gt_key_of_group(group), sizeof mixed), &mixed,
           sizeof mixed);
    return first;
}

struct weighed {
    const struct gt_group *group;
    uint64_t weight;
};

static int weightiest_first(const void *left, const void *right)
{
    const struct weighed *const a = left, *const b = right;
    int order = GT_COMPARE(b->weight, a->weight);
    order = order ? order : GT_COMPARE(b->group->total.bytes, a->group->total.bytes);
    return order ? order : GT_COMPARE(gt_key_of_group(a->group), gt_key_of_group(b->group));
}

/* The most that the group held at the peak or the end, or 1/16 of its usual block if that is more.
 */
static uint64_t weight_of(const struct gt_model *model, const struct gt_group *group)
{
    const uint64_t at_peak = gt_group_at(model, group, GT_AT_PEAK).bytes;
    const uint64_t passing = group->total.bytes / group->total.blocks / 16;
    return GT_MAX(GT_MAX(at_peak, gt_group_at_end(model, group).bytes), passing);
}

static struct gt_track *track_of(struct gt_tracks *tracks, const struct gt_group *group)
{
    return track_at(tracks, tracks->categoriser.model,
                    gt_track_place(group->kind, group->flags, group->device),
                    group->kind == GT_TENSOR);
}

/* The categories at the peak are to be exact, however many groups there are. */
static bool is_named(const struct gt_model *model, const struct gt_track *track,
                     const struct gt_group *group, size_t rank)
{
    return rank < MAX_NAMED_GROUPS ||
           (track->has_purposes && gt_group_at(model, group, GT_AT_PEAK).bytes);
}

static void plan_sites(struct gt_tracks *tracks, struct gt_model *model)
{
    GT_LIST(struct weighed) groups = { 0 };
    GT_EACH(each, &model->groups) {
        const struct gt_group *const group = *each;
        if (group->tier == GT_NO_TIER || !group->total.blocks)
            continue;
        GT_PUSH(&groups, (struct weighed){ group, weight_of(model, group) });
        track_of(tracks, group)->has_purposes |=
            gt_group_is_device_tensors(group) &&
            (group->origins.innermost != GT_FROM_ELSEWHERE || group->was_saved_for_backward);
    }
    GT_SORT(&groups, weightiest_first);
    for (size_t i = 0; i < groups.count; i++) {
        const struct gt_group *const group = groups.items[i].group;
        struct gt_track *const track = track_of(tracks, group);
        const bool has_name = is_named(model, track, group, i);
        struct gt_track_site *site;
        if (has_name && track->has_purposes) {
            site = plan_purposes(tracks, track, group);
        } else {
            site = has_name ? named_site(tracks, track, group, (struct gt_purpose){ 0 })
                            : &track->unnamed;
            gt_amount_add(&site->total, group->total);
        }
        site->weight += groups.items[i].weight;
        *gt_table_slot(&tracks->by_group, gt_key_of_group(group)) = site;
    }
    free(groups.items);
}

struct line {
    struct gt_remainder remainder;
    uint64_t weight; /* of its sites after the first */
};

static int busiest_first(const void *left, const void *right)
{
    const struct line *const a = *(void *const *)left, *const b = *(void *const *)right;
    return a->weight != b->weight ? GT_COMPARE(b->weight, a->weight)
                                  : strcmp(a->remainder.line, b->remainder.line);
}

/* A line that many stacks lead to gets its own remainder, so that its band in the chart is whole.
 */
static void add_busy_lines(struct gt_track *track, size_t max_lines)
{
    struct gt_table index = { 0 };
    GT_LIST(struct line *) lines = { 0 };
    GT_EACH(site, &track->sites) {
        const struct gt_remainder remainder = { (*site)->stack->library, (*site)->stack->site,
                                                (*site)->purpose };
        const uint64_t key =
            gt_mix(gt_mix(0, (uintptr_t)remainder.library), (uintptr_t)remainder.line);
        struct line *const line =
            gt_table_ensure(&index, mix_purpose(key, remainder.purpose), sizeof *line);
        if (line->remainder.line)
            line->weight += (*site)->weight;
        else
            GT_PUSH(&lines, line);
        line->remainder = remainder;
    }
    GT_SORT(&lines, busiest_first);
    for (size_t i = 0; i < GT_MIN(lines.count, max_lines) && lines.items[i]->weight; i++)
        GT_PUSH(&track->remainders, lines.items[i]->remainder);
    gt_table_clear(&index, free);
    free(lines.items);
}

static uint32_t remainder_for(struct gt_track *track, const struct gt_track_site *site,
                              size_t max_remainders)
{
    uint32_t last_resort = 0;
    GT_EACH(remainder, &track->remainders) {
        const uint32_t index = (uint32_t)(remainder - track->remainders.items);
        if (remainder->purpose.category != site->purpose.category)
            continue;
        if (!remainder->library)
            last_resort = index;
        else if (remainder->library == site->stack->library &&
                 remainder->purpose.layer == site->purpose.layer &&
                 (!remainder->line || remainder->line == site->stack->site))
            return index;
    }
    if (track->remainders.count == max_remainders)
        return last_resort;
    GT_PUSH(&track->remainders,
            (struct gt_remainder){ .library = site->stack->library, .purpose = site->purpose });
    return (uint32_t)track->remainders.count - 1;
}

static void plan_series(struct gt_track *track, size_t max_remainders)
{
    for (enum gt_category category = 0; track->has_purposes && category < GT_CATEGORIES; category++)
        GT_PUSH(&track->remainders,
                (struct gt_remainder){ .purpose.category = category_name(category) });
    add_busy_lines(track, GT_MAX(MAX_BUSY_LINES, max_remainders / 4));
    for (uint32_t rank = 0; rank < track->sites.count; rank++) {
        struct gt_track_site *const site = track->sites.items[rank];
        site->remainder = remainder_for(track, site, max_remainders);
        site->series = rank < GT_MAX_FOLLOWED_SITES ? GT_FIRST_SITE_SERIES + rank : site->remainder;
    }
}

static void init_history(struct gt_history *history, size_t series_count, size_t max_changes)
{
    /* Every series may change between any two of the states that no thinning removes. */
    const size_t unavoidable = (GT_MAX_PINS + 4) * series_count;
    gt_history_init(history, GT_HISTORY_FOR_CHART, MAX_STATES,
                    GT_MAX(max_changes, 2 * unavoidable));
}

struct gt_tracks *gt_tracks_plan(const char *path, struct gt_model *finished, size_t max_remainders)
{
    struct gt_tracks *const tracks = GT_NEW(struct gt_tracks);
    tracks->categoriser = gt_categoriser_begin(finished);
    max_remainders = GT_MIN(GT_MAX(max_remainders, GT_FEW_REMAINDERS), GT_MAX_REMAINDERS);
    for (int i = 0; i < GT_MAX_DEVICES; i++) {
        if (finished->devices[i] && finished->devices[i]->is_used)
            track_at(tracks, finished, i, false);
    }
    plan_sites(tracks, finished);
    if (tracks->mixed_groups.used)
        tracks->labels = gt_tensor_labels_read(path, finished);
    GT_EACH(each, &tracks->all) {
        struct gt_track *const track = *each;
        plan_series(track, track->has_purposes ? max_remainders : GT_FEW_REMAINDERS);
        const size_t max_changes = MAX_CHANGES / tracks->all.count;
        init_history(&track->history,
                     GT_FIRST_SITE_SERIES + GT_MIN(track->sites.count, GT_MAX_FOLLOWED_SITES),
                     max_changes);
        init_history(&track->driver, 1, max_changes);
    }
    return tracks;
}

void gt_tracks_destroy(struct gt_tracks *tracks)
{
    GT_EACH(each, &tracks->all) {
        struct gt_track *const track = *each;
        gt_history_release(&track->history);
        gt_history_release(&track->driver);
        free(track->sites.items);
        free(track->remainders.items);
        free(track);
    }
    if (tracks->labels)
        gt_tensor_labels_destroy(tracks->labels);
    gt_categoriser_end(&tracks->categoriser);
    gt_table_clear(&tracks->mixed_groups, free);
    gt_table_clear(&tracks->by_group, NULL);
    gt_table_clear(&tracks->by_stack, free);
    free(tracks->all.items);
    free(tracks);
}
