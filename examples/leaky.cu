// Smooths a few frames on the GPU, and forgets to free each frame's scratch buffer.
//
//     nvcc -g -o leaky examples/leaky.cu
//     gputrace run -- ./leaky
#include <cstdio>
#include <cstdlib>

constexpr int frame_count = 8;
constexpr int pixel_count = 1 << 20;
constexpr size_t frame_bytes = pixel_count * sizeof(float);

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "leaky: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

__global__ void smooth(const float *in, float *out, int count)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = (in[i] + in[(i + 1) % count]) / 2;
}

static void smooth_frame(float *frame)
{
    float *scratch;
    check(cudaMalloc(&scratch, frame_bytes)); // never freed
    smooth<<<pixel_count / 256, 256>>>(frame, scratch, pixel_count);
    check(cudaGetLastError());
    check(cudaMemcpy(frame, scratch, frame_bytes, cudaMemcpyDeviceToDevice));
}

int main()
{
    float *frame;
    check(cudaMalloc(&frame, frame_bytes));
    check(cudaMemset(frame, 0, frame_bytes));
    for (int i = 0; i < frame_count; i++)
        smooth_frame(frame);
    check(cudaFree(frame));
    printf("smoothed %d frames\n", frame_count);
}
