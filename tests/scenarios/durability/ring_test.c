#include <inttypes.h>
#include <signal.h>

#include "tests/scenarios/durability/tally.h"

#define LEAK_BYTES 4096

TestSuite(ring, .timeout = 300);

Test(ring, sixty_four_threads_reusing_addresses_give_no_false_leak_or_bad_free)
{
    expect_status(traced(LOAD "pairs 64 2000"), 0);
    expect_all_pairs(64 * 2000);
    expect_int(count_at(expect_verdict("t.gtrace", "clean"), "findings"), 0);
}

/* Each call dawdles after it takes effect, so that another thread overtakes it. */
Test(ring, nor_do_they_when_calls_return_out_of_order)
{
    const char *const calls[] = { "cuMemFree", "cuMemAlloc" };
    for (size_t i = 0; i < GT_COUNT_OF(calls); i++) {
        expect_status(traced("SIM_LINGER=%s:100 " LOAD "pairs 64 200", calls[i]), 0);
        expect_all_pairs(64 * 200);
        expect_int(count_at(expect_verdict("t.gtrace", "clean"), "findings"), 0);
    }
}

Test(ring, a_free_that_blocks_while_the_ring_laps_holds_nobody_up)
{
    expect_status(traced(LOAD "blocked_free 0"), 0);
    expect_all_pairs(100001);
    expect_verdict("t.gtrace", "clean");
}

Test(ring, a_free_that_blocks_while_the_ring_laps_and_then_fails_frees_nothing)
{
    expect_status(traced(LOAD "blocked_free 1"), 0);
    expect_int(tally_of("t.gtrace").frees, 100000);
    expect_int(int_at(expect_verdict("t.gtrace", "failed"), "leaked_bytes"), LEAK_BYTES);
}

Test(ring, a_free_still_blocked_at_a_kill_is_no_lost_event)
{
    expect_status(traced(LOAD "blocked_free 0 kill"), 128 + SIGKILL);
    json_t *const report = expect_verdict("t.gtrace", "inconclusive");
    expect_int(int_at(report, "live_bytes"), LEAK_BYTES);
    expect_int(int_at(report, "lost_events"), 0);
}

Test(ring, an_address_given_out_again_before_its_free_returns_belongs_to_the_new_block)
{
    expect_status(traced(LOAD "lingering_free"), 0);
    expect_int(int_at(expect_verdict("t.gtrace", "failed"), "leaked_bytes"), LEAK_BYTES - 1);
    expect_status(traced(LOAD "lingering_free kill"), 128 + SIGKILL);
    expect_int(int_at(expect_verdict("t.gtrace", "inconclusive"), "live_bytes"), LEAK_BYTES - 1);
}

/* The packer's tables grow with a chunk's distinct threads, up to a fixed size of a few MiB. */
Test(ring, thousands_of_short_lived_threads_do_not_grow_the_recorder)
{
    const struct ran ran = traced(LOAD "short_lived_threads");
    expect_status(ran, 0);
    char *rest;
    const long heap_growth_kib = strtol(ran.out, &rest, 10), growth_kib = strtol(rest, &rest, 10);
    const long resident_kib = strtol(rest, NULL, 10);
    cr_expect_lt(heap_growth_kib, 100, "8000 threads added %ld KiB of heap", heap_growth_kib);
    cr_expect_lt(growth_kib, 4 * KIB, "8000 threads added %ld KiB", growth_kib);
    cr_expect(resident_kib > 0 && resident_kib < 32 * KIB, "%ld KiB are resident", resident_kib);
    expect_verdict("t.gtrace", "clean");
}

Test(ring, callers_wait_when_packing_falls_behind)
{
    expect_status(traced_against("slow_disk", LOAD "pairs 4 25000"), 0);
    expect_all_pairs(100000);
    expect_verdict("t.gtrace", "clean");
}

Test(ring, callers_pack_when_there_is_no_packing_thread)
{
    expect_status(traced_against("no_helper_threads", LOAD "pairs 4 25000"), 0);
    expect_all_pairs(100000);
    expect_verdict("t.gtrace", "clean");
}

Test(ring, a_slot_that_is_never_filled_loses_no_later_event_at_exit)
{
    expect_text(sh_ok("$T/durability/writer past_an_unfilled_slot 1000").err, "");
    expect_all_pairs(1010);
}

Test(ring, a_slot_that_is_never_filled_holds_nobody_up)
{
    expect_text(sh_ok("$T/durability/writer past_an_unfilled_slot 100000").err, "");
    expect_all_pairs(100010);
}

Test(ring, a_thread_parked_in_a_signal_handler_holds_nobody_up_and_loses_nothing)
{
    const struct ran ran = sh_ok("$T/durability/writer beside_a_parked_thread");
    expect_text(ran.err, "");
    expect_all_pairs(strtoull(ran.out, NULL, 10));
}

Test(ring, a_burst_from_256_threads_loses_nothing)
{
    expect_status(traced(LOAD "pairs 256 1000"), 0);
    expect_all_pairs(256 * 1000);
    expect_int(count_at(expect_verdict("t.gtrace", "clean"), "findings"), 0);
}

static bool check_long_note(void *count, const struct gt_item *item)
{
    const struct gt_record *const record = item->record;
    if (!record || record->type != GT_REC_NOTE)
        return true;
    size_t right_bytes = 0;
    while (right_bytes < record->text_bytes &&
           record->text[right_bytes] == (char)(right_bytes % 101))
        right_bytes++;
    *(int *)count += right_bytes == record->field[GT_NOTE_VALUE];
    return true;
}

Test(ring, records_of_every_length_are_whole_in_a_chunk_and_in_the_live_file)
{
    const struct ran ran = sh_ok("$T/durability/writer with_long_records");
    int count = 0;
    expect_text(read_trace("t.gtrace", check_long_note, &count).damage, "");
    expect_int(count, atoi(ran.out));
}

static bool check_reference(void *count, const struct gt_item *item)
{
    static uint64_t marked_seq;
    if (item->event && item->event->type == GT_MARK)
        marked_seq = item->seq;
    if (item->event && item->event->type == GT_RESET)
        *(int *)count += item->event->parent == marked_seq;
    if (item->record && item->record->type == GT_REC_SAMPLE)
        *(int *)count += item->record->field[GT_SAMPLE_SINCE_SEQ] == marked_seq;
    return true;
}

Test(ring, a_bookmark_becomes_its_seq_wherever_the_chunks_end)
{
    sh_ok("$T/durability/writer with_bookmarks");
    int count = 0;
    expect_text(read_trace("t.gtrace", check_reference, &count).damage, "");
    expect_int(count, 8);
}

Test(ring, a_reader_that_follows_a_busy_writer_sees_each_event_once)
{
    sh_ok("GPUTRACE_OUTPUT=t.gtrace LD_PRELOAD=$LIB " LOAD "pairs 4 100000 &\n"
          "until test -s t.gtrace; do sleep .001; done");
    char error[128];
    struct gt_reader *const reader = gt_reader_open("t.gtrace", error, sizeof error);
    cr_assert_not_null(reader, "%s", error);
    struct tally tally = { 0 };
    do
        gt_reader_read(reader, GT_READ_SETTLED, count_item, &tally);
    while (gt_reader_status(reader)->is_running);
    expect_text(gt_reader_status(reader)->damage, "");
    expect_int(tally.allocs, 400000);
    expect_int(tally.frees, 400000);
}

Test(ring, gpu_times_reach_the_trace_while_the_program_idles)
{
    sh_ok("GPUTRACE_OUTPUT=t.gtrace LD_PRELOAD=$LIB " LOAD "launch_and_idle &\n"
          "for _ in {1..600}; do gputrace csv t.gtrace | grep ,kernel, >/dev/null && break; sleep "
          ".1; done\n"
          "kill -KILL $!; wait; gputrace csv t.gtrace | grep ,kernel,");
}

static bool expect_next_number(void *count, const struct gt_item *item)
{
    const uint64_t number = item->event ? item->event->bytes : item->record->field[GT_NOTE_VALUE];
    if (number != (*(uint64_t *)count)++)
        cr_assert_fail("item %" PRIu64 " has the number %" PRIu64, item->seq, number);
    return true;
}

static void expect_turns_in_order(struct ran ran)
{
    expect_status(ran, 0);
    expect_text(ran.err, "");
    uint64_t count = 0;
    read_trace("t.gtrace", expect_next_number, &count);
    expect_int(count, strtoull(ran.out, NULL, 10));
}

Test(ring, threads_that_take_turns_are_merged_in_that_order)
{
    expect_turns_in_order(sh("$T/durability/writer in_turns"));
}

/* Old runtimes of the sanitizer cannot start where a new kernel has put the libraries. */
Test(ring, the_writer_has_no_race_under_thread_sanitizer)
{
    const char *const start = sh("setarch -R true").status ? "" : "setarch -R";
    const struct ran ran = sh("%s $T/durability/writer_tsan from_many_threads", start);
    expect_status(ran, 0);
    expect_text(ran.err, "");
    expect_all_pairs(strtoull(ran.out, NULL, 10));
    expect_turns_in_order(sh("rm t.gtrace && %s $T/durability/writer_tsan in_turns", start));
}
