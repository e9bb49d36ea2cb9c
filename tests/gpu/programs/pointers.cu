/* Blocks that the program keeps or loses, while it holds the handles that lead into the driver. */
#include "common.h"

void *g_cache, *g_pinned;
std::vector<void *> g_history;
cudaStream_t g_stream;
CUcontext g_context;

static void keep()
{
    PLANT("device", MIB, cudaMalloc(&g_cache, MIB));
    PLANT("pinned", 2 * MIB, cudaMallocHost(&g_pinned, 2 * MIB));
    g_history.resize(1);
    PLANT("device", 3 * MIB, cudaMalloc(&g_history[0], 3 * MIB));
}

static void lose()
{
    void *block;
    g_stream = new_stream();
    CHECK(DRIVER(cuCtxGetCurrent)(&g_context));
    PLANT("device", 4 * MIB, cudaMalloc(&block, 4 * MIB));
    PLANT("pinned", 5 * MIB, cudaMallocHost(&block, 5 * MIB));
    PLANT("pool", 6 * MIB, cudaMallocAsync(&block, 6 * MIB, g_stream));
    CHECK(cudaStreamSynchronize(g_stream));
}

int main(int argc, char **argv)
{
    return run_scenarios({ { "keep", keep }, { "lose", lose } }, argc, argv);
}
