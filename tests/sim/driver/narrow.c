/* The forms with 32-bit sizes and pointers. A 64-bit driver exports them, and refuses them. */
#include "driver.h"

#define REFUSED(symbol, ...) \
    ENTRY(symbol, 2000, PLAIN, __VA_ARGS__) \
    { \
        return CUDA_ERROR_INVALID_CONTEXT; \
    }

REFUSED(cuMemAlloc, dptr, bytesize)
REFUSED(cuMemAllocPitch, dptr, pPitch, WidthInBytes, Height, ElementSizeBytes)
REFUSED(cuMemFree, dptr)
REFUSED(cuMemAllocHost, pp, bytesize)
REFUSED(cuMemGetInfo, free, total)
REFUSED(cuDeviceTotalMem, bytes, dev)
REFUSED(cuArrayCreate, pHandle, pAllocateArray)
REFUSED(cuArray3DCreate, pHandle, pAllocateArray)
