/* Arrays and mipmapped arrays, and the physical memory bound to sparse or deferred ones. */
#include "driver.h"

#define MAX_LEVELS 18
#define MAX_EXTENT (1 << (MAX_LEVELS - 1))

struct array {
    struct object object;
    uint64_t bytes; /* 0 if the memory is someone else's */
    bool is_view, is_unbacked;
    unsigned levels;
    struct array *views[MAX_LEVELS];
};

struct binding {
    struct object object;
    const struct array *array;
    struct physical *physical;
    CUarrayMapInfo place;
};

static unsigned channel_bytes(CUarray_format format)
{
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return 1;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4;
    default:
        return 0;
    }
}

static uint64_t extent_at(size_t extent, unsigned level)
{
    return extent >> level ? extent >> level : 1;
}

/* Layers and cube faces are counted in Depth, and do not shrink from level to level. */
static bool depth_shrinks(const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    return !(shape->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP));
}

static unsigned clamp_levels(const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned wanted)
{
    const size_t extents = shape->Width | shape->Height | (depth_shrinks(shape) ? shape->Depth : 0);
    unsigned levels = 1;
    while (levels < wanted && extents >> levels)
        levels++;
    return levels;
}

static uint64_t shape_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels)
{
    uint64_t elements = 0;
    for (unsigned level = 0; level < levels; level++)
        elements += extent_at(shape->Width, level) * extent_at(shape->Height, level) *
                    extent_at(shape->Depth, depth_shrinks(shape) ? level : 0);
    return elements * shape->NumChannels * channel_bytes(shape->Format);
}

static bool is_valid(const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    return shape && shape->Width && shape->Width <= MAX_EXTENT && shape->Height <= MAX_EXTENT &&
           shape->Depth <= MAX_EXTENT && channel_bytes(shape->Format) &&
           (shape->NumChannels == 1 || shape->NumChannels == 2 || shape->NumChannels == 4);
}

static CUresult create(enum type type, void *out, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                       unsigned levels, bool imported)
{
    if (!out || !is_valid(shape))
        return CUDA_ERROR_INVALID_VALUE;
    struct context *const owner = context_owner(context_current());
    const bool unbacked = shape->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING);
    levels = clamp_levels(shape, levels);
    const uint64_t bytes = imported || unbacked ? 0 : shape_bytes(shape, levels);
    if (device_charge(owner->device, bytes))
        return CUDA_ERROR_OUT_OF_MEMORY;

    struct array *const array = object_new(type, owner, sizeof *array);
    array->bytes = bytes;
    array->levels = levels;
    array->is_unbacked = unbacked;
    if (bytes)
        ledger_add(SIM_ALLOC, owner->device, (uintptr_t)array, bytes);
    memcpy(out, &array, sizeof array);
    return CUDA_SUCCESS;
}

static bool same_place(const CUarrayMapInfo *a, const CUarrayMapInfo *b)
{
    if (a->subresourceType != b->subresourceType)
        return false;
    if (a->subresourceType == CU_ARRAY_SPARSE_SUBRESOURCE_TYPE_MIPTAIL)
        return a->subresource.miptail.layer == b->subresource.miptail.layer &&
               a->subresource.miptail.offset == b->subresource.miptail.offset;
    return !memcmp(&a->subresource.sparseLevel, &b->subresource.sparseLevel,
                   sizeof a->subresource.sparseLevel);
}

/* A null place means the whole array. */
static void unbind(const struct array *array, const CUarrayMapInfo *place)
{
    for (struct binding *binding = object_first(ARRAY_BINDING), *next; binding; binding = next) {
        next = object_next(binding);
        if (binding->array == array && (!place || same_place(&binding->place, place))) {
            physical_drop(binding->physical);
            object_free(binding);
        }
    }
}

static void destroy(struct array *array, enum sim_op op)
{
    for (unsigned level = 0; level < array->levels; level++)
        if (array->views[level])
            object_free(array->views[level]);
    unbind(array, NULL);
    if (array->bytes) {
        device_refund(array->object.owner->device, array->bytes);
        ledger_add(op, array->object.owner->device, (uintptr_t)array, array->bytes);
    }
    object_free(array);
}

static void sweep(void *array)
{
    destroy(array, SIM_SWEEP);
}

void arrays_sweep(const struct context *owner)
{
    objects_sweep(MIPMAP, owner, sweep);
    objects_sweep(ARRAY, owner, sweep);
}

static CUresult destroy_handle(enum type type, const void *handle)
{
    struct array *const array = object_find(type, handle);
    if (!array)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!array->is_view)
        destroy(array, SIM_FREE);
    return CUDA_SUCCESS;
}

CUresult mipmap_import(CUmipmappedArray *handle, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                       unsigned levels)
{
    return create(MIPMAP, handle, shape, levels, true);
}

ENTRY(cuArrayCreate_v2, 3020, IN_CONTEXT | UNSAFE, pHandle, pAllocateArray)
{
    if (!pAllocateArray)
        return CUDA_ERROR_INVALID_VALUE;
    const CUDA_ARRAY3D_DESCRIPTOR shape = { .Width = pAllocateArray->Width,
                                            .Height = pAllocateArray->Height,
                                            .Format = pAllocateArray->Format,
                                            .NumChannels = pAllocateArray->NumChannels };
    return create(ARRAY, pHandle, &shape, 1, false);
}

ENTRY(cuArray3DCreate_v2, 3020, IN_CONTEXT | UNSAFE, pHandle, pAllocateArray)
{
    return create(ARRAY, pHandle, pAllocateArray, 1, false);
}

ENTRY(cuArrayDestroy, 2000, UNSAFE, hArray)
{
    return destroy_handle(ARRAY, hArray);
}

ENTRY(cuMipmappedArrayCreate, 5000, IN_CONTEXT | UNSAFE, pHandle, pMipmappedArrayDesc,
      numMipmapLevels)
{
    return create(MIPMAP, pHandle, pMipmappedArrayDesc, numMipmapLevels, false);
}

ENTRY(cuMipmappedArrayGetLevel, 5000, PLAIN, pLevelArray, hMipmappedArray, level)
{
    struct array *const mipmap = object_find(MIPMAP, hMipmappedArray);
    if (!mipmap)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!pLevelArray || level >= mipmap->levels)
        return CUDA_ERROR_INVALID_VALUE;
    if (!mipmap->views[level]) {
        mipmap->views[level] = object_new(ARRAY, NULL, sizeof(struct array));
        mipmap->views[level]->is_view = true;
    }
    *pLevelArray = (CUarray)mipmap->views[level];
    return CUDA_SUCCESS;
}

ENTRY(cuMipmappedArrayDestroy, 5000, UNSAFE, hMipmappedArray)
{
    return destroy_handle(MIPMAP, hMipmappedArray);
}

static CUresult rebind(const CUarrayMapInfo *info)
{
    const struct array *const array = info->resourceType == CU_RESOURCE_TYPE_ARRAY
                                          ? object_find(ARRAY, info->resource.array)
                                          : object_find(MIPMAP, info->resource.mipmap);
    if (!array || !array->is_unbacked)
        return CUDA_ERROR_INVALID_VALUE;
    const bool mapping = info->memOperationType == CU_MEM_OPERATION_TYPE_MAP;
    struct physical *const physical = mapping ? physical_hold(info->memHandle.memHandle) : NULL;
    if (mapping && !physical)
        return CUDA_ERROR_INVALID_VALUE;

    unbind(array, info);
    if (mapping) {
        struct binding *const binding = object_new(ARRAY_BINDING, NULL, sizeof *binding);
        binding->array = array;
        binding->physical = physical;
        binding->place = *info;
    }
    return CUDA_SUCCESS;
}

ENTRY_PTSZ(cuMemMapArrayAsync, 11010, PLAIN, mapInfoList, count, hStream)
{
    struct queue queue;
    CUresult result = mapInfoList ? queue_open(hStream, &queue) : CUDA_ERROR_INVALID_VALUE;
    if (!result)
        result = capture_forbid(&queue);
    for (unsigned i = 0; !result && i < count; i++)
        result = rebind(&mapInfoList[i]);
    return result;
}
