#include "trace/write/patience.h"

#include <errno.h>
#include <time.h>

#include "trace/format/system.h"
#include "trace/write/guest.h"

#define TURN_MS 50

__thread unsigned gt_patience_left;

struct turn {
    unsigned *left, milliseconds;
    uint64_t start_ns;
};

static bool begin_turn(struct gt_wait *wait, struct turn *turn)
{
    if (!wait->left)
        wait->left = GT_PATIENCE_MS * 1000 + 1;
    turn->left = gt_patience_left ? &gt_patience_left : &wait->left;
    turn->milliseconds = *turn->left / 1000 < TURN_MS ? *turn->left / 1000 : TURN_MS;
    turn->start_ns = gt_clock_read_ns(CLOCK_MONOTONIC);
    return turn->milliseconds;
}

/* A turn counts as two at most, so that a pause by SIGSTOP does not use the allowance up. */
static void end_turn(const struct turn *turn)
{
    uint64_t spent_us = (gt_clock_read_ns(CLOCK_MONOTONIC) - turn->start_ns) / 1000;
    if (spent_us > 2000ULL * TURN_MS)
        spent_us = 2000ULL * TURN_MS;
    *turn->left = spent_us < *turn->left ? *turn->left - (unsigned)spent_us : 1;
}

bool gt_wait_a_turn(struct gt_wait *wait, _Atomic unsigned *word, unsigned seen)
{
    struct turn turn;
    if (!begin_turn(wait, &turn))
        return false;
    const int saved_errno = errno;
    gt_wait_on(word, seen, turn.milliseconds);
    errno = saved_errno;
    end_turn(&turn);
    return true;
}

static struct timespec deadline_of(const struct turn *turn)
{
    const uint64_t ns = gt_clock_read_ns(CLOCK_REALTIME) + turn->milliseconds * 1000000ULL;
    return (struct timespec){ (time_t)(ns / 1000000000), (long)(ns % 1000000000) };
}

bool gt_lock_briefly(pthread_mutex_t *lock)
{
    int err = pthread_mutex_trylock(lock);
    struct gt_wait wait = { 0 };
    for (struct turn turn; (err == EBUSY || err == ETIMEDOUT) && begin_turn(&wait, &turn);
         end_turn(&turn)) {
        const struct timespec deadline = deadline_of(&turn);
        err = pthread_mutex_timedlock(lock, &deadline);
    }
    return !err;
}

bool gt_read_lock_briefly(pthread_rwlock_t *lock)
{
    int err = pthread_rwlock_tryrdlock(lock);
    struct gt_wait wait = { 0 };
    for (struct turn turn; (err == EBUSY || err == ETIMEDOUT) && begin_turn(&wait, &turn);
         end_turn(&turn)) {
        const struct timespec deadline = deadline_of(&turn);
        err = pthread_rwlock_timedrdlock(lock, &deadline);
    }
    return !err;
}
