/*
 * event: the events and records that a trace can hold. Every number here is stored in traces, so
 * add new ones and never reuse one. docs/internals/trace-format.md gives each field's meaning.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A reader may skip an unknown event or record type from here up. Lower ones change the verdict. */
#define GT_FIRST_OPTIONAL_TYPE 128

#define GT_EVENT_TYPES(X) /* id, constant, word */ \
    X(1, GT_ALLOC, "alloc") \
    X(2, GT_FREE, "free") \
    X(3, GT_CREATE, "create") \
    X(4, GT_DESTROY, "destroy") \
    X(5, GT_RETAIN, "retain") \
    X(6, GT_RELEASE, "release") \
    X(7, GT_RESET, "reset") \
    X(8, GT_MAP, "map") \
    X(9, GT_UNMAP, "unmap") \
    X(10, GT_PLAN_ALLOC, "plan_alloc") \
    X(11, GT_PLAN_FREE, "plan_free") \
    X(12, GT_REPLAN, "replan") \
    X(13, GT_LAUNCH, "launch") \
    X(14, GT_FIND, "find") \
    X(15, GT_CLEAR, "clear") \
    X(128, GT_TRIM, "trim") \
    X(129, GT_EXPORT, "export") \
    X(130, GT_BIND, "bind") \
    X(131, GT_UNBIND, "unbind") \
    X(132, GT_RANGE_START, "range_start") \
    X(133, GT_RANGE_END, "range_end") \
    X(134, GT_MARK, "mark") \
    X(135, GT_NEW_SEGMENT, "segment")

#define GT_KINDS(X) /* id, constant, word */ \
    X(0, GT_NO_KIND, "") \
    X(1, GT_DEVICE, "device") \
    X(2, GT_MANAGED, "managed") \
    X(3, GT_PINNED, "pinned") \
    X(4, GT_REGISTERED, "registered") \
    X(5, GT_POOL, "pool") \
    X(6, GT_VMM, "vmm") \
    X(7, GT_ARRAY, "array") \
    X(8, GT_IMPORTED, "imported") \
    X(9, GT_TENSOR, "tensor") \
    X(10, GT_CONTEXT, "context") \
    X(11, GT_STREAM, "stream") \
    X(12, GT_EVENT, "event") \
    X(13, GT_MODULE, "module") \
    X(14, GT_GRAPH, "graph") \
    X(15, GT_MEMPOOL, "mempool") \
    X(16, GT_RESERVATION, "reservation") \
    X(17, GT_EXTERNAL, "external") \
    X(18, GT_TEXTURE, "texture") \
    X(19, GT_SURFACE, "surface")

#define GT_AS_CONSTANT(id, constant, word) constant = id,
enum gt_event_type { GT_EVENT_TYPES(GT_AS_CONSTANT) };
enum gt_kind { GT_KINDS(GT_AS_CONSTANT) GT_KIND_COUNT };

enum gt_event_flag {
    GT_UNHOOKED = 1 << 0,      /* CUPTI saw the call and no hook did */
    GT_ON_HOST = 1 << 1,       /* a pool, handle or graph allocation of host memory */
    GT_FOREIGN = 1 << 2,       /* imported: the memory is somebody else's */
    GT_COUNTED = 1 << 3,       /* acquiring it again raises a count */
    GT_PRIMARY = 1 << 4,       /* a device's primary context */
    GT_GREEN = 1 << 5,         /* a green context */
    GT_LAST = 1 << 6,          /* a reset caused by releasing the last reference */
    GT_CAPTURED = 1 << 7,      /* a launch that went into a graph and did not run */
    GT_AUTO_FREE = 1 << 8,     /* an executable graph that frees its blocks at relaunch */
    GT_UNIFIED = 1 << 9,       /* a pool of managed memory */
    GT_EXECUTABLE = 1 << 10,   /* an executable graph */
    GT_LIBRARY = 1 << 11,      /* a module that belongs to no context */
    GT_MULTICAST = 1 << 12,    /* a handle with no memory of its own */
    GT_BY_COLLECTOR = 1 << 13, /* a tensor that Python's cycle collector freed */
    GT_FROM_RMM = 1 << 14,     /* a tensor that is a block of RMM's pool, and so has to be freed */
};

#define GT_NO_DEVICE (-1)
#define GT_MAX_DEVICES 128

/* The result of a release whose call had not returned when it was written down. */
#define GT_IN_FLIGHT 0xfffffU

struct gt_event {
    uint64_t time; /* clock ticks in the live file, nanoseconds everywhere else */
    uint64_t address;
    uint64_t bytes;
    uint64_t stream;
    uint64_t parent;
    uint32_t tid;
    uint32_t stack;
    uint32_t name;
    uint32_t context;
    uint16_t api;
    uint16_t flags;
    int16_t device;
    uint8_t type;
    uint8_t kind;
};

enum gt_record_type {
    GT_REC_PROCESS = 1,
    GT_REC_STRING = 2,
    GT_REC_API = 3,
    GT_REC_MODULE = 4,
    GT_REC_STACK = 5,
    GT_REC_LATE_RESULT = 6,
    GT_REC_PHASE = 7,
    GT_REC_BLIND_SPOT = 8,
    GT_REC_LOSS = 9,
    GT_REC_CHECKPOINT_BEGIN = 16,
    GT_REC_STATE = 17,
    GT_REC_CHECKPOINT_END = 18,
    GT_REC_UNLOAD = 128,
    GT_REC_DEVICE = 129,
    GT_REC_NOTE = 130,
    GT_REC_KERNEL = 131,
    GT_REC_COPY = 132,
    GT_REC_MEMSET = 133,
    GT_REC_SAMPLE = 134,
    GT_REC_POOL_SAMPLE = 135,
    GT_REC_PYTHON_FRAME = 136,
    GT_REC_INIT = 137,
    GT_REC_THREAD_END = 138,
    GT_REC_PYTHON_END = 139,
    GT_REC_CENSUS = 140,
    GT_REC_RETAINER = 141,
    GT_REC_CENSUS_END = 142,
    GT_REC_SPAN = 150,
};

/* The numbered fields of each record. */
enum {
    GT_PROCESS_PID,
    GT_PROCESS_PARENT,
    GT_PROCESS_WALL_NS,
    GT_PROCESS_RANK_PLUS_1,
    GT_PROCESS_HOST,
    GT_PROCESS_PROGRAM,
    GT_PROCESS_FORKED,
    GT_PROCESS_FIELDS
};
enum { GT_DEFINED_ID };
enum { GT_STRING_ID, GT_STRING_IS_TRANSIENT, GT_STRING_FIELDS };
enum { GT_CHECKPOINT_NS, GT_CHECKPOINT_FIELDS };
enum {
    GT_MODULE_ID,
    GT_MODULE_NS,
    GT_MODULE_BIAS,
    GT_MODULE_BUILD_ID,
    GT_MODULE_FILE_BYTES,
    GT_MODULE_MTIME_NS,
    GT_MODULE_FIELDS
};
enum { GT_UNLOAD_ID, GT_UNLOAD_NS, GT_UNLOAD_FIELDS };
enum { GT_STACK_ID, GT_STACK_TRUNCATED };
enum { GT_LATE_SEQ, GT_LATE_RESULT, GT_LATE_FIELDS };
enum { GT_PHASE_WHICH, GT_PHASE_NS, GT_PHASE_STATUS, GT_PHASE_FIELDS };
enum { GT_INIT_NS, GT_INIT_STACK, GT_INIT_RESULT, GT_INIT_FIELDS };
enum { GT_THREAD_END_NS, GT_THREAD_END_TID, GT_THREAD_END_FIELDS };
enum { GT_PYTHON_END_NS, GT_PYTHON_END_FIELDS };
enum { GT_CENSUS_OCCASION, GT_CENSUS_NS, GT_CENSUS_FIELDS };
enum { GT_RETAINER_KIND, GT_RETAINER_REACH, GT_RETAINER_FIELDS };
enum { GT_CENSUS_END_IS_PARTIAL, GT_CENSUS_END_FIELDS };
enum { GT_SPAN_ID, GT_SPAN_IS_COUNTING, GT_SPAN_FIELDS };
/* The two counts are totals since the trace began. */
enum { GT_LOSS_MEMORY, GT_LOSS_DETAIL, GT_LOSS_UNCOUNTED, GT_LOSS_FIELDS };
#define GT_LOSS_COUNTS GT_LOSS_UNCOUNTED
enum { GT_BLIND_ID, GT_BLIND_RELEASES };
enum { GT_DEVICE_INDEX, GT_DEVICE_BYTES, GT_DEVICE_UUID, GT_DEVICE_SHARING, GT_DEVICE_FIELDS };

/* Whether the host can use a device's memory too. The recorder takes no samples if it can. */
enum gt_sharing { GT_NOT_SHARED, GT_SHARED_INTEGRATED, GT_SHARED_NUMA_NODE };
enum { GT_NOTE_TOPIC, GT_NOTE_VALUE, GT_NOTE_FIELDS };
enum {
    GT_GPU_START_NS,
    GT_GPU_DURATION_NS,
    GT_GPU_DEVICE,
    GT_GPU_CONTEXT,
    GT_GPU_STREAM,
    GT_GPU_CORRELATION,
    GT_GPU_GRAPH,
    GT_GPU_FIELDS
};
enum {
    GT_KERNEL_NAME = GT_GPU_FIELDS,
    GT_KERNEL_GRID,
    GT_KERNEL_BLOCK = GT_KERNEL_GRID + 3,
    GT_KERNEL_REGISTERS = GT_KERNEL_BLOCK + 3,
    GT_KERNEL_STATIC_BYTES,
    GT_KERNEL_DYNAMIC_BYTES,
    GT_KERNEL_FIELDS
};
enum {
    GT_COPY_BYTES = GT_GPU_FIELDS,
    GT_COPY_SOURCE,
    GT_COPY_TARGET,
    GT_COPY_DIRECTION,
    GT_COPY_FIELDS
};
enum {
    GT_SAMPLE_NS,
    GT_SAMPLE_SINCE_SEQ,
    GT_SAMPLE_DEVICE,
    GT_SAMPLE_DEVICE_BYTES,
    GT_SAMPLE_PER_PROCESS,
    GT_SAMPLE_OWN_BYTES,
    GT_SAMPLE_OTHER_BYTES,
    GT_SAMPLE_OTHERS,
    GT_SAMPLE_FIELDS
};
enum {
    GT_POOL_NS,
    GT_POOL_DEVICE,
    GT_POOL_HANDLE,
    GT_POOL_RESERVED_BYTES,
    GT_POOL_USED_BYTES,
    GT_POOL_FIELDS
};

enum gt_phase {
    GT_RUNNING = 0, /* also after an exec that failed */
    GT_EXITING = 1,
    GT_EXITED = 2,
    GT_QUIT = 3, /* _exit or quick_exit: no destructors ran */
    GT_REPLACED = 4,
};

/* Why a census was taken. All but the last are of Python's objects. */
enum gt_occasion {
    GT_ON_REQUEST = 1,
    GT_ON_FAILURE = 2,
    GT_ON_DOUBLING = 3,
    GT_ON_PYTHON_EXIT = 4,
    GT_ON_C_EXIT = 5,
};

/*
 * What the search at GT_ON_C_EXIT found out about a retainer's blocks. Every value after the second
 * is a reason why it cannot tell. docs/guides/reachable.md explains them.
 */
enum gt_reach {
    GT_LOST = 1,
    GT_REACHABLE = 2,
    GT_DOUBT_INTERIOR = 3,
    GT_DOUBT_STACK = 4,
    GT_DOUBT_SHARED = 5,
    GT_DOUBT_STRIPPED = 6,
    GT_DOUBT_MAPPING = 7,
    GT_DOUBT_ALLOCATOR = 8,
    GT_DOUBT_THREADS = 9,
    GT_DOUBT_UNREAD = 10,
    GT_DOUBT_LATE = 11,
    GT_DOUBT_CUT_SHORT = 12,
    GT_DOUBT_POOL = 13,
    GT_DOUBT_NOT_SOUGHT = 14,
};

/* The limits of the two texts in a GT_REC_RETAINER. */
#define GT_MAX_PATH_BYTES 1000
#define GT_MAX_FORM_BYTES 200

enum gt_note_topic {
    GT_NOTE_GENERAL = 0,
    GT_NOTE_CUPTI_ON = 1,      /* value: CUPTI's version; text: its path */
    GT_NOTE_CUPTI_OFF = 2,     /* text: why there are no GPU times from here on */
    GT_NOTE_CUPTI_DROPPED = 3, /* value: how many activity records */
    GT_NOTE_CUPTI_BUFFERS = 4, /* value: the cap on CUPTI's GPU buffers, in bytes per context */
    GT_NOTE_SIZE_LIMIT = 5,    /* value: the limit in bytes */
    GT_NOTE_TENSORS_OFF = 6,
    GT_NOTE_RANGES_OFF = 7, /* text: why there are none */
};

/*
 * No event names a transient string, such as "step 17", once this many later strings have been
 * defined. A checkpoint can therefore leave it out, unless it is the name of an open range.
 */
#define GT_TRANSIENT_STRING_LIFE 16384

#define GT_MAX_FIELDS 24
#define GT_MAX_TEXT_BYTES 61440
#define GT_MAX_RECORD_BYTES 65536
#define GT_MAX_STACK_DEPTH 1024

/* A record is any item that is not an event. Fields that the writer left out read as 0. */
struct gt_record {
    uint32_t type;
    uint32_t field_count;
    uint64_t field[GT_MAX_FIELDS];
    const char *text;
    size_t text_bytes;
};

/* One entry of a trace: exactly one of event and record is set. */
struct gt_item {
    uint64_t seq;
    const struct gt_event *event;
    uint32_t result;
    const struct gt_record *record;
};

/* NULL for a number that this version does not know. */
const char *gt_event_type_word(unsigned type);
const char *gt_kind_word(unsigned kind);

static inline bool gt_record_is_definition(uint32_t type)
{
    return (type >= GT_REC_STRING && type <= GT_REC_STACK) || type == GT_REC_PYTHON_FRAME;
}

/* The record is valid only during the call. */
typedef void gt_record_sink(void *context, const struct gt_record *record);

static inline bool gt_kind_is_memory(unsigned kind)
{
    return kind >= GT_DEVICE && kind <= GT_TENSOR;
}
