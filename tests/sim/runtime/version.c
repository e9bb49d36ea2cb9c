/* The one file that differs between the runtimes. */
#include "runtime.h"

#include <string.h>

#ifndef SIM_RUNTIME_VERSION
#define SIM_RUNTIME_VERSION 13000
#endif

cudaError_t cudaRuntimeGetVersion(int *version)
{
    if (!version)
        return runtime_leave(cudaErrorInvalidValue);
    *version = SIM_RUNTIME_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPoint(const char *symbol, void **function, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *status)
{
    return cudaGetDriverEntryPointByVersion(symbol, function, SIM_RUNTIME_VERSION, flags, status);
}

#if SIM_RUNTIME_VERSION < 13000

/* CUDA 12's structure is the longer, and the two agree only up to maxGridSize. The rest is zero. */
cudaError_t cudaGetDeviceProperties_v2(void *out, int device)
{
    struct cudaDeviceProp properties;
    const cudaError_t error = cudaGetDeviceProperties(out ? &properties : NULL, device);
    if (!error) {
        memset(out, 0, sizeof properties);
        memcpy(out, &properties, offsetof(struct cudaDeviceProp, totalConstMem));
    }
    return error;
}

cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                        unsigned long long *id, cudaGraph_t *graph,
                                        const cudaGraphNode_t **dependencies,
                                        size_t *dependency_count)
{
    return cudaStreamGetCaptureInfo(stream, status, id, graph, dependencies, NULL,
                                    dependency_count);
}

#endif
