/* Kernel launches, and the clock on which each device does its work. */
#include "driver.h"

#include <time.h>

#define MAX_BLOCK_THREADS 1024

static uint64_t busy_until_ns[SIM_MAX_DEVICES];

static uint64_t volume(const unsigned extent[3])
{
    return (uint64_t)extent[0] * extent[1] * extent[2];
}

void work_run(const struct queue *queue, struct sim_work work)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const uint64_t now_ns = now.tv_sec * 1000000000ULL + now.tv_nsec;
    const uint64_t duration_ns =
        work.kind == SIM_WORK_KERNEL ? SIM_KERNEL_NS(volume(work.grid)) : SIM_COPY_NS(work.bytes);

    work.device = queue->context->device;
    work.context_id = queue->context->object.id;
    work.stream_id = queue->id;
    work.start_ns = now_ns > busy_until_ns[work.device] ? now_ns : busy_until_ns[work.device];
    work.end_ns = busy_until_ns[work.device] = work.start_ns + duration_ns;
    call_report(work);
}

CUresult work_submit(const struct queue *queue, const void *function, struct sim_work work)
{
    struct graph *const graph = capture_graph(queue);
    if (graph) {
        graph_add_work(graph, function, work);
        return CUDA_SUCCESS;
    }
    if (function) {
        const CUresult result = kernel_load(function, queue->context->device);
        if (result)
            return result;
        ledger_add(SIM_LAUNCH, queue->context->device, (uintptr_t)function, 0);
    }
    work_run(queue, work);
    return CUDA_SUCCESS;
}

CUresult launch_describe(const struct launch *launch, struct sim_work *work)
{
    *work = (struct sim_work){ .kind = SIM_WORK_KERNEL,
                               .name = kernel_name(launch->function),
                               .shared_bytes = launch->shared_bytes };
    memcpy(work->grid, launch->grid, sizeof work->grid);
    memcpy(work->block, launch->block, sizeof work->block);
    if (!work->name)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!volume(work->grid) || !volume(work->block) || volume(work->block) > MAX_BLOCK_THREADS)
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

static CUresult submit(CUstream stream, struct launch launch)
{
    struct queue queue;
    struct sim_work work;
    CUresult result = queue_open(stream, &queue);
    if (!result)
        result = launch_describe(&launch, &work);
    return result ? result : work_submit(&queue, launch.function, work);
}

ENTRY_PTSZ(cuLaunchKernel, 4000, COMMON | KERNEL_FIRST, f, gridDimX, gridDimY, gridDimZ, blockDimX,
           blockDimY, blockDimZ, sharedMemBytes, hStream, kernelParams, extra)
{
    return submit(hStream, (struct launch){ f,
                                            { gridDimX, gridDimY, gridDimZ },
                                            { blockDimX, blockDimY, blockDimZ },
                                            sharedMemBytes });
}

ENTRY_PTSZ(cuLaunchCooperativeKernel, 9000, KERNEL_FIRST, f, gridDimX, gridDimY, gridDimZ,
           blockDimX, blockDimY, blockDimZ, sharedMemBytes, hStream, kernelParams)
{
    return cuLaunchKernel_body(f, gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ,
                               sharedMemBytes, hStream, kernelParams, NULL);
}

ENTRY_PTSZ(cuLaunchKernelEx, 11060, COMMON | KERNEL_SECOND, config, f, kernelParams, extra)
{
    if (!config)
        return CUDA_ERROR_INVALID_VALUE;
    return submit(config->hStream, LAUNCH_FROM(f, config));
}

ENTRY(cuLaunchCooperativeKernelMultiDevice, 9000, PLAIN, launchParamsList, numDevices, flags)
{
    CUresult result = launchParamsList && numDevices ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    for (unsigned i = 0; !result && i < numDevices; i++) {
        const CUDA_LAUNCH_PARAMS *const each = &launchParamsList[i];
        result = submit(each->hStream, LAUNCH_FROM(each->function, each));
    }
    return result;
}

/* cuFuncSetBlockShape is not simulated, so the oldest forms launch blocks of one thread. */
ENTRY(cuLaunchGridAsync, 2000, KERNEL_FIRST, f, grid_width, grid_height, hStream)
{
    return submit(hStream, (struct launch){ f, { grid_width, grid_height, 1 }, { 1, 1, 1 }, 0 });
}

ENTRY(cuLaunchGrid, 2000, KERNEL_FIRST, f, grid_width, grid_height)
{
    return cuLaunchGridAsync_body(f, grid_width, grid_height, NULL);
}

ENTRY(cuLaunch, 2000, KERNEL_FIRST, f)
{
    return cuLaunchGridAsync_body(f, 1, 1, NULL);
}
