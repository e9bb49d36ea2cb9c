#include "preload/cuda/contexts.h"

#include "cupti/client.h"
#include "trace/write/fork.h"

struct gt_index gt_context_places;
atomic_int gt_captures_under_way;

GT_DEFINE_MUTEX(lock);
static uint32_t context_count;

uint64_t gt_context_add(uint64_t handle, int device, bool is_numbered)
{
    gt_lock(&lock);
    const uint64_t place = GT_PLACE(is_numbered ? ++context_count : 0, device);
    gt_index_put(&gt_context_places, handle, place);
    gt_unlock(&lock);
    return place;
}

void gt_context_remove(uint64_t handle, uint64_t place)
{
    /* Another thread may have been given the handle already. */
    gt_lock(&lock);
    if (place && gt_index_get(&gt_context_places, handle) == place)
        gt_index_put(&gt_context_places, handle, 0);
    gt_unlock(&lock);
}

uint64_t gt_context_learn_current(const struct gt_call *call, CUcontext context)
{
    CUdevice device = -1;
    if (call->is_unhooked)
        device = gt_cupti_device_of(context);
    else if (GT_ASK(cuCtxGetDevice, &device))
        device = -1;
    return device < 0 ? 0 : gt_context_add((uintptr_t)context, device, false);
}
