/* The one subscriber and its callbacks. Only the driver and state domains ever fire. */
#include "../setting.h"
#include "state.h"

#include <stdio.h>

#define MAX_CALLBACK_ID 1024
_Static_assert(CUPTI_DRIVER_TRACE_CBID_SIZE <= MAX_CALLBACK_ID, "the driver has more callbacks");

__thread enum inside inside;

static struct subscriber {
    atomic_bool taken;
    _Atomic(CUpti_CallbackFunc) callback;
    void *_Atomic userdata;
    char name[64];
    atomic_bool enabled[CUPTI_CB_DOMAIN_SIZE][MAX_CALLBACK_ID];
} subscriber;

static bool is_subscriber(CUpti_SubscriberHandle handle)
{
    return subscriber.taken && handle == (CUpti_SubscriberHandle)&subscriber;
}

static bool is_domain(CUpti_CallbackDomain domain)
{
    return domain > CUPTI_CB_DOMAIN_INVALID && domain < CUPTI_CB_DOMAIN_SIZE;
}

static void notify(enum inside where, CUpti_CallbackDomain domain, uint32_t id, const void *data)
{
    const CUpti_CallbackFunc callback = subscriber.callback;
    if (!callback || !subscriber.enabled[domain][id])
        return;
    const enum inside outer = inside;
    inside = where;
    callback(subscriber.userdata, domain, id, data);
    inside = outer;
}

static void notify_api(struct sim_api_call *call, CUpti_ApiCallbackSite site)
{
    const CUpti_CallbackData data = {
        .callbackSite = site,
        .functionName = call->name,
        .functionParams = call->params,
        .functionReturnValue = site == CUPTI_API_EXIT ? &call->result : NULL,
        .symbolName = call->kernel_name,
        .context = call->context,
        .contextUid = call->context_id,
        .correlationData = &call->correlation_data,
        .correlationId = call->correlation_id,
    };
    if (!cupti_dead)
        notify(API_CALLBACK, CUPTI_CB_DOMAIN_DRIVER_API, call->callback_id, &data);
}

void callback_enter(struct sim_api_call *call)
{
    if (inside == API_CALLBACK && call->may_nest)
        return;
    if (inside != OUTSIDE)
        cupti_die(call->name, "was called from inside a callback");

    call->announced = call->callback_id != CUPTI_DRIVER_TRACE_CBID_INVALID &&
                      subscriber.enabled[CUPTI_CB_DOMAIN_DRIVER_API][call->callback_id];
    if (call->announced)
        notify_api(call, CUPTI_API_ENTER);
}

void callback_leave(struct sim_api_call *call)
{
    notify_api(call, CUPTI_API_EXIT);
}

void callback_fatal_error(void)
{
    const CUpti_StateData data = { .notification = { CUPTI_ERROR_UNKNOWN,
                                                     "simulated fatal error" } };
    if (!atomic_exchange(&cupti_dead, true))
        notify(STATE_CALLBACK, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &data);
}

static CUptiResult subscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                             void *userdata, const CUpti_SubscriberParams *params)
{
    if (!handle)
        return CUPTI_ERROR_INVALID_PARAMETER;
    CUptiResult result = (CUptiResult)setting("SIM_CUPTI_SUBSCRIBE_ERROR", CUPTI_SUCCESS);
    if (!result)
        result = cupti_start();
    if (!result && atomic_exchange(&subscriber.taken, true))
        result = CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;

    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED && params &&
        params->oldSubscriberName)
        snprintf(params->oldSubscriberName, params->oldSubscriberSize, "%s",
                 subscriber.name[0] ? subscriber.name : "another tool");
    if (result)
        return result;

    snprintf(subscriber.name, sizeof subscriber.name, "%s",
             params && params->subscriberName ? params->subscriberName : "");
    subscriber.userdata = userdata;
    subscriber.callback = callback;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                           void *userdata)
{
    return subscribe(handle, callback, userdata, NULL);
}

CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                              void *userdata, CUpti_SubscriberParams *params)
{
    return subscribe(handle, callback, userdata, params);
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    if (!is_subscriber(handle) || !is_domain(domain) || cbid >= MAX_CALLBACK_ID)
        return CUPTI_ERROR_INVALID_PARAMETER;
    subscriber.enabled[domain][cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                              CUpti_CallbackDomain domain)
{
    CUptiResult result = CUPTI_SUCCESS;
    for (uint32_t cbid = 0; !result && cbid < MAX_CALLBACK_ID; cbid++)
        result = cuptiEnableCallback(enable, handle, domain, cbid);
    return result;
}

CUptiResult cuptiEnableAllDomains(uint32_t enable, CUpti_SubscriberHandle handle)
{
    CUptiResult result = CUPTI_SUCCESS;
    for (int domain = CUPTI_CB_DOMAIN_DRIVER_API; !result && is_domain(domain); domain++)
        result = cuptiEnableDomain(enable, handle, domain);
    return result;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
    const CUptiResult result = cuptiEnableAllDomains(0, handle);
    if (!result) {
        subscriber.callback = NULL;
        subscriber.taken = false;
    }
    return result;
}
