/* The model's rules for plain memory: totals, peaks, bad frees and faults. */
#include <cuda.h>

#include "tests/unit/script.h"

TestSuite(model_memory, .init = start_script, .fini = end_script);

enum { WEIGHTS = 1, SCRATCH, LATE, FIRST_FREE, SECOND_FREE }; /* call stacks */
enum { A = 0x1000, B = 0x2000, C = 0x3000 };                  /* addresses */

static uint64_t bytes_at(uint32_t stack, enum gt_moment moment)
{
    return gt_group_at(scripted, group_from(stack), moment).bytes;
}

static const struct gt_bad_free *first_bad_free(void)
{
    return gt_table_next(&scripted->bad_frees, &(size_t){ 0 });
}

Test(model_memory, the_holders_at_the_peak_are_remembered_after_they_change)
{
    feed_alloc(WEIGHTS, A, 100);
    feed_alloc(SCRATCH, B, 50);
    feed_free(B);
    feed_alloc(LATE, C, 20);
    expect_int(scripted->device_bytes, 120);
    expect_int(scripted->peak_bytes, 150);
    expect_int(scripted->devices[0]->peak_time_ns, 2LL * EVENT_NS);
    expect_int(bytes_at(WEIGHTS, GT_AT_PEAK), 100);
    expect_int(bytes_at(SCRATCH, GT_AT_PEAK), 50);
    expect_int(bytes_at(LATE, GT_AT_PEAK), 0);

    feed_alloc(LATE, B, 40);
    expect_int(scripted->peak_bytes, 160);
    expect_int(bytes_at(SCRATCH, GT_AT_PEAK), 0);
    expect_int(bytes_at(LATE, GT_AT_PEAK), 60);
}

Test(model_memory, the_peak_of_the_process_is_not_the_sum_of_its_devices_peaks)
{
    feed_alloc(WEIGHTS, A, 100);
    feed_free(A);
    FEED(GT_ALLOC, GT_DEVICE, .address = B, .bytes = 70, .device = 1);
    expect_int(scripted->devices[0]->peak_bytes, 100);
    expect_int(scripted->devices[1]->peak_bytes, 70);
    expect_int(scripted->peak_bytes, 100);
}

Test(model_memory, pinned_and_imported_memory_do_not_count_against_the_device)
{
    FEED(GT_ALLOC, GT_PINNED, .address = A, .bytes = 100);
    FEED(GT_ALLOC, GT_DEVICE, .address = B, .bytes = 20, .flags = GT_FOREIGN, .stack = LATE);
    FEED(GT_ALLOC, GT_MANAGED, .address = C, .bytes = 3);
    expect_int(scripted->host.live_bytes, 100);
    expect_int(group_from(LATE)->kind, GT_IMPORTED);
    expect_int(scripted->devices[0]->live_bytes, 3);
}

Test(model_memory, pool_memory_is_on_its_pools_device_whichever_is_current)
{
    FEED(GT_CREATE, GT_MEMPOOL, .address = A, .device = 1);
    FEED(GT_ALLOC, GT_POOL, .address = B, .bytes = 100, .parent = A, .device = 0, .stack = LATE);
    expect_int(group_from(LATE)->device, 1);
    expect_int(scripted->devices[1]->live_bytes, 100);
}

Test(model_memory, an_address_that_is_given_out_again_ends_the_block_that_was_there)
{
    feed_alloc(WEIGHTS, A, 100);
    feed_alloc(LATE, A, 30);
    expect_int(group_from(WEIGHTS)->live.blocks, 0);
    expect_int(scripted->device_bytes, 30);
    expect_int(scripted->peak_bytes, 100);
}

Test(model_memory, a_double_free_names_the_allocation_and_the_first_free)
{
    feed_alloc(WEIGHTS, A, 100);
    FEED(GT_FREE, GT_DEVICE, .address = A, .stack = FIRST_FREE);
    FEED_FAILED(CUDA_ERROR_INVALID_VALUE, GT_FREE, GT_DEVICE, .address = A, .stack = SECOND_FREE);
    const struct gt_bad_free *const bad = first_bad_free();
    cr_assert_not_null(bad);
    expect_int(bad->stack, SECOND_FREE);
    expect_int(bad->allocated_at, WEIGHTS);
    expect_int(bad->freed_at, FIRST_FREE);
    expect_int(bad->amount.bytes, 100);
}

Test(model_memory, a_free_that_cuda_refuses_leaves_the_block_live)
{
    feed_alloc(WEIGHTS, A, 100);
    FEED_FAILED(CUDA_ERROR_INVALID_VALUE, GT_FREE, GT_DEVICE, .address = A);
    expect_int(scripted->device_bytes, 100);
    cr_expect_not_null(first_bad_free());
}

Test(model_memory, a_free_that_fails_only_because_cuda_has_shut_down_counts)
{
    feed_alloc(WEIGHTS, A, 100);
    FEED_FAILED(CUDA_ERROR_DEINITIALIZED, GT_FREE, GT_DEVICE, .address = A);
    expect_int(scripted->device_bytes, 0);
    cr_expect_null(first_bad_free());
}

Test(model_memory, a_fault_names_the_last_kernel_before_it_and_later_frees_count)
{
    enum { GOOD_KERNEL = 7, BAD_KERNEL };
    feed_alloc(WEIGHTS, A, 100);
    FEED(GT_LAUNCH, GT_NO_KIND, .name = GOOD_KERNEL);
    FEED(GT_LAUNCH, GT_NO_KIND, .name = BAD_KERNEL);
    FEED_FAILED(CUDA_ERROR_ILLEGAL_ADDRESS, GT_LAUNCH, GT_NO_KIND, .name = GOOD_KERNEL,
                .stack = LATE);
    FEED_FAILED(CUDA_ERROR_ILLEGAL_ADDRESS, GT_FREE, GT_DEVICE, .address = A);
    expect_int(scripted->fault.kernel, BAD_KERNEL);
    expect_int(scripted->fault.event.stack, LATE);
    expect_int(scripted->fault.calls, 2);
    expect_int(scripted->device_bytes, 0);
    cr_expect_null(first_bad_free());
}

Test(model_memory, only_a_sizeable_allocation_is_a_recovery_from_running_out)
{
    feed_alloc(WEIGHTS, A, 500);
    FEED_FAILED(CUDA_ERROR_OUT_OF_MEMORY, GT_ALLOC, GT_DEVICE, .bytes = 1000);
    feed_free(A);
    feed_alloc(SCRATCH, B, 10);
    expect_int(scripted->failure.outstanding_count, 1);
    feed_alloc(LATE, C, 400);
    expect_int(scripted->failure.outstanding_count, 0);
    expect_int(scripted->failure.count, 1);
    expect_int(bytes_at(WEIGHTS, GT_AT_FAILURE), 500);
    expect_int(bytes_at(LATE, GT_AT_FAILURE), 0);
}

Test(model_memory, a_python_program_ends_when_its_interpreter_begins_to_finalise)
{
    feed_alloc(WEIGHTS, A, 100);
    feed_record((struct gt_record){ .type = GT_REC_PYTHON_END });
    feed_free(A);
    expect_int(gt_group_at_end(scripted, group_from(WEIGHTS)).bytes, 100);
    expect_int(group_from(WEIGHTS)->live.bytes, 0);
}

Test(model_memory, an_event_from_a_later_version_is_counted_unless_it_is_optional)
{
    FEED(UINT8_MAX, GT_DEVICE, .address = A);
    expect_int(scripted->process.unknown_items, 0);
    FEED(GT_FIRST_OPTIONAL_TYPE - 1, GT_DEVICE, .address = A);
    expect_int(scripted->process.unknown_items, 1);
}

Test(model_memory, a_failed_unmap_is_not_blamed_on_a_block_whose_handle_equals_its_address)
{
    FEED(GT_ALLOC, GT_VMM, .address = A, .bytes = 100, .stack = WEIGHTS);
    FEED(GT_FREE, GT_VMM, .address = A);
    FEED_FAILED(CUDA_ERROR_INVALID_VALUE, GT_UNMAP, GT_VMM, .address = A, .bytes = 100);
    expect_int(first_bad_free()->amount.blocks, 1);
    expect_int(first_bad_free()->amount.bytes, 0);
    expect_int(first_bad_free()->allocated_at, 0);
}

Test(model_memory, a_second_free_of_a_tensor_does_not_recall_what_a_checkpoint_would_forget)
{
    FEED(GT_ALLOC, GT_TENSOR, .address = A, .bytes = 100, .flags = GT_FROM_RMM);
    FEED(GT_FREE, GT_TENSOR, .address = A, .bytes = 100, .flags = GT_FROM_RMM);
    FEED_FAILED(CUDA_ERROR_INVALID_VALUE, GT_FREE, GT_TENSOR, .address = A, .bytes = 60,
                .flags = GT_FROM_RMM);
    expect_int(scripted->effect.bytes, 60);
}

Test(model_memory, a_checkpoint_keeps_why_a_pool_of_host_memory_failed)
{
    FEED_FAILED(CUDA_ERROR_OUT_OF_MEMORY, GT_ALLOC, GT_TENSOR, .bytes = 100, .flags = GT_ON_HOST,
                .device = GT_NO_DEVICE);
    save_and_restore();
    expect_int(scripted->failure.shortage.cause, GT_OWN_LIMIT);
}
