/*
 * Copies and memsets. They check their ranges and take time on the device, but move no data. A copy
 * from a device to the host fills its target with SIM_COPIED_BYTE, so that a program which reads a
 * result takes the same path in every run.
 *
 * DistributedDataParallel sends shapes and indices through the device. For its sake the latest
 * small copies to a device can be kept and read back, though no kernel or memset ever changes them.
 */
#include "driver.h"

enum side { ANYWHERE, KNOWN_TO_CUDA };

static bool locate(uint64_t address, uint64_t bytes, enum side side, struct sim_place *place)
{
    const struct block *const block = block_overlapping(address, 1);
    if (!block) {
        *place = (struct sim_place){ SIM_PAGEABLE, HOST };
        return address && side == ANYWHERE;
    }
    *place = (struct sim_place){ block->device == HOST ? SIM_PINNED : SIM_DEVICE, block->device };
    if (block->kind == BLOCK_MANAGED)
        place->memory = SIM_MANAGED;
    /* Neighbouring mappings form one range. */
    return block->kind == BLOCK_MAPPING || bytes <= block->address + block->bytes - address;
}

/* Memory from a captured allocation has no block until the graph runs, so it goes unchecked. */
static bool locate_for(const struct queue *queue, uint64_t address, uint64_t bytes, enum side side,
                       struct sim_place *place)
{
    if (capture_graph(queue) && !block_overlapping(address, 1) && graph_owns_address(address)) {
        *place = (struct sim_place){ SIM_DEVICE, queue->context->device };
        return true;
    }
    return locate(address, bytes, side, place);
}

/* Host memory from a pool or a mapping has no backing, any more than device memory has. */
static bool is_writable(uint64_t address)
{
    const struct block *const block = block_overlapping(address, 1);
    return !block || block->kind == BLOCK_PINNED || block->kind == BLOCK_REGISTERED;
}

#define KEPT_COPIES 16
#define MAX_KEPT_BYTES 4096

static struct kept_copy {
    uint64_t address, bytes;
    uint8_t data[MAX_KEPT_BYTES];
} kept[KEPT_COPIES];
static uint64_t kept_count;

static const uint8_t *kept_data(uint64_t address, uint64_t bytes)
{
    for (uint64_t age = 1; age <= KEPT_COPIES && age <= kept_count; age++) {
        const struct kept_copy *const copy = &kept[(kept_count - age) % KEPT_COPIES];
        if (address >= copy->address && address + bytes <= copy->address + copy->bytes)
            return copy->data + (address - copy->address);
    }
    return NULL;
}

static void move_data(uint64_t to, uint64_t from, const struct sim_work *work)
{
    const bool is_from_device = work->from.memory == SIM_DEVICE;
    const void *const data = is_from_device      ? kept_data(from, work->bytes)
                             : is_writable(from) ? (void *)from
                                                 : NULL;
    if (is_from_device && is_writable(to)) {
        if (data)
            memcpy((void *)to, data, work->bytes);
        else
            memset((void *)to, SIM_COPIED_BYTE, work->bytes);
    } else if (settings.keeps_small_copies && data && work->to.memory == SIM_DEVICE &&
               work->bytes <= MAX_KEPT_BYTES) {
        struct kept_copy *const copy = &kept[kept_count++ % KEPT_COPIES];
        copy->address = to;
        copy->bytes = work->bytes;
        memmove(copy->data, data, work->bytes);
    }
}

static CUresult copy(uint64_t to, enum side to_side, uint64_t from, enum side from_side,
                     size_t bytes, CUstream stream, bool async)
{
    struct queue queue;
    const CUresult result = queue_open(stream, &queue);
    if (result || !bytes)
        return result;
    struct sim_work work = { .kind = SIM_WORK_COPY, .bytes = bytes, .async = async };
    if (!locate_for(&queue, to, bytes, to_side, &work.to) ||
        !locate_for(&queue, from, bytes, from_side, &work.from))
        return CUDA_ERROR_INVALID_VALUE;
    if (!capture_graph(&queue))
        move_data(to, from, &work);
    return work_submit(&queue, NULL, work);
}

static CUresult fill(uint64_t to, uint32_t value, size_t bytes, CUstream stream, bool async)
{
    struct queue queue;
    const CUresult result = queue_open(stream, &queue);
    if (result || !bytes)
        return result;
    struct sim_work work = {
        .kind = SIM_WORK_MEMSET, .value = value, .bytes = bytes, .async = async
    };
    if (!locate_for(&queue, to, bytes, KNOWN_TO_CUDA, &work.to))
        return CUDA_ERROR_INVALID_VALUE;
    return work_submit(&queue, NULL, work);
}

ENTRY_PTDS(cuMemcpy, 4000, PLAIN, dst, src, ByteCount)
{
    return copy(dst, ANYWHERE, src, ANYWHERE, ByteCount, NULL, false);
}

ENTRY_PTSZ(cuMemcpyAsync, 4000, PLAIN, dst, src, ByteCount, hStream)
{
    return copy(dst, ANYWHERE, src, ANYWHERE, ByteCount, hStream, true);
}

ENTRY_PTDS(cuMemcpyHtoD_v2, 3020, PLAIN, dstDevice, srcHost, ByteCount)
{
    return copy(dstDevice, KNOWN_TO_CUDA, (uintptr_t)srcHost, ANYWHERE, ByteCount, NULL, false);
}

ENTRY_PTSZ(cuMemcpyHtoDAsync_v2, 3020, PLAIN, dstDevice, srcHost, ByteCount, hStream)
{
    return copy(dstDevice, KNOWN_TO_CUDA, (uintptr_t)srcHost, ANYWHERE, ByteCount, hStream, true);
}

ENTRY_PTDS(cuMemcpyDtoH_v2, 3020, PLAIN, dstHost, srcDevice, ByteCount)
{
    return copy((uintptr_t)dstHost, ANYWHERE, srcDevice, KNOWN_TO_CUDA, ByteCount, NULL, false);
}

ENTRY_PTSZ(cuMemcpyDtoHAsync_v2, 3020, PLAIN, dstHost, srcDevice, ByteCount, hStream)
{
    return copy((uintptr_t)dstHost, ANYWHERE, srcDevice, KNOWN_TO_CUDA, ByteCount, hStream, true);
}

ENTRY_PTDS(cuMemcpyDtoD_v2, 3020, PLAIN, dstDevice, srcDevice, ByteCount)
{
    return copy(dstDevice, KNOWN_TO_CUDA, srcDevice, KNOWN_TO_CUDA, ByteCount, NULL, false);
}

ENTRY_PTSZ(cuMemcpyDtoDAsync_v2, 3020, PLAIN, dstDevice, srcDevice, ByteCount, hStream)
{
    return copy(dstDevice, KNOWN_TO_CUDA, srcDevice, KNOWN_TO_CUDA, ByteCount, hStream, true);
}

ENTRY_PTDS(cuMemcpyPeer, 4000, PLAIN, dstDevice, dstContext, srcDevice, srcContext, ByteCount)
{
    return cuMemcpyDtoD_v2_body(dstDevice, srcDevice, ByteCount);
}

ENTRY_PTSZ(cuMemcpyPeerAsync, 4000, PLAIN, dstDevice, dstContext, srcDevice, srcContext, ByteCount,
           hStream)
{
    return cuMemcpyDtoDAsync_v2_body(dstDevice, srcDevice, ByteCount, hStream);
}

ENTRY_PTDS(cuMemsetD8_v2, 3020, PLAIN, dstDevice, uc, N)
{
    return fill(dstDevice, uc, N, NULL, false);
}

ENTRY_PTSZ(cuMemsetD8Async, 3020, PLAIN, dstDevice, uc, N, hStream)
{
    return fill(dstDevice, uc, N, hStream, true);
}

ENTRY_PTDS(cuMemsetD32_v2, 3020, PLAIN, dstDevice, ui, N)
{
    return fill(dstDevice, ui, N * 4, NULL, false);
}

ENTRY_PTSZ(cuMemsetD32Async, 3020, PLAIN, dstDevice, ui, N, hStream)
{
    return fill(dstDevice, ui, N * 4, hStream, true);
}
