#include "preload/sample/pools.h"

#include <stdlib.h>

#include "preload/intercept/driver.h"
#include "trace/write/fork.h"
#include "trace/write/guest.h"
#include "trace/write/writer.h"

struct pool {
    uint64_t handle;
    int device;
    struct pool *next;
};

/*
 * The list's lock is never held across a CUDA call. A pool must not be destroyed while we are
 * asking about it, so whoever removes one waits for that single query.
 */
GT_DEFINE_MUTEX(lock);
static struct pool *pools;
static uint64_t being_read;
static _Atomic unsigned reads_begun;

static struct pool **find(uint64_t handle)
{
    struct pool **link = &pools;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

void gt_pools_add(uint64_t handle, int device)
{
    gt_lock(&lock);
    struct pool **const link = find(handle);
    if (device >= 0 && !*link && (*link = malloc(sizeof **link)))
        **link = (struct pool){ .handle = handle, .device = device };
    gt_unlock(&lock);
}

void gt_pools_remove(uint64_t handle)
{
    gt_lock(&lock);
    struct pool **const link = find(handle), *const pool = *link;
    if (pool)
        *link = pool->next;
    const unsigned seen = reads_begun;
    const bool is_being_read = handle && being_read == handle;
    gt_unlock(&lock);
    free(pool);
    for (struct gt_wait wait = { 0 };
         is_being_read && reads_begun == seen && gt_wait_a_turn(&wait, &reads_begun, seen);) {
    }
}

/* Ends the current read, and returns the device's pool with the next higher handle, or 0. */
static uint64_t begin_next_read(int device, uint64_t after)
{
    gt_lock(&lock);
    uint64_t next = 0;
    for (const struct pool *pool = pools; pool; pool = pool->next) {
        if (pool->device == device && pool->handle > after && (!next || pool->handle < next))
            next = pool->handle;
    }
    being_read = next;
    reads_begun++;
    gt_unlock(&lock);
    gt_wake_all(&reads_begun);
    return next;
}

static void put_sample(int device, uint64_t handle, uint64_t reserved_bytes, uint64_t used_bytes)
{
    const uint64_t fields[] = { gt_clock_now_ns(), (uint64_t)device, handle, reserved_bytes,
                                used_bytes };
    gt_writer_put_record(GT_REC_POOL_SAMPLE, fields, GT_POOL_FIELDS, NULL, 0);
}

void gt_pools_sample(int device)
{
    /* A program that only calls cuMemAllocAsync never names its pool. */
    CUmemoryPool implicit;
    if (!GT_ASK(cuDeviceGetDefaultMemPool, &implicit, device))
        gt_pools_add((uintptr_t)implicit, device);

    cuuint64_t reserved, used;
    for (uint64_t handle = 0; (handle = begin_next_read(device, handle));) {
        CUmemoryPool pool = (CUmemoryPool)handle;
        if (!GT_ASK(cuMemPoolGetAttribute, pool, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &reserved) &&
            !GT_ASK(cuMemPoolGetAttribute, pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used))
            put_sample(device, handle, reserved, used);
    }
    if (!GT_ASK(cuDeviceGetGraphMemAttribute, device, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT,
                &reserved) &&
        !GT_ASK(cuDeviceGetGraphMemAttribute, device, CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT, &used) &&
        reserved)
        put_sample(device, 0, reserved, used);
}

static void reset_in_child(void)
{
    being_read = 0;
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
