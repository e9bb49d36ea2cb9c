/* driver: the real libcuda. Once it has been found it stays loaded, so no pointer can dangle. */
#pragma once

#include "preload/intercept/hooks.h"
#include "trace/format/bytes.h"

/* We call these functions ourselves. None creates a context, synchronises or allocates. */
#define GT_DRIVER_QUERIES(X) \
    X(cuGetErrorName) \
    X(cuCtxGetCurrent) \
    X(cuCtxGetDevice) \
    X(cuDeviceGetCount) \
    X(cuDeviceGetAttribute) \
    X(cuDeviceGetName) \
    X(cuDeviceGetUuid_v2) \
    X(cuDeviceTotalMem_v2) \
    X(cuDevicePrimaryCtxGetState) \
    X(cuDeviceGetGraphMemAttribute) \
    X(cuDeviceGetDefaultMemPool) \
    X(cuMemPoolGetAttribute) \
    X(cuMemGetInfo_v2) \
    X(cuMemGetAddressRange_v2) \
    X(cuStreamIsCapturing) \
    X(cuThreadExchangeStreamCaptureMode) \
    X(cuFuncGetName) \
    X(cuKernelGetName) \
    X(cuGraphGetNodes) \
    X(cuGraphNodeGetType) \
    X(cuGraphChildGraphNodeGetGraph) \
    X(cuGraphMemAllocNodeGetParams) \
    X(cuGraphMemFreeNodeGetParams)

struct gt_driver {
    void *_Atomic handle;
    void *_Atomic target[GT_DRIVER_HOOK_COUNT][GT_ROUTE_COUNT];
#define GT_AS_QUERY(name) __typeof__(name) *_Atomic name;
    GT_DRIVER_QUERIES(GT_AS_QUERY)
};
extern struct gt_driver gt_driver;

/* Calls one of those functions. It fails with CUDA_ERROR_NOT_FOUND if an old driver lacks it. */
#define GT_ASK(name, ...) (gt_driver.name ? gt_driver.name(__VA_ARGS__) : CUDA_ERROR_NOT_FOUND)

/* Finds the driver if the program has loaded one. Threads may race: all store the same values. */
bool gt_driver_find(void);

void *gt_driver_resolve(unsigned hook, enum gt_route route);

/*
 * Returns the function that a hook forwards to. If that is another tool's hook, the tool may call
 * our export again in order to reach the driver, so such a re-entry goes straight to the driver.
 */
static inline void *gt_driver_target(unsigned hook, enum gt_route route, bool is_reentry)
{
    if (GT_UNLIKELY(is_reentry) && route == GT_BY_LINKING)
        route = GT_BY_DRIVER;
    void *const target = atomic_load_explicit(&gt_driver.target[hook][route], memory_order_acquire);
    return target ? target : gt_driver_resolve(hook, route);
}

/* The result of a hook that has nothing to forward to. */
CUresult gt_driver_missing(void);
