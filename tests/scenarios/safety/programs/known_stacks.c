/*
 * Repeats one stack after various histories, and prints how often the recorder walked it: at the
 * first visit, and at all the later ones. A walk begins by asking the loader whether a module has
 * been unloaded, so this program counts the calls of dl_iterate_phdr.
 */
#include <alloca.h>
#include <link.h>
#include <ucontext.h>

#include "tests/scenarios/safety/programs/unloading.h"

#define FIBER_STACK_BYTES (256 << 10)

static __thread unsigned loader_calls;

int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
    static __typeof__(dl_iterate_phdr) *real;
    if (!real)
        real = dlsym(RTLD_NEXT, "dl_iterate_phdr");
    loader_calls++;
    return real(visit, context);
}

OWN_FRAME static void allocate_below(int depth)
{
    if (depth)
        allocate_below(depth - 1);
    else
        allocate_and_free();
    __asm__ volatile("");
}

OWN_FRAME static void repeat_a_new_stack(void)
{
    unsigned walks[2] = { 0 };
    for (volatile int visit = 0; visit < 1000; visit++) {
        const unsigned before = loader_calls;
        allocate_below(30);
        walks[visit > 0] += loader_calls > before;
    }
    printf("first %u, later %u\n", walks[0], walks[1]);
}

static void after_unloads(void)
{
    start_cuda();
    for (int i = 0; i < 1000; i++) {
        load_and_unload(arguments[0]);
        for (int depth = 0; depth < 20; depth++)
            allocate_below(depth);
    }
    repeat_a_new_stack();
}

OWN_FRAME static void allocate_below_alloca(size_t size_bytes, int more_frames)
{
    __asm__ volatile("" : : "r"(alloca(size_bytes)) : "memory");
    allocate_below(more_frames);
}

/* These 80,000 stacks need more memos than the recorder has room for. */
static void after_too_many_stacks(void)
{
    start_cuda();
    for (size_t i = 0; i < 40000; i++)
        allocate_below_alloca(16 + 16 * (i / 4), (int)(i % 4));
    repeat_a_new_stack();
}

static void repeat_on(void *stack)
{
    ucontext_t caller, fiber;
    start_cuda();
    REQUIRE(stack && !getcontext(&fiber));
    fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = FIBER_STACK_BYTES };
    fiber.uc_link = &caller;
    makecontext(&fiber, repeat_a_new_stack, 0);
    REQUIRE(!swapcontext(&caller, &fiber));
}

static void fiber_on_the_heap(void)
{
    void *const stack = malloc(FIBER_STACK_BYTES);
    repeat_on(stack);
    free(stack);
}

static void fiber_inside_the_thread_stack(void)
{
    char stack[FIBER_STACK_BYTES];
    repeat_on(stack);
}

MAIN(SCENARIO(after_unloads), SCENARIO(after_too_many_stacks), SCENARIO(fiber_on_the_heap),
     SCENARIO(fiber_inside_the_thread_stack))
