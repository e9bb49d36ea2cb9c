/*
 * Registering and launching kernels, with the calls that nvcc's generated code makes. Code is
 * loaded at its first launch. Entries are never freed, so readers need no lock.
 */
#include "runtime.h"

#include "../registration.h"

#include <stdatomic.h>
#include <stdlib.h>

struct binary {
    void *image;
    _Atomic(CUlibrary) library;
    atomic_bool unregistered;
};

struct kernel {
    const void *stub;
    const char *name;
    struct binary *binary;
    _Atomic(CUkernel) handle;
    struct kernel *next;
};

struct configuration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
};

static struct kernel *_Atomic kernels;
static __thread struct configuration pushed;

void **__cudaRegisterFatBinary(void *image)
{
    struct binary *const binary = calloc(1, sizeof *binary);
    if (!binary)
        abort();
    binary->image = image ? image : binary;
    return &binary->image;
}

void __cudaRegisterFatBinaryEnd(void **binary)
{
    (void)binary;
}

char __cudaInitModule(void **binary)
{
    return binary != NULL;
}

void __cudaUnregisterFatBinary(void **handle)
{
    struct binary *const binary = (struct binary *)handle;
    binary->unregistered = true;
    if (binary->library && runtime_is_running())
        driver.cuLibraryUnload(binary->library);
}

void __cudaRegisterFunction(void **binary, const char *stub, char *device_function,
                            const char *name, int thread_limit, uint3 *tid, uint3 *bid, dim3 *block,
                            dim3 *grid, int *warp_size)
{
    (void)device_function, (void)thread_limit, (void)tid, (void)bid;
    (void)block, (void)grid, (void)warp_size;

    struct kernel *const kernel = calloc(1, sizeof *kernel);
    if (!kernel)
        abort();
    kernel->stub = stub;
    kernel->name = name;
    kernel->binary = (struct binary *)binary;
    kernel->next = kernels;
    while (!atomic_compare_exchange_weak(&kernels, &kernel->next, kernel))
        continue;
}

/* Kernels run no code, so their variables need no place. */
void __cudaRegisterVar(void)
{
}

/* By its host stub, or by the handle that __cudaGetKernel gave. */
static struct kernel *find(const void *key)
{
    for (struct kernel *kernel = kernels; kernel; kernel = kernel->next)
        if ((kernel->stub == key || kernel == key) && !kernel->binary->unregistered)
            return kernel;
    return NULL;
}

static CUresult load(struct kernel *kernel)
{
    struct binary *const binary = kernel->binary;
    if (!binary->library) {
        CUlibrary library, none = NULL;
        const CUresult result =
            driver.cuLibraryLoadData(&library, binary->image, NULL, NULL, 0, NULL, NULL, 0);
        if (result)
            return result;
        if (!atomic_compare_exchange_strong(&binary->library, &none, library))
            driver.cuLibraryUnload(library);
    }
    CUkernel handle;
    const CUresult result = driver.cuLibraryGetKernel(&handle, binary->library, kernel->name);
    if (!result)
        kernel->handle = handle;
    return result;
}

static cudaError_t launch(enum stream_mode mode, const void *key, dim3 grid, dim3 block,
                          void **arguments, size_t shared_bytes, cudaStream_t stream)
{
    struct kernel *const kernel = find(key);
    int result = runtime_enter();
    if (!result && !kernel)
        result = cudaErrorInvalidDeviceFunction;
    if (!result && !kernel->handle)
        result = load(kernel);
    if (!result)
        result =
            driver.cuLaunchKernel[mode]((CUfunction)kernel->handle, grid.x, grid.y, grid.z, block.x,
                                        block.y, block.z, shared_bytes, stream, arguments, NULL);
    return runtime_leave(result);
}

#define DEFINE_LAUNCH(name, mode) \
    cudaError_t name(const void *kernel, dim3 grid, dim3 block, void **arguments, \
                     size_t shared_bytes, cudaStream_t stream) \
    { \
        return launch(mode, kernel, grid, block, arguments, shared_bytes, stream); \
    }

DEFINE_LAUNCH(cudaLaunchKernel, LEGACY)
DEFINE_LAUNCH(cudaLaunchKernel_ptsz, PER_THREAD)
DEFINE_LAUNCH(__cudaLaunchKernel, LEGACY)
DEFINE_LAUNCH(__cudaLaunchKernel_ptsz, PER_THREAD)

cudaError_t __cudaGetKernel(cudaKernel_t *handle, const void *stub)
{
    *handle = (cudaKernel_t)find(stub);
    return *handle ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream)
{
    pushed = (struct configuration){ grid, block, shared_bytes, stream };
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, void *stream)
{
    *grid = pushed.grid;
    *block = pushed.block;
    *shared_bytes = pushed.shared_bytes;
    *(cudaStream_t *)stream = pushed.stream;
    return cudaSuccess;
}
