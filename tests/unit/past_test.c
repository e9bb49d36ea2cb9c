/* The coarse history that stands in for a rolled trace's dropped events. */
#include "decoder/analysis/past.h"
#include "tests/unit/script.h"

TestSuite(past, .init = start_script, .fini = end_script);

enum { WEIGHTS = 1, LEAK, TEMPORARY, SPIKE, STACKS };
#define SHORT_LIVED 0 /* in place of a stack */

struct seen {
    uint64_t time_ns, total, bytes[STACKS];
    bool is_failure;
};

static struct seen states[1000];
static size_t state_count;

static void add_state(void *context, const struct gt_past_state *state)
{
    (void)context;
    cr_assert_lt(state_count, GT_COUNT_OF(states));
    struct seen seen = state_count ? states[state_count - 1] : (struct seen){ 0 };
    cr_assert_geq(state->time_ns, seen.time_ns);
    seen.time_ns = state->time_ns;
    seen.is_failure = state->source == GT_PAST_FAILURE;
    GT_EACH(change, &state->changes) {
        seen.bytes[change->group ? change->group->stack : SHORT_LIVED] += change->amount.bytes;
        seen.total += change->amount.bytes;
    }
    states[state_count++] = seen;
}

static bool trace_past(void)
{
    struct gt_past past = { .model = scripted, .visit = add_state };
    GT_EACH(group, &scripted->groups)
        GT_PUSH(&past.groups, *group);
    const bool is_exact = gt_past_trace(&past);
    free(past.groups.items);
    return is_exact;
}

static const struct seen *state_at(uint64_t time_ns)
{
    size_t i = 0;
    while (i + 1 < state_count && states[i + 1].time_ns <= time_ns)
        i++;
    return &states[i];
}

static const struct seen *first_highest(void)
{
    const struct seen *highest = states;
    for (size_t i = 0; i < state_count; i++)
        highest = states[i].total > highest->total ? &states[i] : highest;
    return highest;
}

static void feed_steps(uint64_t from, uint64_t to)
{
    for (uint64_t step = from; step < to; step++) {
        feed_alloc(LEAK, 0x100000 + step, 1);
        feed_alloc(TEMPORARY, 0x2000, 500);
        feed_free(0x2000);
    }
}

Test(past, the_peak_the_last_failure_and_the_end_are_exact)
{
    feed_alloc(WEIGHTS, 0x1000, 10000);
    feed_steps(0, 700);
    feed_alloc(SPIKE, 0x3000, 90000);
    const uint64_t peak_ns = scripted->time_ns;
    feed_free(0x3000);
    feed_steps(700, 1500);
    FEED_FAILED(GT_CUDA_OUT_OF_MEMORY, GT_ALLOC, GT_DEVICE, .bytes = 1ULL << 40);
    const uint64_t failure_ns = scripted->time_ns;
    feed_steps(1500, 2000);
    cr_expect(trace_past());

    const struct seen *const peak = first_highest(), *const last = &states[state_count - 1];
    expect_int(peak->time_ns, peak_ns);
    expect_int(peak->total, 100700);
    expect_int(peak->bytes[SPIKE], 90000);
    expect_int(peak->bytes[LEAK], 700);
    cr_expect(state_at(failure_ns)->is_failure);
    expect_int(state_at(failure_ns)->bytes[LEAK], 1500);
    expect_int(state_at(failure_ns)->total, 11500);
    expect_int(last->time_ns, scripted->time_ns);
    expect_int(last->bytes[LEAK], 2000);
    expect_int(last->total, 12000);
}

Test(past, a_leak_rises_below_a_band_of_short_lived_memory)
{
    feed_alloc(WEIGHTS, 0x1000, 10000);
    feed_steps(0, 2000);
    trace_past();
    for (uint64_t step = 100; step < 1900; step += 50) {
        const struct seen *const state = state_at(3 * step * EVENT_NS);
        expect_int(state->bytes[WEIGHTS], 10000);
        cr_expect(state->bytes[LEAK] <= step && state->bytes[LEAK] + 64 >= step);
        expect_int(state->bytes[TEMPORARY], 0);
        cr_expect(state->total >= 10499 + step && state->total <= 10550 + step);
    }
}

Test(past, nothing_is_shown_as_held_in_a_pause_after_all_was_freed)
{
    feed_alloc(WEIGHTS, 0x1000, 10000);
    feed_launches(200);
    feed_free(0x1000);
    const uint64_t pause_ns = scripted->time_ns;
    for (int i = 0; i < 1000; i++)
        FEED(GT_MARK, 0, .name = 0);
    feed_alloc(WEIGHTS, 0x1000, 10000);
    feed_launches(200);
    trace_past();
    expect_int(state_at(pause_ns / 2)->total, 10000);
    expect_int(state_at(pause_ns + 500ULL * EVENT_NS)->total, 0);
}

Test(past, the_peak_of_several_devices_is_not_called_exact)
{
    feed_alloc(WEIGHTS, 0x1000, 100);
    feed_free(0x1000);
    FEED(GT_ALLOC, GT_DEVICE, .stack = SPIKE, .device = 1, .address = 0x2000, .bytes = 50);
    cr_expect_not(trace_past());
    expect_int(first_highest()->total, 150);
}
