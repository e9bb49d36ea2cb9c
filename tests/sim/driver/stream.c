/* Streams and events. Work finishes as it is submitted, so they are always idle. */
#include "driver.h"

struct stream {
    struct object object;
    bool blocking;
    struct capture *capture;
};

struct event {
    struct object object;
    struct capture *capture; /* the one in which it was last recorded */
};

/* Kept apart from the ids of objects, which count up from a small number. */
static uint32_t next_thread_stream_id = 1U << 30;
static __thread uint32_t thread_stream_id;
static __thread struct capture *thread_stream_capture;

CUresult queue_find(CUstream handle, struct queue *queue)
{
    if (!handle)
        handle = call_is_per_thread() ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;

    if (handle == CU_STREAM_LEGACY) {
        *queue = (struct queue){ context_current(), SIM_LEGACY_STREAM_ID, NULL, true };
        return context_check();
    }
    if (handle == CU_STREAM_PER_THREAD) {
        if (!thread_stream_id)
            thread_stream_id = next_thread_stream_id++;
        *queue =
            (struct queue){ context_current(), thread_stream_id, &thread_stream_capture, true };
        return context_check();
    }
    struct stream *const stream = object_find(STREAM, handle);
    if (!stream)
        return CUDA_ERROR_INVALID_HANDLE;
    *queue = (struct queue){ stream->object.owner, stream->object.id, &stream->capture,
                             stream->blocking };
    return CUDA_SUCCESS;
}

CUresult queue_open(CUstream handle, struct queue *queue)
{
    const CUresult result = queue_find(handle, queue);
    return result ? result : capture_admit(queue);
}

CUresult stream_create(CUstream *handle, struct context *context, unsigned flags)
{
    if (!handle || flags > CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    struct stream *const stream = object_new(STREAM, context_owner(context), sizeof *stream);
    stream->blocking = flags != CU_STREAM_NON_BLOCKING;
    *handle = (CUstream)stream;
    return CUDA_SUCCESS;
}

static void stream_destroy(void *pointer)
{
    struct stream *const stream = pointer;
    capture_abandon(&stream->capture);
    object_free(stream);
}

void streams_sweep(const struct context *owner)
{
    objects_sweep(STREAM, owner, stream_destroy);
    objects_sweep(EVENT, owner, object_free);
}

void streams_leave_capture(const struct capture *capture)
{
    for (struct stream *stream = object_first(STREAM); stream; stream = object_next(stream))
        if (stream->capture == capture)
            stream->capture = NULL;
    for (struct event *event = object_first(EVENT); event; event = object_next(event))
        if (event->capture == capture)
            event->capture = NULL;
    if (thread_stream_capture == capture)
        thread_stream_capture = NULL;
}

ENTRY(cuStreamCreate, 2000, IN_CONTEXT, phStream, Flags)
{
    return stream_create(phStream, context_current(), Flags);
}

/* Both are 0 on a device that has no stream priorities. */
ENTRY(cuCtxGetStreamPriorityRange, 5050, IN_CONTEXT, leastPriority, greatestPriority)
{
    if (leastPriority)
        *leastPriority = 0;
    if (greatestPriority)
        *greatestPriority = 0;
    return CUDA_SUCCESS;
}

ENTRY(cuStreamCreateWithPriority, 5050, IN_CONTEXT, phStream, flags, priority)
{
    return stream_create(phStream, context_current(), flags);
}

ENTRY(cuStreamDestroy_v2, 4000, PLAIN, hStream)
{
    struct stream *const stream = object_find(STREAM, hStream);
    if (!stream)
        return CUDA_ERROR_INVALID_HANDLE;
    stream_destroy(stream);
    return CUDA_SUCCESS;
}
ALIAS(cuStreamDestroy, cuStreamDestroy_v2, 2000, PLAIN, hStream);

ENTRY_PTSZ(cuStreamQuery, 2000, PLAIN, hStream)
{
    struct queue queue;
    const CUresult result = queue_open(hStream, &queue);
    return result ? result : capture_forbid(&queue);
}

ENTRY_PTSZ(cuStreamSynchronize, 2000, SYNCS, hStream)
{
    const CUresult result = cuStreamQuery_body(hStream);
    if (!result)
        pools_release_excess();
    return result;
}

ENTRY_PTSZ(cuStreamGetCtx, 9020, PLAIN, hStream, pctx)
{
    struct queue queue;
    const CUresult result = pctx ? queue_find(hStream, &queue) : CUDA_ERROR_INVALID_VALUE;
    if (!result)
        *pctx = (CUcontext)queue.context;
    return result;
}

/* A stream does not remember the green context that it was made in. */
ENTRY_PTSZ(cuStreamGetCtx_v2, 12050, PLAIN, hStream, pCtx, pGreenCtx)
{
    if (pGreenCtx)
        *pGreenCtx = NULL;
    return cuStreamGetCtx_body(hStream, pCtx);
}

ENTRY_PTSZ(cuStreamGetDevice, 12080, PLAIN, hStream, device)
{
    struct queue queue;
    const CUresult result = device ? queue_find(hStream, &queue) : CUDA_ERROR_INVALID_VALUE;
    if (!result)
        *device = queue.context->device;
    return result;
}

ENTRY_PTSZ(cuStreamGetId, 12000, PLAIN, hStream, streamId)
{
    struct queue queue;
    const CUresult result = streamId ? queue_find(hStream, &queue) : CUDA_ERROR_INVALID_VALUE;
    if (!result)
        *streamId = queue.id;
    return result;
}

/* Waiting on a captured event draws the stream into that capture. */
ENTRY_PTSZ(cuStreamWaitEvent, 3020, PLAIN, hStream, hEvent, Flags)
{
    const struct event *const event = object_find(EVENT, hEvent);
    struct queue queue;
    const CUresult result = event ? queue_open(hStream, &queue) : CUDA_ERROR_INVALID_HANDLE;
    if (result || !event->capture)
        return result;
    if (!queue.capture)
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    if (*queue.capture && *queue.capture != event->capture)
        return CUDA_ERROR_STREAM_CAPTURE_MERGE;
    *queue.capture = event->capture;
    return CUDA_SUCCESS;
}

/* Device memory has no backing to write to. */
ENTRY_PTSZ(cuStreamWriteValue32_v2, 11070, PLAIN, stream, addr, value, flags)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

ENTRY(cuEventCreate, 2000, IN_CONTEXT, phEvent, Flags)
{
    if (!phEvent)
        return CUDA_ERROR_INVALID_VALUE;
    *phEvent = object_new(EVENT, context_owner(context_current()), sizeof(struct event));
    return CUDA_SUCCESS;
}

ENTRY(cuEventDestroy_v2, 4000, PLAIN, hEvent)
{
    struct event *const event = object_find(EVENT, hEvent);
    if (!event)
        return CUDA_ERROR_INVALID_HANDLE;
    object_free(event);
    return CUDA_SUCCESS;
}
ALIAS(cuEventDestroy, cuEventDestroy_v2, 2000, PLAIN, hEvent);

ENTRY_PTSZ(cuEventRecord, 2000, PLAIN, hEvent, hStream)
{
    struct event *const event = object_find(EVENT, hEvent);
    struct queue queue;
    const CUresult result = event ? queue_open(hStream, &queue) : CUDA_ERROR_INVALID_HANDLE;
    if (!result)
        event->capture = queue.capture ? *queue.capture : NULL;
    return result;
}

ENTRY(cuEventQuery, 2000, UNSAFE, hEvent)
{
    const struct event *const event = object_find(EVENT, hEvent);
    if (!event)
        return CUDA_ERROR_INVALID_HANDLE;
    return event->capture ? CUDA_ERROR_CAPTURED_EVENT : CUDA_SUCCESS;
}

ENTRY(cuEventSynchronize, 2000, UNSAFE | SYNCS, hEvent)
{
    const CUresult result = cuEventQuery_body(hEvent);
    if (!result)
        pools_release_excess();
    return result;
}
