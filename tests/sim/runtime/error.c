/* Each thread's last error, and the names of errors. */
#include "runtime.h"

static __thread cudaError_t last_error;

cudaError_t runtime_leave(int result)
{
    if (result)
        last_error = (cudaError_t)result;
    return (cudaError_t)result;
}

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t cudaGetLastError(void)
{
    const cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

static const char *name_of(cudaError_t error)
{
    static const struct {
        cudaError_t code;
        const char *name;
    } names[] = {
#define NAME(code) { code, #code },
        NAME(cudaSuccess)
#include "sim_runtime_errors.inc"
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i].code == error)
            return names[i].name;
    return "unrecognized error code";
}

const char *cudaGetErrorName(cudaError_t error)
{
    return name_of(error);
}

const char *cudaGetErrorString(cudaError_t error)
{
    switch (error) {
    case cudaSuccess:
        return "no error";
    case cudaErrorInvalidValue:
        return "invalid argument";
    case cudaErrorMemoryAllocation:
        return "out of memory";
    default:
        return name_of(error);
    }
}
