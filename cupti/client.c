#include "cupti/client.h"

#include <pthread.h>

#include "cupti/activity.h"
#include "trace/guest.h"
#include "trace/writer.h"

#define OLDEST_VERSION 18 /* CUDA 11.8 */
#define FIRST_UNKNOWN_VERSION 140000

enum state { NOT_STARTED, ON, OFF };

static _Atomic enum state state;
static const char *_Atomic reason_to_stay_off;
static const struct gt_cupti_client *client;
static CUpti_SubscriberHandle subscriber;
/* Flushing is not thread-safe before CUPTI 12.6. Taken with a time limit, since its holder may be
 * waiting for the loader. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void note_failure(const char *what, CUptiResult result)
{
    const char *name = "an error";
    gt_cupti.cuptiGetResultString(result, &name);
    gt_writer_note(GT_NOTE_CUPTI_OFF, result, "%s: %s (%d)", what, name, result);
}

static void CUPTIAPI on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data)
{
    (void)unused;
    if (domain == CUPTI_CB_DOMAIN_STATE && id == CUPTI_CBID_STATE_FATAL_ERROR) {
        atomic_store(&state, OFF); /* CUPTI finalises itself after this */
        gt_writer_note(GT_NOTE_CUPTI_OFF, 0, "CUPTI stopped with a fatal error (%d)",
                       ((const CUpti_StateData *)data)->notification.result);
    }
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API)
        return;
    const CUpti_CallbackData *const call = data;
    const bool has_returned = call->callbackSite == CUPTI_API_EXIT;
    client->on_call(&(struct gt_cupti_call){
        .callback_id = id,
        .has_returned = has_returned,
        .result = has_returned ? (int)*(CUresult *)call->functionReturnValue : 0,
        .params = call->functionParams,
        .context = call->context,
        .kernel_name = call->symbolName,
        .correlation = call->correlationId,
        .scratch = call->correlationData,
    });
}

static bool attach(void)
{
    uint32_t version = 0;
    /* From 13.5 at the latest, even this call needs a driver that CUPTI can use. */
    CUptiResult result = gt_cupti.cuptiGetVersion(&version);
    if (result) {
        note_failure("CUPTI could not start", result);
        return false;
    }
    if (version < OLDEST_VERSION || version >= FIRST_UNKNOWN_VERSION) {
        gt_writer_note(GT_NOTE_CUPTI_OFF, 0, "%s is CUPTI version %u; CUDA 11.8 to 13.x are known",
                       gt_cupti.path, version);
        return false;
    }
    result = gt_cupti.cuptiSubscribe(&subscriber, on_callback, NULL);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
        /* NVIDIA asks for no further call after this one, so not even for the error's name. */
        gt_writer_note(GT_NOTE_CUPTI_OFF, result, "CUPTI is taken by another tool");
        return false;
    }
    if (result) {
        note_failure("CUPTI could not start", result);
        return false;
    }
    if ((result = gt_activity_start())) {
        note_failure("CUPTI could not record GPU activity", result);
        gt_activity_stop();
        gt_cupti.cuptiUnsubscribe(subscriber);
        return false;
    }
    /* An older CUPTI refuses the ids that it does not know, which is as it should be. */
    gt_cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_STATE,
                                 CUPTI_CBID_STATE_FATAL_ERROR);
    for (size_t i = 0; i < client->callback_count; i++)
        gt_cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
                                     client->callback_ids[i]);
    gt_writer_note(GT_NOTE_CUPTI_ON, version, "%s", gt_cupti.path);
    return true;
}

void gt_cupti_start(const char *setting, const struct gt_cupti_client *new_client)
{
    client = new_client;
    if (!strcmp(setting, "off")) {
        gt_writer_note(GT_NOTE_CUPTI_OFF, 0, "CUPTI was turned off by GPUTRACE_CUPTI=off");
        return;
    }
    if (!atomic_load(&reason_to_stay_off) &&
        !gt_cupti_load(strcmp(setting, "auto") ? setting : NULL))
        return;

    pthread_mutex_lock(&lock);
    const char *const reason = atomic_load(&reason_to_stay_off);
    if (reason)
        gt_writer_note(GT_NOTE_CUPTI_OFF, 0, "%s", reason);
    atomic_store(&state, !reason && attach() ? ON : OFF);
    pthread_mutex_unlock(&lock);
}

void gt_cupti_flush(bool is_final)
{
    if (atomic_load(&state) != ON || !gt_lock_briefly(&lock))
        return;
    if (atomic_load(&state) == ON)
        gt_activity_flush(is_final);
    pthread_mutex_unlock(&lock);
}

void gt_cupti_stop(const char *reason)
{
    atomic_store(&reason_to_stay_off, reason);
    const bool is_locked = gt_lock_briefly(&lock);
    if (atomic_exchange(&state, OFF) == ON) {
        gt_activity_stop();
        gt_cupti.cuptiUnsubscribe(subscriber);
        gt_writer_note(GT_NOTE_CUPTI_OFF, 0, "%s", reason);
    }
    if (is_locked)
        pthread_mutex_unlock(&lock);
}

void gt_cupti_abandon(void)
{
    if (atomic_exchange(&state, OFF) != NOT_STARTED)
        atomic_store(&reason_to_stay_off, "CUPTI cannot be used in a forked child");
    pthread_mutex_init(&lock, NULL);
}

int gt_cupti_device_of(void *context)
{
    uint32_t device;
    return context && !gt_cupti.cuptiGetDeviceId(context, &device) ? (int)device : -1;
}
