#include "preload/runtime/endings.h"

#include <limits.h>
#include <pthread.h>

#include "preload/intercept/call.h"
#include "trace/write/fork.h"

/*
 * An ending thread runs its thread_local destructors, and then up to four rounds of key
 * destructors. Ours asks to be called again until the third round, so that the program's own frees
 * come first. The fourth is left alone, because sanitizers take their record of the thread apart in
 * it.
 */
#define FINAL_ROUND (PTHREAD_DESTRUCTOR_ITERATIONS - 1)

__thread bool gt_thread_end_is_watched;
gt_python_probe *_Atomic gt_python_is_finalising;

static pthread_key_t key; /* its value is the number of the next round */
static bool has_key;
GT_DEFINE_MUTEX(python_lock);
static bool has_python_ended;

static void on_thread_end(void *value)
{
    const uintptr_t round = (uintptr_t)value;
    if (round < FINAL_ROUND && !pthread_setspecific(key, (void *)(round + 1)))
        return;
    gt_writer_put_record(GT_REC_THREAD_END, (uint64_t[]){ gt_clock_now_ns(), gt_call_tid() },
                         GT_THREAD_END_FIELDS, NULL, 0);
}

static void create_key(void)
{
    has_key = !pthread_key_create(&key, on_thread_end);
}

void gt_endings_watch_new_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    gt_thread_end_is_watched = true;
    if (has_key)
        pthread_setspecific(key, (void *)1);
}

/* The lock keeps other threads from recording a release before this record is in the trace. */
void gt_endings_put_python_end(void)
{
    gt_lock(&python_lock);
    if (!has_python_ended)
        gt_writer_put_record(GT_REC_PYTHON_END, (uint64_t[]){ gt_clock_now_ns() },
                             GT_PYTHON_END_FIELDS, NULL, 0);
    has_python_ended = true;
    gt_python_is_finalising = NULL;
    gt_unlock(&python_lock);
}

static void reset_in_child(void)
{
    if (gt_thread_end_is_watched && has_key)
        pthread_setspecific(key, NULL);
    gt_thread_end_is_watched = false;
    has_python_ended = false;
    gt_python_is_finalising = NULL;
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
