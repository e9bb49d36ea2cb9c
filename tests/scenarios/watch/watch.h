/* watch: starts processes that outlive one command, and waits for what they should lead to. */
#pragma once

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "tests/support/support.h"

#define SERVICE_SOURCE "tests/scenarios/watch/programs/service.c"
#define BASE_BYTES ((256 + 90) * MIB) /* the weights and the tables */
#define PATIENCE_SECONDS 90

/* Runs "[VAR=value...] program [arguments]" in the background, until the test ends. */
static inline pid_t start(const char *command)
{
    enter_test_folder();
    const pid_t child = fork();
    if (!child) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        closefrom(STDERR_FILENO + 1);
        execlp("bash", "bash", "-c", text_of("exec env %s", command), NULL);
        _exit(127);
    }
    return child;
}

/* Repeats the command until its output has `wanted`, and returns that output. */
static inline const char *await_text(const char *command, const char *wanted)
{
    for (const time_t end = time(NULL) + PATIENCE_SECONDS;; usleep(100000)) {
        const struct ran ran = sh("%s", command);
        if (strstr(ran.out, wanted))
            return ran.out;
        cr_assert_lt(time(NULL), end, "no \"%s\" from %s:\n%s%s", wanted, command, ran.out,
                     ran.err);
    }
}

/* It writes traces/RANK.gtrace, on a device of 8 GiB. `settings` are variables, or empty. */
static inline pid_t start_rank(int rank, const char *settings, const char *arguments)
{
    sh_ok("mkdir -p traces");
    return start(text_of("RANK=%d SIM_DEVICE_BYTES=$((8 << 30)) GPUTRACE_OUTPUT=traces/%d.gtrace "
                         "LD_PRELOAD=$LIB %s $T/watch/service %s >%d.log 2>&1",
                         rank, rank, settings, arguments, rank));
}

/* Returns once the rank has served its requests, and its trace has them all. */
static inline pid_t start_idle_rank(int rank, int requests, long long keep_bytes)
{
    const pid_t pid = start_rank(rank, "", text_of("%d %lld 1000", requests, keep_bytes));
    await_text(text_of("cat %d.log", rank), "idle");
    await_text(
        text_of("gputrace metrics traces/%d.gtrace | grep -E '^gputrace_(alloc|held)'", rank),
        text_of("device=\"0\"} %lld\n", BASE_BYTES + requests * keep_bytes));
    return pid;
}

static inline const char *leak_site(void)
{
    return text_of("service.c:%d)", line_of(SERVICE_SOURCE, "the leak"));
}

/* Starts `gputrace metrics --listen 0`, which logs to exporter.log. Returns its host and port. */
static inline const char *start_exporter(const char *arguments, pid_t *pid)
{
    *pid = start(text_of("gputrace metrics --listen 0 %s 2>exporter.log", arguments));
    const char *const address = strstr(await_text("cat exporter.log", "/metrics\n"), "//") + 2;
    return strndup(address, strcspn(address, "/"));
}
