/*
 * workload churn|launch CALLS THREADS: makes that many CUDA calls, shared among the threads, and
 * prints the nanoseconds that a thread took per call. The first fifth is not timed: heaptrack holds
 * the program up there while it reads debug information, which is no cost of an allocation.
 *
 * churn keeps 1,024 blocks live. It frees one picked at random and replaces it from one of 256
 * sites picked at random. A site has a size, and a function that frees its blocks. Each call is
 * made 20 frames below the loop. The last blocks are leaked, so that a report has sites to name.
 */
#include <cuda.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SITES 256
#define LIVE_BLOCKS 1024
#define MAX_THREADS 256
#define KERNELS 16

/* Neither inlined, cloned nor merged with a function that has the same body. */
#ifdef __clang__
#define FRAME __attribute__((noinline)) static
#else
#define FRAME __attribute__((noipa)) static
#endif

struct block {
    CUdeviceptr address;
    unsigned site;
};

typedef void site_function(struct block *);

static void check(CUresult result)
{
    if (result) {
        fprintf(stderr, "workload: CUDA error %d\n", result);
        exit(1);
    }
}

/* clang-format off */
#define EACH_16(X, high) \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7) \
    X(high##8) X(high##9) X(high##a) X(high##b) X(high##c) X(high##d) X(high##e) X(high##f)
#define EACH_SITE(X) \
    EACH_16(X, 0x0) EACH_16(X, 0x1) EACH_16(X, 0x2) EACH_16(X, 0x3) EACH_16(X, 0x4) \
    EACH_16(X, 0x5) EACH_16(X, 0x6) EACH_16(X, 0x7) EACH_16(X, 0x8) EACH_16(X, 0x9) \
    EACH_16(X, 0xa) EACH_16(X, 0xb) EACH_16(X, 0xc) EACH_16(X, 0xd) EACH_16(X, 0xe) EACH_16(X, 0xf)
#define EACH_LAYER(X) \
    X(2, 1) X(3, 2) X(4, 3) X(5, 4) X(6, 5) X(7, 6) X(8, 7) X(9, 8) X(10, 9) X(11, 10) X(12, 11) \
    X(13, 12) X(14, 13) X(15, 14) X(16, 15) X(17, 16) X(18, 17) X(19, 18)
/* clang-format on */

#define DEFINE_SITE(n) \
    FRAME void allocate_##n(struct block *block) \
    { \
        check(cuMemAlloc(&block->address, 64 + 16 * n)); \
        block->site = n; \
    } \
    FRAME void release_##n(struct block *block) \
    { \
        check(cuMemFree(block->address)); \
    }
EACH_SITE(DEFINE_SITE)

#define AS_ALLOCATE(n) allocate_##n,
#define AS_RELEASE(n) release_##n,
static site_function *const allocate_at[SITES] = { EACH_SITE(AS_ALLOCATE) };
static site_function *const release_at[SITES] = { EACH_SITE(AS_RELEASE) };

/* Gives each layer a frame of its own size, and keeps its call from becoming a jump. */
#define KEEP_FRAME(bytes) \
    char locals[bytes]; \
    __asm__ volatile("" : : "r"(locals) : "memory")

FRAME void layer_1(site_function *site, struct block *block)
{
    site(block);
    KEEP_FRAME(16);
}

#define DEFINE_LAYER(n, below) \
    FRAME void layer_##n(site_function *site, struct block *block) \
    { \
        layer_##below(site, block); \
        KEEP_FRAME(16 * (1 + n % 7)); \
    }
EACH_LAYER(DEFINE_LAYER)

static CUcontext context;
static CUfunction kernels[KERNELS];
static uint64_t calls_each, warm_up_calls, threads, start_ns;
static pthread_barrier_t warmed_up;

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static void start_clock(void)
{
    if (pthread_barrier_wait(&warmed_up))
        start_ns = now_ns();
    pthread_barrier_wait(&warmed_up);
}

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(*state >> 32);
}

static void *churn(void *seed)
{
    uint64_t state = (uintptr_t)seed;
    const uint32_t live = LIVE_BLOCKS / threads;
    struct block blocks[LIVE_BLOCKS] = { 0 };
    check(cuCtxSetCurrent(context));
    for (uint32_t i = 0; i < live; i++)
        layer_19(allocate_at[next_random(&state) % SITES], &blocks[i]);
    for (uint64_t calls = live; calls < calls_each; calls += 2) {
        if (calls == warm_up_calls)
            start_clock();
        struct block *const block = &blocks[(uint64_t)next_random(&state) * live >> 32];
        layer_19(release_at[block->site], block);
        layer_19(allocate_at[next_random(&state) % SITES], block);
    }
    return NULL;
}

static void *launch(void *seed)
{
    uint64_t state = (uintptr_t)seed;
    check(cuCtxSetCurrent(context));
    for (uint64_t calls = 0; calls < calls_each; calls++) {
        if (calls == warm_up_calls)
            start_clock();
        check(cuLaunchKernel(kernels[next_random(&state) % KERNELS], 1, 1, 1, 32, 1, 1, 0, NULL,
                             NULL, NULL));
    }
    return NULL;
}

static void start_cuda(void)
{
    CUmodule module;
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuCtxSetCurrent(context));
    check(cuModuleLoadData(&module, ""));
    for (int i = 0; i < KERNELS; i++) {
        char name[32];
        snprintf(name, sizeof name, "kernel_%d", i);
        check(cuModuleGetFunction(&kernels[i], module, name));
    }
}

int main(int argc, char **argv)
{
    const uint64_t count = threads = argc == 4 ? strtoull(argv[3], NULL, 10) : 0;
    if (!count || count > MAX_THREADS || (strcmp(argv[1], "churn") && strcmp(argv[1], "launch"))) {
        fprintf(stderr, "usage: workload churn|launch CALLS THREADS\n");
        return 2;
    }
    calls_each = strtoull(argv[2], NULL, 10) / count;
    warm_up_calls = LIVE_BLOCKS / count + calls_each / 10 * 2;
    if (calls_each <= warm_up_calls) {
        fprintf(stderr, "workload: too few calls to time\n");
        return 2;
    }
    void *(*const work)(void *) = strcmp(argv[1], "churn") ? launch : churn;
    start_cuda();

    pthread_t others[MAX_THREADS];
    pthread_barrier_init(&warmed_up, NULL, count);
    for (uintptr_t i = 1; i < count; i++) {
        if (pthread_create(&others[i], NULL, work, (void *)i))
            return 1;
    }
    work(NULL);
    for (uint64_t i = 1; i < count; i++)
        pthread_join(others[i], NULL);
    printf("call_ns %.2f\n", (double)(now_ns() - start_ns) / (double)(calls_each - warm_up_calls));
    return 0;
}
