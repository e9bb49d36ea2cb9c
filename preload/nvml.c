#include "preload/nvml.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "preload/real_dlsym.h"

#define MAX_PROCESSES 512

/* As in nvml.h, which many toolkits leave out. The versioned names fix these layouts. */
struct memory {
    unsigned long long total, free, used;
};

struct process {
    unsigned pid;
    unsigned long long used_bytes; /* all ones if unknown */
    unsigned gpu_instance, compute_instance;
};

static int (*get_device)(const char *uuid, void **device);
static int (*get_memory)(void *device, struct memory *memory);
static int (*get_processes)(void *device, unsigned *count, struct process *processes);

bool gt_nvml_load(void)
{
    void *const library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return false;
    int (*const init)(void) = gt_dlsym(library, "nvmlInit_v2");
    get_device = gt_dlsym(library, "nvmlDeviceGetHandleByUUID");
    get_memory = gt_dlsym(library, "nvmlDeviceGetMemoryInfo");
    get_processes = gt_dlsym(library, "nvmlDeviceGetComputeRunningProcesses_v3");
    return init && get_device && get_memory && !init();
}

void *gt_nvml_device(const char *uuid)
{
    void *device;
    return get_device(uuid, &device) ? NULL : device;
}

bool gt_nvml_read(void *device, struct gt_device_usage *usage)
{
    struct memory memory;
    if (get_memory(device, &memory))
        return false;
    *usage = (struct gt_device_usage){ .device_bytes = memory.used };

    unsigned count = MAX_PROCESSES;
    struct process *const processes = calloc(count, sizeof *processes);
    usage->is_list_whole = processes && get_processes && !get_processes(device, &count, processes);
    if (!usage->is_list_whole)
        count = 0;
    for (unsigned i = 0; i < count && i < MAX_PROCESSES; i++) {
        if (processes[i].used_bytes == ULLONG_MAX) {
            usage->is_list_whole = false;
        } else if (processes[i].pid == (unsigned)getpid()) {
            usage->is_per_process = true;
            usage->own_bytes = processes[i].used_bytes;
        } else {
            usage->other_processes++;
            usage->other_bytes += processes[i].used_bytes;
        }
    }
    free(processes);
    return true;
}
