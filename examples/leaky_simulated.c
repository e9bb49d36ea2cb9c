/*
 * leaky.cu in plain C, for the simulated CUDA stack: no GPU or nvcc is needed, and the kernel runs
 * no code. It makes by hand the calls that nvcc would generate.
 */
#include <stdio.h>
#include <stdlib.h>

#include "tests/sim/registration.h"

#define FRAME_COUNT 8
#define PIXEL_COUNT (1 << 20)
#define FRAME_BYTES (PIXEL_COUNT * sizeof(float))

static char smooth[] = "_Z6smoothPKfPfi";

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "leaky: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

static void smooth_frame(void *frame)
{
    void *scratch;
    check(cudaMalloc(&scratch, FRAME_BYTES)); /* never freed */
    check(cudaLaunchKernel(smooth, (dim3){ PIXEL_COUNT / 256, 1, 1 }, (dim3){ 256, 1, 1 },
                           (void *[]){ &frame, &scratch, &(int){ PIXEL_COUNT } }, 0, NULL));
    check(cudaMemcpy(frame, scratch, FRAME_BYTES, cudaMemcpyDeviceToDevice));
}

int main(void)
{
    __cudaRegisterFunction(__cudaRegisterFatBinary(NULL), smooth, smooth, smooth, -1, NULL, NULL,
                           NULL, NULL, NULL);
    void *frame;
    check(cudaMalloc(&frame, FRAME_BYTES));
    check(cudaMemset(frame, 0, FRAME_BYTES));
    for (int i = 0; i < FRAME_COUNT; i++)
        smooth_frame(frame);
    check(cudaFree(frame));
    printf("smoothed %d frames\n", FRAME_COUNT);
}
