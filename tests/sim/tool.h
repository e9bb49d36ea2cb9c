/*
 * tool: how the simulated CUPTI and NVML reach the simulated driver, in place of the real driver's
 * private tables. Not for tests.
 *
 * The driver calls a tool on the program's thread, holding no lock.
 */
#ifndef SIM_TOOL_H
#define SIM_TOOL_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

struct sim_api_call {
    uint32_t callback_id;
    const char *name;
    const void *params;
    const char *kernel_name;
    CUresult result;
    CUcontext context;
    uint32_t context_id;
    uint32_t correlation_id;
    uint64_t correlation_data;
    bool may_nest; /* one of the few calls that a callback may make */
    bool announced;
};

enum sim_work_kind { SIM_WORK_NONE, SIM_WORK_KERNEL, SIM_WORK_COPY, SIM_WORK_MEMSET };
enum sim_memory { SIM_PAGEABLE, SIM_PINNED, SIM_DEVICE, SIM_MANAGED };

struct sim_place {
    enum sim_memory memory;
    int device;
};

/* One thing done on a device. */
struct sim_work {
    enum sim_work_kind kind;
    int device;
    uint32_t context_id, stream_id, correlation_id, graph_id;
    uint64_t graph_node_id;
    uint64_t start_ns, end_ns;

    const char *name; /* lasts as long as the process */
    unsigned grid[3], block[3], shared_bytes;

    uint32_t value;
    uint64_t bytes;
    struct sim_place from, to;
    bool async;
};

struct sim_tool {
    void (*enter)(struct sim_api_call *call);
    void (*leave)(struct sim_api_call *call);
    void (*work)(const struct sim_work *work);
    void (*synchronized)(void);
    void (*drop)(unsigned records);
    void (*fatal_error)(void);
};

void sim_tool_attach(const struct sim_tool *tool);
/* A null context means the current one. Returns false if there is no such context. */
bool sim_tool_context(CUcontext context, uint32_t *device, uint32_t *id);
int sim_tool_device_count(void);
uint64_t sim_tool_device_bytes(void);
uint64_t sim_tool_other_process_bytes(void);

#endif
