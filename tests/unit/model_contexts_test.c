/* What the end of a context takes with it. */
#include "tests/unit/script.h"

TestSuite(model_contexts, .init = start_script, .fini = end_script);

enum { OURS = 1, THEIRS, POOLED, OPENER };   /* call stacks */
enum { A = 0x1000, B = 0x2000, C = 0x3000 }; /* addresses */
enum { HANDLE = 0x9000, CONTEXT = 5 };

Test(model_contexts, destroying_one_sweeps_its_blocks_but_not_pool_memory_or_another_contexts)
{
    FEED(GT_CREATE, GT_CONTEXT, .address = HANDLE, .context = CONTEXT);
    FEED(GT_ALLOC, GT_DEVICE, .address = A, .bytes = 100, .context = CONTEXT, .stack = OURS);
    FEED(GT_ALLOC, GT_POOL, .address = B, .bytes = 20, .context = CONTEXT, .stack = POOLED);
    feed_alloc(THEIRS, C, 3);
    FEED(GT_DESTROY, GT_CONTEXT, .address = HANDLE);
    expect_int(group_from(OURS)->swept.bytes, 100);
    expect_int(scripted->device_bytes, 23);
}

Test(model_contexts, a_reset_sweeps_only_its_own_device_each_time)
{
    FEED(GT_ALLOC, GT_DEVICE, .address = B, .bytes = 7, .device = 1, .stack = THEIRS);
    for (int resets = 1; resets <= 3; resets++) {
        feed_alloc(OURS, A, 100);
        FEED(GT_RESET, GT_CONTEXT, .flags = GT_PRIMARY);
        expect_int(group_from(OURS)->swept.blocks, resets);
        expect_int(scripted->device_bytes, 7);
    }
}

Test(model_contexts, a_reset_after_a_failed_exec_sweeps_what_one_during_the_exec_left)
{
    feed_alloc(OURS, A, 100);
    feed_record((struct gt_record){ .type = GT_REC_PHASE, .field = { GT_REPLACED } });
    FEED(GT_RESET, GT_CONTEXT, .flags = GT_PRIMARY);
    expect_int(group_from(OURS)->live.bytes, 100);
    feed_record((struct gt_record){ .type = GT_REC_PHASE, .field = { GT_RUNNING } });
    FEED(GT_RESET, GT_CONTEXT, .flags = GT_PRIMARY);
    expect_int(group_from(OURS)->swept.bytes, 100);
}

Test(model_contexts, the_last_release_spares_what_another_thread_allocated_since)
{
    feed_alloc(OURS, A, 100);
    FEED(GT_RELEASE, GT_CONTEXT, .flags = GT_PRIMARY);
    const uint64_t release_seq = scripted->seq;
    feed_alloc(THEIRS, B, 7);
    FEED(GT_RESET, GT_CONTEXT, .flags = GT_PRIMARY | GT_LAST, .parent = release_seq);
    expect_int(group_from(OURS)->swept.bytes, 100);
    expect_int(group_from(THEIRS)->live.bytes, 7);
}

Test(model_contexts, a_primary_context_that_only_cupti_saw_ends_with_its_last_reference)
{
    const uint16_t flags = GT_PRIMARY | GT_UNHOOKED;
    FEED(GT_RETAIN, GT_CONTEXT, .flags = flags, .stack = OPENER);
    FEED(GT_RETAIN, GT_CONTEXT, .flags = flags, .stack = OPENER);
    expect_int(group_from(OPENER)->live.blocks, 1);
    feed_alloc(OURS, A, 100);
    FEED(GT_RELEASE, GT_CONTEXT, .flags = flags);
    expect_int(scripted->device_bytes, 100);
    FEED(GT_RELEASE, GT_CONTEXT, .flags = flags);
    expect_int(scripted->device_bytes, 0);
    expect_int(group_from(OPENER)->live.blocks, 0);
}

Test(model_contexts, what_the_runtime_sweeps_at_exit_was_held_to_the_end)
{
    feed_alloc(OURS, A, 100);
    feed_record((struct gt_record){ .type = GT_REC_PHASE, .field[GT_PHASE_WHICH] = GT_EXITING });
    FEED(GT_RESET, GT_CONTEXT, .flags = GT_PRIMARY);
    expect_int(group_from(OURS)->live.bytes, 100);
    expect_int(group_from(OURS)->swept.bytes, 0);
}

Test(model_contexts, a_free_that_succeeds_after_the_sweep_takes_the_leak_back)
{
    feed_alloc(OURS, A, 100);
    FEED(GT_RESET, GT_CONTEXT, .flags = GT_PRIMARY);
    expect_int(group_from(OURS)->swept.blocks, 1);
    feed_free(A);
    expect_int(group_from(OURS)->swept.blocks, 0);
}
