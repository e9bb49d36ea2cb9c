/* That a stack which the recorder has seen before is not walked again. Walks are counted. */
#include "tests/support/support.h"

TestSuite(known_stacks, .timeout = 120);

static void expect_one_walk(const char *scenario)
{
    const struct ran ran =
        traced("LD_LIBRARY_PATH=$SIM/fast GPUTRACE_CUPTI=off $T/safety/known_stacks %s", scenario);
    expect_status(ran, 0);
    expect_text(ran.out, "first 1, later 0\n");
}

Test(known_stacks, are_not_walked_again_after_a_thousand_unloads)
{
    expect_one_walk("after_unloads $T/safety/plugin_a.so");
}

Test(known_stacks, are_not_walked_again_after_more_stacks_than_there_is_room_for)
{
    expect_one_walk("after_too_many_stacks");
}

Test(known_stacks, are_not_walked_again_on_a_fiber)
{
    expect_one_walk("fiber_on_the_heap");
    expect_one_walk("fiber_inside_the_thread_stack");
}
