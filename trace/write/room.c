#include "trace/write/room.h"

#include <errno.h>

#include "trace/write/fork.h"
#include "trace/write/guest.h"

/* Threads wait before the live file is full, which leaves room there for records that cannot. */
#define MAX_UNPACKED_BUFFERS (GT_LIVE_BUFFERS - GT_LIVE_BUFFERS / 8)
/* Memory events leave this many buffers for definitions and other vital items. */
#define VITAL_BUFFERS 1024

static struct {
    _Atomic int waiter_count;
    _Atomic unsigned announcements;
    atomic_bool is_wanted, has_said;
    _Atomic uint64_t dropped[GT_LOSS_COUNTS], reported_count;
} self;

void gt_writer_count_dropped(enum gt_priority priority)
{
    const int field = priority == GT_PRIORITY_DETAIL ? GT_LOSS_DETAIL : GT_LOSS_MEMORY;
    self.dropped[field]++;
    if (gt_pool.live)
        gt_pool.live->header.dropped[field]++;
}

/* A buffer is left for each thread that waits, or those that are running would take them all. */
uint32_t gt_room_try(void)
{
    return gt_pool_take(MAX_UNPACKED_BUFFERS - self.waiter_count, VITAL_BUFFERS);
}

uint32_t gt_room_overdraw(void)
{
    const uint32_t number = gt_pool_take(GT_ALL_BUFFERS, 0);
    if (number == GT_NO_BUFFER)
        gt_writer_give_up(ENOBUFS);
    return number;
}

static void drop_below(enum gt_priority priority)
{
    int least = gt_writer.least_priority;
    while (least < (int)priority &&
           !atomic_compare_exchange_weak(&gt_writer.least_priority, &least, (int)priority)) {
    }
    gt_wake_all(&self.announcements);
}

static uint32_t wait_for_packer(void)
{
    uint32_t number = GT_NO_BUFFER;
    self.waiter_count++;
    const unsigned first_seen = self.announcements;
    for (struct gt_wait wait = { 0 }; gt_writer_is_on();) {
        /* The buffers that were left for earlier waiters are not ours until the packer frees more.
         */
        const unsigned seen = self.announcements;
        if (seen != first_seen)
            number = gt_pool_take(MAX_UNPACKED_BUFFERS, VITAL_BUFFERS);
        if (number != GT_NO_BUFFER || gt_writer_drops(GT_PRIORITY_DETAIL))
            break;
        if (!atomic_exchange(&self.is_wanted, true))
            gt_wake(&gt_pool.wakeups);
        if (!gt_writer_pack_if_alone() && !gt_wait_a_turn(&wait, &self.announcements, seen)) {
            drop_below(GT_PRIORITY_MEMORY);
            break;
        }
    }
    self.waiter_count--;
    return number;
}

static uint32_t take_for(enum gt_priority priority)
{
    uint32_t number = gt_room_try();
    if (number == GT_NO_BUFFER && !gt_writer_drops(GT_PRIORITY_DETAIL))
        number = wait_for_packer();
    if (number != GT_NO_BUFFER || priority == GT_PRIORITY_DETAIL || !gt_writer_is_on())
        return number;
    if (priority == GT_PRIORITY_VITAL)
        return gt_room_overdraw();
    if ((number = gt_pool_take(GT_ALL_BUFFERS, VITAL_BUFFERS)) == GT_NO_BUFFER)
        drop_below(GT_PRIORITY_VITAL);
    return number;
}

uint32_t gt_room_wait_for(enum gt_priority priority)
{
    if (!gt_writer_is_on())
        return GT_NO_BUFFER;
    const uint32_t number = gt_writer_drops(priority) ? GT_NO_BUFFER : take_for(priority);
    if (number == GT_NO_BUFFER && gt_writer_is_on())
        gt_writer_count_dropped(priority);
    return number;
}

bool gt_room_is_wanted(void)
{
    return atomic_exchange(&self.is_wanted, false);
}

void gt_room_announce(void)
{
    if (gt_writer_drops(GT_PRIORITY_DETAIL))
        gt_writer.least_priority = GT_PRIORITY_DETAIL;
    /* The change comes first, so that a thread that is about to wait does not sleep through it. */
    self.announcements++;
    if (self.waiter_count)
        gt_wake_all(&self.announcements);
}

void gt_room_report_losses(void)
{
    const uint64_t counts[GT_LOSS_COUNTS] = { self.dropped[GT_LOSS_MEMORY],
                                              self.dropped[GT_LOSS_DETAIL] };
    const uint64_t total = counts[GT_LOSS_MEMORY] + counts[GT_LOSS_DETAIL];
    if (atomic_exchange(&self.reported_count, total) == total)
        return;
    gt_writer_put_record(GT_REC_LOSS, counts, GT_LOSS_COUNTS, NULL, 0);
    if (counts[GT_LOSS_MEMORY] && !atomic_exchange(&self.has_said, true))
        gt_say("the trace could not be written fast enough, so memory events were dropped rather "
               "than hold up the program; the report will say how many");
}

static void reset_in_child(void)
{
    memset(&self, 0, sizeof self);
    gt_writer.least_priority = GT_PRIORITY_DETAIL;
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
