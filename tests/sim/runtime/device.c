/* Device queries, streams and events. */
#include "runtime.h"

cudaError_t cudaDriverGetVersion(int *version)
{
    return runtime_leave(runtime_start() ?: (cudaError_t)driver.cuDriverGetVersion(version));
}

cudaError_t cudaGetDeviceCount(int *count)
{
    if (count)
        *count = 0;
    return runtime_leave(runtime_start() ?: (cudaError_t)driver.cuDeviceGetCount(count));
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *symbol, void **function, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *status)
{
    const cudaError_t error = runtime_start();
    if (error)
        return runtime_leave(error);
    return runtime_leave(driver.cuGetProcAddress(symbol, function, (int)version, flags,
                                                 (CUdriverProcAddressQueryResult *)status));
}

cudaError_t cudaDeviceSynchronize(void)
{
    return FORWARD(cuCtxSynchronize());
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    return FORWARD(cuStreamCreate(stream, 0));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    return FORWARD(cuStreamCreate(stream, flags));
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    return FORWARD(cuStreamDestroy(stream));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    return FORWARD(cuStreamSynchronize[LEGACY](stream));
}

cudaError_t cudaStreamSynchronize_ptsz(cudaStream_t stream)
{
    return FORWARD(cuStreamSynchronize[PER_THREAD](stream));
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
    return FORWARD(cuEventCreate(event, 0));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return FORWARD(cuEventCreate(event, flags));
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return FORWARD(cuEventDestroy(event));
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    return FORWARD(cuEventRecord[LEGACY](event, stream));
}

cudaError_t cudaEventRecord_ptsz(cudaEvent_t event, cudaStream_t stream)
{
    return FORWARD(cuEventRecord[PER_THREAD](event, stream));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return FORWARD(cuEventSynchronize(event));
}
