/* NVTX's memory extension: a custom allocator's blocks, which are recorded as tensors. */

#include "preload/intercept/call.h"
#include "preload/nvtx/nvtx.h"
#include "preload/stack/stack.h"
#include "trace/format/index.h"
#include "trace/write/fork.h"

/* This size marks a heap whose regions describe a data structure and are not allocations. */
#define IS_LAYOUT UINT64_MAX

GT_DEFINE_MUTEX(lock);
static struct gt_index heap_bytes; /* by address, which the header says is a heap's handle */

static void log_region(const char *api, enum gt_event_type type, const void *address,
                       uint64_t bytes)
{
    if (!address || !gt_session_takes_tensors())
        return;
    const int saved_errno = errno;
    gt_call_renew_patience();
    gt_call_put_announcement(api,
                             &(struct gt_event){ .type = (uint8_t)type,
                                                 .kind = GT_TENSOR,
                                                 .address = (uintptr_t)address,
                                                 .bytes = bytes,
                                                 .stack = type == GT_ALLOC ? gt_stack_capture() : 0,
                                                 .device = GT_NO_DEVICE },
                             0);
    errno = saved_errno;
}

static void set_heap(const void *address, uint64_t bytes)
{
    const int saved_errno = errno;
    gt_lock(&lock);
    if (address)
        gt_index_put(&heap_bytes, (uintptr_t)address, bytes);
    gt_unlock(&lock);
    errno = saved_errno;
}

static uint64_t bytes_of(nvtxMemHeapHandle_t heap)
{
    return heap ? gt_index_get(&heap_bytes, (uintptr_t)heap) : 0;
}

static nvtxMemHeapHandle_t register_heap(nvtxDomainHandle_t domain, const nvtxMemHeapDesc_t *heap)
{
    (void)domain;
    if (!heap || heap->type != NVTX_MEM_TYPE_VIRTUAL_ADDRESS || !heap->typeSpecificDesc)
        return NULL;
    const nvtxMemVirtualRangeDesc_t *const range = heap->typeSpecificDesc;
    set_heap(range->ptr, heap->usage == NVTX_MEM_HEAP_USAGE_TYPE_LAYOUT ? IS_LAYOUT : range->size);
    return (nvtxMemHeapHandle_t)range->ptr;
}

static void clear(const char *api, nvtxMemHeapHandle_t heap)
{
    const uint64_t bytes = bytes_of(heap);
    if (bytes && bytes != IS_LAYOUT)
        log_region(api, GT_CLEAR, heap, bytes);
}

static void unregister_heap(nvtxDomainHandle_t domain, nvtxMemHeapHandle_t heap)
{
    (void)domain;
    clear("nvtxMemHeapUnregister", heap);
    set_heap(heap, 0);
}

static void reset_heap(nvtxDomainHandle_t domain, nvtxMemHeapHandle_t heap)
{
    (void)domain;
    clear("nvtxMemHeapReset", heap);
}

/* The element size comes from the caller, whose NVTX headers may differ from ours. */
static const void *element(const void *elements, size_t element_bytes, size_t index)
{
    return (const char *)elements + index * element_bytes;
}

static void register_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsRegisterBatch_t *batch)
{
    (void)domain;
    if (!batch || batch->regionType != NVTX_MEM_TYPE_VIRTUAL_ADDRESS || !batch->regionDescElements)
        return;
    const bool is_layout = bytes_of(batch->heap) == IS_LAYOUT;
    for (size_t i = 0; i < batch->regionCount; i++) {
        const nvtxMemVirtualRangeDesc_t *const range =
            element(batch->regionDescElements, batch->regionDescElementSize, i);
        if (batch->regionHandleElementsOut)
            batch->regionHandleElementsOut[i] = (nvtxMemRegionHandle_t)range->ptr;
        if (!is_layout)
            log_region("nvtxMemRegionsRegister", GT_ALLOC, range->ptr, range->size);
    }
}

/* No free is recorded, because the decoder lets a tensor replace any that it overlaps. */
static void resize_regions(nvtxDomainHandle_t domain, const nvtxMemRegionsResizeBatch_t *batch)
{
    (void)domain;
    if (!batch || batch->regionType != NVTX_MEM_TYPE_VIRTUAL_ADDRESS || !batch->regionDescElements)
        return;
    for (size_t i = 0; i < batch->regionDescCount; i++) {
        const nvtxMemVirtualRangeDesc_t *const range =
            element(batch->regionDescElements, batch->regionDescElementSize, i);
        log_region("nvtxMemRegionsResize", GT_ALLOC, range->ptr, range->size);
    }
}

static void unregister_regions(nvtxDomainHandle_t domain,
                               const nvtxMemRegionsUnregisterBatch_t *batch)
{
    (void)domain;
    for (size_t i = 0; batch && batch->refElements && i < batch->refCount; i++) {
        const nvtxMemRegionRef_t *const region =
            element(batch->refElements, batch->refElementSize, i);
        /* A region's handle is its address, so either member of the union will do. */
        log_region("nvtxMemRegionsUnregister", GT_FREE, region->pointer, 0);
    }
}

void gt_regions_attach(const nvtxExtModuleInfo_t *extension)
{
    if (extension->moduleId != NVTX_EXT_MODULEID_MEM ||
        extension->compatId != NVTX_EXT_COMPATID_MEM || !extension->segmentsCount ||
        extension->segments->slotCount <= NVTX3EXT_CBID_nvtxMemRegionsUnregister)
        return;
    intptr_t *const slots = extension->segments->functionSlots;
    slots[NVTX3EXT_CBID_nvtxMemHeapRegister] = (intptr_t)register_heap;
    slots[NVTX3EXT_CBID_nvtxMemHeapUnregister] = (intptr_t)unregister_heap;
    slots[NVTX3EXT_CBID_nvtxMemHeapReset] = (intptr_t)reset_heap;
    slots[NVTX3EXT_CBID_nvtxMemRegionsRegister] = (intptr_t)register_regions;
    slots[NVTX3EXT_CBID_nvtxMemRegionsResize] = (intptr_t)resize_regions;
    slots[NVTX3EXT_CBID_nvtxMemRegionsUnregister] = (intptr_t)unregister_regions;
}
