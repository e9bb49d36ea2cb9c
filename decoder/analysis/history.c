#include "decoder/analysis/history.h"

#define LONGEST_SHIFT 63

void gt_history_init(struct gt_history *history, enum gt_history_style style, size_t max_states,
                     size_t max_changes)
{
    const bool is_chart = style == GT_HISTORY_FOR_CHART;
    *history = (struct gt_history){ .shift = is_chart ? 0 : -1,
                                    .style = style,
                                    .max_states = max_states,
                                    .max_changes = max_changes,
                                    .is_open = is_chart };
}

static void grow_pending(struct gt_pending *pending, size_t old_count, size_t count)
{
    pending->sums = gt_checked(realloc(pending->sums, count * sizeof *pending->sums));
    memset(pending->sums + old_count, 0, (count - old_count) * sizeof *pending->sums);
}

static void release_pending(struct gt_pending *pending)
{
    free(pending->sums);
    free(pending->touched.items);
}

void gt_history_release(struct gt_history *history)
{
    release_pending(&history->until_highest);
    release_pending(&history->since_highest);
    free(history->states.items);
    free(history->changes.items);
}

static inline void hold(struct gt_pending *pending, struct gt_change change)
{
    struct gt_change *const sum = &pending->sums[change.series];
    if (!sum->series)
        GT_PUSH(&pending->touched, change.series);
    *sum = (struct gt_change){ sum->bytes + change.bytes, sum->blocks + change.blocks, 1 };
}

static inline struct gt_change take(struct gt_pending *pending)
{
    const uint32_t series = pending->touched.items[--pending->touched.count];
    const struct gt_change sum = pending->sums[series];
    pending->sums[series] = (struct gt_change){ 0 };
    return (struct gt_change){ sum.bytes, sum.blocks, series };
}

/* Appends a state, with the pending changes that lead to it. */
static void keep(struct gt_history *history, struct gt_state state, struct gt_pending *pending)
{
    while (pending->touched.count) {
        const struct gt_change change = take(pending);
        if (change.bytes || change.blocks)
            GT_PUSH(&history->changes, change);
    }
    state.changes_end = history->changes.count;
    GT_PUSH(&history->states, state);
}

static inline bool share_an_interval(const struct gt_history *history, uint64_t a, uint64_t b)
{
    return history->shift >= 0 && !((a ^ b) >> history->shift);
}

/* Whether the style keeps a state that is not the highest of its interval. */
static bool is_wanted(const struct gt_history *history, const struct gt_state *state,
                      bool is_last_of_interval)
{
    return history->style == GT_HISTORY_FOR_CHART ? state->lasts >> history->shift != 0
                                                  : is_last_of_interval;
}

/* Returns the earliest highest state in the interval that `first` begins, and where that ends. */
static size_t highest_from(const struct gt_history *history, size_t first, size_t count,
                           size_t *end)
{
    const struct gt_state *const states = history->states.items;
    size_t highest = first;
    for (*end = first + 1;
         *end < count && share_an_interval(history, states[*end].time, states[first].time);
         ++*end) {
        if (states[*end].total_bytes > states[highest].total_bytes)
            highest = *end;
    }
    return highest;
}

/*
 * Drops the states that intervals of the present length do not keep, and moves their changes to the
 * next state that stays. It works in place, since it never writes more than it has read. It uses
 * until_highest as scratch space, so that must be empty.
 */
static void rewrite(struct gt_history *history, const uint32_t *into)
{
    const size_t count = history->states.count;
    history->states.count = history->changes.count = 0;
    for (size_t i = 0, next_change = 0, highest = 0, interval_end = 0; i < count; i++) {
        if (i == interval_end)
            highest = highest_from(history, i, count, &interval_end);
        const struct gt_state state = history->states.items[i];
        for (; next_change < state.changes_end; next_change++) {
            struct gt_change change = history->changes.items[next_change];
            change.series = into ? into[change.series] : change.series;
            hold(&history->until_highest, change);
        }
        if (i == highest || i == count - 1 || state.is_pinned ||
            is_wanted(history, &state, i + 1 == interval_end))
            keep(history, state, &history->until_highest);
    }
}

bool gt_history_thin(struct gt_history *history)
{
    if (history->shift == LONGEST_SHIFT)
        return false;
    history->shift++;
    rewrite(history, NULL);
    return true;
}

void gt_history_fold(struct gt_history *history, const uint32_t *into)
{
    rewrite(history, into);
}

static bool is_fuller_than(const struct gt_history *history, size_t quarters)
{
    return (4 * history->states.count + quarters - 1) / quarters > history->max_states ||
           (4 * history->changes.count + quarters - 1) / quarters > history->max_changes;
}

static void keep_within_limits(struct gt_history *history)
{
    if (!is_fuller_than(history, 4))
        return;
    const size_t quarters = history->style == GT_HISTORY_FOR_CHART ? 3 : 4;
    while (is_fuller_than(history, quarters) && gt_history_thin(history))
        continue;
}

static void close_interval(struct gt_history *history, bool is_the_end)
{
    if (history->is_open)
        keep(history, history->highest, &history->until_highest);
    if (history->has_fallen && (is_the_end || is_wanted(history, &history->latest, true)))
        keep(history, history->latest, &history->since_highest);
    /* Earlier states may share the last interval, if intervals grew just as it began. */
    if (is_the_end && history->style == GT_HISTORY_FOR_SNAPSHOTS)
        rewrite(history, NULL);
    keep_within_limits(history);
}

/* Records how long the latest state lasted, and returns an equal one that begins at this time. */
static inline struct gt_state advance(struct gt_history *history, uint64_t time)
{
    time = GT_MAX(time, history->latest.time);
    history->latest.lasts = time - history->latest.time;
    if (!history->has_fallen)
        history->highest.lasts = history->latest.lasts;
    return (struct gt_state){ .time = time, .total_bytes = history->latest.total_bytes };
}

/* Makes the latest state the highest of the current interval. */
static inline void rise(struct gt_history *history)
{
    while (history->since_highest.touched.count)
        hold(&history->until_highest, take(&history->since_highest));
    history->highest = history->latest;
    history->has_fallen = false;
    history->is_open = true;
}

static inline void make_room(struct gt_history *history, uint32_t series)
{
    if (series < history->series_capacity)
        return;
    const size_t capacity = 2 * (size_t)series + 1;
    grow_pending(&history->until_highest, history->series_capacity, capacity);
    grow_pending(&history->since_highest, history->series_capacity, capacity);
    history->series_capacity = capacity;
}

__attribute__((always_inline)) static inline void add(struct gt_history *history, uint64_t time,
                                                      const struct gt_change *changes, size_t count)
{
    struct gt_state state = advance(history, time);
    for (size_t i = 0; i < count; i++) {
        make_room(history, changes[i].series);
        state.total_bytes += changes[i].bytes;
    }
    const bool opens = !share_an_interval(history, state.time, history->highest.time);
    if (GT_UNLIKELY(opens))
        close_interval(history, false);
    history->latest = state;
    history->has_fallen = true;
    for (size_t i = 0; i < count; i++)
        hold(&history->since_highest, changes[i]);
    if (opens || state.total_bytes > history->highest.total_bytes)
        rise(history);
}

void gt_history_add(struct gt_history *history, uint64_t time, struct gt_change change)
{
    add(history, time, &change, 1);
}

void gt_history_add_all(struct gt_history *history, uint64_t time, const gt_changes *changes)
{
    add(history, time, changes->items, changes->count);
}

void gt_history_pin(struct gt_history *history, uint64_t time)
{
    struct gt_state state = advance(history, time);
    close_interval(history, false);
    history->latest = state;
    state.is_pinned = true;
    keep(history, state, &history->since_highest);
    rise(history);
}

void gt_history_finish(struct gt_history *history, uint64_t time)
{
    advance(history, time);
    close_interval(history, true);
}
