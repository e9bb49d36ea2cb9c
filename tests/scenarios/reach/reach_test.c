/* Lost against reachable. The programs' cases give each block a size by which it is known here. */
#include "tests/scenarios/keep/same_results.h"

TestSuite(reach, .timeout = 120);

static json_t *report;

static void search(const char *variables, const char *program, const char *cases)
{
    const struct ran ran =
        traced("GPUTRACE_HOLDERS=1 %s $T/reach/%s %s", variables, program, cases);
    expect_status(ran, 0);
    report = sh_json("gputrace leaks --format json t.gtrace");
}

static const char *standing_of(json_t *finding)
{
    json_t *const reachable = at(finding, "reachable");
    return json_is_null(reachable)    ? text_of("unknown: %s", text_at(finding, "reachable_doubt"))
           : json_is_false(reachable) ? "lost"
                                      : text_at(finding, "holders.0.path");
}

/* What was found of the leaked blocks of this size, as in "3 lost, 1 g_last". */
static const char *said_of(int kib)
{
    const char *text = "";
    size_t i;
    json_t *finding;
    json_array_foreach(at(report, "findings"), i, finding) {
        const long long blocks = int_at(finding, "blocks");
        if (!strcmp(text_at(finding, "type"), "leak") &&
            int_at(finding, "bytes") == blocks * kib * KIB)
            text = text_of("%s%s%lld %s", text, *text ? ", " : "", blocks, standing_of(finding));
    }
    return text;
}

Test(reach, a_global_a_static_and_a_thread_local_are_named_and_the_rest_is_lost)
{
    const char *const programs[] = { "shapes", "shapes-static" };
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        search("", programs[i], "globals overwritten");
        expect_text(said_of(1), "1 g_cache");
        expect_text(said_of(2), "1 lost");
        expect_text(said_of(3), "1 app::workspace()::instance");
        expect_text(said_of(4), "1 t_scratch");
        expect_text(said_of(6), "1 g_table");
        expect_text(said_of(10), "3 lost, 1 g_last");
        sh_ok("rm t.gtrace");
    }
}

Test(reach, paths_pass_through_the_containers_of_the_standard_library)
{
    search("", "shapes", "containers");
    expect_text(said_of(20), "50 app::vector");
    expect_text(said_of(21), "50 app::map");
    expect_text(said_of(22), "50 app::table");
    expect_text(said_of(23), "50 app::list");
    expect_text(said_of(24), "50 app::deque");
    expect_text(said_of(25), "1 app::closure");
    expect_text(said_of(26), "1 lost");
}

Test(reach, a_holder_that_was_freed_or_lost_holds_nothing)
{
    search("", "shapes", "lost_holder freed_holders");
    expect_text(said_of(30), "40 lost");
    expect_text(said_of(31), "1 lost");
    expect_text(said_of(40), "1 lost");
}

Test(reach, a_pointer_into_the_middle_counts_only_where_the_language_makes_one)
{
    search("", "shapes", "middle inner_pointers");
    expect_contains(said_of(50), "unknown: only a pointer into the middle");
    expect_contains(said_of(50), "g_middle");
    expect_text(said_of(60), "1 g_second_base");
    expect_text(said_of(61), "1 g_counted_array");
    expect_contains(said_of(62), "unknown: only a pointer into the middle");
}

Test(reach, large_chunks_and_other_threads_arenas_are_searched)
{
    search("", "shapes", "large_holders other_arena");
    expect_text(said_of(70), "1 g_array");
    expect_text(said_of(71), "1 g_aligned");
    expect_text(said_of(80), "1 g_holder");
    /* Another thread may take the arena over, and put its data where the dangling pointers lead. */
    const char *const doubt = "unknown: the only path to it passes through data that may be CUDA's";
    if (!strstr(said_of(81), doubt))
        expect_text(said_of(81), "1 lost");
    if (!strstr(said_of(30), doubt))
        expect_text(said_of(30), "40 lost");
}

Test(reach, without_symbols_a_static_runtimes_variables_cannot_be_told_from_the_programs)
{
    sh_ok("strip -o static $T/reach/shapes-static; strip -o shared $T/reach/shapes");
    expect_status(traced("GPUTRACE_HOLDERS=1 ./static globals"), 0);
    report = sh_json("gputrace leaks --format json t.gtrace && rm t.gtrace || rm t.gtrace");
    expect_contains(said_of(1), "unknown: its address was found from a stripped binary");

    expect_status(traced("GPUTRACE_HOLDERS=1 ./shared globals"), 0);
    report = sh_json("gputrace leaks --format json t.gtrace");
    expect_contains(said_of(1), "1 shared+0x");
    expect_text(said_of(2), "1 lost");
}

Test(reach, the_search_comes_before_destructors_and_only_what_they_leave_is_reported)
{
    search("", "hazards", "destructors");
    expect_text(said_of(3), "");
    expect_text(said_of(4), "1 destructors()::late_cache");
    expect_text(said_of(5), "1 destructors()::thread_cache");
    expect_contains(said_of(6), "began after the search");
}

Test(reach, blocks_that_a_reset_swept_are_searched_for_too)
{
    search("", "hazards", "keep lose reset");
    expect_text(said_of(1), "1 g_kept");
    expect_text(said_of(2), "1 lost");
}

Test(reach, every_way_to_exit_is_searched)
{
    const char *const ways[] = { "call_exit", "exit_inside_libc", "exit_from_thread",
                                 "exit_from_handler" };
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        search("", "hazards", text_of("keep %s", ways[i]));
        cr_expect_str_eq(said_of(1), "1 g_kept", "%s: %s", ways[i], said_of(1));
        /* These two are on the stack of a function that has not returned, and in a thread-local. */
        expect_lacks(said_of(7), "lost");
        expect_lacks(said_of(8), "lost");
        sh_ok("rm t.gtrace");
    }
}

Test(reach, no_path_passes_through_a_cuda_handle)
{
    search("", "hazards", "lose handles");
    expect_text(said_of(2), "1 lost");
    expect_text(said_of(11), "1 lost");
    expect_text(said_of(12), "1 g_array");
    expect_text(said_of(13), "1 lost");
}

Test(reach, a_dangling_pointer_into_the_drivers_data_makes_nothing_reachable)
{
    search("", "hazards", "dangling_into_driver");
    cr_expect(*said_of(14));
    expect_lacks(said_of(14), " dangling_into_driver()::dangling,");
    size_t i;
    json_t *finding;
    json_array_foreach(at(report, "findings"), i, finding)
        cr_expect_not(json_is_true(at(finding, "reachable")));
}

Test(reach, pinned_memory_is_read_and_managed_memory_is_not)
{
    search("", "hazards", "pinned_table registered");
    expect_text(said_of(15), "1 g_table");
    expect_text(said_of(16), "1 g_staging");
    sh_ok("rm t.gtrace");
    search("", "hazards", "managed_table");
    expect_text(said_of(4), "1 g_table");
    expect_contains(said_of(15), "can reach managed");
}

Test(reach, virtual_memory_is_held_by_its_mapping)
{
    search("", "hazards", "virtual_memory");
    expect_text(said_of(2 << 10), "1 g_mapped");
    expect_contains(said_of(4 << 10), "unknown");
    expect_text(said_of(6 << 10), "1 lost");
}

Test(reach, odd_mappings_and_a_damaged_heap_give_doubts_and_no_crash)
{
    search("", "hazards", "keep own_mapping");
    expect_contains(said_of(16), "not from malloc");
    const char *const cases[] = { "bad_pointers", "overflow_in_heap" };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        sh_ok("rm t.gtrace");
        search("", "hazards", text_of("keep %s", cases[i]));
        expect_text(said_of(1), "1 g_kept");
        expect_lacks(said_of(17), "lost");
    }
}

Test(reach, nothing_is_called_lost_that_another_thread_may_have)
{
    search("", "hazards", "lose waiting_thread");
    expect_contains(said_of(18), "on a thread's stack");
    sh_ok("rm t.gtrace");
    search("", "hazards", "keep lose running_thread");
    expect_text(said_of(1), "1 g_kept");
    expect_contains(said_of(2), "other threads were running");
}

Test(reach, each_process_is_searched_by_itself)
{
    report = sh_json("gputrace run --holders -o traces/ --report r.json --format json -- "
                     "$T/reach/hazards two_processes; cat r.json");
    expect_text(said_of(19), "1 lost, 1 g_kept");
}

Test(reach, the_results_survive_a_roll)
{
    search("GPUTRACE_KEEP=4MiB", "hazards", "keep lose churn");
    cr_expect(at(report, "processes.0.events_from_ns"));
    expect_text(said_of(1), "1 g_kept");
    expect_text(said_of(2), "1 lost");
    sh_ok("rm t.gtrace");
    search("", "shapes", "globals containers");
    expect_same_results_after_rolling("t.gtrace", 1, 1);
}

Test(reach, the_report_says_it_in_the_headline_and_puts_lost_blocks_first)
{
    search("", "hazards", "lose grow");
    const char *const text = sh("gputrace leaks t.gtrace").out;
    expect_contains(text, "(2.0 KiB lost, 200.0 MiB still reachable)");
    const char *const lost = strstr(text, "; lost\n");
    cr_assert(lost, "%s", text);
    expect_contains(lost, "; still reachable from g_history\n");
}

Test(reach, valgrinds_kinds_are_filled_in_and_its_suppressions_tell_them_apart)
{
    search("", "shapes", "overwritten middle");
    expect_text(sh_ok("{ gputrace leaks --format valgrind t.gtrace || true; } | "
                      "grep -o 'Leak_[A-Za-z]*' | sort")
                    .out,
                "Leak_DefinitelyLost\nLeak_PossiblyLost\nLeak_StillReachable\n");
    write_file("s.supp", "{\nkept\nMemcheck:Leak\nmatch-leak-kinds: reachable\n...\nfun:main\n}\n");
    report = sh_json("gputrace leaks --suppressions s.supp --format json t.gtrace");
    expect_text(said_of(10), "3 lost");
}

Test(reach, show_reachable_no_excuses_only_what_is_known_to_be_reachable)
{
#define GATE "gputrace run -o traces/ --error-exitcode 1 --show-reachable=no -- "
    const struct ran kept = sh(GATE "$T/reach/hazards keep");
    expect_status(kept, 0);
    expect_contains(kept.err, "still reachable from g_kept");
    expect_status(sh(GATE "$T/reach/hazards keep lose"), 1);
    expect_status(sh(GATE "$T/reach/shapes middle"), 1);
    expect_status(sh("gputrace leaks --show-reachable=maybe traces"), 2);
}

Test(reach, without_the_option_there_is_no_search_and_nothing_is_excused)
{
    expect_status(traced("$T/reach/hazards keep"), 0);
    cr_expect(
        json_is_null(at(sh_json("gputrace leaks --format json t.gtrace"), "findings.0.reachable")));
    const struct ran ran = sh("gputrace leaks --show-reachable=no t.gtrace");
    expect_status(ran, 1);
    expect_contains(ran.out, "needs GPUTRACE_HOLDERS=1");
}
