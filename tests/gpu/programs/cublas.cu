/* Matrix products, with the result's buffer leaked. */
#include "common.h"

#include <cublas_v2.h>

static void multiply()
{
    constexpr int n = 1024;
    constexpr size_t bytes = n * n * sizeof(float);
    const float one = 1, zero = 0;
    float *a, *product, norm;
    cublasHandle_t handle;
    CHECK(cudaMalloc(&a, bytes));
    PLANT("device", bytes, cudaMalloc(&product, bytes));
    CHECK(cudaMemset(a, 0, bytes));
    CHECK(cublasCreate(&handle));
    for (int size = 16; size <= n; size *= 4)
        CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, size, size, size, &one, a, n, a, n,
                          &zero, product, n));
    CHECK(cublasSnrm2(handle, n * n, product, 1, &norm));
    CHECK(cudaDeviceSynchronize());
    CHECK(cublasDestroy(handle));
    CHECK(cudaFree(a));
}

int main(int argc, char **argv)
{
    return run_scenarios({ { "work", multiply }, { "reset", [] { CHECK(cudaDeviceReset()); } } },
                         argc, argv);
}
