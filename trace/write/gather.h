/*
 * gather: makes chunks of the items in the pool's buffers, and then frees the buffers.
 *
 * It never waits for a thread. An item that is still being written is left for a later chunk, which
 * is safe because its call has not returned, so nothing can depend on it. One thread may call these
 * functions at a time. None of them calls malloc.
 */
#pragma once

#include "trace/write/pool.h"

struct gt_gathered {
    uint32_t slots;    /* 0 if there was nothing to pack */
    bool is_full;      /* more was ready than one chunk holds */
    const void *chunk; /* NULL if compression failed */
    size_t size_bytes;
};

bool gt_gather_create(void);
void gt_gather_destroy(void);

/* Fills in the header of a new live file, and adds its buffers to the pool. */
void gt_gather_adopt(struct gt_live_file *live, uint64_t trace_id);

/* Packs the oldest items, up to the tick `horizon`. Append the chunk, and then commit. */
struct gt_gathered gt_gather_chunk(uint64_t horizon, bool is_urgent);
void gt_gather_commit(void);

/* The seq of a release that was packed in flight, from its slot's state. Any thread may ask. */
uint64_t gt_gather_seq_of(uint64_t slot_state);
