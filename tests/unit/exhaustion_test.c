/* Which cause is given when a request for memory fails, here on a device of 80 GiB. */
#include "decoder/analysis/exhaustion.h"
#include "tests/unit/script.h"

#define BASE (1024 * GIB)

enum { SEGMENT = 1, HOLDER }; /* call stacks */

static void start_with_a_device(void)
{
    start_script();
    feed_record((struct gt_record){ .type = GT_REC_DEVICE, .field[GT_DEVICE_BYTES] = 80 * GIB });
}

TestSuite(exhaustion, .init = start_with_a_device, .fini = end_script);

/* What the driver says that this process and the others use. */
static void sample(uint64_t own_bytes, uint64_t other_bytes)
{
    feed_record((struct gt_record){ .type = GT_REC_SAMPLE,
                                    .field = { [GT_SAMPLE_SINCE_SEQ] = scripted->seq + 1,
                                               [GT_SAMPLE_PER_PROCESS] = 1,
                                               [GT_SAMPLE_OWN_BYTES] = own_bytes,
                                               [GT_SAMPLE_OTHER_BYTES] = other_bytes } });
}

static void refuse(uint8_t kind, uint64_t size_bytes)
{
    FEED_FAILED(GT_CUDA_OUT_OF_MEMORY, GT_ALLOC, kind, .bytes = size_bytes);
}

static void make_tensor(uint64_t offset_bytes, uint64_t size_bytes)
{
    FEED(GT_ALLOC, GT_TENSOR, .address = BASE + offset_bytes, .bytes = size_bytes, .stack = HOLDER);
}

static struct gt_exhaustion *explain(const gt_growths *growths)
{
    const struct gt_replay replay = { .path = "t.gtrace", .model = scripted };
    return gt_exhaustion_create(&replay, growths);
}

/* As JSON names it. */
static const char *cause_with(const gt_growths *growths)
{
    struct gt_exhaustion *const exhaustion = explain(growths);
    const char *const word = gt_blame_word(exhaustion->blame);
    gt_exhaustion_destroy(exhaustion);
    return word;
}

static const char *cause(void)
{
    return cause_with(&(gt_growths){ 0 });
}

Test(exhaustion, a_full_device_is_in_use_unless_the_request_could_never_fit)
{
    feed_alloc(HOLDER, BASE, 75 * GIB);
    refuse(GT_DEVICE, 10 * GIB);
    expect_text(cause(), "in_use");
    refuse(GT_DEVICE, 81 * GIB);
    expect_text(cause(), "too_large");
}

Test(exhaustion, growth_is_blamed_only_if_the_growing_line_held_enough_to_matter)
{
    FEED(GT_ALLOC, GT_MANAGED, .address = 2 * BASE, .bytes = GIB, .stack = SEGMENT);
    feed_alloc(HOLDER, BASE, 75 * GIB);
    refuse(GT_DEVICE, 10 * GIB);
    struct gt_growth large = { .group = group_from(HOLDER), .per_second = MIB };
    struct gt_growth small = { .group = group_from(SEGMENT), .per_second = MIB };
    expect_text(cause_with(&(gt_growths){ .items = &large, .count = 1 }), "growth");
    expect_text(cause_with(&(gt_growths){ .items = &small, .count = 1 }), "in_use");
}

Test(exhaustion, the_cause_is_unknown_until_a_sample_shows_the_other_processes)
{
    feed_alloc(HOLDER, BASE, 5 * GIB);
    refuse(GT_DEVICE, 10 * GIB);
    expect_text(cause(), "unknown");
    sample(5 * GIB, 70 * GIB);
    expect_text(cause(), "other_processes");
}

Test(exhaustion, the_driver_is_blamed_for_what_no_allocation_explains)
{
    feed_alloc(HOLDER, BASE, 5 * GIB);
    sample(79 * GIB, 0);
    refuse(GT_DEVICE, 2 * GIB);
    expect_text(cause(), "driver");
}

Test(exhaustion, an_allocators_unused_segments_are_blamed_when_another_library_fails)
{
    feed_alloc(SEGMENT, BASE, 78 * GIB);
    make_tensor(0, 10 * GIB);
    refuse(GT_DEVICE, 4 * GIB);
    expect_text(cause(), "cached");
}

Test(exhaustion, a_failed_launch_is_blamed_on_the_cache_only_if_that_is_large)
{
    feed_alloc(SEGMENT, BASE, 78 * GIB);
    make_tensor(0, 40 * GIB);
    FEED_FAILED(GT_CUDA_OUT_OF_MEMORY, GT_LAUNCH, GT_NO_KIND, .bytes = 0);
    expect_text(cause(), "cached");
    make_tensor(40 * GIB, 37 * GIB);
    FEED_FAILED(GT_CUDA_OUT_OF_MEMORY, GT_LAUNCH, GT_NO_KIND, .bytes = 0);
    expect_text(cause(), "in_use");
}

Test(exhaustion, free_pieces_that_are_each_too_small_are_fragmentation)
{
    feed_alloc(SEGMENT, BASE, 78 * GIB);
    make_tensor(5 * GIB, 30 * GIB);
    make_tensor(41 * GIB, 33 * GIB);
    refuse(GT_DEVICE, 10 * GIB);
    refuse(GT_TENSOR, 10 * GIB);
    expect_text(cause(), "fragmented");
    expect_int(scripted->failure.shortage.largest_free_bytes, 6 * GIB);
    expect_int(scripted->failure.count, 1);
}

Test(exhaustion, an_allocator_that_fails_without_asking_cuda_has_reached_its_own_limit)
{
    feed_alloc(SEGMENT, BASE, 40 * GIB);
    make_tensor(0, 39 * GIB);
    refuse(GT_TENSOR, 2 * GIB);
    expect_text(cause(), "limit");
}

Test(exhaustion, the_figures_are_those_at_the_failure_and_nothing_counts_twice)
{
    feed_alloc(SEGMENT, BASE, 70 * GIB);
    make_tensor(0, 60 * GIB);
    sample(71 * GIB, 3 * GIB);
    refuse(GT_DEVICE, 20 * GIB);
    feed_free(BASE);
    struct gt_exhaustion *const exhaustion = explain(&(gt_growths){ 0 });
    expect_int(exhaustion->held_bytes, 60 * GIB);
    expect_int(exhaustion->cached_bytes, 10 * GIB);
    expect_int(exhaustion->driver_bytes, GIB);
    expect_int(exhaustion->other_bytes, 3 * GIB);
    gt_exhaustion_destroy(exhaustion);
}
