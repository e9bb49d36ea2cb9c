/* What makes the search hard: the order of exit, CUDA's own memory, threads and odd mappings. */
#include <atomic>
#include <csignal>
#include <cuda.h>
#include <err.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#include "tests/scenarios/reach/programs/cases.h"

void *g_kept, *g_other, **g_table;
std::vector<void *> g_history;

NOINLINE static void keep()
{
    g_kept = block(1);
}

NOINLINE static void lose()
{
    block(2);
}

static void grow()
{
    for (int i = 0; i < 200; i++)
        g_history.push_back(block(1024));
}

struct owner {
    void *owned = block(3);
    ~owner()
    {
        release(owned);
    }
};

/* All of these are made after our exit handler was registered, and so end before it runs. */
static void destructors()
{
    release(block(9));
    static std::vector<void *> late_cache{ block(4) };
    static thread_local std::vector<void *> thread_cache{ block(5) };
    static owner tidy;
    atexit([] { g_other = block(6); });
}

static void reset()
{
    OK(cudaDeviceReset());
}

static void call_exit()
{
    void *volatile local = block(7);
    exit(local ? 0 : 1);
}

static void exit_inside_libc()
{
    errx(0, "done");
}

thread_local void *t_kept;

static void exit_from_thread()
{
    t_kept = block(8);
    std::thread([] { exit(0); }).join();
}

static void exit_from_handler()
{
    signal(SIGUSR1, [](int) { exit(0); });
    raise(SIGUSR1);
}

CUcontext g_context;
cudaStream_t g_stream;
cudaEvent_t g_event;
cudaMemPool_t g_pool;
cudaArray_t g_array;

static void handles()
{
    OK(cudaStreamCreate(&g_stream));
    OK(cudaEventCreate(&g_event));
    OK(cuCtxGetCurrent(&g_context));
    OK(cudaDeviceGetDefaultMemPool(&g_pool, 0));
    void *lost;
    OK(cudaMallocAsync(&lost, 11 << 10, g_stream));
    cudaStream_t lost_stream;
    OK(cudaStreamCreate(&lost_stream));
    const cudaChannelFormatDesc bytes = { 8, 0, 0, 0, cudaChannelFormatKindUnsigned };
    cudaArray_t lost_array;
    OK(cudaMallocArray(&g_array, &bytes, 1024, 12));
    OK(cudaMallocArray(&lost_array, &bytes, 1024, 13));
}

/* The driver's next record of a block takes the place of what this pointed to. */
static void dangling_into_driver()
{
    static void *dangling[64];
    for (size_t i = 0; i < 64; i++)
        dangling[i] = malloc(8 + 16 * (i / 4));
    publish(dangling);
    for (void *each : dangling)
        free(each);
    for (int i = 0; i < 20; i++)
        block(14);
}

static void pinned_table()
{
    OK(cudaMallocHost(reinterpret_cast<void **>(&g_table), 4 << 10));
    g_table[3] = block(15);
}

static void managed_table()
{
    OK(cudaMallocManaged(reinterpret_cast<void **>(&g_table), 4 << 10));
    g_table[3] = block(15);
}

alignas(4096) char g_staging[16 << 10];

static void registered()
{
    OK(cudaHostRegister(g_staging, sizeof g_staging, 0));
}

CUdeviceptr g_mapped, g_reserved;

NOINLINE static CUdeviceptr map_block(size_t mib, size_t offset_mib)
{
    CUmemAllocationProp properties = {};
    properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUdeviceptr base;
    CUmemGenericAllocationHandle handle;
    OK(cuMemAddressReserve(&base, (mib + offset_mib) << 20, 0, 0, 0));
    OK(cuMemCreate(&handle, mib << 20, &properties, 0));
    OK(cuMemMap(base + (offset_mib << 20), mib << 20, 0, handle, 0));
    OK(cuMemRelease(handle));
    return base;
}

static void virtual_memory()
{
    OK(cudaFree(nullptr));
    g_mapped = map_block(2, 0);
    g_reserved = map_block(4, 2);
    map_block(6, 0);
}

static void own_mapping()
{
    char *const pages =
        static_cast<char *>(mmap(nullptr, 3 << 12, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    OK(mprotect(pages + 4096, 4096, PROT_READ | PROT_WRITE));
    g_table = reinterpret_cast<void **>(pages + 4096);
    g_table[1] = block(16);
}

/* To read either of these would raise a signal. */
static void bad_pointers()
{
    g_other = mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_table = static_cast<void **>(
        mmap(nullptr, 1 << 20, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(tmpfile()), 0));
}

static void overflow_in_heap()
{
    g_table = static_cast<void **>(malloc(24));
    g_table[0] = block(17);
    size_t *volatile const neighbour = static_cast<size_t *>(malloc(5000));
    neighbour[-1] = 0x4141414141414141;
}

static std::atomic<bool> is_ready;

static void waiting_thread()
{
    std::thread([] {
        void *const local = block(18);
        is_ready = true;
        pause();
        release(local);
    }).detach();
    while (!is_ready)
        usleep(1000);
}

static void running_thread()
{
    std::thread([] {
        is_ready = true;
        for (;;)
            publish(&is_ready);
    }).detach();
    while (!is_ready)
        usleep(1000);
}

/* The child keeps the block that the parent loses. */
static void two_processes()
{
    const pid_t child = fork();
    g_kept = block(19);
    publish(&g_kept);
    if (child) {
        g_kept = nullptr;
        waitpid(child, nullptr, 0);
    }
}

/* Enough calls to make the trace roll. */
static void churn()
{
    unsigned state = 1;
    for (int i = 0; i < 600000; i++)
        release(block_of(2000000 + ((state = state * 1664525 + 1013904223) >> 8)));
}

int main(int, char **argv)
{
    return run_cases({ CASE(keep),
                       CASE(lose),
                       CASE(grow),
                       CASE(destructors),
                       CASE(reset),
                       CASE(call_exit),
                       CASE(exit_inside_libc),
                       CASE(exit_from_thread),
                       CASE(exit_from_handler),
                       CASE(handles),
                       CASE(dangling_into_driver),
                       CASE(pinned_table),
                       CASE(managed_table),
                       CASE(registered),
                       CASE(virtual_memory),
                       CASE(own_mapping),
                       CASE(bad_pointers),
                       CASE(overflow_in_heap),
                       CASE(waiting_thread),
                       CASE(running_thread),
                       CASE(two_processes),
                       CASE(churn) },
                     argv + 1);
}
