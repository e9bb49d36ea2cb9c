/*
 * A server that keeps the state of every conversation on the GPU and never drops one, so that it
 * runs out of memory in the end. With --fixed it keeps only the latest 16, and --slow paces it.
 *
 *     nvcc -g -o server server.c
 *     gputrace run -- ./server
 */
#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIB (1UL << 20)
#define REQUEST_COUNT 2000
#define FIXED_LIMIT 16

static void *conversations[REQUEST_COUNT];

static void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "server: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

static void *load_model(void)
{
    void *weights;
    check(cudaMalloc(&weights, 2048 * MIB));
    return weights;
}

static void remember(int request)
{
    check(cudaMalloc(&conversations[request], 64 * MIB));
}

static void forget(int request)
{
    check(cudaFree(conversations[request]));
    conversations[request] = NULL;
}

static void answer(int request)
{
    void *workspace;
    check(cudaMalloc(&workspace, 512 * MIB));
    usleep(1000); /* stands for the work */
    check(cudaFree(workspace));
    remember(request);
}

int main(int argc, char **argv)
{
    const bool is_fixed = argc > 1 && strcmp(argv[1], "--fixed") == 0;
    void *const weights = load_model();
    for (int request = 0; request < REQUEST_COUNT; request++) {
        if (is_fixed && request >= FIXED_LIMIT)
            forget(request - FIXED_LIMIT);
        answer(request);
        if (argc > 1 && strcmp(argv[1], "--slow") == 0)
            usleep(500000);
    }
    for (int request = 0; request < REQUEST_COUNT; request++)
        forget(request);
    check(cudaFree(weights));
    printf("answered %d requests\n", REQUEST_COUNT);
}
