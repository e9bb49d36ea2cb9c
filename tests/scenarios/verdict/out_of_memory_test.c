#include "tests/scenarios/verdict/verdict.h"

static void use_a_small_device(void)
{
    setenv("SIM_DEVICE_BYTES", text_of("%lld", 4 * GIB), 1);
}

TestSuite(out_of_memory, .timeout = 120, .init = use_a_small_device);

#define TROUBLES "$T/verdict/troubles "
#define PLACE(mark) place_of("troubles.c", mark)

static json_t *failure_of(const char *scene)
{
    json_t *const report = report_of("-- " TROUBLES "%s", scene);
    expect_text(text_at(report, "verdict"), "failed");
    expect_text(text_at(report, "findings.0.type"), "out_of_memory");
    return only_finding_of_type(report, "out_of_memory");
}

Test(out_of_memory, the_first_screen_has_the_request_the_growing_line_and_what_to_try)
{
    const struct ran ran = sh("gputrace run -- " TROUBLES "leaks_until_it_dies");
    expect_status(ran, 1);
    expect_contains(first_lines(ran.err, 1), "failed: ran out of memory; ");
    expect_contains(first_lines(ran.err, 1), "memory was growing at 1 line, by ");
    const char *const screen = first_lines(ran.err, 24);
    expect_contains(screen, "cudaMalloc failed asking for 64.0 MiB on device 0");
    expect_contains(screen, "why: memory kept growing at leaks_until_it_dies (");
    expect_contains(screen, text_of("%s, growing by ", PLACE("the leak")));
    expect_contains(screen, "512.0 MiB  1 block from weights (");
    expect_contains(screen, "try: free that line's blocks");
}

Test(out_of_memory, the_holders_and_the_drivers_share_add_up_to_the_device)
{
    json_t *const failure = failure_of("needs_too_much");
    expect_text(text_at(failure, "cause"), "in_use");
    expect_int(int_at(failure, "bytes"), GIB);
    expect_contains(text_at(failure, "site"), PLACE("the request"));
    expect_contains(text_at(failure, "held.0.site"), PLACE("the weights"));
    expect_int(int_at(failure, "held.0.bytes"), 3 * GIB);
    expect_int(int_at(failure, "driver_bytes"), 300 * MIB);
    expect_int(int_at(failure, "total_bytes"), 4 * GIB);
}

Test(out_of_memory, a_request_larger_than_the_device_is_blamed_itself)
{
    expect_text(text_at(failure_of("asks_for_more_than_there_is"), "cause"), "too_large");
}

Test(out_of_memory, a_process_that_is_killed_afterwards_fails_and_is_not_just_inconclusive)
{
    expect_text(text_at(failure_of("aborts"), "cause"), "in_use");
}

Test(out_of_memory, pinning_host_memory_afterwards_is_no_recovery)
{
    expect_int(int_at(failure_of("pins_memory_on_its_way_down"), "bytes"), 128 * MIB);
}

Test(out_of_memory, contexts_that_fill_the_device_are_named_with_their_line_and_count)
{
    json_t *const failure = failure_of("restarts_an_encoder");
    expect_text(text_at(failure, "cause"), "driver");
    expect_text(text_at(failure, "held.0.kind"), "context");
    expect_int(int_at(failure, "held.0.blocks"), 13);
    expect_contains(text_at(failure, "advice"), PLACE("the context"));
    expect_contains(sh("gputrace leaks *.gtrace").out, "13 contexts from restarts_an_encoder (");
}

Test(out_of_memory, a_sibling_is_shown_as_it_was_at_the_failure)
{
    json_t *const failure = failure_of("starves_its_child");
    expect_text(text_at(failure, "cause"), "other_processes");
    cr_assert_eq(count_at(failure, "neighbours"), 1);
    expect_int(int_at(failure, "neighbours.0.held_bytes"), 3 * GIB);
    expect_contains(text_at(failure, "neighbours.0.site"), PLACE("the weights"));
    expect_contains(sh("gputrace leaks *.gtrace").out, "the parent, held 3.0 GiB");
}

Test(out_of_memory, a_failure_that_did_not_end_the_process_is_a_note)
{
    json_t *report = report_of("-- " TROUBLES "recovers_and_fails_later");
    expect_text(text_at(report, "verdict"), "clean");
    expect_contains(json_dumps(at(report, "notes"), 0), "and recovered, but later failed");
    report = report_of("-- " TROUBLES "gives_up_quietly");
    expect_text(text_at(report, "verdict"), "clean");
    expect_contains(json_dumps(at(report, "notes"), 0), "ran out of memory asking for 1.0 GiB");
}

Test(out_of_memory, an_explicit_fail_on_list_means_what_it_says_and_the_failure_still_leads)
{
    record("t", TROUBLES "asks_for_more_than_there_is");
    expect_status(sh("gputrace leaks t"), 1);
    expect_status(sh("gputrace leaks --fail-on out_of_memory t"), 1);
    const struct ran ran = sh("gputrace leaks --allow-no-cuda --fail-on leak,bad_free,growth t");
    expect_status(ran, 0);
    expect_contains(first_lines(ran.out, 1), "ran out of memory");
    expect_contains(ran.out, "(does not fail: not in --fail-on)");
}

Test(out_of_memory, every_format_and_the_page_tell_it)
{
    record("t", TROUBLES "asks_for_more_than_there_is");
    static const char *const formats[] = { "junit", "github", "markdown", "valgrind", "sanitizer" };
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        expect_contains(sh("gputrace leaks --format %s t", formats[i]).out, "asking for 64.0 GiB");
    sh("gputrace leaks --format junit -o r.xml t");
    expect_valid_junit("r.xml");
    const char *const page = sh_ok("gputrace report t").out;
    cr_expect(strstr(page, "<title>failed: ran out of memory"));
    cr_expect(strstr(page, "\"cause\":\"the request is larger than the whole device"));
}
