/*
 * Memory that belongs to another process or API: IPC, pool imports, external and graphics memory.
 *
 * So that a test needs no second process, a process may import its own exports, and a handle that
 * no driver made stands for one granule on device 0.
 */
#include "driver.h"

#include <sys/mman.h>
#include <unistd.h>

#define SHARE_MAGIC 0x45524148534d4953ULL

struct opened_ipc {
    CUipcMemHandle handle;
    int count;
};

struct foreign { /* external memory or a graphics resource */
    struct object object;
    uint64_t bytes;
    CUdeviceptr mapped_address;
};

static struct share stamp(struct share share)
{
    share.magic = SHARE_MAGIC;
    share.pid = getpid();
    return share;
}

static struct share decode(const void *bytes)
{
    struct share share;
    memcpy(&share, bytes, sizeof share);
    if (share.magic == SHARE_MAGIC && share.device >= HOST && share.device < settings.devices)
        return share;
    return (struct share){ .bytes = SIM_GRANULARITY_BYTES };
}

CUresult share_export(void *out, CUmemAllocationHandleType type, struct share share)
{
    share = stamp(share);
    if (out && type == CU_MEM_HANDLE_TYPE_FABRIC) {
        memset(out, 0, sizeof(CUmemFabricHandle));
        memcpy(out, &share, sizeof share);
        return CUDA_SUCCESS;
    }
    if (!out || type != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
        return CUDA_ERROR_INVALID_VALUE;

    const int fd = memfd_create("sim-share", 0);
    if (fd < 0)
        return CUDA_ERROR_OPERATING_SYSTEM;
    if (write(fd, &share, sizeof share) != sizeof share) {
        close(fd);
        return CUDA_ERROR_OPERATING_SYSTEM;
    }
    *(int *)out = fd;
    return CUDA_SUCCESS;
}

struct share share_import(void *handle, CUmemAllocationHandleType type)
{
    if (handle && type == CU_MEM_HANDLE_TYPE_FABRIC)
        return decode(handle);
    struct share share;
    if (pread((int)(intptr_t)handle, &share, sizeof share, 0) != sizeof share)
        share = (struct share){ 0 };
    return decode(&share);
}

static CUresult export_block(uint64_t address, enum block_kind kind, void *out, size_t out_bytes)
{
    const struct block *const block = block_overlapping(address, 1);
    if (!out || !block || block->kind != kind)
        return CUDA_ERROR_INVALID_VALUE;
    const struct share share = stamp((struct share){
        .address = block->address, .bytes = block->bytes, .device = block->device });
    memset(out, 0, out_bytes);
    memcpy(out, &share, sizeof share);
    return CUDA_SUCCESS;
}

static void release_import(struct block *block)
{
    address_return(block->address, block->bytes);
    free(block->source);
}

static CUresult import(enum block_kind kind, struct context *owner, int device, uint64_t bytes,
                       CUdeviceptr *out)
{
    if (!out || !bytes)
        return CUDA_ERROR_INVALID_VALUE;
    const uint64_t address = address_take(bytes);
    if (!address)
        return CUDA_ERROR_OUT_OF_MEMORY;
    block_add((struct block){ .address = address,
                              .bytes = bytes,
                              .kind = kind,
                              .device = device,
                              .owner = owner,
                              .release = release_import });
    *out = address;
    return CUDA_SUCCESS;
}

ENTRY(cuIpcGetMemHandle, 4010, PLAIN, pHandle, dptr)
{
    return export_block(dptr, BLOCK_DEVICE, pHandle, sizeof *pHandle);
}

ENTRY(cuIpcOpenMemHandle_v2, 11000, IN_CONTEXT | UNSAFE, pdptr, handle, Flags)
{
    if (!pdptr)
        return CUDA_ERROR_INVALID_VALUE;
    struct context *const owner = context_owner(context_current());
    for (const struct block *block = block_first(); block; block = block->next) {
        struct opened_ipc *const opened = block->source;
        if (block->kind == BLOCK_IPC && block->owner == owner &&
            !memcmp(opened->handle.reserved, handle.reserved, sizeof handle.reserved)) {
            opened->count++;
            *pdptr = block->address;
            return CUDA_SUCCESS;
        }
    }
    const struct share share = decode(&handle);
    const CUresult result = import(BLOCK_IPC, owner, share.device, share.bytes, pdptr);
    if (!result) {
        struct opened_ipc *const opened = must_alloc(sizeof *opened);
        *opened = (struct opened_ipc){ handle, 1 };
        block_at(*pdptr)->source = opened;
    }
    return result;
}
ALIAS(cuIpcOpenMemHandle, cuIpcOpenMemHandle_v2, 4010, IN_CONTEXT | UNSAFE, pdptr, handle, Flags);

ENTRY(cuIpcCloseMemHandle, 4010, UNSAFE, dptr)
{
    struct block *const block = block_at(dptr);
    if (!block || block->kind != BLOCK_IPC)
        return CUDA_ERROR_INVALID_VALUE;
    struct opened_ipc *const opened = block->source;
    if (--opened->count == 0)
        block_remove(block, SIM_FREE);
    return CUDA_SUCCESS;
}

ENTRY(cuMemPoolExportPointer, 11020, PLAIN, shareData_out, ptr)
{
    return export_block(ptr, BLOCK_POOL, shareData_out, sizeof *shareData_out);
}

ENTRY(cuMemPoolImportPointer, 11020, PLAIN, ptr_out, pool, shareData)
{
    if (!pool_is_imported(pool) || !shareData)
        return CUDA_ERROR_INVALID_VALUE;
    const struct share share = decode(shareData);
    return import(BLOCK_IMPORTED, NULL, share.device, share.bytes, ptr_out);
}

static void *foreign_new(enum type type, uint64_t bytes)
{
    struct foreign *const foreign =
        object_new(type, context_owner(context_current()), sizeof *foreign);
    foreign->bytes = bytes;
    return foreign;
}

ENTRY(cuImportExternalMemory, 10000, IN_CONTEXT, extMem_out, memHandleDesc)
{
    if (!extMem_out || !memHandleDesc || !memHandleDesc->size)
        return CUDA_ERROR_INVALID_VALUE;
    *extMem_out = foreign_new(EXTERNAL, memHandleDesc->size);
    return CUDA_SUCCESS;
}

ENTRY(cuExternalMemoryGetMappedBuffer, 10000, IN_CONTEXT, devPtr, extMem, bufferDesc)
{
    const struct foreign *const memory = object_find(EXTERNAL, extMem);
    if (!memory)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!bufferDesc || bufferDesc->offset + bufferDesc->size > memory->bytes)
        return CUDA_ERROR_INVALID_VALUE;
    struct context *const owner = memory->object.owner;
    return import(BLOCK_IMPORTED, owner, owner->device, bufferDesc->size, devPtr);
}

ENTRY(cuExternalMemoryGetMappedMipmappedArray, 10000, IN_CONTEXT, mipmap, extMem, mipmapDesc)
{
    if (!object_find(EXTERNAL, extMem))
        return CUDA_ERROR_INVALID_HANDLE;
    if (!mipmapDesc)
        return CUDA_ERROR_INVALID_VALUE;
    return mipmap_import(mipmap, &mipmapDesc->arrayDesc, mipmapDesc->numLevels);
}

ENTRY(cuDestroyExternalMemory, 10000, PLAIN, extMem)
{
    struct foreign *const memory = object_find(EXTERNAL, extMem);
    if (!memory)
        return CUDA_ERROR_INVALID_HANDLE;
    object_free(memory);
    return CUDA_SUCCESS;
}

void *sim_graphics_resource(uint64_t bytes)
{
    driver_lock();
    void *const resource = context_current() ? foreign_new(GRAPHICS, bytes) : NULL;
    driver_unlock();
    return resource;
}

static CUresult check_resources(unsigned count, CUgraphicsResource *resources, bool mapped)
{
    if (!count || !resources)
        return CUDA_ERROR_INVALID_VALUE;
    for (unsigned i = 0; i < count; i++) {
        const struct foreign *const resource = object_find(GRAPHICS, resources[i]);
        if (!resource)
            return CUDA_ERROR_INVALID_HANDLE;
        if ((resource->mapped_address != 0) != mapped)
            return mapped ? CUDA_ERROR_NOT_MAPPED : CUDA_ERROR_ALREADY_MAPPED;
    }
    return CUDA_SUCCESS;
}

static void unmap_resource(struct foreign *resource)
{
    struct block *const block = block_at(resource->mapped_address);
    if (block)
        block_remove(block, SIM_FREE);
    resource->mapped_address = 0;
}

ENTRY_PTSZ(cuGraphicsMapResources, 3000, IN_CONTEXT, count, resources, hStream)
{
    CUresult result = check_resources(count, resources, false);
    for (unsigned i = 0; !result && i < count; i++) {
        struct foreign *const resource = (struct foreign *)resources[i];
        struct context *const owner = resource->object.owner;
        result = import(BLOCK_GRAPHICS, owner, owner->device, resource->bytes,
                        &resource->mapped_address);
    }
    return result;
}

ENTRY_PTSZ(cuGraphicsUnmapResources, 3000, IN_CONTEXT, count, resources, hStream)
{
    const CUresult result = check_resources(count, resources, true);
    for (unsigned i = 0; !result && i < count; i++)
        unmap_resource((struct foreign *)resources[i]);
    return result;
}

ENTRY(cuGraphicsResourceGetMappedPointer_v2, 3020, IN_CONTEXT, pDevPtr, pSize, resource)
{
    const CUresult result = check_resources(1, &resource, true);
    if (!result && pDevPtr)
        *pDevPtr = ((struct foreign *)resource)->mapped_address;
    if (!result && pSize)
        *pSize = ((struct foreign *)resource)->bytes;
    return result;
}

ENTRY(cuGraphicsUnregisterResource, 3000, IN_CONTEXT, resource)
{
    struct foreign *const found = object_find(GRAPHICS, resource);
    if (!found)
        return CUDA_ERROR_INVALID_HANDLE;
    unmap_resource(found);
    object_free(found);
    return CUDA_SUCCESS;
}
