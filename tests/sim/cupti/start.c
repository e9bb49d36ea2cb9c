/* Attaching to the driver, and the calls that only answer questions. */
#include "../setting.h"
#include "state.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

atomic_bool cupti_forked, cupti_dead;

void cupti_die(const char *subject, const char *complaint)
{
    fprintf(stderr, "simulated CUPTI: %s %s\n", subject, complaint);
    abort();
}

uint32_t cupti_version(void)
{
    static atomic_uint version;
    if (!version)
        version = setting("SIM_CUPTI_VERSION", 130001);
    return version;
}

static void after_fork_in_child(void)
{
    cupti_forked = true;
}

static void start_once(void)
{
    static const struct sim_tool tool = {
        .enter = callback_enter,
        .leave = callback_leave,
        .work = activity_add,
        .synchronized = activity_synchronized,
        .drop = activity_drop,
        .fatal_error = callback_fatal_error,
    };
    activity_load_settings();
    pthread_atfork(NULL, NULL, after_fork_in_child);
    sim_tool_attach(&tool);
}

CUptiResult cupti_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!sim_tool_attach)
        return CUPTI_ERROR_UNKNOWN;
    pthread_once(&once, start_once);
    return cupti_dead ? CUPTI_ERROR_NOT_INITIALIZED : CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    if (!version)
        return CUPTI_ERROR_INVALID_PARAMETER;
    *version = cupti_version();
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t *timestamp)
{
    if (!timestamp)
        return CUPTI_ERROR_INVALID_PARAMETER;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *timestamp = now.tv_sec * 1000000000ULL + now.tv_nsec;
    return CUPTI_SUCCESS;
}

static CUptiResult describe_context(CUcontext context, uint32_t *device, uint32_t *id)
{
    if (!device || !id)
        return CUPTI_ERROR_INVALID_PARAMETER;
    if (!sim_tool_context)
        return CUPTI_ERROR_NOT_INITIALIZED;
    return sim_tool_context(context, device, id) ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_CONTEXT;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *deviceId)
{
    uint32_t id;
    return describe_context(context, deviceId, &id);
}

CUptiResult cuptiGetContextId(CUcontext context, uint32_t *contextId)
{
    uint32_t device;
    return describe_context(context, &device, contextId);
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    static const struct {
        CUptiResult code;
        const char *name;
    } names[] = {
#define NAME(code) { code, #code },
        NAME(CUPTI_SUCCESS)
#include "sim_cupti_errors.inc"
#undef NAME
    };
    for (size_t i = 0; str && i < sizeof names / sizeof *names; i++) {
        if (names[i].code == result) {
            *str = names[i].name;
            return CUPTI_SUCCESS;
        }
    }
    return CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
    static const char *const names[CUPTI_DRIVER_TRACE_CBID_SIZE] = {
#define NAME(function) [CUPTI_DRIVER_TRACE_CBID_##function] = #function,
#include "sim_callbacks.inc"
    };
    if (!name || domain != CUPTI_CB_DOMAIN_DRIVER_API || cbid >= CUPTI_DRIVER_TRACE_CBID_SIZE ||
        !names[cbid])
        return CUPTI_ERROR_INVALID_PARAMETER;
    *name = names[cbid];
    return CUPTI_SUCCESS;
}
