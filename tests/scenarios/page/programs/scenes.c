/* Traces that are hard to draw: long, crowded, empty, cut short, or with names that look like code.
 */
#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/scenarios/memory/programs/scenario.h"

#define LIVE_BLOCKS 4096
#define KERNELS 16

static uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *const value = getenv(name);
    return value ? strtoull(value, NULL, 10) : otherwise;
}

static uint32_t next_random(void)
{
    static uint64_t state;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(state >> 32);
}

/* Each bit of `path` below its highest picks a line, so that every path has a stack of its own. */
SITE static CUdeviceptr descend(uint32_t path, uint64_t bytes)
{
    CUdeviceptr address;
    if (path == 1) {
        OK(cuMemAlloc(&address, bytes));
    } else if (path & 1) {
        address = descend(path >> 1, bytes);
        __asm__ volatile("# odd");
    } else {
        address = descend(path >> 1, bytes);
        __asm__ volatile("# even");
    }
    return address;
}

SITE static void spike(void)
{
    CUdeviceptr address;
    OK(cuMemAlloc(&address, GIB));
    OK(cuMemFree(address));
}

/* The two stacks differ only in the outermost call of descend(), which is beyond a row's text. */
SCENARIO(two_ways_to_one_row)
{
    use_primary(0);
    for (uint32_t way = 0; way < 2; way++)
        OK(cuMemFree(descend(64 + way, (3 + 2 * way) * MIB)));
}

/*
 * ROUNDS times, replaces a block from one of SITES stacks and launches a kernel in a range: five
 * calls. A third of the way through, one block dwarfs the rest until the very next call.
 */
SCENARIO(crowd)
{
    static CUdeviceptr blocks[LIVE_BLOCKS];
    const uint64_t rounds = setting("ROUNDS", 1000), sites = setting("SITES", 64);
    use_primary(0);
    CUfunction kernels[KERNELS];
    for (int i = 0; i < KERNELS; i++) {
        char name[16];
        snprintf(name, sizeof name, "kernel_%d", i);
        kernels[i] = load_kernel(name);
    }
    for (uint64_t round = 0; round < rounds; round++) {
        CUdeviceptr *const block = &blocks[next_random() % LIVE_BLOCKS];
        const uint32_t site = next_random() % sites;
        nvtxRangePushA("round");
        if (*block)
            OK(cuMemFree(*block));
        *block = descend(sites + site, 256 * (1 + site % 251));
        launch(kernels[site % KERNELS], NULL);
        nvtxRangePop();
        if (round == rounds / 3)
            spike();
    }
}

/* More failures than are marked, each with one more block held than the last. */
SCENARIO(failures)
{
    CUdeviceptr address;
    use_primary(0);
    for (uint64_t i = 1; i <= 100; i++) {
        allocate(MIB);
        GIVES(cuMemAlloc(&address, (100 + i) * GIB), CUDA_ERROR_OUT_OF_MEMORY);
    }
    allocate(MIB);
}

SCENARIO(two_devices_and_the_host)
{
    void *pinned;
    use_primary(0);
    allocate(MIB * setting("FIRST_MIB", 3));
    use_primary(1);
    OK(cuMemFree(allocate(20 * MIB)));
    OK(cuMemAllocHost(&pinned, 5 * MIB));
    OK(cuMemFreeHost(pinned));
}

/* NAME goes wherever a program can put text. */
SCENARIO(named)
{
    const char *const name = getenv("NAME");
    use_primary(0);
    nvtxDomainHandle_t domain = nvtxDomainCreateA(name);
    nvtxDomainRangePushEx(domain, &(nvtxEventAttributes_t){ .version = NVTX_VERSION,
                                                            .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                                            .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                                            .message.ascii = name });
    nvtxMarkA(name);
    launch(load_kernel(name), NULL);
    allocate(MIB);
    OK(cuCtxSynchronize());
}

SCENARIO(killed)
{
    use_primary(0);
    nvtxRangePushA("never closed");
    allocate(7 * MIB);
    launch(load_kernel("last_words"), NULL);
    raise(SIGKILL);
}

SCENARIO(no_memory)
{
    use_primary(0);
}
