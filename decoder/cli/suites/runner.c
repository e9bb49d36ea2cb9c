#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "decoder/base/text.h"
#include "decoder/cli/messages.h"
#include "decoder/cli/suites/suites.h"
#include "trace/format/system.h"

#define POLL_NS 20000000

const char *gt_scratch_create(void)
{
    char *const folder = gt_checked(strdup(gt_temporary_template()));
    if (!mkdtemp(folder))
        gt_die("cannot create %s: %s; set TMPDIR to a writable folder", folder, strerror(errno));
    const char *const kept = gt_keep(folder, SIZE_MAX);
    free(folder);
    return kept;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk)
{
    (void)file, (void)type, (void)walk;
    remove(path);
    return 0;
}

void gt_scratch_remove(const char *folder)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *gt_read_output(const char *path, size_t max_bytes)
{
    struct stat file = { 0 };
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return "";
    fstat(fd, &file);
    const size_t wanted = GT_MIN((size_t)file.st_size, max_bytes);
    char *const text = gt_checked(malloc(wanted + 1));
    const ssize_t length = pread(fd, text, wanted, file.st_size - (off_t)wanted);
    close(fd);
    for (ssize_t i = 0; i < length; i++)
        text[i] = (char)(text[i] ? text[i] : ' ');
    text[GT_MAX(length, 0)] = '\0';
    const char *const kept =
        gt_keepf("%s%s", wanted < (size_t)file.st_size ? "[earlier output left out]\n" : "", text);
    free(text);
    return kept;
}

pid_t gt_test_spawn(const struct gt_test_plan *plan, const struct gt_launch *launch,
                    const char *argument, const char *output_path)
{
    fflush(NULL);
    const pid_t pid = fork();
    if (pid < 0)
        gt_die("cannot start %s: %s", plan->command[0], strerror(errno));
    /* Parent and child both make this call, so the group exists whichever of them runs first. */
    setpgid(pid, 0);
    if (pid)
        return pid;

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    const int in = open("/dev/null", O_RDONLY | O_CLOEXEC);
    const int out = open(output_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (dup2(in, STDIN_FILENO) < 0 || dup2(out, STDOUT_FILENO) < 0 ||
        dup2(out, STDERR_FILENO) < 0 || (plan->working_folder && chdir(plan->working_folder)))
        _exit(126);
    gt_texts words = { 0 };
    const char *const sanitizer[] = { "compute-sanitizer", "--tool", plan->sanitizer_tool,
                                      "--error-exitcode", "1" };
    for (size_t i = 0; plan->sanitizer_tool && i < GT_COUNT_OF(sanitizer); i++)
        GT_PUSH(&words, sanitizer[i]);
    if (plan->sanitizer_tool && !strcmp(plan->sanitizer_tool, "memcheck")) {
        GT_PUSH(&words, "--leak-check");
        GT_PUSH(&words, "full");
    }
    for (char **word = plan->command; *word; word++)
        GT_PUSH(&words, *word);
    GT_PUSH(&words, argument);
    GT_PUSH(&words, NULL);
    gt_launch_exec(launch, (char **)words.items);
}

static void start(const struct gt_test_plan *plan, struct gt_unit *unit)
{
    unit->folder = gt_scratch_create();
    if (!plan->sanitizer_tool) {
        char *const name = gt_checked(strdup(unit->name));
        for (char *c = name; (c = strpbrk(c, "/%"));)
            *c = '_';
        unit->launch.output = gt_keepf(
            "%s/%.200s.%%p.gtrace", plan->trace_folder ? plan->trace_folder : unit->folder, name);
        free(name);
        unit->launch.finds_holders = plan->policy.reachable == GT_REACHABLE_PASSES;
        gt_launch_prepare(&unit->launch);
    }
    /* Linux limits an argument to 128 KiB, so a very long filter goes in a file. */
    const char *argument = gt_keepf("--gtest_filter=%s", unit->filter);
    FILE *const flags =
        strlen(argument) > 100000 ? fopen(gt_keepf("%s/flags", unit->folder), "we") : NULL;
    if (flags) {
        fprintf(flags, "%s\n", argument);
        fclose(flags);
        argument = gt_keepf("--gtest_flagfile=%s/flags", unit->folder);
    }
    setenv("TEST_PREMATURE_EXIT_FILE", gt_keepf("%s/" GT_UNFINISHED_FILE, unit->folder), 1);
    gt_gtest_output_request(plan, unit);
    gt_shard_request(unit->shard);
    unit->start_ns = gt_clock_read_ns(CLOCK_MONOTONIC);
    unit->pid = gt_test_spawn(plan, &unit->launch, argument, gt_keepf("%s/output", unit->folder));
}

/* Returns whether the unit's process has ended, or had to be killed. If so, it is judged. */
static bool collect(const struct gt_test_plan *plan, struct gt_unit *unit, bool must_end)
{
    unit->seconds = (double)(gt_clock_read_ns(CLOCK_MONOTONIC) - unit->start_ns) / 1e9;
    siginfo_t ended = { 0 };
    waitid(P_PID, (id_t)unit->pid, &ended, WEXITED | WNOHANG | WNOWAIT);
    const bool has_timed_out =
        !ended.si_pid && plan->timeout_seconds > 0 && unit->seconds > plan->timeout_seconds;
    if (!ended.si_pid && !has_timed_out && !must_end)
        return false;
    /* This also kills what it left running. Until it is reaped, its group's id cannot be reused. */
    kill(-unit->pid, SIGKILL);
    waitpid(unit->pid, &unit->status, 0);
    gt_unit_judge(plan, unit, has_timed_out);
    gt_gtest_output_collect(plan, unit);
    gt_scratch_remove(unit->folder);
    return true;
}

static void show_progress(const struct gt_test_plan *plan, const struct gt_unit *unit, size_t done,
                          size_t total, size_t failed)
{
    const struct gt_style style = gt_style_for(stderr);
    fprintf(stderr, "[%zu/%zu, %zu failed] %s%s%s %s (%.2f s%s)\n", done, total, failed,
            unit->outcome == GT_PASSED ? style.green : style.red, gt_outcome_word(unit->outcome),
            style.plain, gt_printable(unit->name), unit->seconds,
            unit->outcome == GT_PASSED && !unit->used_cuda ? ", no CUDA" : "");
    if (plan->is_verbose) {
        gt_print_lines(stderr, unit->output);
        fputs(unit->report, stderr);
    }
}

void gt_units_run(const struct gt_test_plan *plan, gt_units *units)
{
    sigset_t awaited, original;
    sigemptyset(&awaited);
    static const int signals[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP };
    for (size_t i = 0; i < GT_COUNT_OF(signals); i++)
        sigaddset(&awaited, signals[i]);
    sigprocmask(SIG_BLOCK, &awaited, &original);

    size_t started = 0, done = 0, failed = 0;
    GT_LIST(struct gt_unit *) running = { 0 };
    while (done < units->count) {
        for (; started < units->count && running.count < plan->jobs; started++) {
            start(plan, &units->items[started]);
            GT_PUSH(&running, &units->items[started]);
        }
        const int received = sigtimedwait(&awaited, NULL, &(struct timespec){ .tv_nsec = POLL_NS });
        const bool is_interrupted = received > 0 && received != SIGCHLD;
        size_t still_running = 0;
        GT_EACH(unit, &running) {
            if (!collect(plan, *unit, is_interrupted))
                running.items[still_running++] = *unit;
            else if (!is_interrupted)
                show_progress(plan, *unit, ++done, units->count,
                              failed += (*unit)->outcome != GT_PASSED);
        }
        running.count = still_running;
        if (is_interrupted) {
            sigprocmask(SIG_SETMASK, &original, NULL);
            gt_exit_like(W_EXITCODE(0, received));
        }
    }
    free(running.items);
    sigprocmask(SIG_SETMASK, &original, NULL);
}
