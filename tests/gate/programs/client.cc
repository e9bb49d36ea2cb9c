/* Uses memory that a library keeps: client LIBRARY FUNCTION HOW TIMES */
#include <cstdlib>
#include <cstring>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <pthread.h>

static void *block;
static void (*library_function)();

#define ALLOCATE(bytes) (cudaMalloc(&block, bytes) ? _Exit(99) : (void)0)

/* These two pools are compiled into their users' binaries. */
namespace rmm::mr
{
struct cuda_memory_resource {
    void do_allocate()
    {
        ALLOCATE(1 << 20);
    }
};

template <typename Upstream> struct pool_memory_resource {
    void try_to_expand()
    {
        Upstream().do_allocate();
    }
};
} // namespace rmm::mr

namespace tsl
{
struct BFCAllocator {
    void Extend()
    {
        ALLOCATE(1 << 20);
    }
};
} // namespace tsl

using Pool = rmm::mr::pool_memory_resource<rmm::mr::cuda_memory_resource>;

void leak_beside(Pool)
{
    ALLOCATE(4096);
}

static void users_kernel()
{
    ALLOCATE(4096);
}

static void *multiply(void *)
{
    library_function();
    return nullptr;
}

static void use(const char *how, int round)
{
    pthread_t thread;
    if (!strcmp(how, "loop")) {
        multiply(nullptr);
    } else if (!strcmp(how, "two_callers")) {
        multiply(nullptr);
        multiply(nullptr);
    } else if (!strcmp(how, "per_device")) {
        cudaSetDevice(round);
        multiply(nullptr);
    } else if (!strcmp(how, "per_thread")) {
        pthread_create(&thread, nullptr, multiply, nullptr);
        pthread_join(thread, nullptr);
    } else if (!strcmp(how, "call_back")) {
        reinterpret_cast<void (*)(void (*)())>(library_function)(users_kernel);
    } else if (!strcmp(how, "rmm")) {
        Pool().try_to_expand();
    } else if (!strcmp(how, "beside_rmm")) {
        leak_beside(Pool());
    } else if (!strcmp(how, "xla")) {
        tsl::BFCAllocator().Extend();
    } else {
        _Exit(99);
    }
}

int main(int argc, char **argv)
{
    void *const library = argc == 5 ? dlopen(argv[1], RTLD_NOW) : nullptr;
    if (!library || !(library_function = reinterpret_cast<void (*)()>(dlsym(library, argv[2]))))
        return 99;
    for (int round = 0; round < atoi(argv[4]); round++)
        use(argv[3], round);
}
