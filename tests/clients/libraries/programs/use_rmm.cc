// use_rmm HOW: uses RMM's own pool, from its wheel, in one of the ways that use() lists.
//
// The pool gets its memory through callbacks into the simulated runtime; rmm_device.cc says why.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include <nvtx3/nvToolsExtMem.h>
#include <rmm/mr/callback_memory_resource.hpp>
#include <rmm/mr/fixed_size_memory_resource.hpp>
#include <rmm/mr/pool_memory_resource.hpp>

// With one id for all streams, the pool has a single free list and never waits for an event.
cudaError_t cudaStreamGetId(cudaStream_t, unsigned long long *id)
{
    *id = 0;
    return cudaSuccess;
}

namespace
{
using pool = rmm::mr::pool_memory_resource;
constexpr size_t MIB = 1 << 20;
const cuda::stream_ref stream{ cudaStream_t{} };

rmm::mr::callback_memory_resource cuda_memory(bool is_pinned = false)
{
    return { [=](size_t bytes, auto, void *) {
                void *address;
                if (is_pinned ? cudaMallocHost(&address, bytes) : cudaMalloc(&address, bytes))
                    throw rmm::out_of_memory("CUDA has no more");
                return address;
            },
             [=](void *address, size_t, auto, void *) {
                 is_pinned ? cudaFreeHost(address) : cudaFree(address);
             } };
}

void work(pool &from)
{
    for (int i = 0; i < 50; i++) {
        void *const scratch = from.allocate(stream, 2 * MIB, 256);
        from.deallocate(stream, scratch, 2 * MIB, 256);
    }
}

void leak(pool &from, int count)
{
    for (int i = 0; i < count; i++) {
        work(from);
        (void)from.allocate(stream, MIB, 256); // the leak
    }
}

void grow(pool &from)
{
    std::vector<void *> results;
    for (int i = 0; i < 100; i++) {
        work(from);
        results.push_back(from.allocate(stream, MIB, 256)); // the result
    }
    for (void *result : results)
        from.deallocate(stream, result, MIB, 256);
}

void exhaust(pool &from)
{
    (void)from.allocate(stream, 40 * MIB, 256); // the table
    (void)from.allocate(stream, 30 * MIB, 256); // the request
}

void fragment(pool &from)
{
    void *blocks[8];
    for (void *&block : blocks)
        block = from.allocate(stream, 8 * MIB, 256);
    for (int i = 0; i < 8; i += 2)
        from.deallocate(stream, blocks[i], 8 * MIB, 256);
    (void)from.allocate(stream, 16 * MIB, 256);
}

void recover(pool &from)
{
    for (int i = 0; i < 3; i++) {
        try {
            (void)from.allocate(stream, 65 * MIB, 256);
        } catch (const rmm::out_of_memory &error) {
            fprintf(stderr, "caught: %s\n", error.what());
        }
        work(from);
    }
    leak(from, 3);
}

void announce_regions(pool &from)
{
    char *const heap = static_cast<char *>(from.allocate(stream, 16 * MIB, 256));
    const nvtxMemVirtualRangeDesc_t regions[] = { { MIB, heap }, { MIB, heap + 4 * MIB } };
    nvtxMemRegionsRegisterBatch_t batch = {};
    batch.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    batch.regionCount = 2;
    batch.regionDescElementSize = sizeof *regions;
    batch.regionDescElements = regions;
    nvtxMemRegionsRegister(nullptr, &batch);
    from.deallocate(stream, heap, 16 * MIB, 256);
    from.deallocate(stream, from.allocate(stream, 32 * MIB, 256), 32 * MIB, 256);
}

void free_after_reset(pool &from)
{
    void *const block = from.allocate(stream, MIB, 256);
    cudaDeviceReset();
    from.deallocate(stream, block, MIB, 256);
}

void use_from_threads(pool &from)
{
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back([&from] { leak(from, 5); });
    for (std::thread &thread : threads)
        thread.join();
}

void use_nested(pool &outer, size_t initial_bytes, int leaks)
{
    pool inner{ rmm::device_async_resource_ref{ outer }, initial_bytes };
    if (initial_bytes)
        leak(inner, leaks);
    else
        (void)inner.allocate(stream, MIB, 256); // the whole segment
}

void use(const std::string &how, pool &from)
{
    if (how == "healthy")
        work(from);
    else if (how == "leaking" || how == "kept" || how == "pinned")
        leak(from, 3);
    else if (how == "growing")
        grow(from);
    else if (how == "limited" || how == "pinned_limited" || how == "full")
        exhaust(from);
    else if (how == "fragmented")
        fragment(from);
    else if (how == "recovering")
        recover(from);
    else if (how == "announcing")
        announce_regions(from);
    else if (how == "threads")
        use_from_threads(from);
    else if (how == "nested" || how == "nested_leaking")
        use_nested(from, 32 * MIB, how == "nested" ? 0 : 3);
    else if (how == "nested_whole")
        use_nested(from, 0, 1);
    else if (how == "nested_limited")
        exhaust(*new pool{ rmm::device_async_resource_ref{ from }, 0 });
    else if (how == "fixed_size")
        new rmm::mr::fixed_size_memory_resource{ rmm::device_async_resource_ref{ from }, MIB, 8 };
    else if (how == "reset")
        free_after_reset(from);
    else if (how == "outside")
        exit(cudaMalloc(new void *, 32 * MIB));
    else if (how != "unused")
        abort();
}
} // namespace

int main(int argc, char **argv)
{
    const std::string how = argc > 1 ? argv[1] : "";
    const bool has_limit = how != "full" && how != "growing";
    pool *const from = new pool{ cuda_memory(how.find("pinned") == 0), 64 * MIB,
                                 has_limit ? std::optional{ 64 * MIB } : std::nullopt };
    use(how, *from);
    if (how != "kept" && how != "fixed_size" && how != "reset")
        delete from;
}
