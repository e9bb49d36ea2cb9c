/*
 * A small pool of GPU memory that tells tools of its blocks through NVTX's memory extension, and a
 * server that forgets to give some of them back. CUDA sees one allocation, which is duly freed.
 *
 *     nvcc -g -o pool pool.c
 *     gputrace run --range request -- ./pool
 */
#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExtMem.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define SLOT_BYTES (1UL << 20)
#define SLOT_COUNT 64
#define REQUEST_COUNT 200

struct pool {
    char *base;
    bool is_taken[SLOT_COUNT];
    nvtxMemHeapHandle_t heap;
};

static void pool_open(struct pool *pool)
{
    if (cudaMalloc((void **)&pool->base, SLOT_COUNT * SLOT_BYTES) != cudaSuccess) {
        fputs("pool: cudaMalloc failed\n", stderr);
        exit(1);
    }
    const nvtxMemVirtualRangeDesc_t range = { .ptr = pool->base, .size = SLOT_COUNT * SLOT_BYTES };
    const nvtxMemHeapDesc_t heap = { .extCompatID = NVTX_EXT_COMPATID_MEM,
                                     .structSize = sizeof heap,
                                     .usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
                                     .type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                     .typeSpecificDescSize = sizeof range,
                                     .typeSpecificDesc = &range };
    pool->heap = nvtxMemHeapRegister(NULL, &heap);
}

static void *pool_take(struct pool *pool)
{
    size_t slot = 0;
    while (slot < SLOT_COUNT && pool->is_taken[slot])
        slot++;
    if (slot == SLOT_COUNT) {
        fputs("pool: no slot is free\n", stderr);
        exit(1);
    }
    pool->is_taken[slot] = true;
    char *const block = pool->base + slot * SLOT_BYTES;

    const nvtxMemVirtualRangeDesc_t range = { .ptr = block, .size = SLOT_BYTES };
    const nvtxMemRegionsRegisterBatch_t batch = { .extCompatID = NVTX_EXT_COMPATID_MEM,
                                                  .structSize = sizeof batch,
                                                  .regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS,
                                                  .heap = pool->heap,
                                                  .regionCount = 1,
                                                  .regionDescElementSize = sizeof range,
                                                  .regionDescElements = &range };
    nvtxMemRegionsRegister(NULL, &batch);
    return block;
}

static void pool_give_back(struct pool *pool, void *block)
{
    const nvtxMemRegionRef_t region = { .pointer = block };
    const nvtxMemRegionsUnregisterBatch_t batch = { .extCompatID = NVTX_EXT_COMPATID_MEM,
                                                    .structSize = sizeof batch,
                                                    .refType = NVTX_MEM_REGION_REF_TYPE_POINTER,
                                                    .refCount = 1,
                                                    .refElementSize = sizeof region,
                                                    .refElements = &region };
    nvtxMemRegionsUnregister(NULL, &batch);
    pool->is_taken[((char *)block - pool->base) / SLOT_BYTES] = false;
}

static void pool_close(struct pool *pool)
{
    nvtxMemHeapUnregister(NULL, pool->heap);
    cudaFree(pool->base);
}

static void serve(struct pool *pool, int request)
{
    void *const input = pool_take(pool);
    void *const scratch = pool_take(pool); /* lost with every fifth request */
    cudaMemcpy(scratch, input, SLOT_BYTES, cudaMemcpyDeviceToDevice);
    pool_give_back(pool, input);
    if (request % 5 == 0)
        return;
    pool_give_back(pool, scratch);
}

int main(void)
{
    struct pool pool = { 0 };
    pool_open(&pool);
    for (int request = 0; request < REQUEST_COUNT; request++) {
        nvtxRangePushA("request");
        serve(&pool, request);
        nvtxRangePop();
    }
    pool_close(&pool);
    printf("served %d requests\n", REQUEST_COUNT);
}
