#include "decoder/cli/launch/launch.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "decoder/base/table.h"
#include "decoder/cli/launch/library.h"
#include "decoder/cli/launch/signal_probe.h"
#include "decoder/cli/messages.h"
#include "decoder/replay/replay.h"
#include "trace/format/path.h"
#include "trace/format/system.h"

const char *gt_temporary_template(void)
{
    const char *const folder = getenv("TMPDIR");
    return gt_keepf("%s/gputrace-XXXXXX", folder && *folder == '/' ? folder : "/tmp");
}

/* `run -o page.html` is an easy slip, and the recorder would rename that file as an old trace. */
static void refuse_other_file(const char *path)
{
    struct stat file;
    if (!path || stat(path, &file) || !S_ISREG(file.st_mode) || !file.st_size ||
        !fnmatch("*.gtrace", path, 0))
        return;
    if (!gt_is_trace(path))
        gt_die("%s exists and is not a trace; -o names the trace, and --report the report", path);
}

void gt_launch_prepare(struct gt_launch *launch)
{
    refuse_other_file(launch->output);
    launch->library = gt_library_find();
    char *const list = gt_checked(strdup(gt_temporary_template()));
    const int fd = mkstemp(list);
    if (fd < 0)
        gt_die("cannot create %s: %s; set TMPDIR to a writable folder", list, strerror(errno));
    close(fd);
    launch->list_path = gt_keep(list, SIZE_MAX);
    free(list);
    /* The ranks of `mpirun gputrace run` are one run, so a launcher's name for it is kept. */
    launch->run_id = gt_run_name() ? NULL
                                   : gt_keepf("%s %" PRIu64, launch->list_path,
                                              gt_clock_read_ns(CLOCK_REALTIME));
}

/* Makes the pattern absolute, so that the traces land together even if a child changes folder. */
static const char *absolute_pattern(const char *pattern)
{
    struct stat file;
    const bool has_slash = pattern[strlen(pattern) - 1] == '/';
    if (has_slash || (!stat(pattern, &file) && S_ISDIR(file.st_mode)))
        pattern = gt_keepf("%s%s%s", pattern, has_slash ? "" : "/", GT_DEFAULT_OUTPUT);
    char *const folder = getcwd(NULL, 0);
    if (folder && *pattern != '/' && strncmp(pattern, "%q", 2) && !strchr(folder, '%'))
        pattern = gt_keepf("%s/%s", folder, pattern);
    free(folder);
    return pattern;
}

void gt_launch_exec(const struct gt_launch *launch, char **argv)
{
    if (launch->library) {
        gt_library_preload(launch->library);
        const char *const output = launch->output ? launch->output : getenv("GPUTRACE_OUTPUT");
        setenv("GPUTRACE_OUTPUT", absolute_pattern(output && *output ? output : GT_DEFAULT_OUTPUT),
               1);
        setenv("GPUTRACE_RUN_LIST", launch->list_path, 1);
        setenv("GPUTRACE_QUIET", "1", 1);
        if (launch->run_id)
            setenv("GPUTRACE_RUN_ID", launch->run_id, 1);
        if (launch->keep)
            setenv("GPUTRACE_KEEP", launch->keep, 1);
        if (launch->finds_holders)
            setenv("GPUTRACE_HOLDERS", "1", 1);
        if (launch->skips_children)
            setenv("GPUTRACE_ONLY_PID", gt_keepf("%d", getpid()), 1);
    }
    execvp(argv[0], argv);
    const int err = errno;
    gt_warn("cannot run %s: %s", argv[0], strerror(err));
    _exit(err == ENOENT ? 127 : 126);
}

/*
 * Finds the trace with this id. A later process may have taken its path, and renamed it with a
 * number. The numbered files of each path are read only once: `renamed` remembers them by their id,
 * and the path by its address.
 */
static const char *find_trace(const char *path, uint64_t id, struct gt_table *renamed)
{
    uint64_t found;
    if (gt_trace_id(path, &found) && found == id)
        return path;
    for (unsigned number = 1; !gt_table_get(renamed, (uintptr_t)path); number++) {
        char *const name = gt_checked(gt_path_numbered(path, number));
        if (access(name, F_OK))
            *gt_table_slot(renamed, (uintptr_t)path) = renamed;
        else if (gt_trace_id(name, &found))
            *gt_table_slot(renamed, found) = (void *)gt_keep(name, SIZE_MAX);
        free(name);
    }
    return gt_table_get(renamed, id);
}

gt_texts gt_launch_finish(struct gt_launch *launch)
{
    gt_texts traces = { 0 };
    struct gt_table renamed = { 0 };
    FILE *const list = fopen(launch->list_path, "re");
    launch->lacks_a_trace = !list;
    char *entry = NULL, *path;
    size_t capacity = 0;
    /* Each process that used CUDA has added its trace's id in hex, a space, the path and a NUL. */
    while (list && getdelim(&entry, &capacity, '\0', list) > 0) {
        const uint64_t id = strtoull(entry, &path, 16);
        const char *const trace =
            *path == ' ' ? find_trace(gt_keep(path + 1, SIZE_MAX), id, &renamed) : NULL;
        if (trace)
            GT_PUSH(&traces, trace);
        launch->lacks_a_trace |= !trace;
    }
    free(entry);
    gt_table_clear(&renamed, NULL);
    if (list)
        fclose(list);
    unlink(launch->list_path);
    return traces;
}

void gt_launch_judge(const struct gt_launch *launch, const gt_texts *traces,
                     const struct gt_policy *policy, struct gt_report *report)
{
    const bool is_all_read = gt_report_build(report, policy, traces);
    if (launch->lacks_a_trace && !traces->count)
        report->gaps.count = 0; /* "no process used CUDA" would be untrue */
    if (!is_all_read || launch->lacks_a_trace)
        gt_report_add_gap(report, "a process used CUDA but left no readable trace");
}

/* Whether the child has had this signal already, as a member of our process group. */
static bool has_reached(pid_t child, const siginfo_t *received, struct gt_signal_probe *probe)
{
    /* Always ask the probe, or the signal would stay pending there and spoil a later answer. */
    if (gt_signal_went_to_group(probe, received) && getpgid(child) == getpgrp())
        return true;
    /* The terminal sends Ctrl-C and the like to a whole group, so the child has its own copy. */
    return received->si_code == SI_KERNEL && received->si_signo != SIGHUP &&
           received->si_signo != SIGALRM;
}

int gt_launch_supervise(const struct gt_launch *launch, char **argv)
{
    static const int passed_on[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                     SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH };
    sigset_t awaited, original;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < GT_COUNT_OF(passed_on); i++)
        sigaddset(&awaited, passed_on[i]);
    sigprocmask(SIG_BLOCK, &awaited, &original);
    const sighandler_t on_child = signal(SIGCHLD, SIG_DFL); /* ignoring it would lose the status */

    const pid_t child = fork();
    if (child < 0)
        gt_die("cannot start %s: %s", argv[0], strerror(errno));
    if (!child) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &original, NULL);
        gt_launch_exec(launch, argv);
    }
    /* The probe starts after the child, so any group signal that it gets reached the child too. */
    struct gt_signal_probe probe = gt_signal_probe_start(argv);
    int child_status = -1;
    while (child_status < 0) {
        siginfo_t info;
        const int received = sigwaitinfo(&awaited, &info);
        if (received > 0 && received != SIGCHLD && !has_reached(child, &info, &probe))
            kill(child, received);
        /* If we are a container's first process, we inherit every orphan and must reap it. */
        int status;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            child_status = ended == child ? status : child_status;
    }
    gt_signal_probe_stop(&probe);
    /* Discard pending signals, so that one which ended the child does not end the report too. */
    while (sigtimedwait(&awaited, NULL, &(struct timespec){ 0 }) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &original, NULL);
    return child_status;
}

void gt_exit_like(int status)
{
    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));
    fflush(NULL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 }); /* our core file would replace the program's */
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    exit(128 + WTERMSIG(status)); /* a container's first process cannot signal itself */
}
