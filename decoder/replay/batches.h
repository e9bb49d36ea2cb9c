/* batches: reads a trace on a second thread, so that unpacking and replaying overlap. */
#pragma once

#include "decoder/base/base.h"
#include "trace/read/reader.h"

#define GT_BATCH_ITEMS 1024
#define GT_LOOK_AHEAD 8UL

/*
 * A run of items, with copies of the events and records that they point to. An item's event is at
 * the item's own index. The arrays have spare entries, so that a loop can prefetch up to
 * 3 * GT_LOOK_AHEAD entries ahead without checking for the end.
 */
struct gt_batch {
    _Alignas(64) struct gt_event events[GT_BATCH_ITEMS + 3 * GT_LOOK_AHEAD];
    struct gt_item items[GT_BATCH_ITEMS + 3 * GT_LOOK_AHEAD];
    size_t count, records_bytes;
    _Alignas(8) char records[4 * GT_MAX_RECORD_BYTES];
    int percent_read;
};

/*
 * Calls `take` for each batch, on the calling thread. Returns false, having read nothing, if the
 * second thread cannot be started.
 */
bool gt_read_in_batches(struct gt_reader *reader,
                        void (*take)(void *context, const struct gt_batch *batch), void *context);

int gt_percent_read(const struct gt_reader *reader);
