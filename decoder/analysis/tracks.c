/* Follows the planned sites through a replay. */
#include "decoder/analysis/tracks.h"

#include "decoder/analysis/past.h"

static struct gt_track_site *site_of(const struct gt_tracks *tracks, const struct gt_group *group)
{
    return gt_table_get(&tracks->by_group, gt_key_of_group(group));
}

static void change_site(struct gt_track_site *site, struct gt_amount amount)
{
    gt_saved_update(&site->at_peak, site->track->peak_bytes, site->live);
    gt_amount_add(&site->live, amount);
    site->most_bytes = GT_MAX(site->most_bytes, site->live.bytes);
}

void gt_tracks_change(struct gt_tracks *tracks, uint64_t time_ns, const struct gt_group *group,
                      int64_t bytes, int blocks)
{
    struct gt_track_site *const site = site_of(tracks, group);
    if (!site)
        return;
    struct gt_track *const track = site->track;
    change_site(site, (struct gt_amount){ (uint64_t)bytes, (uint64_t)blocks });
    track->live_bytes += (uint64_t)bytes;
    track->peak_bytes = GT_MAX(track->peak_bytes, track->live_bytes);
    gt_history_add(&track->history, time_ns,
                   (struct gt_change){ (uint64_t)bytes, (uint32_t)blocks, site->series });
}

void gt_tracks_sample(struct gt_tracks *tracks, int device, const struct gt_usage *usage)
{
    struct gt_track *const track = tracks->by_place[2 + device][false];
    /* Samples may be of the process or of the whole device, and one curve cannot show both. */
    if (!track || usage->is_per_process != track->device->highest_usage.is_per_process)
        return;
    gt_history_add(&track->driver, usage->time_ns,
                   (struct gt_change){ .bytes = usage->used_bytes - track->driver_bytes });
    track->driver_bytes = usage->used_bytes;
}

struct restoring {
    struct gt_tracks *tracks;
    struct gt_track *track;
    bool pins_failure;
};

static void on_past_state(void *context, const struct gt_past_state *state)
{
    const struct restoring *const restoring = context;
    struct gt_track *const track = restoring->track;
    gt_changes changes = { 0 };
    GT_EACH(change, &state->changes) {
        const struct gt_amount amount = change->amount;
        struct gt_track_site *const site =
            change->group ? site_of(restoring->tracks, change->group) : NULL;
        if (site)
            change_site(site, amount);
        track->live_bytes += amount.bytes;
        GT_PUSH(&changes, (struct gt_change){ amount.bytes, (uint32_t)amount.blocks,
                                              site ? site->series : GT_SHORT_LIVED_SERIES });
    }
    track->peak_bytes = GT_MAX(track->peak_bytes, track->live_bytes);
    gt_history_add_all(&track->history, state->time_ns, &changes);
    free(changes.items);
    if (state->is_failure && restoring->pins_failure)
        gt_history_pin(&track->history, state->time_ns);
}

void gt_tracks_restore(struct gt_tracks *tracks, const struct gt_model *restored,
                       const int *failure_place)
{
    GT_EACH(track, &tracks->all) {
        const int place = (*track)->place;
        struct restoring restoring = { tracks, *track, failure_place && *failure_place == place };
        struct gt_past past = { .model = restored, .visit = on_past_state, .context = &restoring };
        GT_EACH(group, &restored->groups) {
            const struct gt_track_site *const site = site_of(tracks, *group);
            if (site && site->track == *track)
                GT_PUSH(&past.groups, *group);
        }
        gt_past_trace(&past);
        free(past.groups.items);

        const struct gt_device *const device = place >= 0 ? restored->devices[place] : NULL;
        if (device && device->has_usage && !(*track)->is_tensors) {
            gt_tracks_sample(tracks, place, &device->highest_usage);
            gt_tracks_sample(tracks, place, &device->last_usage);
        }
    }
}

void gt_tracks_pin(struct gt_tracks *tracks, uint64_t time_ns, int place)
{
    GT_EACH(track, &tracks->all) {
        if ((*track)->place == place)
            gt_history_pin(&(*track)->history, time_ns);
    }
}

void gt_track_follow_only(struct gt_track *track, size_t followed)
{
    uint32_t into[GT_FIRST_SITE_SERIES + GT_MAX_FOLLOWED_SITES];
    for (uint32_t i = 0; i < GT_FIRST_SITE_SERIES; i++)
        into[i] = i;
    for (uint32_t i = 0; i < GT_MIN(track->sites.count, GT_MAX_FOLLOWED_SITES); i++)
        into[GT_FIRST_SITE_SERIES + i] =
            i < followed ? GT_FIRST_SITE_SERIES + i : track->sites.items[i]->remainder;
    gt_history_fold(&track->history, into);
}
