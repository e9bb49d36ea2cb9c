/* `leaks --running-ok --full-within`, as cron or a health check runs it. */
#include "tests/scenarios/watch/watch.h"

#define CHECK "gputrace leaks --running-ok --full-within "

TestSuite(health, .timeout = 120);

Test(health, a_healthy_server_passes_only_with_running_ok)
{
    const pid_t pid = start_idle_rank(0, 300, 0);
    expect_status(sh("gputrace leaks traces"), 3);
    const struct ran ran = sh(CHECK "2h traces");
    expect_status(ran, 0);
    expect_contains(ran.out, "no leaks so far");
    expect_contains(ran.out, "still running");
    kill(pid, SIGKILL);
    await_text(CHECK "2h traces || echo status $?", "status 3");
}

Test(health, growth_fails_only_if_it_fills_the_device_in_time)
{
    start_idle_rank(0, 300, 0);
    start_idle_rank(1, 300, MIB);
    const struct ran ran = sh(CHECK "2h traces");
    expect_status(ran, 1);
    expect_contains(ran.out, "failed: memory is growing at 1 line");
    expect_contains(ran.out, ", and fills a device in ");
    expect_contains(ran.out, leak_site());

    const double seconds = json_number_value(
        at(sh_json(CHECK "2h --format json traces"), "findings.0.seconds_until_full"));
    expect_status(sh(CHECK "%.3fs traces", seconds * 1.05), 1);
    expect_status(sh(CHECK "%.3fs traces", seconds * 0.95), 0);
    expect_status(sh(CHECK "1ms --fail-on growth traces"), 1);
    expect_status(sh("gputrace leaks --running-ok traces"), 0);
    write_file("known.supp", "leak:remember\n");
    expect_status(sh(CHECK "2h --suppressions known.supp traces"), 0);
}

Test(health, a_time_that_is_not_one_is_refused)
{
    const struct ran ran = sh(CHECK "soon traces");
    expect_status(ran, 2);
    expect_contains(ran.err, "--full-within takes a time such as 90s or 10m, not 'soon'");
}
