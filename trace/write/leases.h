/*
 * leases: lets a few busy threads keep their buffer from one event to the next, which saves each
 * event an atomic instruction.
 *
 * The packer cannot free such a buffer while its thread is idle, so there are only a few leases. A
 * thread has its lease for life, and the packer takes it back when it finds the thread gone.
 */
#pragma once

#include "trace/write/put.h"

/* Whether the calling thread has a lease. With may_take, it takes one if any is free. */
bool gt_lease_is_held(bool may_take);

/* Says which buffer the calling thread keeps from now on. */
void gt_lease_cover(struct gt_cursor cursor);

/* The packer calls this now and then. */
void gt_leases_reclaim(void);
