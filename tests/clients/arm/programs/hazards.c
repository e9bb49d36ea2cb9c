/* What only Arm has. Its own return addresses are signed with key B, and the library's with key A.
 */
#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "tests/scenarios/safety/programs/scenario.h"

#define GUARDED_PAGE 0x10 /* PROT_BTI */
#define VISITS 3

OWN_FRAME static void allocate(size_t size_bytes)
{
    CUdeviceptr block;
    CUDA(cuMemAlloc(&block, size_bytes));
}

static void *copy_of_code(const uint32_t *code, size_t size_bytes, int protection)
{
    char *const page = mmap(NULL, size_bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(page != MAP_FAILED);
    memcpy(page, code, size_bytes);
    REQUIRE(!mprotect(page, size_bytes, PROT_READ | PROT_EXEC | protection));
    __builtin___clear_cache(page, page + size_bytes);
    return page;
}

typedef void generated_function(size_t size_bytes, void (*callee)(size_t));

OWN_FRAME static void with_frame_pointer(generated_function *generated)
{
    generated(LEAK_BYTES, allocate);
}

/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): only gcc builds this */
__attribute__((optimize("omit-frame-pointer", "no-optimize-sibling-calls"))) OWN_FRAME static void
without_frame_pointer(generated_function *generated)
{
    generated(1, allocate);
}

/* As compilers do, it has the frame record at the bottom of its frame. */
static void generated_code(void)
{
    static const uint32_t code[] = {
        0xa9ba7bfd, /* stp x29, x30, [sp, #-96]! */
        0x910003fd, /* mov x29, sp */
        0xd63f0020, /* blr x1 */
        0xa8c67bfd, /* ldp x29, x30, [sp], #96 */
        0xd65f03c0, /* ret */
    };
    generated_function *const generated = copy_of_code(code, sizeof code, 0);
    start_cuda();
    for (volatile int visit = 0; visit < VISITS; visit++) {
        with_frame_pointer(generated);
        without_frame_pointer(generated);
    }
}

/* One signature in 128 is all zeros, so several frames are tried. */
OWN_FRAME static bool has_signed_frame(int depth)
{
    const uintptr_t *const record = __builtin_frame_address(0);
    return (depth && has_signed_frame(depth - 1)) ||
           record[1] != (uintptr_t)__builtin_return_address(0);
}

static void describe_machine(void)
{
    printf("%s %lu\n", has_signed_frame(16) ? "signed" : "plain", getauxval(AT_PAGESZ));
}

static __thread size_t malloc_count;

void *malloc(size_t size_bytes)
{
    extern void *glibc_malloc(size_t) __asm__("__libc_malloc");
    malloc_count++;
    return glibc_malloc(size_bytes);
}

static void *repeat_a_stack(void *context)
{
    CUDA(cuCtxSetCurrent(context));
    size_t first_count = 0;
    for (volatile int visit = 0; visit < 1000; visit++) {
        cuMemFree(LEAK_BYTES); /* it fails, so the simulator calls no malloc */
        first_count = visit ? first_count : malloc_count;
    }
    printf("%zu\n", malloc_count - first_count);
    return NULL;
}

/* A walk calls malloc, and a memo does not. Each thread prints how many of its repeats called it.
 */
static void repeated_stacks(void)
{
    CUcontext context = start_cuda();
    for (int i = 0; i < 2; i++)
        pthread_join(start_thread(repeat_a_stack, context), NULL);
}

static void guard(void *function, int protection)
{
    const uintptr_t page_bytes = getauxval(AT_PAGESZ);
    REQUIRE(!mprotect((void *)((uintptr_t)function & -page_bytes), page_bytes,
                      PROT_READ | PROT_EXEC | protection));
}

/* The loader guards a library only if its start-up files have branch targets, and Debian 12's lack
 * them. */
static void guarded_hooks(void)
{
    start_cuda();
    void *(*volatile const look_up)(void *, const char *) = dlsym;
    CUresult (*const hook)(CUdeviceptr *, size_t) = look_up(RTLD_DEFAULT, "cuMemAlloc_v2");
    guard(look_up, GUARDED_PAGE);
    guard(hook, GUARDED_PAGE);
    CUdeviceptr block;
    REQUIRE(look_up(RTLD_DEFAULT, "cuMemAlloc_v2") == hook && look_up(RTLD_NEXT, "malloc"));
    CUDA(hook(&block, LEAK_BYTES));
    guard(look_up, 0);
    guard(hook, 0);
}

/* This must die of SIGILL, or else the scenario above shows nothing. */
static void guarded_code_with_no_target(void)
{
    static const uint32_t code[] = { 0xd65f03c0 /* ret */ };
    ((void (*)(void))copy_of_code(code, sizeof code, GUARDED_PAGE))();
}

MAIN(SCENARIO(generated_code), SCENARIO(describe_machine), SCENARIO(repeated_stacks),
     SCENARIO(guarded_hooks), SCENARIO(guarded_code_with_no_target))
