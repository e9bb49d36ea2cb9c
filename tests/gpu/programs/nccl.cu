/* Reductions on one GPU, with the result's buffer leaked. */
#include "common.h"

#include <nccl.h>

static void reduce()
{
    const int device = 0;
    float *input, *output;
    ncclComm_t communicator;
    CHECK(cudaMalloc(&input, MIB));
    PLANT("device", MIB, cudaMalloc(&output, MIB));
    CHECK(cudaMemset(input, 0, MIB));
    CHECK(ncclCommInitAll(&communicator, 1, &device));
    const cudaStream_t stream = new_stream();
    /* With one rank a sum is only a copy, but an average runs a kernel. */
    for (int i = 0; i < 10; i++)
        CHECK(ncclAllReduce(input, output, MIB / sizeof(float), ncclFloat, ncclAvg, communicator,
                            stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(ncclCommDestroy(communicator));
    CHECK(cudaFree(input));
}

int main(int argc, char **argv)
{
    return run_scenarios({ { "work", reduce } }, argc, argv);
}
