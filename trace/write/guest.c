#include "trace/write/guest.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "trace/write/fork.h"

static struct stat original_stderr;
static bool stderr_remembered;
static atomic_uint own_threads;
static __thread struct {
    unsigned depth;
    sigset_t mask;
} deferral;

void gt_shield_raise(struct gt_shield *shield)
{
    shield->saved_errno = errno;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shield->cancel_state);
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &shield->mask);
    sigpending(&shield->pending);
}

void gt_shield_lower(const struct gt_shield *shield)
{
    static const int provoked[] = { SIGPIPE, SIGXFSZ };
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < sizeof provoked / sizeof *provoked; i++) {
        if (!sigismember(&pending, provoked[i]) || sigismember(&shield->pending, provoked[i]))
            continue;
        sigset_t one;
        sigemptyset(&one);
        sigaddset(&one, provoked[i]);
        sigtimedwait(&one, NULL, &(struct timespec){ 0 });
    }
    pthread_sigmask(SIG_SETMASK, &shield->mask, NULL);
    pthread_setcancelstate(shield->cancel_state, NULL);
    errno = shield->saved_errno;
}

void gt_guest_remember_stderr(void)
{
    fstat(STDERR_FILENO, &original_stderr);
    stderr_remembered = true;
}

static bool stderr_is_original(void)
{
    struct stat now;
    return !stderr_remembered ||
           (!fstat(STDERR_FILENO, &now) && now.st_dev == original_stderr.st_dev &&
            now.st_ino == original_stderr.st_ino);
}

void gt_say(const char *format, ...)
{
    struct gt_shield shield;
    gt_shield_raise(&shield);
    char line[1024] = "gputrace: ";
    const size_t prefix = sizeof "gputrace:";
    va_list args;
    va_start(args, format);
    size_t length = prefix + (size_t)vsnprintf(line + prefix, sizeof line - prefix, format, args);
    va_end(args);
    if (length >= sizeof line)
        length = sizeof line - 1;
    line[length] = '\n';
    if (stderr_is_original())
        (void)!write(STDERR_FILENO, line, length + 1);
    gt_shield_lower(&shield);
}

static void *thread_main(void *run)
{
    ((void (*)(void))run)();
    atomic_fetch_sub(&own_threads, 1);
    return NULL;
}

int gt_guest_start_thread(const char *name, void (*run)(void))
{
    struct gt_shield shield;
    gt_shield_raise(&shield); /* the new thread inherits the full mask */
    pthread_t thread;
    const int err = pthread_create(&thread, NULL, thread_main, (void *)run);
    if (!err) {
        atomic_fetch_add(&own_threads, 1);
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    gt_shield_lower(&shield);
    return -err;
}

bool gt_guest_is_alone(void)
{
    /*
     * Neither test opens a descriptor. /proc/self/exe cannot be read once the main thread has
     * ended. /proc/self/task has two links of its own, one for that ended thread, and one for each
     * thread that is still running.
     */
    char target;
    struct stat tasks;
    return readlink("/proc/self/exe", &target, 1) < 0 && errno == ENOENT &&
           !stat("/proc/self/task", &tasks) && tasks.st_nlink <= 3 + atomic_load(&own_threads);
}

void gt_wait_on(_Atomic unsigned *word, unsigned seen, unsigned milliseconds)
{
    const struct timespec limit = { milliseconds / 1000, milliseconds % 1000 * 1000000L };
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, &limit, NULL, 0);
}

void gt_wake(_Atomic unsigned *word)
{
    atomic_fetch_add(word, 1);
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

void gt_wake_all(_Atomic unsigned *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

/* The mask is changed first and restored last, so a handler that calls these finds the depth 0. */
void gt_signals_defer(void)
{
    if (!deferral.depth) {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &deferral.mask);
    }
    deferral.depth++;
}

void gt_signals_resume(void)
{
    if (!--deferral.depth)
        pthread_sigmask(SIG_SETMASK, &deferral.mask, NULL);
}

static void reset_in_child(void)
{
    atomic_store(&own_threads, 0);
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
