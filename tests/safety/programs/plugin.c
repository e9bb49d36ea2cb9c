/* Built twice. The two have their calls at the same offsets, but other names and frame sizes. */
#include "tests/safety/programs/scenario.h"

#ifdef SECOND
#define NAME in_plugin_b
#define PADDING_BYTES 400
#else
#define NAME in_plugin_a
#define PADDING_BYTES 200
#endif

static CUdeviceptr own_block;

__attribute__((constructor)) static void load(void)
{
    own_block = take_block(1 << 20);
}

__attribute__((destructor)) static void unload(void)
{
    CUDA(cuMemFree(own_block));
}

OWN_FRAME static void NAME(void (*callback)(void))
{
    volatile char padding[PADDING_BYTES];
    padding[0] = 0;
    callback();
    (void)padding[0];
}

void call_back(void (*callback)(void))
{
    NAME(callback);
    __asm__ volatile("");
}
