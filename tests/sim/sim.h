/*
 * sim: a simulated CUDA stack, for tests on machines with no GPU.
 *
 * The libraries offer NVIDIA's public interfaces. This header has what they offer besides: the
 * figures they use, their faults and their own account of memory. libcuda.so.1 exports every
 * function here, and none of them counts as a CUDA call. Put the libraries' folder on
 * LD_LIBRARY_PATH. Device memory has no backing, kernels run no code and copies move no data;
 * pinned and managed memory can be read and written. A copy to the host delivers SIM_COPIED_BYTE.
 *
 * Variables, each read at its library's first call:
 *
 *   SIM_DEVICES=N                at most SIM_MAX_DEVICES; with 0, cuInit finds no device
 *   SIM_DEVICE_BYTES=N           the size of each device
 *   SIM_KEEPS_SMALL_COPIES=1     a small copy to a device can be read back; see driver/copy.c
 *   SIM_DRIVER_VERSION=N         default 13000. At 14000 a look-up of cuMemAlloc at that version
 *                                gives cuMemAlloc_v3. Below 12030 cuFuncGetName and cuKernelGetName
 *                                are not found; old/libcuda.so.1 is 12020 and lacks the exports too
 *   SIM_THUNKS=1                 cuGetProcAddress gives addresses that are not exports for the
 *                                common allocation, free and launch calls; with 2, for every call
 *   SIM_WSL=1                    cuInit looks up "cuInit" in wsl/libcuda.so.1.1 and calls it
 *   SIM_FAIL=NAME:CODE[:SKIP]    one call of NAME fails with CODE, after SKIP have passed. If
 *                                cuda.h says that the process must then be restarted, as it does
 *                                of 700, so does every later call that needs a working context
 *   SIM_LINGER=NAME:MICROSECONDS every call of NAME sleeps after it has taken effect
 *   SIM_LEDGER=PATH              keep the log described below; cuInit replaces the file
 *   SIM_CUPTI_VERSION=N          such as 18, 26, 130001 (default) or 130501; sets record sizes
 *   SIM_CUPTI_KNOWN_FAULTS=1     at version 130000, the calls that can hang or crash there abort
 *   SIM_CUPTI_SUBSCRIBE_ERROR=N  subscribing fails with that code
 *   SIM_CUPTI_DROP=N             the first N activity records are dropped, and counted
 *   SIM_CUPTI_FATAL_AFTER=N      a fatal error follows the Nth activity record
 *   SIM_CUPTI_BUSY=1             work is unfinished until the program synchronises: a plain flush
 *                                holds its buffer back, and a forced one gives it times of 0
 *   SIM_INTEGRATED=1             the devices share the host's memory, and NVML has no figure
 *   SIM_NUMA_NODE=1              each device's memory is a NUMA node
 *   SIM_HOST_BYTES=N             the host has taken that much of such memory. It shows in the
 *                                device's figures, and belongs to no process
 *   SIM_NVML_INIT_ERROR=N        nvmlInit_v2 fails with that code
 *   SIM_NVML_MIG=1               the devices are MIG instances, whose UUIDs begin with "MIG-"
 *   SIM_NVML_ONLY_V1=1           nvmlDeviceGetMemoryInfo_v2 fails, as with an old driver
 *   SIM_NVML_FOREIGN_PIDS=1      NVML reports pids of another namespace
 *   SIM_OTHER_PROCESS_BYTES=N    SIM_OTHER_PID holds that much of each device, which shows in NVML
 *                                and cuMemGetInfo
 *
 * A NAME is a driver export (cuMemFree_v2), or a base name (cuMemFree) that covers all its forms.
 */
#ifndef SIM_H
#define SIM_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SIM_MAX_DEVICES 8
#define SIM_DEFAULT_DEVICES 2
#define SIM_DEFAULT_DEVICE_BYTES (80ULL << 30)
#define SIM_DEVICE_NAME "Simulated GPU"
/* The UUID's bytes are "SIM", twelve zeros and the device's number. */
#define SIM_UUID_DIGITS "53494d00-0000-0000-0000-0000000000%02x"
#define SIM_UUID_FORMAT "GPU-" SIM_UUID_DIGITS
#define SIM_OTHER_PID 4200001 /* above any real pid */
#define SIM_FOREIGN_PID_OFFSET 5000000

/* Overhead, which shows only in cuMemGetInfo and NVML. */
#define SIM_CONTEXT_BYTES (300ULL << 20)
#define SIM_MODULE_BYTES (16ULL << 20)      /* per module or library; a runtime's loads lazily */
#define SIM_FIRST_LAUNCH_BYTES (8ULL << 20) /* per kernel and device, until it is unloaded */

#define SIM_COPIED_BYTE 0 /* what a copy from a device to the host delivers */

/* The driver's own reserve, beyond the device's size. Only NVML shows it. */
#define SIM_RESERVED_BYTES (512ULL << 20)

#define SIM_PITCH_BYTES 512                /* a pitch is the width rounded up to this */
#define SIM_GRANULARITY_BYTES (2ULL << 20) /* of the virtual-memory calls */
#define SIM_POOL_CHUNK_BYTES (32ULL << 20) /* pools and the graph cache grow by this */

/* What CUPTI reports. Each device does one thing at a time. */
#define SIM_KERNEL_NS(blocks) (2000 + 10 * (uint64_t)(blocks))
#define SIM_COPY_NS(bytes) (1000 + (uint64_t)(bytes) / 10) /* memsets too */
#define SIM_KERNEL_REGISTERS 32
#define SIM_KERNEL_STATIC_SHARED_BYTES 1024
#define SIM_LEGACY_STREAM_ID 7

/* Faults. Each applies once, to the next call of `name` on any thread. */
void sim_fail_next(const char *name, int code);
void sim_block_next(const char *name);  /* it waits for sim_release, then takes effect */
void sim_linger_next(const char *name); /* it takes effect, then waits for sim_release */
void sim_wait_until_held(void);         /* returns once some call is waiting */
void sim_release(void);                 /* lets every waiting call go on */

/* These do nothing until CUPTI has been started. */
void sim_cupti_drop(unsigned records); /* drops the next so many */
void sim_cupti_fatal_error(void);      /* sends the STATE callback, after which CUPTI is silent */

/* A CUgraphicsResource in the current context, as if registered from OpenGL. */
void *sim_graphics_resource(uint64_t bytes);

/*
 * What the program holds on a device: plain, pitched (pitch * height), managed, stream-ordered,
 * launched graph allocations, VMM physical memory and arrays (elements * element size, over all mip
 * levels; 0 if sparse or deferred). Not imports, caches or overhead.
 */
uint64_t sim_live_bytes(int device);
/* Pinned and registered memory, and pool or VMM memory located on the host. */
uint64_t sim_live_host_bytes(void);
/* This process's figure in NVML: with caches and overhead, and without managed memory. */
uint64_t sim_used_bytes(int device);
/* Created, green and active primary contexts; on all devices if `device` is -1. */
int sim_live_contexts(int device);

/*
 * The log: a header, then `count` records in the order that they took effect. There is a record for
 * each launch and each change to the live figures above. It outlives SIGKILL. The file is sparse
 * and longer than its contents; a process that fills it aborts.
 */
#define SIM_LEDGER_MAGIC 0x31474445444d4953ULL
#define SIM_LEDGER_CAPACITY (1ULL << 24)

enum sim_op {
    SIM_ALLOC = 1,
    SIM_FREE,
    SIM_LAUNCH, /* of a kernel or a graph */
    SIM_SWEEP,  /* freed with its context */
};

struct sim_ledger_record {
    uint64_t address; /* or the handle of an array, VMM block, function or executable graph */
    uint64_t bytes;   /* on frees too; 0 for a launch */
    uint32_t tid;
    int16_t device; /* -1 for the host */
    uint8_t op;     /* enum sim_op */
    uint8_t returned;
};

struct sim_ledger {
    uint64_t magic;
    uint64_t count;
    struct sim_ledger_record records[];
};

/* Sets `returned` in the calling thread's records so far. Call it after a CUDA call comes back. */
void sim_ledger_returned(void);

/* In no header of NVIDIA's: it stands for a form that is newer than the tracer. */
int cuMemAlloc_v3(unsigned long long *dptr, uint64_t bytesize, unsigned flags);

#ifdef __cplusplus
}
#endif

#endif
