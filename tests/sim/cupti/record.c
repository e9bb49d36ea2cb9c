/* Activity records, laid out as each version of CUPTI does: a common prefix, and a size of its own.
 */
#include "state.h"

#include <string.h>

#define MAX_RECORD_BYTES 256

static bool on_device(struct sim_place place)
{
    return place.memory == SIM_DEVICE || place.memory == SIM_MANAGED;
}

static bool is_peer_copy(const struct sim_work *work)
{
    return work->from.memory == SIM_DEVICE && work->to.memory == SIM_DEVICE &&
           work->from.device != work->to.device;
}

CUpti_ActivityKind record_kind(const struct sim_work *work)
{
    if (work->kind == SIM_WORK_KERNEL)
        return CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    if (work->kind == SIM_WORK_MEMSET)
        return CUPTI_ACTIVITY_KIND_MEMSET;
    return is_peer_copy(work) ? CUPTI_ACTIVITY_KIND_MEMCPY2 : CUPTI_ACTIVITY_KIND_MEMCPY;
}

static size_t kernel_bytes(uint32_t version)
{
    if (version > 130100)
        return 248;
    if (version >= 130000)
        return 216;
    return version > 18 ? 208 : 200;
}

size_t record_bytes(CUpti_ActivityKind kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        return kernel_bytes(cupti_version());
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        return cupti_version() >= 26 ? 96 : 88;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        return 96;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        return 88;
    default:
        return 0;
    }
}

static uint8_t memory_kind(struct sim_place place)
{
    static const uint8_t kinds[] = {
        [SIM_PAGEABLE] = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
        [SIM_PINNED] = CUPTI_ACTIVITY_MEMORY_KIND_PINNED,
        [SIM_DEVICE] = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
        [SIM_MANAGED] = CUPTI_ACTIVITY_MEMORY_KIND_MANAGED,
    };
    return kinds[place.memory];
}

static uint8_t copy_kind(const struct sim_work *work)
{
    if (is_peer_copy(work))
        return CUPTI_ACTIVITY_MEMCPY_KIND_PTOP;
    if (on_device(work->from))
        return on_device(work->to) ? CUPTI_ACTIVITY_MEMCPY_KIND_DTOD
                                   : CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
    return on_device(work->to) ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD : CUPTI_ACTIVITY_MEMCPY_KIND_HTOH;
}

#define COMMON_FIELDS(kind_, work) \
    .kind = (kind_), .start = (work)->start_ns, .end = (work)->end_ns, .deviceId = (work)->device, \
    .contextId = (work)->context_id, .streamId = (work)->stream_id, \
    .correlationId = (work)->correlation_id, .graphId = (work)->graph_id, \
    .graphNodeId = (work)->graph_node_id

#define COPY_FIELDS(work) \
    .copyKind = copy_kind(work), .srcKind = memory_kind((work)->from), \
    .dstKind = memory_kind((work)->to), .bytes = (work)->bytes, \
    .flags = (work)->async ? CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC : 0

void record_write(uint8_t *out, CUpti_ActivityKind kind, const struct sim_work *work)
{
    union {
        uint8_t bytes[MAX_RECORD_BYTES];
        CUpti_ActivityKernel10 kernel;
        CUpti_ActivityMemcpy6 copy;
        CUpti_ActivityMemcpyPtoP4 peer;
        CUpti_ActivityMemset4 fill;
    } record;
    /* Fields newer than our headers hold junk, to catch a reader that strays into them. */
    memset(&record, 0xa5, sizeof record);

    if (work->kind == SIM_WORK_KERNEL)
        record.kernel = (CUpti_ActivityKernel10){
            COMMON_FIELDS(kind, work),
            .name = work->name,
            .gridX = work->grid[0],
            .gridY = work->grid[1],
            .gridZ = work->grid[2],
            .blockX = work->block[0],
            .blockY = work->block[1],
            .blockZ = work->block[2],
            .registersPerThread = SIM_KERNEL_REGISTERS,
            .staticSharedMemory = SIM_KERNEL_STATIC_SHARED_BYTES,
            .dynamicSharedMemory = work->shared_bytes,
        };
    else if (kind == CUPTI_ACTIVITY_KIND_MEMCPY)
        record.copy =
            (CUpti_ActivityMemcpy6){ COMMON_FIELDS(kind, work), COPY_FIELDS(work), .copyCount = 1 };
    else if (kind == CUPTI_ACTIVITY_KIND_MEMCPY2)
        record.peer = (CUpti_ActivityMemcpyPtoP4){
            COMMON_FIELDS(kind, work),
            COPY_FIELDS(work),
            .srcDeviceId = work->from.device,
            .dstDeviceId = work->to.device,
        };
    else
        record.fill = (CUpti_ActivityMemset4){
            COMMON_FIELDS(kind, work),
            .value = work->value,
            .bytes = work->bytes,
            .memoryKind = memory_kind(work->to),
            .flags = work->async ? CUPTI_ACTIVITY_FLAG_MEMSET_ASYNC : 0,
        };
    memcpy(out, &record, record_bytes(kind));
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t valid_bytes, CUpti_Activity **record)
{
    if (!buffer || !record)
        return CUPTI_ERROR_INVALID_PARAMETER;
    const size_t offset = *record ? (uint8_t *)*record - buffer + record_bytes((*record)->kind) : 0;
    if (offset >= valid_bytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    CUpti_Activity *const next = (CUpti_Activity *)(buffer + offset);
    if (!record_bytes(next->kind))
        return CUPTI_ERROR_INVALID_KIND;
    *record = next;
    return CUPTI_SUCCESS;
}
