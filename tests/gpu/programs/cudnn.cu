/* A convolution and a softmax, with the result's buffer leaked. */
#include "common.h"

#include <cudnn.h>

static void convolve()
{
    constexpr int batch = 8, channels = 16, side = 32;
    constexpr size_t bytes = batch * channels * side * side * sizeof(float);
    const float one = 1, zero = 0;
    float *input, *output;
    CHECK(cudaMalloc(&input, bytes));
    PLANT("device", bytes, cudaMalloc(&output, bytes));
    CHECK(cudaMemset(input, 0, bytes));

    cudnnHandle_t handle;
    cudnnTensorDescriptor_t shape;
    cudnnFilterDescriptor_t filter;
    cudnnConvolutionDescriptor_t convolution;
    CHECK(cudnnCreate(&handle));
    CHECK(cudnnCreateTensorDescriptor(&shape));
    CHECK(cudnnCreateFilterDescriptor(&filter));
    CHECK(cudnnCreateConvolutionDescriptor(&convolution));
    CHECK(cudnnSetTensor4dDescriptor(shape, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, batch, channels,
                                     side, side));
    CHECK(cudnnSetFilter4dDescriptor(filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, channels,
                                     channels, 3, 3));
    CHECK(cudnnSetConvolution2dDescriptor(convolution, 1, 1, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION,
                                          CUDNN_DATA_FLOAT));
    /* This algorithm needs no workspace. The input doubles as the weights. */
    CHECK(cudnnConvolutionForward(handle, &one, shape, input, filter, input, convolution,
                                  CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, nullptr, 0, &zero,
                                  shape, output));
    CHECK(cudnnSoftmaxForward(handle, CUDNN_SOFTMAX_ACCURATE, CUDNN_SOFTMAX_MODE_CHANNEL, &one,
                              shape, output, &zero, shape, input));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudnnDestroy(handle));
    CHECK(cudaFree(input));
}

int main(int argc, char **argv)
{
    return run_scenarios({ { "work", convolve } }, argc, argv);
}
