/* PyTorch's snapshot. snapshot.py checks each one for what the viewer needs of it. */
#include "tests/clients/corpus/pytorch.h"
#include "tests/clients/export/consumers.h"

TestSuite(export_torch_snapshot, .timeout = SLOW_MACHINE_SECONDS);

#define HERE "$SRC/tests/clients/export/"

/* Returns an array with the figures of each device. */
static json_t *snapshot_of(const char *trace, const char *options)
{
    sh_ok("gputrace export --format torch-snapshot %s -o ours.pickle %s 2>warnings", options,
          trace);
    return json_loads(sh_ok("python3 -B " HERE "snapshot.py ours.pickle").out, 0, NULL);
}

static json_t *snapshot(const char *options)
{
    return snapshot_of("t.gtrace", options);
}

static json_t *compared_with_pytorch(const char *settings, const char *argument, int status)
{
    use_pytorch();
    const struct ran ran = traced("%s python3 " HERE "snapshot_train.py %s", settings, argument);
    cr_assert_eq(ran.status, status, "%s", ran.err);
    json_t *const ours = snapshot("");
    cr_expect_gt(atoi(sh_ok("python3 -B " HERE "snapshot_compare.py ours.pickle real.pickle").out),
                 100);
    const int64_t parameter_bytes = int_at(json_loads(ran.out, 0, NULL), "parameters");
    expect_int(int_at(ours, "0.categories.parameters"), parameter_bytes);
    expect_int(int_at(ours, "0.categories.optimizer state"), 2 * parameter_bytes);
    return ours;
}

Test(export_torch_snapshot, it_agrees_with_pytorchs_own_snapshot_of_the_same_run)
{
    json_t *const ours = compared_with_pytorch("", "", 0);
    cr_expect_gt(int_at(ours, "0.actions.segment_free"), 0);
    expect_contains(text_at(ours, "0.stacks"), "(GELU) ");
    expect_contains(text_at(ours, "0.stacks"), "AddmmBackward0 (backward pass)");
    expect_lacks(text_at(ours, "0.stacks"), "libc10_cuda");
    expect_contains(text_at(snapshot("--all-frames"), "0.stacks"), "libc10_cuda");
}

Test(export_torch_snapshot, it_agrees_on_expandable_segments)
{
    json_t *const ours =
        compared_with_pytorch("PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True", "", 0);
    cr_expect_gt(int_at(ours, "0.actions.segment_unmap"), 0);
    json_t *const last = snapshot("--max-events 30");
    expect_int(int_at(last, "0.reserved_bytes"), int_at(ours, "0.reserved_bytes"));
    cr_expect(json_equal(at(last, "0.categories"), at(ours, "0.categories")));
}

Test(export_torch_snapshot, a_program_that_ran_out_of_memory_is_shown_at_that_moment)
{
    json_t *const ours = compared_with_pytorch("SIM_DEVICE_BYTES=1500000000", "oom", 1);
    expect_int(count_at(ours, "0.failures"), 1);
    expect_int(int_at(ours, "0.failures.0.size"), GIB);
    expect_contains(text_at(ours, "0.failures.0.frames"), "(Linear) ");
}

Test(export_torch_snapshot, without_tensors_each_allocation_is_a_block_that_fills_a_segment)
{
    trace_scene("", "training");
    json_t *const device = at(snapshot(""), "0");
    expect_text(sh_ok("cat warnings").out, "");
    expect_int(int_at(device, "peak_bytes"), TRAINING_PEAK);
    expect_int(int_at(device, "held_bytes"), 64 * MIB);
    expect_int(int_at(device, "reserved_bytes"), 64 * MIB);
    expect_int(int_at(device, "actions.alloc"), 22);
    expect_int(json_object_size(at(device, "categories")), 0);
    expect_contains(text_at(device, "stacks"),
                    text_of("scenes.c:%d", line_of(SCENES, "/* weights */")));
    expect_int(int_at(device, "failures.0.size"), 1024 * GIB);
    const int64_t free_bytes = int_at(device, "failures.0.device_free");
    cr_expect(free_bytes > 79 * GIB && free_bytes <= 80 * GIB - 64 * MIB);
}

Test(export_torch_snapshot, every_kind_of_memory_adds_up_to_the_simulators_ledger)
{
    const struct ledger_totals ledger = trace_random_calls(1);
    json_t *const devices = snapshot("--device 1");
    expect_int(int_at(devices, "1.allocated_bytes"), ledger.allocated_bytes);
    expect_int(int_at(devices, "1.held_bytes"), ledger.live_bytes);
    expect_int(json_object_size(at(devices, "0.actions")), 0);
    expect_int(int_at(snapshot(""), "1.held_bytes"), ledger.live_bytes);
    expect_int(int_at(snapshot("--max-events 7"), "1.held_bytes"), ledger.live_bytes);
}

Test(export_torch_snapshot, regions_lie_in_their_segments_and_end_with_them)
{
    trace_scene("", "tensors");
    json_t *const device = at(snapshot(""), "0");
    expect_int(int_at(device, "peak_bytes"), 8 * MIB);
    expect_int(int_at(device, "held_bytes"), 3 * MIB);
    expect_int(int_at(device, "reserved_bytes"), 32 * MIB);
}

Test(export_torch_snapshot, sleeping_tensors_leave_and_come_back_with_their_memory)
{
    expect_status(traced("$T/summary/scenarios sleeps_twice"), 0);
    json_t *const device = at(snapshot(""), "0");
    expect_int(int_at(device, "actions.alloc"), 6);
    expect_int(int_at(device, "held_bytes"), 12 * MIB);
    expect_int(int_at(device, "reserved_bytes"), 16 * MIB);
    expect_int(int_at(device, "segments"), 1);

    sh_ok("$T/keep/reroll t.gtrace rolled.gtrace 1 1");
    json_t *const rolled = at(snapshot_of("rolled.gtrace", ""), "0");
    expect_int(int_at(rolled, "held_bytes"), 12 * MIB);
    expect_int(int_at(rolled, "reserved_bytes"), 16 * MIB);
    expect_contains(sh_ok("cat warnings").out, "the export begins there");
}

Test(export_torch_snapshot, only_the_last_events_are_kept_after_what_was_held_before_them)
{
    trace_scene("STEPS=1000", "training");
    /* A step has eight events, and the failure is one more. */
    json_t *const device = at(snapshot("--max-events 81"), "0");
    expect_contains(sh_ok("cat warnings").out, "has the last 81 of 8007 events");
    expect_int(int_at(device, "actions.alloc"), 1 + 20);
    expect_int(int_at(device, "peak_bytes"), 88 * MIB);
    expect_contains(text_at(device, "stacks"), "load_weights");
}

Test(export_torch_snapshot, until_chooses_the_moment_and_since_the_first_event)
{
    trace_scene("", "training");
    json_t *const spike =
        rows_where(parse_csv(sh_ok("gputrace csv t.gtrace").out), "bytes", "104857601");
    const char *const time_ns = text_at(spike, "0.time_ns");
    expect_int(int_at(snapshot(text_of("--until %sns", time_ns)), "0.held_bytes"), TRAINING_PEAK);
    json_t *const later = snapshot(text_of("--since %sns", time_ns));
    expect_int(int_at(later, "0.actions.alloc"), 1 + 1 + 8);
    expect_int(int_at(later, "0.held_bytes"), 64 * MIB);
}

Test(export_torch_snapshot, a_killed_process_is_shown_with_what_it_held)
{
    expect_status(traced("$T/export/scenes killed"), 128 + 9);
    expect_int(int_at(snapshot(""), "0.held_bytes"), 64 * MIB);
}

Test(export_torch_snapshot, hostile_names_stay_text)
{
    trace_hostile_function();
    expect_contains(text_at(snapshot(""), "0.stacks"), "(1) a#b;c \"q\"\\x0afn=evil\xef\xbf\xbd");
}
