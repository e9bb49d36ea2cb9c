/* The simulated libnvidia-ml.so.1: memory figures for each device and the processes on it. */
#include "setting.h"
#include "sim.h"
#include "tool.h"

#include <nvml.h>
#include <stdatomic.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

/* Weak, so that beside another driver the library loads and then fails to initialise. */
#pragma weak sim_used_bytes
#pragma weak sim_tool_device_count
#pragma weak sim_tool_device_bytes
#pragma weak sim_tool_other_process_bytes

#define NO_MIG_INSTANCE 0xffffffffU

static atomic_int users;
static char handles[SIM_MAX_DEVICES];

nvmlReturn_t nvmlInit_v2(void)
{
    if (!sim_tool_device_count)
        return NVML_ERROR_DRIVER_NOT_LOADED;
    const nvmlReturn_t result = (nvmlReturn_t)setting("SIM_NVML_INIT_ERROR", NVML_SUCCESS);
    if (!result)
        users++;
    return result;
}

nvmlReturn_t nvmlShutdown(void)
{
    if (!users)
        return NVML_ERROR_UNINITIALIZED;
    users--;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *handle)
{
    if (!users)
        return NVML_ERROR_UNINITIALIZED;
    if (!uuid || !handle)
        return NVML_ERROR_INVALID_ARGUMENT;
    for (int device = 0; device < sim_tool_device_count(); device++) {
        char text[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
        snprintf(text, sizeof text, SIM_UUID_FORMAT, device);
        if (!strcasecmp(text, uuid)) {
            *handle = (nvmlDevice_t)&handles[device];
            return NVML_SUCCESS;
        }
    }
    return NVML_ERROR_NOT_FOUND;
}

static nvmlReturn_t find_device(nvmlDevice_t handle, const void *out, int *device)
{
    const uintptr_t index = (uintptr_t)handle - (uintptr_t)handles;
    if (!users)
        return NVML_ERROR_UNINITIALIZED;
    if (!out || index >= SIM_MAX_DEVICES)
        return NVML_ERROR_INVALID_ARGUMENT;
    *device = (int)index;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t handle, nvmlMemory_t *memory)
{
    int device;
    const nvmlReturn_t result = find_device(handle, memory, &device);
    if (result)
        return result;
    memory->total = sim_tool_device_bytes();
    memory->used = sim_used_bytes(device) + sim_tool_other_process_bytes();
    memory->free = memory->used < memory->total ? memory->total - memory->used : 0;
    return NVML_SUCCESS;
}

static nvmlProcessInfo_t process(unsigned pid, uint64_t bytes)
{
    return (nvmlProcessInfo_t){ pid, bytes, NO_MIG_INSTANCE, NO_MIG_INSTANCE };
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t handle, unsigned *count,
                                                     nvmlProcessInfo_t *processes)
{
    int device;
    const nvmlReturn_t result = find_device(handle, count, &device);
    if (result)
        return result;

    nvmlProcessInfo_t found[2];
    unsigned found_count = 0;
    if (sim_tool_other_process_bytes())
        found[found_count++] = process(SIM_OTHER_PID, sim_tool_other_process_bytes());
    const unsigned offset = setting("SIM_NVML_FOREIGN_PIDS", 0) ? SIM_FOREIGN_PID_OFFSET : 0;
    const uint64_t used_bytes = sim_used_bytes(device);
    if (used_bytes)
        found[found_count++] = process(getpid() + offset, used_bytes);

    const unsigned capacity = processes ? *count : 0;
    *count = found_count;
    if (capacity < found_count)
        return NVML_ERROR_INSUFFICIENT_SIZE;
    for (unsigned i = 0; i < found_count; i++)
        processes[i] = found[i];
    return NVML_SUCCESS;
}
