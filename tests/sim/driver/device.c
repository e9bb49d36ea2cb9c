/* Initialisation, device queries and error names. */
#include "driver.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#define MULTIPROCESSORS 132

bool device_exists(int device)
{
    return device >= 0 && device < settings.devices;
}

bool device_at(const CUmemLocation *location, int *device)
{
    if (location->type == CU_MEM_LOCATION_TYPE_DEVICE) {
        *device = location->id;
        return device_exists(location->id);
    }
    *device = HOST;
    return location->type == CU_MEM_LOCATION_TYPE_HOST ||
           location->type == CU_MEM_LOCATION_TYPE_HOST_NUMA;
}

/* On WSL2, libcuda.so.1 is a loader that hands over to the driver proper. */
static CUresult init_through_loader(unsigned flags)
{
    Dl_info self;
    if (!dladdr(&settings, &self))
        return CUDA_ERROR_UNKNOWN;
    const char *const slash = strrchr(self.dli_fname, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*swsl/libcuda.so.1.1",
             slash ? (int)(slash + 1 - self.dli_fname) : 0, self.dli_fname);

    void *const library = dlopen(path, RTLD_NOW);
    CUresult (*const init)(unsigned) = library ? dlsym(library, "cuInit") : NULL;
    if (!init)
        die("SIM_WSL is set, but wsl/libcuda.so.1.1 is not beside the driver");
    return init(flags);
}

ENTRY(cuInit, 2000, BEFORE_INIT, Flags)
{
    if (Flags)
        return CUDA_ERROR_INVALID_VALUE;
    const CUresult result = settings.wsl ? init_through_loader(Flags) : CUDA_SUCCESS;
    return result ? result : driver_start();
}

ENTRY(cuDriverGetVersion, 2020, BEFORE_INIT, driverVersion)
{
    if (!driverVersion)
        return CUDA_ERROR_INVALID_VALUE;
    *driverVersion = settings.version;
    return CUDA_SUCCESS;
}

ENTRY(cuGetErrorName, 6000, BEFORE_INIT, error, pStr)
{
    static const struct {
        CUresult code;
        const char *name;
    } names[] = {
#define NAME(code) { code, #code },
        NAME(CUDA_SUCCESS)
#include "sim_driver_errors.inc"
    };
    if (!pStr)
        return CUDA_ERROR_INVALID_VALUE;
    *pStr = NULL;
    for (size_t i = 0; i < sizeof names / sizeof *names && !*pStr; i++)
        if (names[i].code == error)
            *pStr = names[i].name;
    return *pStr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
ALIAS(cuGetErrorString, cuGetErrorName, 6000, BEFORE_INIT, error, pStr);

static CUresult check_query(const void *out, CUdevice device)
{
    if (!out)
        return CUDA_ERROR_INVALID_VALUE;
    return device_exists(device) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

ENTRY(cuDeviceGetCount, 2000, PLAIN, count)
{
    if (!count)
        return CUDA_ERROR_INVALID_VALUE;
    *count = settings.devices;
    return CUDA_SUCCESS;
}

ENTRY(cuDeviceGet, 2000, PLAIN, device, ordinal)
{
    const CUresult result = check_query(device, ordinal);
    if (!result)
        *device = ordinal;
    return result;
}

ENTRY(cuDeviceGetName, 2000, PLAIN, name, len, dev)
{
    const CUresult result = check_query(len > 0 ? name : NULL, dev);
    if (!result)
        snprintf(name, len, "%s", SIM_DEVICE_NAME);
    return result;
}

ENTRY(cuDeviceGetUuid_v2, 11040, PLAIN, uuid, dev)
{
    const CUresult result = check_query(uuid, dev);
    if (!result)
        *uuid = (CUuuid){ .bytes = { 'S', 'I', 'M', [15] = (char)dev } };
    return result;
}
ALIAS(cuDeviceGetUuid, cuDeviceGetUuid_v2, 9020, PLAIN, uuid, dev);

ENTRY(cuDeviceTotalMem_v2, 3020, PLAIN, bytes, dev)
{
    const CUresult result = check_query(bytes, dev);
    if (!result)
        *bytes = settings.device_bytes;
    return result;
}

ENTRY(cuDeviceGetAttribute, 2000, PLAIN, pi, attrib, dev)
{
    static const int values[CU_DEVICE_ATTRIBUTE_MAX] = {
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y] = 1024,
        [CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z] = 64,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X] = INT_MAX,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y] = 65535,
        [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z] = 65535,
        [CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK] = 48 << 10,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = 2048,
        [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = 32,
        [CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE] = 2000000, /* in kHz */
        [CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH] = 4096,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = MULTIPROCESSORS,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = 9,
        [CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING] = 1,
        [CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY] = 1,
        [CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED] = 1,
        [CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED] = 1,
    };
    const CUresult result =
        check_query((unsigned)attrib < CU_DEVICE_ATTRIBUTE_MAX ? pi : NULL, dev);
    if (!result)
        *pi = attrib == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID   ? dev
              : attrib == CU_DEVICE_ATTRIBUTE_INTEGRATED ? settings.is_integrated
              : attrib == CU_DEVICE_ATTRIBUTE_NUMA_CONFIG && settings.is_numa_node
                  ? CU_DEVICE_NUMA_CONFIG_NUMA_NODE
                  : values[attrib];
    return result;
}

ENTRY(cuDeviceGetPCIBusId, 4010, PLAIN, pciBusId, len, dev)
{
    const CUresult result = check_query(len > 0 ? pciBusId : NULL, dev);
    if (!result)
        snprintf(pciBusId, len, "0000:%02X:00.0", dev);
    return result;
}

/* The simulated devices have no links between them. */
ENTRY(cuDeviceCanAccessPeer, 4000, PLAIN, canAccessPeer, dev, peerDev)
{
    const CUresult result = check_query(canAccessPeer, dev) ?: check_query(canAccessPeer, peerDev);
    if (!result)
        *canAccessPeer = 0;
    return result;
}

ENTRY(cuDeviceGetDevResource, 12040, PLAIN, device, resource, type)
{
    const CUresult result = check_query(resource, device);
    if (!result)
        *resource = (CUdevResource){ .type = type, .sm.smCount = MULTIPROCESSORS };
    return result;
}

ENTRY(cuDevResourceGenerateDesc, 12040, PLAIN, phDesc, resources, nbResources)
{
    static char descriptor;
    if (!phDesc || !resources)
        return CUDA_ERROR_INVALID_VALUE;
    *phDesc = (CUdevResourceDesc)&descriptor;
    return CUDA_SUCCESS;
}
