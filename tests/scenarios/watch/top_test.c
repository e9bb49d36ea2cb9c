#include "tests/scenarios/watch/watch.h"

#define TMUX "tmux -S tmux.socket -u -f /dev/null "
#define SCREEN TMUX "capture-pane -p"

TestSuite(top, .timeout = 180);

static void close_terminal(void)
{
    sh(TMUX "kill-server");
}

/* The shell outlives `top`, and shows its status. */
static void open_terminal(const char *settings, const char *arguments)
{
    enter_test_folder();
    atexit(close_terminal);
    sh_ok(TMUX
          "new-session -d -x 120 -y 24 \"PATH='$PATH' LC_ALL=C.UTF-8 %s timeout --foreground 170 "
          "gputrace top %s; echo status \\$?; sleep 60\"",
          settings, arguments);
}

static const char *after_keys(const char *keys, const char *wanted)
{
    sh_ok(TMUX "send-keys %s", keys);
    return await_text(SCREEN, wanted);
}

static bool comes_before(const char *text, const char *first, const char *second)
{
    return strstr(text, first) && strstr(strstr(text, first), second);
}

Test(top, once_leads_with_the_process_that_will_fill_its_gpu)
{
    start_idle_rank(0, 300, 0);
    const pid_t leaker = start_idle_rank(1, 300, MIB);
    const char *const text = sh_ok("gputrace top --once --rows 2 traces").out;
    expect_contains(text, "gputrace top: 2 processes running\nrank 1 on ");
    expect_contains(text, " fills GPU 0 in ");
    expect_contains(text, text_of("    1 %7d  646.0 MiB        0 B", leaker));
    expect_contains(text, "growing: remember (");
    expect_contains(text, leak_site());
    expect_contains(text, "and 90.0 MiB in 12 more");
    expect_contains(text, "[pinned]");
    cr_expect(comes_before(text, "\n\nrank 1 on", "\n\nrank 0 on"), "%s", text);
    expect_contains(sh_ok("gputrace top --by category traces | cat").out, "(not tensors)");
}

Test(top, with_no_argument_it_finds_running_traces_and_no_others)
{
    const pid_t running = start_idle_rank(0, 1, 0), killed = start_idle_rank(1, 1, 0);
    kill(killed, SIGKILL);
    await_text("gputrace top --once traces", "service: killed");
    const char *const text = sh_ok("cd / && gputrace top --once").out;
    expect_contains(text, text_of(" %d  346.0 MiB", running));
    expect_lacks(text, text_of(" %d  ", killed));
}

Test(top, keys_choose_sort_switch_and_open_a_stack)
{
    const pid_t healthy = start_idle_rank(0, 300, 0), leaker = start_idle_rank(1, 300, 64 * KIB);
    const char *const first = text_of(" %d  ", healthy), *const second = text_of(" %d  ", leaker);
    open_terminal("", "traces");
    const char *screen = await_text(SCREEN, "growing: remember");
    expect_contains(screen, text_of(">    1 %7d", leaker));
    cr_expect(comes_before(screen, first, second), "%s", screen);
    expect_contains(screen, "\\x1b[2J\xef\xbf\xbd\xe8\xa1\xa8.c:1)");

    screen = after_keys("s s", "sort (growth)");
    cr_expect(comes_before(screen, second, first), "%s", screen);
    screen = after_keys("Enter Enter", "fastest-growing stack");
    cr_expect(comes_before(screen, "  answer (", "  main ("), "%s", screen);
    after_keys("Escape", "Enter stack");
    expect_contains(after_keys("Down Enter", "largest stack"), "256.0 MiB in 1 block: load_model");
    after_keys("c", "CATEGORY");
    after_keys("m", "MODULE");
    screen = after_keys("l Left Down", text_of(">    0 %7d", healthy));
    expect_lacks(screen, "growing:");
    after_keys("q", "status 0");
}

Test(top, it_copes_with_any_size)
{
    start_idle_rank(0, 300, MIB);
    open_terminal("", "traces");
    await_text(SCREEN, "CACHED");
    sh_ok(TMUX "resize-window -x 40 -y 10");
    const char *const screen = await_text(SCREEN, "PID       HELD   FULL IN  PROGRAM");
    expect_contains(screen, "646.0 MiB");
    expect_contains(screen, "q quit");
    sh_ok("for size in '1 1' '5 2' '20 3' '200 5' '3 60'; do set -- $size\n" TMUX
          "resize-window -x $1 -y $2; " TMUX "send-keys Enter End Enter End Left Home Left\n"
          "sleep 0.1; done\n" TMUX "resize-window -x 100 -y 30");
    await_text(SCREEN, "CACHED");
    after_keys("q", "status 0");
}

Test(top, processes_come_and_go)
{
    sh_ok("mkdir traces");
    open_terminal("", "traces");
    await_text(SCREEN, "no traced process is running");
    const pid_t pid = start_idle_rank(0, 1, 0);
    await_text(SCREEN, "load_model");
    after_keys("Enter Enter", "largest stack");
    kill(pid, SIGKILL);
    await_text(SCREEN, "service: killed");
    start_rank(1, "", "0 $((64 << 20))");
    await_text(SCREEN, "service: ran out of memory at remember");
    after_keys("End", "gputrace summary traces/1.gtrace");
    start_idle_rank(2, 1, 0);
    await_text(SCREEN, "1 process running, 2 ended");
    sh_ok("rm traces/2.gtrace");
    await_text(SCREEN, "traces/2.gtrace: the trace was moved or deleted");
}

Test(top, there_is_colour_unless_no_color_is_set)
{
    start_idle_rank(0, 300, MIB);
    open_terminal("NO_COLOR=", "traces");
    await_text(SCREEN, "growing:");
    expect_contains(sh_ok(SCREEN " -e").out, "\033[31m");
    sh_ok(TMUX
          "new-window \"PATH='$PATH' NO_COLOR=1 timeout --foreground 60 gputrace top traces\"");
    await_text(SCREEN, "growing:");
    expect_status(sh(SCREEN " -e | grep -P '\\x1b\\[3[0-8]'"), 1);
}

Test(top, a_terminal_that_cannot_be_drawn_on_is_explained)
{
    open_terminal("TERM=dumb", "");
    expect_contains(await_text(SCREEN, "status 2"), "set TERM, or use --once");
}
