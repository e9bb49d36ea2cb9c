/* Programs that press on the recorder's ring, its file and its memory. */
#include <malloc.h>
#include <signal.h>

#include "tests/scenarios/safety/programs/scenario.h"
#include "tests/sim/sim.h"

#define PAIRS_FOR_THREE_LAPS 100000

static CUcontext context;

static void *churn_on_thread(void *pairs)
{
    CUDA(cuCtxSetCurrent(context));
    churn((long)pairs);
    return NULL;
}

static void churn_on_threads(long count, long pairs_each)
{
    pthread_t threads[256];
    REQUIRE(count <= 256);
    for (long i = 0; i < count; i++)
        threads[i] = start_thread(churn_on_thread, (void *)pairs_each);
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* THREADS PAIRS [kill] */
static void pairs(void)
{
    context = start_cuda();
    churn_on_threads(number_argument(0), number_argument(1));
    if (arguments[2])
        raise(SIGKILL);
    puts("done");
}

static void *free_on_thread(void *block)
{
    CUDA(cuCtxSetCurrent(context));
    return (void *)(intptr_t)cuMemFree((CUdeviceptr)block);
}

/* RESULT [kill]: the free waits in the driver while the ring laps, and then gives that result. */
static void blocked_free(void)
{
    context = start_cuda();
    const CUdeviceptr block = take_block(LEAK_BYTES);
    sim_block_next("cuMemFree");
    const pthread_t thread = start_thread(free_on_thread, (void *)block);
    sim_wait_until_held();
    churn(PAIRS_FOR_THREE_LAPS);
    if (arguments[1])
        raise(SIGKILL);
    if (number_argument(0))
        sim_fail_next("cuMemFree", (int)number_argument(0));
    sim_release();
    void *result;
    pthread_join(thread, &result);
    REQUIRE((intptr_t)result == number_argument(0));
}

/* The free has taken effect and not returned, and its address is given out again. */
static void lingering_free(void)
{
    context = start_cuda();
    const CUdeviceptr block = take_block(LEAK_BYTES);
    sim_linger_next("cuMemFree");
    const pthread_t thread = start_thread(free_on_thread, (void *)block);
    sim_wait_until_held();
    REQUIRE(take_block(LEAK_BYTES - 1) == block);
    churn(PAIRS_FOR_THREE_LAPS);
    if (arguments[0])
        raise(SIGKILL);
    sim_release();
    pthread_join(thread, NULL);
}

static long resident_kib(void)
{
    char line[256];
    long kib = 0;
    FILE *const file = fopen("/proc/self/smaps_rollup", "r");
    REQUIRE(file);
    while (fgets(line, sizeof line, file)) {
        if (!strncmp(line, "Rss:", 4))
            kib = strtol(line + 4, NULL, 10);
    }
    fclose(file);
    return kib;
}

static long heap_kib(void)
{
    const struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd) / 1024;
}

/* Prints the growth of the heap and of the process, and its size, after the ring's first lap. */
static void short_lived_threads(void)
{
    context = start_cuda();
    churn_on_threads(4, PAIRS_FOR_THREE_LAPS / 2);
    for (int i = 0; i < 250; i++)
        churn_on_threads(8, 1);
    const long before_kib = resident_kib(), heap_before_kib = heap_kib();
    for (int i = 0; i < 1000; i++)
        churn_on_threads(8, 1);
    printf("%ld %ld %ld\n", heap_kib() - heap_before_kib, resident_kib() - before_kib,
           resident_kib());
}

static void launches_then_leak(void)
{
    start_cuda();
    CUfunction kernel = load_kernel();
    for (long i = 0; i < number_argument(0); i++) {
        launch(kernel, NULL);
        if (i % 10 == 0)
            churn(1);
    }
    leak();
}

/* Never synchronises or ends, so only the recorder's own threads can get the records out. */
static void launch_and_idle(void)
{
    start_cuda();
    launch(load_kernel(), NULL);
    leak();
    pause();
}

/* Says that it has started, and ends with its input. */
static void wait_for_input(void)
{
    start_cuda();
    leak();
    puts("started");
    fflush(stdout);
    getchar();
}

MAIN(SCENARIO(wait_for_input), SCENARIO(pairs), SCENARIO(blocked_free), SCENARIO(lingering_free),
     SCENARIO(short_lived_threads), SCENARIO(launches_then_leak), SCENARIO(launch_and_idle))
