/* Writes tracks as JSON, in the room that they are given. decoder/web/track.js reads it. */
#include "decoder/output/page/data.h"
#include "decoder/output/page/process.h"

#define LEAST_CHANGE_BYTES 6 /* the shortest that a change can be as JSON */
#define MAX_LISTED_SITES 5000
#define FEWEST_FOLLOWED_SITES 8
#define STATES_PER_SITE 8 /* the balance between detail in time and detail in sites */

static void append_figures(json_t *row, const struct gt_track_site *site, struct gt_amount peak)
{
    GT_APPEND_NUMBERS(row, peak.bytes, peak.blocks, site->live.bytes, site->live.blocks,
                      site->total.bytes, site->total.blocks);
}

static void append_purpose(json_t *row, struct gt_purpose purpose)
{
    if (!purpose.category)
        return;
    json_array_append_new(row, json_string(purpose.category));
    json_array_append_new(row, gt_data_name(purpose.layer));
}

/* Lists as many of the first sites as fit. */
static json_t *sites_json(const struct gt_track *track, struct gt_page_stacks *stacks,
                          size_t max_bytes)
{
    json_t *const rows = json_array();
    for (size_t i = 0, bytes = 0; i < GT_MIN(track->sites.count, MAX_LISTED_SITES); i++) {
        const struct gt_track_site *const site = track->sites.items[i];
        const int64_t stack = bytes < max_bytes ? gt_page_stack(stacks, site->stack) : -1;
        if (stack < 0)
            break;
        json_t *const row =
            json_pack("[i I s o I]", site->remainder, (json_int_t)stack, gt_kind_word(site->kind),
                      gt_data_name(site->api), (json_int_t)site->most_bytes);
        append_figures(row, site, gt_track_site_at_peak(site));
        append_purpose(row, site->purpose);
        bytes += gt_data_bytes(row) + 1;
        json_array_append_new(rows, row);
    }
    return rows;
}

/* Lists the remainders, each with the sums of those of its sites that are not listed. */
static json_t *remainders_json(const struct gt_track *track, size_t listed)
{
    struct gt_track_site sums[GT_MAX_REMAINDERS] = { track->unnamed };
    struct gt_amount at_peak[GT_MAX_REMAINDERS] = { gt_track_site_at_peak(&track->unnamed) };
    for (size_t i = listed; i < track->sites.count; i++) {
        const struct gt_track_site *const site = track->sites.items[i];
        gt_amount_add(&at_peak[site->remainder], gt_track_site_at_peak(site));
        gt_amount_add(&sums[site->remainder].live, site->live);
        gt_amount_add(&sums[site->remainder].total, site->total);
    }
    json_t *const rows = json_array();
    for (size_t i = 0; i < track->remainders.count; i++) {
        const struct gt_remainder *const remainder = &track->remainders.items[i];
        json_t *const row =
            json_pack("[o b]", gt_data_name(remainder->library), remainder->line != NULL);
        append_figures(row, &sums[i], at_peak[i]);
        append_purpose(row, remainder->purpose);
        json_array_append_new(rows, row);
    }
    return rows;
}

/* Returns NULL if it would take more than max_bytes. */
static json_t *history_json(const struct gt_history *history, size_t max_bytes)
{
    if (history->changes.count * LEAST_CHANGE_BYTES > max_bytes)
        return NULL;
    json_t *const states = json_array(), *const changes = json_array(), *const pins = json_array();
    size_t next_change = 0;
    uint64_t previous_ns = 0;
    GT_EACH(state, &history->states) {
        if (state->is_pinned)
            json_array_append_new(pins, json_integer(state - history->states.items));
        GT_APPEND_NUMBERS(states, state->time - previous_ns, state->lasts,
                          state->changes_end - next_change);
        previous_ns = state->time;
        for (; next_change < state->changes_end; next_change++) {
            const struct gt_change *const change = &history->changes.items[next_change];
            GT_APPEND_NUMBERS(changes, change->series, change->bytes,
                              (uint64_t)(int64_t)(int32_t)change->blocks);
        }
    }
    return gt_data_within(json_pack("{so so so sI}", "states", states, "changes", changes, "pins",
                                    pins, "stretch",
                                    (json_int_t)(history->shift ? 1ULL << history->shift : 0)),
                          max_bytes);
}

/* Gives up sites or detail in time, whichever there is more of, until the history fits. */
static json_t *fitted_history_json(struct gt_track *track, size_t followed, size_t max_bytes)
{
    struct gt_history *const history = &track->history;
    gt_track_follow_only(track, followed);
    json_t *json;
    while (!(json = history_json(history, max_bytes))) {
        if (followed > FEWEST_FOLLOWED_SITES && history->states.count < followed * STATES_PER_SITE)
            gt_track_follow_only(track, followed /= 2);
        else if (!gt_history_thin(history))
            return history_json(history, SIZE_MAX);
    }
    return json;
}

static json_t *driver_json(struct gt_track *track, uint64_t end_ns, size_t max_bytes)
{
    if (track->is_tensors || !track->device || !track->device->has_usage)
        return NULL;
    gt_history_finish(&track->driver, end_ns);
    json_t *json;
    while (!(json = history_json(&track->driver, max_bytes)) && gt_history_thin(&track->driver))
        continue;
    json_object_set_new(json, "isPerProcess",
                        json_boolean(track->device->highest_usage.is_per_process));
    return json;
}

static json_t *track_json(struct gt_track *track, uint64_t end_ns, struct gt_page_stacks *stacks,
                          size_t max_bytes)
{
    gt_history_finish(&track->history, end_ns);
    json_t *const sites = sites_json(track, stacks, max_bytes / 4);
    json_t *const remainders = remainders_json(track, json_array_size(sites));
    json_t *const driver = driver_json(track, end_ns, max_bytes / 8);
    const size_t followed = GT_MIN(json_array_size(sites), GT_MAX_FOLLOWED_SITES);
    json_t *const history = fitted_history_json(track, followed, max_bytes / 8 * 5);
    const struct gt_device *const device = track->device;
    return json_pack("{si sb so sI so so si so so*}", "device", track->place, "isTensors",
                     track->is_tensors, "name", gt_data_name(device ? device->name : NULL),
                     "capacity", (json_int_t)(device ? device->total_bytes : 0), "sites", sites,
                     "rests", remainders, "firstSiteSeries", GT_FIRST_SITE_SERIES, "timeline",
                     history, "driver", driver);
}

static int emptiest_first(const void *left, const void *right)
{
    const struct gt_track *const a = *(void *const *)left, *const b = *(void *const *)right;
    const int order = GT_COMPARE(a->history.changes.count, b->history.changes.count);
    return order ? order : GT_COMPARE(2 * a->place + a->is_tensors, 2 * b->place + b->is_tensors);
}

json_t *gt_tracks_json(struct gt_tracks *tracks, uint64_t end_ns, struct gt_page_stacks *stacks,
                       size_t max_bytes)
{
    /* Each track gets an equal part of the room that is left, so the emptiest go first. */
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
