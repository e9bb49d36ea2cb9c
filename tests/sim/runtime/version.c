/* The one file that differs between the runtimes. */
#include "runtime.h"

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
