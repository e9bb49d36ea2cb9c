/* Programs that go on while the disk stands still. It does so as long as the file "stall" exists.
 */
#include <fcntl.h>
#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <sys/stat.h>

#include "tests/scenarios/safety/programs/scenario.h"

/* More than the live file holds, and more than that and the spare buffers together. */
#define ITEMS_PAST_THE_LIVE_FILE 100000
#define PAIRS_PAST_ALL_BUFFERS 150000

static void stall(void)
{
    REQUIRE(!close(creat("stall", 0600)));
}

static off_t trace_bytes(void)
{
    struct stat file;
    return stat("t.gtrace", &file) ? 0 : file.st_size;
}

/* Once the trace has grown twice, the recorder has noticed that the first write succeeded. */
static void resume(void)
{
    off_t bytes = trace_bytes();
    REQUIRE(!unlink("stall"));
    for (int i = 0; i < 2; i++, bytes = trace_bytes()) {
        while (trace_bytes() == bytes)
            usleep(1000);
    }
}

static void launches(void)
{
    start_cuda();
    CUfunction kernel = load_kernel();
    stall();
    for (int i = 0; i < ITEMS_PAST_THE_LIVE_FILE; i++) {
        launch(kernel, NULL);
        if (i % 10 == 0)
            churn(1);
    }
    if (arguments[0])
        raise(SIGKILL);
    resume();
    launch(kernel, NULL);
}

OWN_FRAME static void first_seen_in_the_stall(bool is_freed)
{
    const CUdeviceptr block = take_block(LEAK_BYTES);
    if (is_freed)
        CUDA(cuMemFree(block));
}

static void memory(void)
{
    start_cuda();
    stall();
    churn(PAIRS_PAST_ALL_BUFFERS);
    if (arguments[0])
        raise(SIGKILL);
    /* Both calls have the same stack, since the compiler cannot unroll this loop. */
    for (volatile int round = 0; round < 2; round++) {
        first_seen_in_the_stall(round == 0);
        if (round == 0)
            resume();
    }
}

static void from_the_start(void)
{
    stall();
    start_cuda();
    churn(1000);
    resume();
}

/* The leak is made in the range "outer" alone. */
static void ranges(void)
{
    start_cuda();
    CUfunction kernel = load_kernel();
    nvtxRangePushA("outer");
    nvtxRangePushA("ends in the stall");
    const nvtxRangeId_t kept = nvtxRangeStartA("ends in the stall too");
    stall();
    for (int i = 0; i < ITEMS_PAST_THE_LIVE_FILE; i++)
        launch(kernel, NULL);
    nvtxRangeEnd(kept);
    nvtxRangePop();
    nvtxRangePushA("dropped");
    const nvtxRangeId_t dropped = nvtxRangeStartA("dropped too");
    resume();
    nvtxRangePushA("inner");
    nvtxRangePop();
    nvtxRangeEnd(dropped);
    nvtxRangePop();
    leak();
    nvtxRangePop();
}

MAIN(SCENARIO(launches), SCENARIO(memory), SCENARIO(from_the_start), SCENARIO(ranges))
