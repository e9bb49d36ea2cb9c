/*
 * pool: the buffers that threads write their items to. Nothing here locks or waits.
 *
 * The live file's buffers are given out first. The spare ones are in the process's own memory, and
 * are used only while there is no live file or the packer is held up.
 */
#pragma once

#include "trace/format/merge.h"

#define GT_NO_BUFFER UINT32_MAX

/* The packer is woken each time this many buffers have been taken. */
#define GT_WAKE_BUFFERS (GT_LIVE_BUFFERS / 4)

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the counters have a cache line */
struct gt_pool {
    struct gt_live_file *_Atomic live; /* NULL while there is none */
    struct gt_buffer *spare;
    _Atomic unsigned wakeups; /* the packer sleeps on it */
    _Alignas(128) _Atomic uint64_t taken_count, freed_count;
    _Atomic uint32_t held_count; /* packed, but not free: a thread is stopped in them */
    _Atomic uint64_t is_taken[GT_ALL_BUFFERS / 64];
};
extern struct gt_pool gt_pool;

/*
 * A reader of the live file copies it with plain loads, and checks the header afterwards. Call this
 * before overwriting what it may be copying. ThreadSanitizer sees no such reader, and rejects
 * fences.
 */
static inline void gt_fence_for_readers(void)
{
#ifndef __SANITIZE_THREAD__
    atomic_thread_fence(memory_order_release);
#endif
}

bool gt_pool_create(void);
void gt_pool_add_live_file(struct gt_live_file *live);
void gt_pool_destroy(void);

static inline struct gt_buffer *gt_pool_buffer(uint32_t number)
{
    struct gt_live_file *const live = gt_pool.live;
    return gt_buffer_numbered(live ? live->buffers : NULL, gt_pool.spare, number);
}

/*
 * Takes an empty buffer and returns its number. It returns GT_NO_BUFFER if max_unpacked are waiting
 * for the packer already, or if fewer than min_left would be left.
 */
uint32_t gt_pool_take(int64_t max_unpacked, int64_t min_left);

/* The buffer must be empty, and no thread may be able to enter it. */
void gt_pool_free(uint32_t number);

/* Whether a spare buffer is in use. This also brings the live file's flag up to date. */
bool gt_pool_check_spill(void);

/* The lowest number from `number` up that is taken, or GT_NO_BUFFER. */
uint32_t gt_pool_next_taken(uint32_t number);
