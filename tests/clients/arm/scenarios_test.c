/*
 * The other suites once more, with Arm's recorder and programs. The command that reads their traces
 * is still the one for x86-64, so they also show that it finds names and lines in Arm binaries.
 */
#include "tests/clients/arm/arm.h"

TestSuite(arm_scenarios, .timeout = 1800, .init = use_arm);

/* These cannot work under qemu, whatever the recorder does. */
static const char *const left_out[] = {
    /* They run one of this machine's own programs, or need a sanitizer. */
    "*never_uses_cuda*",
    "*the_end_of_python*",
    "*that_python_loaded",
    "*sanitizer*",
    "*without_symbols*",
    "*with_a_shared_libpython*",
    "*the_layout_is*",
    /* qemu cannot execute /proc/self/exe, and can crash when a forked child starts a thread. */
    "*exec*",
    "*posix_spawn*",
    "*a_restart*",
    "*fork*",
    /* It has a thread and memory of its own, and does not reuse the addresses of libraries. */
    "*pthread_exit*",
    "*signals_are_never*",
    "*nor_to_threads*",
    "*short_lived*",
    "*where_another_was_gets*",
    /* There the simulator happens to keep a stale pointer to the map, which rightly gives a doubt.
     */
    "*containers_of_the_standard*",
};

static void expect_to_pass(const char *settings, const char *suites, const char *tests,
                           int at_least)
{
    const char *others = left_out[0];
    for (size_t i = 1; i < sizeof left_out / sizeof *left_out; i++)
        others = text_of("%s|%s", others, left_out[i]);
    const struct ran ran = sh("%s $HOST_T/suites-emulated -j1 --filter '@(%s)/!(%s|!(%s))'",
                              settings, suites, others, tests);
    expect_status(ran, 0);
    const char *const passing = strstr(ran.err, "Passing: ");
    cr_expect(passing && strtol(passing + strlen("Passing: "), NULL, 10) >= at_least, "%s",
              ran.err);
}

#define HIDDEN "EMULATED_PRELOAD=$T/arm/hide_emulator.so"

Test(arm_scenarios, every_route_is_recorded)
{
    expect_to_pass("", "routes|events|cupti|samples|memory_plain|regions", "*", 80);
}

Test(arm_scenarios, stacks_equal_the_reference_unwinders_and_programs_are_unharmed)
{
    expect_to_pass("", "same_stacks|known_stacks|known_bugs|safe_*", "*", 30);
}

Test(arm_scenarios, kills_lose_nothing_and_threads_keep_their_order)
{
    expect_to_pass("", "kills|ring",
                   "every_call*|sixty_four*|nor_do*|records_of*|*parked*|*take_turns*", 9);
}

Test(arm_scenarios, lost_blocks_are_told_from_reachable_ones)
{
    expect_to_pass(HIDDEN, "reach", "a_global*|large_chunks*|pinned*|no_path*", 4);
}

Test(arm_scenarios, real_pythons_give_frames_tensors_and_holders)
{
    need_outside("arm/python/3.9/bin/python3", "Python 3.9 for Arm");
    need_outside("arm/python/3.14/bin/python3", "Python 3.14 for Arm");
    expect_to_pass(
        HIDDEN, "python_frames|python_tensors|python_holders",
        "@(*gil_released|*stack_depth|only_what*|a_module_is*|each_way*)_on_3_@(9|11|14)", 15);
}

Test(arm_scenarios, pages_of_64_kib_change_nothing)
{
    if (!strstr(sh("QEMU_PAGESIZE=65536 $T/arm/hazards describe_machine").out, " 65536\n"))
        skip_on_this_machine("a qemu that can change the size of pages");
    expect_to_pass("QEMU_PAGESIZE=65536 " HIDDEN, "kills|same_stacks|reach",
                   "*sigkill|through_alloca|on_threads_that*|large_chunks*|pinned*", 5);
}

/* Jetson Xavier and Graviton 2 have neither pointer authentication nor BTI. */
Test(arm_scenarios, nor_does_an_older_processor)
{
    expect_text(sh_ok("QEMU_CPU=cortex-a72 $T/arm/hazards describe_machine").out, "plain 4096\n");
    expect_to_pass("QEMU_CPU=cortex-a72", "same_stacks|events", "*", 15);
}
