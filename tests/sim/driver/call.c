/* What surrounds every driver call: the driver's life cycle, its lock and the attached tool. */
#include "driver.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum state { UNSTARTED, RUNNING, FORKED, FINISHED };

static _Atomic enum state state;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const struct sim_tool *_Atomic attached_tool;
static atomic_uint last_correlation_id;

/* These belong to the call that holds the lock. */
static const struct call *running;
static struct sim_work *reports;
static size_t report_count, report_capacity;

void die(const char *message)
{
    fprintf(stderr, "simulated driver: %s\n", message);
    abort();
}

/* LeakSanitizer, if the program has it, does not look for pointers in the arena of handles. */
void __lsan_ignore_object(const void *memory) __attribute__((weak));

void *must_alloc(size_t bytes)
{
    void *const memory = calloc(1, bytes ? bytes : 1);
    if (!memory)
        die("out of host memory");
    if (__lsan_ignore_object)
        __lsan_ignore_object(memory);
    return memory;
}

void driver_lock(void)
{
    driver_prepare();
    pthread_mutex_lock(&lock);
}

void driver_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* The child of a running driver never changes its state, so a torn copy does no harm. */
static void after_fork_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
    if (state == RUNNING)
        state = FORKED;
}

static void prepare_once(void)
{
    settings_load();
    faults_load();
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

void driver_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_once);
}

static void finish(void)
{
    if (state == RUNNING)
        state = FINISHED;
}

static CUresult state_check(void)
{
    const enum state now = state;
    if (now == RUNNING)
        return CUDA_SUCCESS;
    return now == FINISHED ? CUDA_ERROR_DEINITIALIZED : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult driver_start(void)
{
    if (settings.devices == 0)
        return CUDA_ERROR_NO_DEVICE;

    driver_lock();
    if (state == UNSTARTED) {
        /* First, so that a child forked from here on stays away from the C library's exit lock. */
        state = RUNNING;
        ledger_open();
        atexit(finish);
    }
    driver_unlock();
    return state_check();
}

bool call_is_per_thread(void)
{
    return running->entry->flags & PER_THREAD;
}

void call_report(struct sim_work work)
{
    if (!running->tool)
        return;
    if (report_count == report_capacity) {
        report_capacity = report_capacity * 2 + 1;
        struct sim_work *const grown = realloc(reports, report_capacity * sizeof *grown);
        if (!grown)
            die("out of host memory");
        reports = grown;
    }
    work.correlation_id = running->api.correlation_id;
    reports[report_count++] = work;
}

static void describe_for_tool(struct call *call)
{
    call->api.context = context_current_handle();
    if (state != RUNNING)
        return;

    const unsigned flags = call->entry->flags;
    driver_lock();
    const struct context *const context = context_current();
    call->api.context_id = context ? context->object.id : 0;
    if (flags & (KERNEL_FIRST | KERNEL_SECOND)) {
        const void *const *const pointers = call->api.params;
        call->api.kernel_name = kernel_name(pointers[flags & KERNEL_FIRST ? 0 : 1]);
    }
    driver_unlock();
}

static CUresult admit(struct call *call)
{
    const unsigned flags = call->entry->flags;
    CUresult result = flags & BEFORE_INIT ? CUDA_SUCCESS : state_check();
    if (!result)
        result = fault_before(call->entry->symbol);
    if (result || flags & BEFORE_INIT)
        return result;

    driver_lock();
    call->locked = true;
    running = call;
    if (flags & IN_CONTEXT)
        result = context_check();
    if (!result && flags & UNSAFE)
        result = capture_check_unsafe();
    return result;
}

bool call_begin(struct call *call, const struct entry_point *entry, const void *params)
{
    *call = (struct call){
        .entry = entry,
        .api = { .callback_id = entry->callback_id,
                 .name = entry->symbol,
                 .params = params,
                 .may_nest = entry->flags & SYNCS },
        .tool = attached_tool,
        .saved_errno = errno,
    };
    driver_prepare();
    if (call->tool) {
        call->api.correlation_id = ++last_correlation_id;
        describe_for_tool(call);
        call->tool->enter(&call->api);
    }
    call->api.result = admit(call);
    return call->api.result == CUDA_SUCCESS;
}

CUresult call_end(struct call *call)
{
    struct sim_work *work = NULL;
    size_t work_count = 0;
    if (call->locked) {
        work = reports;
        work_count = report_count;
        reports = NULL;
        report_count = report_capacity = 0;
        running = NULL;
        driver_unlock();
    }
    fault_after(call->entry->symbol);

    if (call->tool) {
        for (size_t i = 0; i < work_count; i++)
            call->tool->work(&work[i]);
        if (call->entry->flags & SYNCS && call->api.result == CUDA_SUCCESS)
            call->tool->synchronized();
        if (call->api.announced) {
            describe_for_tool(call);
            call->tool->leave(&call->api);
        }
    }
    free(work);
    errno = call->saved_errno;
    return call->api.result;
}

void sim_tool_attach(const struct sim_tool *tool)
{
    attached_tool = tool;
}

void sim_cupti_drop(unsigned records)
{
    const struct sim_tool *const tool = attached_tool;
    if (tool)
        tool->drop(records);
}

void sim_cupti_fatal_error(void)
{
    const struct sim_tool *const tool = attached_tool;
    if (tool)
        tool->fatal_error();
}
