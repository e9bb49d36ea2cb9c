/*
 * driver: the state shared by the parts of the simulated libcuda.so.1.
 *
 * One lock guards all of it. Unless a comment says otherwise, these functions expect it held, as it
 * is in the body of an ENTRY.
 */
#ifndef SIM_DRIVER_H
#define SIM_DRIVER_H

#include "entry.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC visibility push(hidden)

#define HOST (-1) /* in place of a device */

static inline uint64_t round_up(uint64_t value, uint64_t step)
{
    return (value + step - 1) / step * step;
}

/* settings.c; no lock needed */

struct settings {
    int devices, version, thunks;
    uint64_t device_bytes, other_process_bytes, host_bytes;
    bool is_integrated, is_numa_node, wsl, keeps_small_copies;
};
extern struct settings settings;
void settings_load(void);

/* call.c */

void driver_lock(void);
void driver_unlock(void);
void driver_prepare(void);   /* no lock needed */
CUresult driver_start(void); /* takes the lock itself */
bool call_is_per_thread(void);
void call_report(struct sim_work work); /* the tool hears of it once the lock is dropped */
__attribute__((noreturn)) void die(const char *message);
void *must_alloc(size_t bytes); /* zeroed */

/* fault.c; called without the lock */

void faults_load(void);
CUresult fault_before(const char *symbol);
void fault_after(const char *symbol);

/* lookup.c */

bool symbol_has_base(const char *symbol, const char *base);

/* object.c: what handles point to. A type's most recently freed handle is its next. */

enum type {
    CONTEXT = 1,
    GREEN_CONTEXT,
    STREAM,
    EVENT,
    CAPTURE,
    MODULE,
    LIBRARY,
    FUNCTION,
    KERNEL,
    POOL,
    ARRAY,
    MIPMAP,
    ARRAY_BINDING,
    PHYSICAL,
    RESERVATION,
    EXTERNAL,
    GRAPHICS,
    TEXTURE,
    SURFACE,
    GRAPH,
    GRAPH_MEMORY,
    NODE,
    EXEC,
    TYPE_COUNT
};

struct context;
struct object {
    enum type type; /* 0 when free */
    uint32_t id;    /* never reused */
    struct context *owner;
    struct object *previous, *next;
};

#define OBJECT_BYTES 256
void *object_new(enum type type, struct context *owner, size_t bytes);
void *object_find(enum type type, const void *handle); /* NULL unless live and of that type */
void object_free(void *object);
void *object_first(enum type type);
void *object_next(const void *object);
void objects_sweep(enum type type, const struct context *owner, void (*destroy)(void *));

/* account.c */

CUresult device_charge(int device, uint64_t bytes); /* HOST is free of charge */
void device_refund(int device, uint64_t bytes);
uint64_t device_free_bytes(int device);
void ledger_open(void);
void ledger_add(enum sim_op op, int device, uint64_t address, uint64_t bytes);

/* device.c */

bool device_exists(int device);
bool device_at(const CUmemLocation *location, int *device);

/* context.c */

struct context {
    struct object object;
    int device, references;
    bool primary, active;
    struct context *parent; /* a green context's primary */
};
struct context *context_current(void); /* NULL if there is none, or it is dead */
CUcontext context_current_handle(void);
CUresult context_check(void);
struct context *context_owner(struct context *context); /* who holds what is made in it */
int context_count(int device);

/* block.c: the address space */

enum block_kind {
    BLOCK_DEVICE,
    BLOCK_MANAGED,
    BLOCK_PINNED,
    BLOCK_REGISTERED,
    BLOCK_POOL,
    BLOCK_GRAPH,
    BLOCK_MAPPING,
    BLOCK_IPC,
    BLOCK_GRAPHICS,
    BLOCK_IMPORTED,
};

struct block {
    uint64_t address, bytes;
    enum block_kind kind;
    int device;
    struct context *owner; /* NULL if it outlives contexts */
    bool counted;          /* in the ledger */
    void *source;          /* its pool, graph memory or physical memory */
    void (*release)(struct block *block);
    struct block *previous, *next;
};
uint64_t address_take(uint64_t bytes); /* 0 if there is no room */
void address_return(uint64_t address, uint64_t bytes);
uint64_t host_take(uint64_t bytes); /* the same, for memory that the program may touch */
void host_return(uint64_t address, uint64_t bytes);
struct block *block_add(struct block block);
struct block *block_overlapping(uint64_t address, uint64_t bytes);
struct block *block_at(uint64_t address);
struct block *block_first(void);
void block_remove(struct block *block, enum sim_op op);
void blocks_sweep(const struct context *owner);

/* memory.c */

CUresult memory_free(uint64_t address);
bool memory_device_at(const CUmemLocation *location, int *device); /* also a locality domain's */

/* pool.c */

void pools_release_excess(void);
bool pool_is_imported(CUmemoryPool handle);

/* import.c */

struct share { /* what one process tells another about its memory */
    uint64_t magic, address, bytes;
    int device, pid;
};
CUresult share_export(void *out, CUmemAllocationHandleType type, struct share share);
struct share share_import(void *handle, CUmemAllocationHandleType type);

/* vmm.c */

struct physical;
struct physical *physical_hold(CUmemGenericAllocationHandle handle); /* NULL if invalid */
void physical_drop(struct physical *physical);

/* array.c */

void arrays_sweep(const struct context *owner);
CUresult mipmap_import(CUmipmappedArray *handle, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                       unsigned levels);

/* module.c */

void modules_sweep(const struct context *owner);
const char *kernel_name(const void *function); /* a CUfunction or CUkernel; NULL if invalid */
CUresult kernel_load(const void *function, int device);

/* stream.c */

struct capture;
struct queue { /* what a stream handle stands for in this call */
    struct context *context;
    uint32_t id;
    struct capture **capture; /* NULL for the legacy stream, which cannot capture */
    bool blocking;
};
CUresult queue_find(CUstream handle, struct queue *queue);
CUresult queue_open(CUstream handle, struct queue *queue); /* to add work: minds captures */
CUresult stream_create(CUstream *handle, struct context *context, unsigned flags);
void streams_sweep(const struct context *owner);
void streams_leave_capture(const struct capture *capture);

/* capture.c */

struct graph;
struct graph *capture_graph(const struct queue *queue); /* NULL unless it is capturing */
CUresult capture_admit(const struct queue *queue);
CUresult capture_forbid(const struct queue *queue); /* for calls that cannot be captured */
CUresult capture_check_unsafe(void);
CUresult capture_check_context(const struct context *context);
void capture_abandon(struct capture **slot);

/* launch.c */

struct launch {
    const void *function;
    unsigned grid[3], block[3], shared_bytes;
};
/* For the several structures of NVIDIA's that share these field names. */
#define LAUNCH_FROM(function, p) \
    ((struct launch){ function, \
                      { (p)->gridDimX, (p)->gridDimY, (p)->gridDimZ }, \
                      { (p)->blockDimX, (p)->blockDimY, (p)->blockDimZ }, \
                      (p)->sharedMemBytes })
CUresult launch_describe(const struct launch *launch, struct sim_work *work);
void work_run(const struct queue *queue, struct sim_work work);
CUresult work_submit(const struct queue *queue, const void *function, struct sim_work work);

/* graph.c */

struct graph *graph_new(void);
void graph_destroy(struct graph *graph);
bool graph_owns_address(uint64_t address);
void graph_add_work(struct graph *graph, const void *function, struct sim_work work);
CUresult graph_add_alloc(struct graph *graph, int device, uint64_t bytes, CUdeviceptr *address);
CUresult graph_add_free(struct graph *graph, CUdeviceptr address);

#pragma GCC visibility pop

#endif
