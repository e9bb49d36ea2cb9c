/* A scenario for each kind of memory. Each releases some of it properly and leaks the rest. */
#include "common.h"

#include <cstdlib>
#include <sys/wait.h>
#include <unistd.h>

static void device()
{
    void *block;
    CHECK(cudaMalloc(&block, 64 * MIB));
    CHECK(cudaFree(block));
    for (int i = 0; i < 3; i++)
        PLANT("device", 1000 * KIB, cudaMalloc(&block, 1000 * KIB));
}

static void pitched()
{
    void *block;
    size_t pitch;
    CHECK(cudaMallocPitch(&block, &pitch, 3000, 50));
    CHECK(cudaFree(block));
    PLANT("device", pitch * 100, cudaMallocPitch(&block, &pitch, 1000, 100));
}

static void managed()
{
    void *block;
    CHECK(cudaMallocManaged(&block, MIB));
    CHECK(cudaFree(block));
    PLANT("managed", 3 * MIB, cudaMallocManaged(&block, 3 * MIB));
}

static void pinned()
{
    void *block;
    CHECK(cudaHostAlloc(&block, MIB, cudaHostAllocPortable));
    CHECK(cudaFreeHost(block));
    PLANT("pinned", 5 * MIB, cudaMallocHost(&block, 5 * MIB));
}

static void registered()
{
    void *const block = aligned_alloc(64 * KIB, 7 * MIB);
    CHECK(cudaHostRegister(block, MIB, 0));
    CHECK(cudaHostUnregister(block));
    PLANT("registered", 7 * MIB, cudaHostRegister(block, 7 * MIB, 0));
}

static void array()
{
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaArray_t block;
    CHECK(cudaMallocArray(&block, &format, 64, 64));
    CHECK(cudaFreeArray(block));
    PLANT("array", 512 * 256 * sizeof(float), cudaMallocArray(&block, &format, 512, 256));
}

static void default_pool()
{
    const cudaStream_t stream = new_stream();
    void *block;
    CHECK(cudaMallocAsync(&block, MIB, stream));
    CHECK(cudaFreeAsync(block, stream));
    CHECK(cudaMallocAsync(&block, MIB, stream));
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaFree(block));
    PLANT("pool", 9 * MIB, cudaMallocAsync(&block, 9 * MIB, stream));
    CHECK(cudaStreamSynchronize(stream));
}

/* Destroying a pool frees none of its blocks. */
static void destroyed_pool()
{
    CUmemPoolProps properties = {};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemoryPool pool;
    void *block;
    CHECK(DRIVER(cuMemPoolCreate)(&pool, &properties));
    PLANT("pool", 11 * MIB, cudaMallocFromPoolAsync(&block, 11 * MIB, pool, nullptr));
    CHECK(cudaDeviceSynchronize());
    CHECK(DRIVER(cuMemPoolDestroy)(pool));
}

static CUdeviceptr map(CUmemGenericAllocationHandle handle, size_t bytes)
{
    CUdeviceptr address;
    CHECK(DRIVER(cuMemAddressReserve)(&address, bytes, 0, 0, 0));
    CHECK(DRIVER(cuMemMap)(address, bytes, 0, handle, 0));
    return address;
}

static void vmm_handle()
{
    const CUmemAllocationProp where = on_first_device();
    CUmemGenericAllocationHandle handle, again;
    CHECK(DRIVER(cuMemCreate)(&handle, 2 * MIB, &where, 0));
    const CUdeviceptr address = map(handle, 2 * MIB);
    CHECK(DRIVER(cuMemRetainAllocationHandle)(&again, reinterpret_cast<void *>(address)));
    CHECK(DRIVER(cuMemRelease)(again));
    CHECK(DRIVER(cuMemUnmap)(address, 2 * MIB));
    CHECK(DRIVER(cuMemRelease)(handle));
    PLANT("vmm", 4 * MIB, DRIVER(cuMemCreate)(&handle, 4 * MIB, &where, 0));
}

static void vmm_mapping()
{
    const CUmemAllocationProp where = on_first_device();
    CUmemGenericAllocationHandle handle;
    PLANT("vmm", 6 * MIB, DRIVER(cuMemCreate)(&handle, 6 * MIB, &where, 0));
    map(handle, 6 * MIB);
    CHECK(DRIVER(cuMemRelease)(handle));
}

/* A captured allocation takes memory when its graph is launched, and only then. */
static void graph()
{
    const cudaStream_t stream = new_stream();
    void *block;
    begin_capture(stream);
    CHECK(cudaMallocAsync(&block, 17 * MIB, stream));
    end_capture(stream);

    begin_capture(stream);
    CHECK(cudaMallocAsync(&block, MIB, stream));
    CHECK(cudaFreeAsync(block, stream));
    PLANT("pool", 13 * MIB, cudaMallocAsync(&block, 13 * MIB, stream));
    CHECK(DRIVER(cuGraphLaunch)(end_capture(stream), stream));
    CHECK(cudaStreamSynchronize(stream));
}

/* The other end of `imported`, in a process of its own. It ends when its input does. */
static int lend()
{
    void *block;
    CUipcMemHandle handle;
    CHECK(cudaMalloc(&block, 2 * MIB));
    CHECK(DRIVER(cuIpcGetMemHandle)(&handle, reinterpret_cast<CUdeviceptr>(block)));
    char byte;
    if (write(STDOUT_FILENO, &handle, sizeof handle) != sizeof handle)
        return 1;
    return read(STDIN_FILENO, &byte, 1) != 0;
}

static void imported()
{
    int to[2], from[2];
    CHECK(pipe(to) || pipe(from));
    char *const arguments[] = { program_invocation_name, const_cast<char *>("--lend"), nullptr };
    std::vector<char *> untraced;
    for (char **variable = environ; *variable; variable++)
        if (strncmp(*variable, "LD_PRELOAD=", strlen("LD_PRELOAD=")))
            untraced.push_back(*variable);
    untraced.push_back(nullptr);
    if (!fork()) {
        dup2(to[0], STDIN_FILENO);
        dup2(from[1], STDOUT_FILENO);
        close(to[1]);
        execve(arguments[0], arguments, untraced.data());
        _exit(127);
    }
    close(from[1]);

    CUipcMemHandle handle;
    CUdeviceptr block;
    const unsigned flags = CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS;
    CHECK(read(from[0], &handle, sizeof handle) != sizeof handle);
    PLANT("imported", 2 * MIB, DRIVER(cuIpcOpenMemHandle)(&block, handle, flags));
}

static void objects()
{
    cudaStream_t stream;
    cudaEvent_t event;
    CUgraph empty;
    CHECK(cudaStreamDestroy(new_stream()));
    PLANT("stream", 0, cudaStreamCreate(&stream));
    PLANT("event", 0, cudaEventCreate(&event));
    PLANT("graph", 0, DRIVER(cuGraphCreate)(&empty, 0));
}

static void double_free()
{
    void *block;
    CHECK(cudaMalloc(&block, MIB));
    CHECK(cudaFree(block));
    printf("refused %d\n", cudaFree(block));
}

static void out_of_memory()
{
    size_t free_bytes, total_bytes;
    void *block;
    CHECK(cudaMalloc(&block, 256 * MIB));
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    printf("held %zu\nasked %zu\n", 256 * MIB, total_bytes);
    if (cudaMalloc(&block, total_bytes) == cudaErrorMemoryAllocation)
        abort();
}

int main(int argc, char **argv)
{
    if (argc == 2 && !strcmp(argv[1], "--lend"))
        return lend();
    return run_scenarios({ { "start", [] { CHECK(cudaFree(nullptr)); } },
                           { "device", device },
                           { "pitched", pitched },
                           { "managed", managed },
                           { "pinned", pinned },
                           { "registered", registered },
                           { "array", array },
                           { "default_pool", default_pool },
                           { "destroyed_pool", destroyed_pool },
                           { "vmm_handle", vmm_handle },
                           { "vmm_mapping", vmm_mapping },
                           { "graph", graph },
                           { "imported", imported },
                           { "objects", objects },
                           { "double_free", double_free },
                           { "out_of_memory", out_of_memory },
                           { "reset", [] { CHECK(cudaDeviceReset()); } } },
                         argc, argv);
}
