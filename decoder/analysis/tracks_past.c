/* Fills in the tracks of a rolled trace for the time whose events were dropped. */
#include "decoder/analysis/past.h"
#include "decoder/analysis/tracks.h"

/*
 * The past knows only groups, so all of a mixed group goes to the site of its lasting tensors.
 * Where a state is exact, we then move the others' share to their own sites.
 */
struct moved {
    const struct gt_mixed_group *mixed;
    const struct gt_group *group; /* of the restored model */
    struct gt_spans spans, at_checkpoint;
};

struct restoring {
    struct gt_tracks *tracks;
    struct gt_categoriser categoriser; /* of the restored model */
    struct gt_table moved;             /* by group of the restored model */
    struct gt_track *track;
    bool pins_failure;
};

static void add_live_tensors(struct restoring *restoring, const struct gt_model *restored)
{
    const struct gt_block *block;
    for (size_t cursor = 0; (block = gt_model_next_live(restored, &cursor));) {
        struct moved *const moved = gt_table_get(&restoring->moved, (uintptr_t)block->group);
        if (!moved || block->is_asleep)
            continue;
        const struct gt_track_site *const site = gt_tracks_site_of(restoring->tracks, block);
        enum gt_span_of_life span = GT_LIVED_ON;
        while (span < GT_STILL_IN_PASS && moved->mixed->by_span[span] != site)
            span++;
        gt_amount_add(&moved->at_checkpoint.of[span], (struct gt_amount){ block->bytes, 1 });
    }
}

static void find_mixed_groups(struct restoring *restoring, const struct gt_model *restored)
{
    if (!restoring->tracks->labels)
        return;
    GT_EACH(group, &restored->groups) {
        const struct gt_mixed_group *const mixed =
            gt_table_get(&restoring->tracks->mixed_groups, gt_key_of_group(*group));
        if (!mixed)
            continue;
        struct moved *const moved =
            gt_table_ensure(&restoring->moved, (uintptr_t)*group, sizeof *moved);
        *moved = (struct moved){ .mixed = mixed, .group = *group };
    }
    if (!restored->has_python_ended)
        add_live_tensors(restoring, restored);
}

/* The finished model knows how more of the tensors ended, but only of the last peak and failure. */
static struct gt_spans spans_at(const struct restoring *restoring, const struct moved *moved,
                                enum gt_moment moment)
{
    const struct gt_model *const then = restoring->categoriser.model;
    const struct gt_model *const finished = restoring->tracks->categoriser.model;
    const int device = moved->group->device;
    const bool is_last = moment == GT_AT_FAILURE ? then->failure.calls == finished->failure.calls
                                                 : then->devices[device]->tensors.peak_seq ==
                                                       finished->devices[device]->tensors.peak_seq;
    return is_last ? gt_spans_at(&restoring->tracks->categoriser, moved->mixed->group, moment)
                   : gt_spans_at(&restoring->categoriser, moved->group, moment);
}

static struct gt_spans spans_in(const struct restoring *restoring, const struct moved *moved,
                                const struct gt_past_state *state)
{
    switch (state->source) {
    case GT_PAST_PEAK:
        return spans_at(restoring, moved, GT_AT_PEAK);
    case GT_PAST_FAILURE:
        return spans_at(restoring, moved, GT_AT_FAILURE);
    case GT_PAST_END:
        return moved->at_checkpoint;
    default:
        return (struct gt_spans){ 0 };
    }
}

/* Each site is changed once, by its sum, so that its highest point is one that it really reached.
 */
struct site_sum {
    struct gt_track_site *site; /* NULL for short-lived memory */
    struct gt_amount amount;
};

static void add_to_sum(struct gt_table *sums, struct gt_track_site *site, struct gt_amount amount)
{
    struct site_sum *const sum = gt_table_ensure(sums, (uintptr_t)site, sizeof *sum);
    sum->site = site;
    gt_amount_add(&sum->amount, amount);
}

static void move_shares(struct restoring *restoring, const struct gt_past_state *state,
                        struct gt_table *sums)
{
    struct moved *moved;
    for (size_t cursor = 0; (moved = gt_table_next(&restoring->moved, &cursor));) {
        struct gt_track_site *const *const sites = moved->mixed->by_span;
        if (sites[GT_LIVED_ON]->track != restoring->track)
            continue;
        const struct gt_spans spans = spans_in(restoring, moved, state);
        for (enum gt_span_of_life span = GT_LIVED_BRIEFLY; span < GT_SPANS_OF_LIFE; span++) {
            const struct gt_amount more = { spans.of[span].bytes - moved->spans.of[span].bytes,
                                            spans.of[span].blocks - moved->spans.of[span].blocks };
            if (!more.bytes && !more.blocks)
                continue;
            add_to_sum(sums, sites[span], more);
            add_to_sum(sums, sites[GT_LIVED_ON], (struct gt_amount){ -more.bytes, -more.blocks });
        }
        moved->spans = spans;
    }
}

static struct gt_track_site *site_of_group(const struct gt_tracks *tracks,
                                           const struct gt_group *group)
{
    return group ? gt_table_get(&tracks->by_group, gt_key_of_group(group)) : NULL;
}

static void on_past_state(void *context, const struct gt_past_state *state)
{
    struct restoring *const restoring = context;
    struct gt_track *const track = restoring->track;
    struct gt_table sums = { 0 };
    GT_EACH(change, &state->changes)
        add_to_sum(&sums, site_of_group(restoring->tracks, change->group), change->amount);
    move_shares(restoring, state, &sums);

    gt_changes changes = { 0 };
    const struct site_sum *sum;
    for (size_t cursor = 0; (sum = gt_table_next(&sums, &cursor));) {
        if (sum->site)
            gt_track_site_change(sum->site, sum->amount);
        track->live_bytes += sum->amount.bytes;
        GT_PUSH(&changes,
                (struct gt_change){ sum->amount.bytes, (uint32_t)sum->amount.blocks,
                                    sum->site ? sum->site->series : GT_SHORT_LIVED_SERIES });
    }
    track->peak_bytes = GT_MAX(track->peak_bytes, track->live_bytes);
    gt_history_add_all(&track->history, state->time_ns, &changes);
    free(changes.items);
    gt_table_clear(&sums, free);
    if (state->source == GT_PAST_FAILURE && restoring->pins_failure)
        gt_history_pin(&track->history, state->time_ns);
}

static void restore_track(struct restoring *restoring, const struct gt_model *restored)
{
    const struct gt_track *const track = restoring->track;
    struct gt_past past = { .model = restored, .visit = on_past_state, .context = restoring };
    GT_EACH(group, &restored->groups) {
        const struct gt_track_site *const site = site_of_group(restoring->tracks, *group);
        if (site && site->track == track)
            GT_PUSH(&past.groups, *group);
    }
    gt_past_trace(&past);
    free(past.groups.items);

    const struct gt_device *const device =
        track->place >= 0 ? restored->devices[track->place] : NULL;
    if (device && device->has_usage && !track->is_tensors) {
        gt_tracks_sample(restoring->tracks, track->place, &device->highest_usage);
        gt_tracks_sample(restoring->tracks, track->place, &device->last_usage);
    }
}

void gt_tracks_restore(struct gt_tracks *tracks, struct gt_model *restored,
                       const int *failure_place)
{
    struct restoring restoring = { .tracks = tracks,
                                   .categoriser = gt_categoriser_begin(restored) };
    find_mixed_groups(&restoring, restored);
    GT_EACH(track, &tracks->all) {
        restoring.track = *track;
        restoring.pins_failure = failure_place && *failure_place == (*track)->place;
        restore_track(&restoring, restored);
    }
    gt_table_clear(&restoring.moved, free);
    gt_categoriser_end(&restoring.categoriser);
}
