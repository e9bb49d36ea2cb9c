/*
 * A job that has its peak and a failed request at its start, and then leaks a little as it goes.
 * Each argument is something to do:
 *
 *     a number  that many steps, each with a temporary, and random marks that fill the trace
 *     wait      marks the trace with an allocation of 7777 bytes, prints a line and reads one
 *     sibling   runs this program again, to die for lack of memory
 *     die       asks for too much, and exits with 1
 */
#include <nvtx3/nvToolsExt.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/scenarios/nvtx/programs/scene.h"

#define SITE __attribute__((noinline))
#define STEPS_PER_LEAK 100
#define MARKS_PER_STEP 40
#define TOO_MUCH (1UL << 40)

/* Unlike take(), this leaves its caller as the site. */
#define TAKE(bytes) \
    ({ \
        void *block_; \
        REQUIRE(!cudaMalloc(&block_, bytes)); \
        block_; \
    })

SITE static char *load_weights(void)
{
    return TAKE(64 * MIB);
}

SITE static void warm_up(void)
{
    REQUIRE(!cudaFree(TAKE(1024 * MIB)));
}

SITE static void ask_too_much(void)
{
    void *block;
    REQUIRE(cudaMalloc(&block, TOO_MUCH) == cudaErrorMemoryAllocation);
}

SITE static void remember(void)
{
    TAKE(MIB);
}

SITE static void compute(void)
{
    REQUIRE(!cudaFree(TAKE(1 + (size_t)random() % (32 * MIB))));
}

static void run_steps(long count)
{
    for (long i = 0; i < count; i++) {
        nvtxRangePushA("step");
        if (i % STEPS_PER_LEAK == 0)
            remember();
        compute();
        for (int mark = 0; mark < MARKS_PER_STEP; mark++) {
            const long choice = random();
            nvtxMarkA((char[]){ (char)('a' + choice % 26), (char)('a' + choice / 26 % 26), 0 });
        }
        nvtxRangePop();
    }
}

static void wait_for_a_line(void)
{
    cudaFree(TAKE(7777));
    puts("waiting");
    fflush(stdout);
    getchar();
}

static void run_sibling(char *program)
{
    pid_t child;
    REQUIRE(!posix_spawn(&child, program, NULL, NULL, (char *[]){ program, "die", NULL }, environ));
    REQUIRE(waitpid(child, NULL, 0) == child);
}

int main(int argc, char **argv)
{
    /* This leaves a context on a device where the job does no work. */
    REQUIRE(!cudaSetDevice(1) && !cudaFree(NULL) && !cudaSetDevice(0));
    const nvtxRangeId_t epoch = nvtxRangeStartA("epoch");
    nvtxRangePushA("load");
    char *const weights = load_weights();
    warm_up();
    ask_too_much();
    nvtxRangePop();
    nvtxRangePushA("job");
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "wait")) {
            wait_for_a_line();
        } else if (!strcmp(argv[i], "sibling")) {
            run_sibling(argv[0]);
        } else if (!strcmp(argv[i], "die")) {
            ask_too_much();
            return 1;
        } else {
            run_steps(strtol(argv[i], NULL, 10));
        }
    }
    nvtxRangePop();
    nvtxRangeEnd(epoch);
    cudaFree(weights);
}
