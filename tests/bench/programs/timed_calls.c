/* The native end of python_workload.py. */
#include <cuda.h>
#include <stdlib.h>
#include <time.h>

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Allocates and frees in turn, and gives the CPU time of a call. Leaks one block, for a report. */
double timed_calls(int calls)
{
    CUcontext context;
    CUdeviceptr address;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuMemAlloc(&address, 256))
        exit(1);
    const double start_ns = now_ns();
    for (int i = 0; i < calls; i += 2) {
        if (cuMemAlloc(&address, 256) || cuMemFree(address))
            exit(1);
    }
    return (now_ns() - start_ns) / calls;
}
