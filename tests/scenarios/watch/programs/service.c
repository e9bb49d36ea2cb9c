/*
 * service REQUESTS KEEP_BYTES [PER_SECOND [THEN]]: a server with 256 MiB of weights, twelve small
 * tables and some pinned memory. Each request takes a workspace, and keeps KEEP_BYTES for ever.
 *
 * With REQUESTS at 0 it serves until it is killed or runs out of memory. Otherwise it then prints
 * "idle" and waits to be killed, or exits if THEN is "exit". PER_SECOND at 0 is as fast as it can.
 */
#include <cuda.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MIB (1UL << 20)
#define PACES_PER_SECOND 50

static CUdeviceptr last;

static void check(CUresult result)
{
    if (result) {
        fprintf(stderr, "service: CUDA error %d\n", result);
        exit(1);
    }
}

static void load_model(void)
{
    check(cuMemAlloc(&last, 256 * MIB)); /* the weights */
}

static void load_tables(void)
{
    void *staging;
    check(cuMemAllocHost(&staging, 3 * MIB));
    check(cuMemAlloc(&last, 2 * MIB));
    check(cuMemAlloc(&last, 3 * MIB));
    check(cuMemAlloc(&last, 4 * MIB));
    check(cuMemAlloc(&last, 5 * MIB));
    check(cuMemAlloc(&last, 6 * MIB));
    check(cuMemAlloc(&last, 7 * MIB));
    check(cuMemAlloc(&last, 8 * MIB));
    check(cuMemAlloc(&last, 9 * MIB));
    check(cuMemAlloc(&last, 10 * MIB));
    check(cuMemAlloc(&last, 11 * MIB));
    check(cuMemAlloc(&last, 12 * MIB));
}

static void remember(size_t bytes)
{
    check(cuMemAlloc(&last, bytes)); /* the leak */
}

static void answer(size_t keep_bytes)
{
    CUdeviceptr workspace;
    check(cuMemAlloc(&workspace, 8 * MIB));
    if (keep_bytes)
        remember(keep_bytes);
    check(cuMemFree(workspace));
}

static void pace(const struct timespec *start, uint64_t done, uint64_t per_second)
{
    if (!per_second || done % (per_second / PACES_PER_SECOND + 1))
        return;
    const uint64_t ns = (uint64_t)start->tv_nsec + done * 1000000000U / per_second;
    const struct timespec due = { start->tv_sec + (time_t)(ns / 1000000000U),
                                  (long)(ns % 1000000000U) };
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

static void load_oddly_named_table(void);

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    const uint64_t requests = strtoull(argv[1], NULL, 0), keep_bytes = strtoull(argv[2], NULL, 0);
    const uint64_t per_second = argc > 3 ? strtoull(argv[3], NULL, 0) : 0;
    CUcontext context;
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuCtxSetCurrent(context));
    load_model();
    load_tables();
    load_oddly_named_table();
    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (uint64_t done = 0; !requests || done < requests; done++) {
        pace(&start, done, per_second);
        answer(keep_bytes);
    }
    if (argc > 4 && !strcmp(argv[4], "exit"))
        return 0;
    puts("idle");
    fflush(stdout);
    pause();
}

static void load_oddly_named_table(void)
{
#line 1 "a\"}\\\n\033[2J\xff\xe8\xa1\xa8.c"
    check(cuMemAlloc(&last, 13 * MIB));
}
