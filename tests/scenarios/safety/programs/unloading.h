/* unloading: what the programs that test stacks after dlclose share. */
#pragma once

#include <dlfcn.h>

#include "tests/scenarios/safety/programs/scenario.h"

/* Its size is larger than any that identifies a block in stacks.c. */
OWN_FRAME static void allocate_and_free(void)
{
    CUdeviceptr block;
    CUDA(cuMemAlloc(&block, 1 << 20));
    CUDA(cuMemFree(block));
}

/* The plugin is on the stack of a CUDA call, so the recorder knows it and must then forget it. */
static void load_and_unload(const char *path)
{
    void *const plugin = dlopen(path, RTLD_NOW);
    REQUIRE(plugin);
    void (*const call_back)(void (*)(void)) = dlsym(plugin, "call_back");
    call_back(allocate_and_free);
    REQUIRE(!dlclose(plugin));
}
