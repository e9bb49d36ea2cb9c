/* The simulated libnvidia-ml.so.1: memory figures for each device and the processes on it. */
#include "setting.h"
#include "sim.h"
#include "tool.h"

#define NVML_NO_UNVERSIONED_FUNC_DEFS /* for the prototypes of older forms */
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
#define MAX_PROCESSES 2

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

nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int *version)
{
    if (!version)
        return NVML_ERROR_INVALID_ARGUMENT;
    *version = (int)setting("SIM_DRIVER_VERSION", CUDA_VERSION);
    return NVML_SUCCESS;
}

/* `format` makes a device's name from its number. */
static nvmlReturn_t find_named(const char *name, const char *format, nvmlDevice_t *handle)
{
    if (!users)
        return NVML_ERROR_UNINITIALIZED;
    if (!name || !handle)
        return NVML_ERROR_INVALID_ARGUMENT;
    for (int device = 0; device < sim_tool_device_count(); device++) {
        char text[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
        snprintf(text, sizeof text, format, device);
        if (!strcasecmp(text, name)) {
            *handle = (nvmlDevice_t)&handles[device];
            return NVML_SUCCESS;
        }
    }
    return NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *handle)
{
    const bool is_mig = setting("SIM_NVML_MIG", 0);
    return find_named(uuid, is_mig ? "MIG-" SIM_UUID_DIGITS : SIM_UUID_FORMAT, handle);
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char *bus_id, nvmlDevice_t *handle)
{
    return find_named(bus_id, "00000000:%02X:00.0", handle);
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
    if (setting("SIM_INTEGRATED", 0))
        return NVML_ERROR_NOT_SUPPORTED;
    memory->total = sim_tool_device_bytes() + SIM_RESERVED_BYTES;
    memory->used = sim_used_bytes(device) + sim_tool_other_process_bytes() +
                   setting("SIM_HOST_BYTES", 0) + SIM_RESERVED_BYTES;
    memory->free = memory->used < memory->total ? memory->total - memory->used : 0;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t handle, nvmlMemory_v2_t *memory)
{
    if (setting("SIM_NVML_ONLY_V1", 0))
        return NVML_ERROR_FUNCTION_NOT_FOUND;
    if (!memory)
        return NVML_ERROR_INVALID_ARGUMENT;
    if (memory->version != nvmlMemory_v2)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    nvmlMemory_t older;
    const nvmlReturn_t result = nvmlDeviceGetMemoryInfo(handle, &older);
    if (!result)
        *memory = (nvmlMemory_v2_t){ nvmlMemory_v2, older.total, SIM_RESERVED_BYTES, older.free,
                                     older.used - SIM_RESERVED_BYTES };
    return result;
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

    nvmlProcessInfo_t found[MAX_PROCESSES];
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

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses(nvmlDevice_t handle, unsigned *count,
                                                  nvmlProcessInfo_v1_t *processes)
{
    nvmlProcessInfo_t found[MAX_PROCESSES];
    const nvmlReturn_t result =
        nvmlDeviceGetComputeRunningProcesses_v3(handle, count, processes ? found : NULL);
    for (unsigned i = 0; !result && processes && i < *count; i++)
        processes[i] = (nvmlProcessInfo_v1_t){ found[i].pid, found[i].usedGpuMemory };
    return result;
}

/* The devices have no NVLink. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

nvmlReturn_t nvmlDeviceGetNvLinkRemoteDeviceType(nvmlDevice_t handle, unsigned link,
                                                 nvmlIntNvLinkDeviceType_t *type)
{
    return NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetNvLinkRemotePciInfo_v2(nvmlDevice_t handle, unsigned link,
                                                 nvmlPciInfo_t *pci)
{
    return NVML_ERROR_NOT_SUPPORTED;
}
