/* guest: input, output and threads of our own, done so that the traced program does not notice. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/*
 * Between raise and lower the thread cannot be cancelled and runs no signal handler, and a SIGPIPE
 * or SIGXFSZ that it causes is discarded. Lowering restores errno.
 */
struct gt_shield {
    sigset_t mask, pending;
    int cancel_state, saved_errno;
};
void gt_shield_raise(struct gt_shield *shield);
void gt_shield_lower(const struct gt_shield *shield);

/* Call it at start-up. If the program later replaces descriptor 2, gt_say stays silent. */
void gt_guest_remember_stderr(void);

/* Prints one line on stderr, after "gputrace: ". */
void gt_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Starts a detached thread that no signal is delivered to. Returns 0 or a negative errno. */
int gt_guest_start_thread(const char *name, void (*run)(void));

/*
 * Whether only our threads are left, as after pthread_exit in main. They must then return, or the
 * process would never end.
 */
bool gt_guest_is_alone(void);

/* Sleeps until *word is no longer `seen`, or the time is up. */
void gt_wait_on(_Atomic unsigned *word, unsigned seen, unsigned milliseconds);
void gt_wake(_Atomic unsigned *word);
void gt_wake_all(_Atomic unsigned *word); /* it leaves *word as it is */

/*
 * Between these two, which may nest, the thread runs no signal handler. A handler may sleep or
 * never return, and other threads would then wait for whatever this one holds.
 */
void gt_signals_defer(void);
void gt_signals_resume(void);

/* Take a mutex with these, if other threads wait for it without a limit. */
static inline void gt_lock(pthread_mutex_t *lock)
{
    gt_signals_defer();
    pthread_mutex_lock(lock);
}

static inline void gt_unlock(pthread_mutex_t *lock)
{
    pthread_mutex_unlock(lock);
    gt_signals_resume();
}
