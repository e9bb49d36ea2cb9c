#include "trace/write/leases.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "trace/write/fork.h"

#define LEASES 32

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each has its own cache line */
static struct lease {
    _Alignas(64) _Atomic pid_t tid; /* 0 if it is free */
    struct gt_buffer *_Atomic buffer;
    _Atomic uint64_t first_position;
} leases[LEASES];

static _Atomic int taken_count;
static __thread struct lease *own;

bool gt_lease_is_held(bool may_take)
{
    if (own || !may_take || taken_count >= LEASES)
        return own;
    const pid_t tid = (pid_t)syscall(SYS_gettid);
    for (struct lease *lease = leases; !own && lease < leases + LEASES; lease++) {
        if (atomic_compare_exchange_strong(&lease->tid, &(pid_t){ 0 }, tid))
            own = lease;
    }
    taken_count += !!own;
    return own;
}

void gt_lease_cover(struct gt_cursor cursor)
{
    atomic_store_explicit(&own->first_position, gt_buffer_position(cursor.state),
                          memory_order_release);
    atomic_store_explicit(&own->buffer, cursor.buffer, memory_order_release);
}

void gt_leases_reclaim(void)
{
    for (struct lease *lease = leases; lease < leases + LEASES; lease++) {
        if (!lease->tid || !syscall(SYS_tgkill, getpid(), lease->tid, 0) || errno != ESRCH)
            continue;
        /* If the buffer has been emptied since, it is another thread's. */
        struct gt_buffer *const buffer = atomic_exchange(&lease->buffer, NULL);
        if (buffer && gt_buffer_position(buffer->state) - lease->first_position <= GT_BUFFER_SLOTS)
            buffer->state &= ~(uint64_t)GT_BUFFER_BUSY;
        lease->tid = 0;
        taken_count--;
    }
}

static void reset_in_child(void)
{
    memset(leases, 0, sizeof leases);
    taken_count = 0;
    own = NULL;
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
