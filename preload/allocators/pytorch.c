/*
 * Records PyTorch's tensors. Its caching allocator, in libc10_cuda, calls two functions of libc10
 * for every block and every failure, whether or not a profiler is on. The calls cross from one
 * library to another, so they can be hooked. They are not a stable interface, but a new signature
 * would have a new mangled name, so at worst we would see no tensors.
 */
#include "preload/arch/arch.h"
#include "preload/holders/watch.h"
#include "preload/intercept/call.h"
#include "preload/intercept/forward.h"
#include "preload/intercept/hook_macros.h"
#include "preload/stack/stack.h"
#include "trace/write/fork.h"
#include "trace/write/intern.h"

#define USAGE_SYMBOL "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define FAILURE_SYMBOL "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE"
#define API "PyTorch"

struct c10_device {
    int8_t type, index;
};
enum { C10_CUDA = 1 };

typedef void usage_function(void *pointer, int64_t signed_bytes, size_t allocated_bytes,
                            size_t reserved_bytes, struct c10_device device);
typedef void failure_function(int64_t bytes, size_t allocated_bytes, size_t reserved_bytes,
                              struct c10_device device);

GT_VISIBLE usage_function report_usage __asm__(USAGE_SYMBOL);
GT_VISIBLE failure_function report_failure __asm__(FAILURE_SYMBOL);

enum { FAILURE, USAGE };
static const char *const symbols[] = { [FAILURE] = FAILURE_SYMBOL, [USAGE] = USAGE_SYMBOL };
static struct gt_family family = { .symbols = symbols, .count = GT_COUNT_OF(symbols) };

/* It is 0 until a tensor has been recorded. */
static _Atomic uint16_t api_id GT_HOT_DATA;

static inline __attribute__((always_inline)) bool is_recording(void)
{
    if (GT_UNLIKELY(!api_id) && gt_session_takes_tensors()) {
        const int saved_errno = errno;
        api_id = gt_intern_api(API);
        errno = saved_errno;
    }
    return api_id && gt_writer_is_on();
}

/*
 * Python loads libc10 with RTLD_LOCAL, so the real function depends on the caller. The allocator
 * calls from one place for allocations and from another for frees, and each thread remembers both.
 */
static __thread struct route {
    const void *caller;
    usage_function *real;
    unsigned unloads;
} routes[2];

static usage_function *real_report_usage(const void *caller, bool is_free)
{
    struct route *const route = &routes[is_free];
    const unsigned unloads = atomic_load_explicit(&gt_stack_unloads, memory_order_acquire);
    if (GT_UNLIKELY(route->caller != caller || route->unloads != unloads || !route->real))
        *route = (struct route){ caller, gt_forward_target(&family, USAGE, caller), unloads };
    return route->real;
}

__attribute__((always_inline)) static inline void
log_tensor(struct c10_device device, const void *pointer, int64_t signed_bytes, int result)
{
    if (device.type != C10_CUDA || !signed_bytes || !is_recording())
        return;
    const int saved_errno = errno;
    gt_call_renew_patience();
    struct gt_event event = { .type = signed_bytes > 0 ? GT_ALLOC : GT_FREE,
                              .kind = GT_TENSOR,
                              .api = api_id,
                              .address = (uintptr_t)pointer,
                              .device = device.index };
    /* Frees get no stack: freeing a tensor is never an error, so nothing would show it. */
    if (signed_bytes > 0) {
        event.bytes = (uint64_t)signed_bytes;
        event.stack = gt_stack_capture();
    }
    gt_call_put_announcement(API, &event, result);
    if (gt_watch_is_wanted() && !result) {
        gt_watch_count(signed_bytes);
        gt_watch_notice_pytorch();
    }
    errno = saved_errno;
}

__attribute__((hot)) void report_usage(void *pointer, int64_t signed_bytes, size_t allocated_bytes,
                                       size_t reserved_bytes, struct c10_device device)
{
    log_tensor(device, pointer, signed_bytes, CUDA_SUCCESS);
    usage_function *const real = real_report_usage(__builtin_return_address(0), signed_bytes < 0);
    if (real)
        real(pointer, signed_bytes, allocated_bytes, reserved_bytes, device);
}

void report_failure(int64_t bytes, size_t allocated_bytes, size_t reserved_bytes,
                    struct c10_device device)
{
    log_tensor(device, NULL, bytes, CUDA_ERROR_OUT_OF_MEMORY);
    failure_function *const real = gt_forward_target(&family, FAILURE, __builtin_return_address(0));
    if (real)
        real(bytes, allocated_bytes, reserved_bytes, device);
}

static void reset_in_child(void)
{
    api_id = 0;
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
