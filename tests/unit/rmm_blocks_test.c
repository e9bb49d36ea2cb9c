/* The model's rules for blocks of RMM's pool. tests/clients/libraries runs RMM itself. */
#include "tests/unit/script.h"

enum { SEGMENT_STACK = 1, RMM_STACK, TENSOR_STACK };
#define BASE (1024 * MIB)

static void start_with_a_block(void)
{
    start_script();
    feed_alloc(SEGMENT_STACK, BASE, 64 * MIB);
    FEED(GT_ALLOC, GT_TENSOR, .flags = GT_FROM_RMM, .device = GT_NO_DEVICE, .stack = RMM_STACK,
         .address = BASE, .bytes = 20 * MIB);
}

static void free_the_block(void)
{
    FEED(GT_FREE, GT_TENSOR, .flags = GT_FROM_RMM, .device = GT_NO_DEVICE, .address = BASE,
         .bytes = 20 * MIB);
}

TestSuite(rmm_blocks, .init = start_with_a_block, .fini = end_script);

Test(rmm_blocks, one_that_ends_with_its_segment_is_swept_unless_it_is_freed_later)
{
    feed_free(BASE);
    expect_int(group_from(RMM_STACK)->swept.bytes, 20 * MIB);
    free_the_block();
    expect_int(group_from(RMM_STACK)->swept.bytes, 0);
}

Test(rmm_blocks, pytorchs_tensors_in_one_count_in_its_place_and_end_with_it)
{
    for (uint64_t i = 0; i < 2; i++)
        FEED(GT_ALLOC, GT_TENSOR, .stack = TENSOR_STACK, .address = BASE + i * 4 * MIB,
             .bytes = 4 * MIB);
    const struct gt_tensors *const tensors = &scripted->devices[0]->tensors;
    expect_int(tensors->allocated_bytes, 8 * MIB);
    expect_int(tensors->reserved_bytes, 64 * MIB);

    free_the_block();
    expect_int(tensors->allocated_bytes, 0);
    expect_int(group_from(RMM_STACK)->swept.blocks + group_from(TENSOR_STACK)->swept.blocks, 0);
}
