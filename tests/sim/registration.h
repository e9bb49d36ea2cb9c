/*
 * registration: the runtime calls that nvcc's generated code makes, declared for plain C.
 *
 *     void **binary = __cudaRegisterFatBinary("any image");
 *     __cudaRegisterFunction(binary, (char *)stub, "_Z4stubv", "_Z4stubv", -1, 0, 0, 0, 0, 0);
 *     cudaLaunchKernel(stub, grid, block, NULL, 0, NULL);
 */
#ifndef SIM_REGISTRATION_H
#define SIM_REGISTRATION_H

#include <cuda_runtime_api.h>

void **__cudaRegisterFatBinary(void *image);
void __cudaRegisterFatBinaryEnd(void **binary);
void __cudaUnregisterFatBinary(void **binary);
void __cudaRegisterFunction(void **binary, const char *stub, char *device_function,
                            const char *name, int thread_limit, uint3 *tid, uint3 *bid, dim3 *block,
                            dim3 *grid, int *warp_size);

#endif
