/* replay: a soak of graph launches that watches the memory of the process and of its GPU. */
#pragma once

#include "common.h"

#include <cstdlib>
#include <fstream>
#include <unistd.h>

__global__ void empty_kernel()
{
}

inline long repeats()
{
    const char *const text = getenv("REPEATS");
    return text ? atol(text) : 1000;
}

inline void print_memory(const char *word)
{
    size_t free_bytes, total_bytes, pages, resident_pages = 0;
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    std::ifstream("/proc/self/statm") >> pages >> resident_pages;
    printf("%s %zu %zu\n", word, total_bytes - free_bytes, resident_pages * getpagesize());
}

/* The graph has a copy and a memset, since CUPTI's leak is said to need such nodes. */
inline void replay_graph()
{
    constexpr long kernels_each = 100;
    const cudaStream_t stream = new_stream();
    char *block;
    CHECK(cudaMalloc(&block, 2 * KIB));
    begin_capture(stream);
    CHECK(cudaMemsetAsync(block, 0, KIB, stream));
    CHECK(cudaMemcpyAsync(block + KIB, block, KIB, cudaMemcpyDeviceToDevice, stream));
    for (long i = 0; i < kernels_each; i++)
        empty_kernel<<<1, 1, 0, stream>>>();
    const CUgraphExec executable = end_capture(stream);

    const auto launch = DRIVER(cuGraphLaunch);
    const long replays = repeats() / kernels_each;
    for (long i = 0; i < replays; i++) {
        CHECK(launch(executable, stream));
        if (i % 16 == 0)
            CHECK(cudaStreamSynchronize(stream));
        if (i == replays / 4)
            print_memory("early");
    }
    CHECK(cudaStreamSynchronize(stream));
    print_memory("late");
    printf("kernels %ld\n", replays * kernels_each);
    CHECK(cudaFree(block));
}
