/* Short sequences of calls whose route through the driver is in question, and their cost. */
#include "replay.h"

#include <algorithm>
#include <chrono>

__global__ void scale(float *values)
{
    values[blockIdx.x * blockDim.x + threadIdx.x] *= 2;
}

__global__ void last_kernel()
{
}

static void order()
{
    float *plain, *pooled, *host;
    CHECK(cudaMalloc(&plain, MIB));
    CHECK(cudaMallocAsync(&pooled, MIB, nullptr));
    CHECK(cudaMallocHost(&host, MIB));
    CHECK(cudaMemset(plain, 0, 4 * KIB));
    scale<<<4, 128, 256>>>(plain);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(host, plain, 2 * KIB, cudaMemcpyDeviceToHost));
    CHECK(cudaFreeHost(host));
    CHECK(cudaFreeAsync(pooled, nullptr));
    CHECK(cudaFree(plain));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaDeviceReset());
}

static void zero()
{
    void *block = &block;
    CHECK(cudaFree(nullptr));
    const int result = cudaMalloc(&block, 0);
    printf("empty %d %p\n", result, block);
}

/* Built before CUDA starts, and so destroyed after the runtime has shut down. */
static struct late_owner {
    void *block;
    ~late_owner()
    {
        if (block)
            printf("late_free %d\n", cudaFree(block));
    }
} owner;

static void launch_last()
{
    last_kernel<<<1, 1>>>();
    CHECK(cudaGetLastError());
}

/* The median of many batches, each short enough not to fill the GPU's queue. */
template <typename Call> static void time_calls(const char *word, Call call)
{
    constexpr long batch = 200;
    std::vector<double> ns;
    for (long done = 0; done < repeats(); done += batch) {
        const auto start = std::chrono::steady_clock::now();
        for (long i = 0; i < batch; i++)
            call();
        const std::chrono::duration<double, std::nano> took =
            std::chrono::steady_clock::now() - start;
        ns.push_back(took.count() / batch);
        CHECK(cudaGetLastError());
        CHECK(cudaDeviceSynchronize());
    }
    std::sort(ns.begin(), ns.end());
    printf("%s %.1f\n", word, ns.at(ns.size() / 2));
}

static void cost()
{
    time_calls("launch_ns", [] { empty_kernel<<<1, 1>>>(); });
    /* An empty pool gives its memory back at each wait, and would have to grow in each batch. */
    void *held;
    CHECK(cudaMallocAsync(&held, KIB, nullptr));
    time_calls("pair_ns", [] {
        void *block;
        CHECK(cudaMallocAsync(&block, KIB, nullptr));
        CHECK(cudaFreeAsync(block, nullptr));
    });
    CHECK(cudaFreeAsync(held, nullptr));
}

int main(int argc, char **argv)
{
    return run_scenarios({ { "order", order },
                           { "zero", zero },
                           { "own_late", [] { CHECK(cudaMalloc(&owner.block, MIB)); } },
                           { "launch_last", launch_last },
                           { "wait", [] { CHECK(cudaDeviceSynchronize()); } },
                           { "cost", cost },
                           { "replay", replay_graph } },
                         argc, argv);
}
