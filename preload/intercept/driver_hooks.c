/* The entry points of the driver's functions: for each row of the table, one for each gt_route. */
#include "preload/cuda/log.h"
#include "preload/intercept/driver.h"
#include "preload/intercept/hook_macros.h"
#include "preload/sample/sampler.h"

/* Whether to run the row's statements. This opens the trace if it is the first call. */
__attribute__((always_inline)) static inline bool should_log(const struct gt_call *call,
                                                             enum gt_role role)
{
    return role == GT_LOOKS_UP || gt_session_admits(call->has_returned, call->result, role);
}

#define DEFINE_HOOK(symbol, since, role, types, ...) \
    GT_DEFINE_LOG(symbol, types, __VA_ARGS__) \
    __attribute__((always_inline)) static inline CUresult run_##symbol(enum gt_route route, \
                                                                       GT_PARAMETERS types) \
    { \
        struct gt_call *const outer = gt_thread.driver_call; \
        CUresult(*const real) types = \
            gt_driver_target(GT_HOOK_##symbol, route, outer && outer->hook == GT_HOOK_##symbol); \
        if (GT_UNLIKELY(!real)) \
            return gt_driver_missing(); \
        if (GT_UNLIKELY(outer) && (role != GT_LOOKS_UP || outer->hook == GT_HOOK_##symbol)) \
            return real(GT_ARGUMENTS types); \
\
        const struct symbol##_arguments arguments = { GT_ARGUMENTS types }; \
        struct gt_call call = { .hook = GT_HOOK_##symbol, \
                                .is_per_thread = GT_IS_PER_THREAD(symbol), \
                                .release_ticket = GT_NO_TICKET }; \
        gt_thread.driver_call = &call; \
        if (!gt_thread.runtime_call) \
            gt_patience_renew(); \
        int saved_errno = errno; \
        if (should_log(&call, role)) \
            log_##symbol(&call, &arguments); \
        errno = saved_errno; \
        const CUresult result = real(GT_ARGUMENTS types); \
        saved_errno = errno; \
        gt_call_settle(&call, (int)result); \
        if (should_log(&call, role)) { \
            log_##symbol(&call, &arguments); \
            gt_sampler_check_result(&call); \
        } \
        errno = saved_errno; \
        gt_thread.driver_call = outer; \
        return result; \
    } \
    static CUresult by_linking_##symbol(GT_PARAMETERS types) \
    { \
        return run_##symbol(GT_BY_LINKING, GT_ARGUMENTS types); \
    } \
    static CUresult by_driver_##symbol(GT_PARAMETERS types) \
    { \
        return run_##symbol(GT_BY_DRIVER, GT_ARGUMENTS types); \
    } \
    static CUresult by_other_##symbol(GT_PARAMETERS types) \
    { \
        return run_##symbol(GT_BY_OTHER, GT_ARGUMENTS types); \
    } \
    /* Declared again, so that the compiler holds the row's types against cuda.h. */ \
    GT_VISIBLE CUresult symbol(GT_PARAMETERS types) __attribute__((alias("by_linking_" #symbol)));

GT_DRIVER_HOOKS(DEFINE_HOOK)

#define AS_ROW(symbol, since, role, ...) \
    { #symbol, \
      role, \
      since, \
      { by_linking_##symbol, by_driver_##symbol, by_other_##symbol }, \
      log_##symbol },

const struct gt_hook gt_driver_hooks[GT_DRIVER_HOOK_COUNT] = { GT_DRIVER_HOOKS(AS_ROW) };
