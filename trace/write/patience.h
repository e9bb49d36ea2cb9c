/*
 * patience: how long a thread of the program may wait for us.
 *
 * Each call that we hook has one allowance, from which all its waits are taken, so that they add up
 * to less than a second. A thread that never makes such a call has a whole allowance for each wait.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* It leaves a margin, since a thread that is woken may not run at once. */
#define GT_PATIENCE_MS 750

/* 1 more than the microseconds that are left, or 0 outside of the program's calls. */
extern __thread unsigned gt_patience_left;

/* Call it where the program enters the recorder. */
static inline void gt_patience_renew(void)
{
    gt_patience_left = GT_PATIENCE_MS * 1000 + 1;
}

/* Call it before work that is no part of a call, such as the flush at exit. */
static inline void gt_patience_end_call(void)
{
    gt_patience_left = 0;
}

/* One wait, which may take many turns. Start it as { 0 }. */
struct gt_wait {
    unsigned left;
};

/*
 * Sleeps for one turn, or until *word is no longer `seen`. Returns false, without sleeping, if the
 * allowance is used up.
 */
bool gt_wait_a_turn(struct gt_wait *wait, _Atomic unsigned *word, unsigned seen);

/* Gives up when the allowance is used up. Use it where the holder may be slow, or waiting for us.
 */
bool gt_lock_briefly(pthread_mutex_t *lock);
bool gt_read_lock_briefly(pthread_rwlock_t *lock);
