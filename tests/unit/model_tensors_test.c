/* Tensors, which an allocator hands out of the segments that it got from CUDA. */
#include "tests/unit/script.h"

TestSuite(model_tensors, .init = start_script, .fini = end_script);

enum { SEGMENT = 1, PLAIN, OLD, NEW }; /* call stacks */
enum { A = 0x1000, B = 0x2000, HANDLE = 0x10 };

static void make_tensor(uint32_t stack, uint64_t address, uint64_t size_bytes)
{
    FEED(GT_ALLOC, GT_TENSOR, .stack = stack, .address = address, .bytes = size_bytes);
}

static const struct gt_tensors *totals(void)
{
    return &scripted->devices[0]->tensors;
}

Test(model_tensors, they_do_not_count_twice_and_only_their_segments_are_reserved)
{
    feed_alloc(SEGMENT, A, 1000);
    feed_alloc(PLAIN, B, 7);
    make_tensor(OLD, A, 300);
    make_tensor(NEW, A + 300, 200);
    FEED(GT_FREE, GT_TENSOR, .address = A);
    expect_int(scripted->peak_bytes, 1007);
    expect_int(totals()->reserved_bytes, 1000);
    expect_int(totals()->allocated_bytes, 200);
    expect_int(totals()->peak_bytes, 500);
    expect_int(gt_group_at(scripted, group_from(OLD), GT_AT_PEAK).bytes, 300);
    cr_expect(group_from(SEGMENT)->has_segments && !group_from(PLAIN)->has_segments);
}

Test(model_tensors, the_older_of_two_overlapping_blocks_is_the_segment_wherever_it_is_stored)
{
    feed_alloc(OLD, B, 7);
    feed_alloc(SEGMENT, A, 1000);
    feed_free(B);
    feed_alloc(PLAIN, A + 100, 1000);
    make_tensor(NEW, A + 200, 100);
    cr_expect(group_from(SEGMENT)->has_segments && !group_from(PLAIN)->has_segments);
}

Test(model_tensors, they_end_with_their_segment)
{
    feed_alloc(SEGMENT, A, 1000);
    make_tensor(OLD, A + 100, 300);
    feed_free(A);
    expect_int(totals()->allocated_bytes, 0);
    expect_int(totals()->reserved_bytes, 0);
    expect_int(totals()->peak_reserved_bytes, 1000);
}

Test(model_tensors, a_new_one_ends_those_that_it_overlaps_and_not_its_neighbours)
{
    feed_alloc(SEGMENT, A, 1000);
    for (uint64_t offset = 0; offset < 400; offset += 100)
        make_tensor(OLD, A + offset, 100);
    make_tensor(NEW, A + 150, 150);
    expect_int(group_from(OLD)->live.blocks, 2);
    expect_int(totals()->allocated_bytes, 350);
}

Test(model_tensors, one_with_no_device_takes_its_segments_or_else_is_ignored)
{
    FEED(GT_ALLOC, GT_DEVICE, .address = A, .bytes = 1000, .device = 2);
    FEED(GT_ALLOC, GT_TENSOR, .address = A, .bytes = 10, .device = GT_NO_DEVICE, .stack = NEW);
    FEED(GT_ALLOC, GT_TENSOR, .address = B, .bytes = 20, .device = GT_NO_DEVICE, .stack = NEW);
    expect_int(group_from(NEW)->device, 2);
    expect_int(group_from(NEW)->live.bytes, 10);
}

static void map_segment(void)
{
    FEED(GT_ALLOC, GT_VMM, .address = HANDLE, .bytes = 1000, .stack = SEGMENT);
    FEED(GT_MAP, GT_VMM, .address = A, .bytes = 1000, .parent = HANDLE);
    FEED(GT_FREE, GT_VMM, .address = HANDLE);
}

Test(model_tensors, one_whose_memory_is_unmapped_sleeps_until_it_is_mapped_again)
{
    map_segment();
    make_tensor(OLD, A, 300);
    FEED(GT_UNMAP, GT_VMM, .address = A, .bytes = 1000);
    expect_int(totals()->allocated_bytes, 0);
    map_segment();
    expect_int(totals()->allocated_bytes, 300);
    expect_int(totals()->reserved_bytes, 1000);
}
