/* Follows the planned sites through a replay. */
#include "decoder/analysis/tracks.h"

struct gt_track_site *gt_tracks_site_of(const struct gt_tracks *tracks,
                                        const struct gt_block *block)
{
    const uint64_t key = gt_key_of_group(block->group);
    struct gt_track_site *const site = gt_table_get(&tracks->by_group, key);
    if (!site || !site->has_mixed_group)
        return site;
    const struct gt_mixed_group *const mixed = gt_table_get(&tracks->mixed_groups, key);
    struct gt_track_site *const own =
        mixed ? mixed->by_category[gt_tensor_label(tracks->labels, block)] : NULL;
    return own ? own : site;
}

void gt_tracks_change(struct gt_tracks *tracks, uint64_t time_ns, const struct gt_block *block,
                      int64_t bytes, int blocks)
{
    struct gt_track_site *const site = gt_tracks_site_of(tracks, block);
    if (!site)
        return;
    struct gt_track *const track = site->track;
    gt_track_site_change(site, (struct gt_amount){ (uint64_t)bytes, (uint64_t)blocks });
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
