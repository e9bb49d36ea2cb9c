/* The library to which the simulated driver hands over under SIM_WSL. */
#include <cuda.h>

CUresult cuInit(unsigned flags)
{
    return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}
