/*
 * Allocates under stacks of many shapes. Every block has a size of its own, and for each the
 * program prints that size and the stack that libunwind sees, as "module+offset" words.
 */
#include <alloca.h>
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "tests/scenarios/safety/programs/unloading.h"

#define MAX_FRAMES 1024
#define VISITS 3
#define OTHER_STACK_BYTES (256 << 10)
#define NO_TAIL_CALL() __asm__ volatile("")

/* Both take a pointer and a size, so that one call instruction can serve for the two. */
typedef int probe_function(void *, size_t);
static probe_function *probes[2];
static CUcontext context;

static void print_stack(size_t bytes, void *const *frames, int count)
{
    flockfile(stdout);
    printf("%zu", bytes);
    for (int i = 0; i < count; i++) {
        Dl_info object;
        struct link_map *map;
        if (dladdr1(frames[i], &object, (void **)&map, RTLD_DL_LINKMAP))
            printf(" %s+%lx", basename(object.dli_fname), (uintptr_t)frames[i] - map->l_addr);
        else
            printf(" +%lx", (uintptr_t)frames[i]);
    }
    putchar('\n');
    funlockfile(stdout);
}

OWN_FRAME static void probe(void)
{
    static atomic_size_t last_bytes;
    void *frames[MAX_FRAMES];
    CUdeviceptr block;
    void *const outputs[] = { frames, &block };
    const size_t sizes[] = { MAX_FRAMES, ++last_bytes };
    int results[2] = { 0 };
    for (volatile int i = 0; i < 2; i++)
        results[i] = probes[i](outputs[i], sizes[i]);
    REQUIRE(results[0] > 0 && !results[1]);
    print_stack(sizes[1], frames, results[0]);
}

/* A path's digits pick the shape of each frame on the way down. */
typedef void step_function(uint64_t path);
static step_function bare, wide, with_alloca, aligned, realigned, through_libc;
static step_function *const shapes[] = {
    bare, wide, with_alloca, aligned, realigned, through_libc
};
static __thread unsigned allowed_shapes[2];

__attribute__((always_inline)) static inline void descend(uint64_t path)
{
    if (path <= 1)
        probe();
    else
        shapes[allowed_shapes[path & 1]](path / 2);
    NO_TAIL_CALL();
}

static void use(volatile char *bytes)
{
    __asm__ volatile("" : : "r"(bytes) : "memory");
}

OWN_FRAME static void bare(uint64_t path)
{
    descend(path);
}

/* Here rbp is an ordinary register, with rubbish in it. gcc never uses Arm's x29 in that way. */
OWN_FRAME static void wide(uint64_t path)
{
    char bytes[20000];
    use(bytes);
#ifdef __x86_64__
    __asm__ volatile("mov $0x1234, %%ebp" : : : "rbp");
#endif
    descend(path);
}

OWN_FRAME static void with_alloca(uint64_t path)
{
    static __thread unsigned seed;
    use(alloca(16 + 160 * (rand_r(&seed) % 2)));
    descend(path);
}

OWN_FRAME static void aligned(uint64_t path)
{
    _Alignas(256) char bytes[256];
    use(bytes);
    descend(path);
}

#ifdef __x86_64__
#define REALIGNS __attribute__((force_align_arg_pointer))
#define FRAME_POINTER gregs[REG_RBP]
#else
#define REALIGNS
#define FRAME_POINTER regs[29]
#endif

/* With both, the compiler for x86-64 describes the frame by a DWARF expression. */
REALIGNS OWN_FRAME static void realigned(uint64_t path)
{
    _Alignas(64) char bytes[64];
    use(bytes);
    use(alloca(16 + path % 64));
    descend(path);
}

static int compare(const void *a, const void *b, void *path)
{
    (void)a, (void)b;
    descend((uintptr_t)path);
    return 0;
}

OWN_FRAME static void through_libc(uint64_t path)
{
    qsort_r((char[2]){ 0 }, 2, 1, compare, (void *)path);
    NO_TAIL_CALL();
}

/* The first visit walks each stack, and the later ones find it remembered. */
OWN_FRAME static void explore(unsigned first_shape, unsigned second_shape)
{
    allowed_shapes[0] = first_shape;
    allowed_shapes[1] = second_shape;
    for (volatile int visit = 0; visit < VISITS; visit++) {
        for (uint64_t path = 1; path < 32; path++)
            bare(path);
        bare(0xb5a3c96e1d2f4078);
    }
}

/* libunwind 1.6 cannot follow signed return addresses, so on Arm the reference is libgcc's
 * unwinder. */
static probe_function *reference_in(void *libunwind)
{
#ifdef __aarch64__
    (void)libunwind;
    return dlsym(RTLD_DEFAULT, "backtrace");
#else
    return dlsym(libunwind, "unw_backtrace");
#endif
}

static void start(void)
{
    void *const libunwind = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    REQUIRE(libunwind);
    probes[0] = reference_in(libunwind);
    probes[1] = dlsym(RTLD_DEFAULT, "cuMemAlloc_v2");
    context = start_cuda();
}

static void no_frame_pointers(void)
{
    start();
    explore(0, 1);
    explore(1, 5);
}

static void allocas(void)
{
    start();
    explore(2, 0);
    explore(2, 1);
}

static void realigned_stacks(void)
{
    start();
    explore(3, 2);
    explore(4, 1);
}

static void explore_on_signal(int signal)
{
    (void)signal;
    explore(0, 2);
    NO_TAIL_CALL();
}

static void *other_stack(void)
{
    return mmap(NULL, OTHER_STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
                0);
}

static void signal_frames(void)
{
    start();
    REQUIRE(!sigaltstack(&(stack_t){ .ss_sp = other_stack(), .ss_size = OTHER_STACK_BYTES }, NULL));
    for (int i = 0; i < 2; i++) {
        const struct sigaction action = { .sa_handler = explore_on_signal,
                                          .sa_flags = i ? SA_ONSTACK : 0 };
        sigaction(SIGUSR1, &action, NULL);
        raise(SIGUSR1);
    }
}

static void *explore_on_thread(void *unused)
{
    CUDA(cuCtxSetCurrent(context));
    explore(1, 2);
    explore(0, 3);
    return unused;
}

static void threads(void)
{
    start();
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        all[i] = start_thread(explore_on_thread, NULL);
    explore_on_thread(NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
}

static void explore_briefly(void)
{
    explore(0, 2);
    NO_TAIL_CALL();
}

static void coroutines(void)
{
    start();
    explore_briefly();
    ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){ .ss_sp = other_stack(), .ss_size = OTHER_STACK_BYTES };
    coroutine.uc_link = &caller;
    /* Else libunwind follows the creator's frame pointer, out of the coroutine's stack. */
    coroutine.uc_mcontext.FRAME_POINTER = 0;
    makecontext(&coroutine, explore_briefly, 0);
    swapcontext(&caller, &coroutine);
}

/* libunwind remembers rules by address for good, so it is loaded afresh with each plugin. */
static void unloaded_modules(void)
{
    context = start_cuda();
    probes[1] = dlsym(RTLD_DEFAULT, "cuMemAlloc_v2");
    for (volatile int i = 0; i < 6; i++) {
        void *const plugin = dlopen(arguments[i % 3], RTLD_NOW);
        void *const libunwind = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
        REQUIRE(plugin && libunwind);
        probes[0] = reference_in(libunwind);
        void (*const call_back)(void (*)(void)) = dlsym(plugin, "call_back");
        for (volatile int visit = 0; visit < VISITS; visit++)
            call_back(probe);
        REQUIRE(!dlclose(libunwind) && !dlclose(plugin));
    }
}

static atomic_bool has_explored;

static void *unload_all_the_time(void *unused)
{
    CUDA(cuCtxSetCurrent(context));
    while (!has_explored) {
        load_and_unload(arguments[0]);
        usleep(100);
    }
    return unused;
}

static void threads_during_unloads(void)
{
    start();
    const pthread_t unloader = start_thread(unload_all_the_time, NULL);
    threads();
    has_explored = true;
    pthread_join(unloader, NULL);
}

MAIN(SCENARIO(threads_during_unloads), SCENARIO(no_frame_pointers), SCENARIO(allocas),
     SCENARIO(realigned_stacks), SCENARIO(signal_frames), SCENARIO(threads), SCENARIO(coroutines),
     SCENARIO(unloaded_modules))
