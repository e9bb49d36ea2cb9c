/* output_internal: what output.c shares with roll.c. */
#pragma once

#include <sys/uio.h>

#include "trace/write/output.h"

/* Another thread may be closing every descriptor at this very moment, so EBADF is tried again. */
#define GT_DESCRIPTOR_TRIES 100

void gt_output_lock(struct gt_output *output);
bool gt_output_lock_briefly(struct gt_output *output); /* it gives up after about a second */
void gt_output_unlock(struct gt_output *output);

/* Takes over a new descriptor as that of the output's file. */
void gt_output_adopt(struct gt_output *output, int fd);

/* Call these two while holding the lock. The first makes sure that output->fd is still our file. */
int gt_output_recover_descriptor(struct gt_output *output);
int gt_output_append_locked(struct gt_output *output, const struct iovec *parts, size_t count);
