/*
 * The entry points of the shared runtime's functions. Each is exported once per symbol version,
 * because only that tells which of two loaded runtimes the caller was linked with.
 */
#include "preload/cuda/log.h"
#include "preload/intercept/forward.h"
#include "preload/intercept/hook_macros.h"
#include "preload/sample/sampler.h"

#define AS_SYMBOL(symbol, ...) #symbol,
const char *const gt_runtime_symbols[] = { GT_RUNTIME_HOOKS(AS_SYMBOL) };

#define FAMILY(tag, version_name) \
    static struct gt_family family_##tag = { .symbols = gt_runtime_symbols, \
                                             .count = GT_COUNT_OF(gt_runtime_symbols), \
                                             .version = version_name };
FAMILY(any, NULL)
FAMILY(v11, "libcudart.so.11.0")
FAMILY(v12, "libcudart.so.12")
FAMILY(v13, "libcudart.so.13")

static inline bool should_log(const struct gt_call *call, enum gt_role role)
{
    const bool is_recorded = call->result ? call->inner_failed : call->inner_succeeded;
    return !is_recorded && gt_session_admits(call->has_returned, call->result, role);
}

#define DEFINE_ENTRY(symbol, types, tag, suffix) \
    GT_VISIBLE cudaError_t gt_##tag##_##symbol(GT_PARAMETERS types) \
    { \
        return run_##symbol(gt_forward_target(&family_##tag, \
                                              GT_HOOK_##symbol - GT_DRIVER_HOOK_COUNT, \
                                              __builtin_return_address(0)), \
                            GT_ARGUMENTS types); \
    } \
    __asm__(".symver gt_" #tag "_" #symbol ", " #symbol suffix);

#define DEFINE_HOOK(symbol, role, types, ...) \
    GT_DEFINE_LOG(symbol, types, __VA_ARGS__) \
    static cudaError_t run_##symbol(cudaError_t(*real) types, GT_PARAMETERS types) \
    { \
        if (GT_UNLIKELY(!real)) \
            return cudaErrorSharedObjectSymbolNotFound; \
        if (GT_UNLIKELY(gt_thread.runtime_call || gt_thread.driver_call)) \
            return real(GT_ARGUMENTS types); \
\
        const struct symbol##_arguments arguments = { GT_ARGUMENTS types }; \
        struct gt_call call = { .hook = GT_HOOK_##symbol, \
                                .is_per_thread = GT_IS_PER_THREAD(symbol), \
                                .release_ticket = GT_NO_TICKET }; \
        gt_thread.runtime_call = &call; \
        gt_patience_renew(); \
        int saved_errno = errno; \
        if (should_log(&call, role)) \
            log_##symbol(&call, &arguments); \
        errno = saved_errno; \
        const cudaError_t result = real(GT_ARGUMENTS types); \
        saved_errno = errno; \
        gt_call_settle(&call, (int)result); \
        if (should_log(&call, role)) { \
            log_##symbol(&call, &arguments); \
            gt_sampler_check_result(&call); \
        } \
        errno = saved_errno; \
        gt_thread.runtime_call = NULL; \
        return result; \
    } \
    DEFINE_ENTRY(symbol, types, any, "@@GPUTRACE") \
    DEFINE_ENTRY(symbol, types, v11, "@libcudart.so.11.0") \
    DEFINE_ENTRY(symbol, types, v12, "@libcudart.so.12") \
    DEFINE_ENTRY(symbol, types, v13, "@libcudart.so.13")

GT_RUNTIME_HOOKS(DEFINE_HOOK)
