/*
 * A driver for benchmarks, with no locks and no checks. An allocation is exactly one malloc, so
 * that a heap profiler sees the same events as a GPU tracer. There is one context, always current.
 */
#include <cuda.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define UNUSED __attribute__((unused))

static char context, module;

CUresult cuInit(UNUSED unsigned flags)
{
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = 0;
    return ordinal ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *handle, UNUSED CUdevice device)
{
    *handle = (CUcontext)&context;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate(CUcontext *handle, UNUSED CUctxCreateParams *params, UNUSED unsigned flags,
                     UNUSED CUdevice device)
{
    *handle = (CUcontext)&context;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(UNUSED CUcontext handle)
{
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *handle)
{
    *handle = (CUcontext)&context;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    *device = 0;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
    void *const memory = malloc(bytes);
    memcpy(address, &memory, sizeof memory);
    return memory ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    free((void *)(uintptr_t)address);
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *handle, UNUSED const void *image)
{
    *handle = (CUmodule)&module;
    return CUDA_SUCCESS;
}

/* A function's handle is a copy of its name. */
CUresult cuModuleGetFunction(CUfunction *function, UNUSED CUmodule handle, const char *name)
{
    *function = (CUfunction)strdup(name);
    return *function ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuFuncGetName(const char **name, CUfunction function)
{
    *name = (const char *)function;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(UNUSED CUfunction function, UNUSED unsigned grid_x, UNUSED unsigned grid_y,
                        UNUSED unsigned grid_z, UNUSED unsigned block_x, UNUSED unsigned block_y,
                        UNUSED unsigned block_z, UNUSED unsigned shared_bytes,
                        UNUSED CUstream stream, UNUSED void **params, UNUSED void **extra)
{
    return CUDA_SUCCESS;
}
