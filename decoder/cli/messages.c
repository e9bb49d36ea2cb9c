#include "decoder/cli/messages.h"

#include <unistd.h>

#include "decoder/base/session.h"
#include "decoder/base/text.h"
#include "trace/format/system.h"

#define PROGRESS_AFTER_NS 500000000U

static void print_warning(void *context, const char *message)
{
    (void)context;
    fprintf(stderr, "gputrace: %s\n", gt_printable(message));
}

/* On a terminal, a line shows how far a trace has been read, once that has taken half a second. */
static void show_progress(void *context, const char *path, int percent)
{
    (void)context;
    static uint64_t next_ns;
    static bool is_shown;
    const uint64_t now_ns = gt_clock_read_ns(CLOCK_MONOTONIC);
    if (percent == GT_PROGRESS_DONE) {
        if (is_shown)
            fputs("\r\033[K", stderr);
        is_shown = false;
        next_ns = 0;
    } else if (!next_ns) {
        next_ns = now_ns + PROGRESS_AFTER_NS;
    } else if (now_ns >= next_ns && isatty(STDERR_FILENO)) {
        fprintf(stderr, "\rreading %s: %d%%\033[K", gt_printable(basename(path)), percent);
        is_shown = true;
        next_ns = now_ns + PROGRESS_AFTER_NS / 4;
    }
}

static _Noreturn void exit_for_lack_of_memory(void *context)
{
    (void)context;
    fputs("gputrace: out of memory\n", stderr);
    exit(GT_EXIT_USAGE);
}

struct gt_session *gt_start_session(void)
{
    const struct gt_handlers handlers = { .warn = print_warning,
                                          .progress = show_progress,
                                          .out_of_memory = exit_for_lack_of_memory };
    struct gt_session *const session = gt_session_create(&handlers);
    if (!session)
        exit_for_lack_of_memory(NULL);
    return gt_session_enter(session);
}

void gt_die(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_warning(NULL, gt_vkeepf(format, args));
    va_end(args);
    exit(GT_EXIT_USAGE);
}

enum gt_exit gt_verdict_exit(enum gt_verdict verdict)
{
    return (enum gt_exit[]){ GT_EXIT_CLEAN, GT_EXIT_FAILED, GT_EXIT_INCONCLUSIVE }[verdict];
}
