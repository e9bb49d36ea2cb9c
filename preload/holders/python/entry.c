#include "preload/holders/python/entry.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "preload/python/interpreter.h"
#include "trace/write/fork.h"

static struct {
    struct gt_entry_handlers handlers;
    atomic_bool is_asking, is_queued, is_closed;
    bool has_exit_handler; /* the GIL guards this */
    /*
     * Calling into an interpreter that has been finalised would crash. So a caller counts itself
     * here and then tests is_closed, and Python's exit sets that and then waits for the count.
     */
    _Atomic unsigned callers;
} self;

gt_object *gt_entry_none(void)
{
    gt_py.Py_IncRef(gt_py._Py_NoneStruct);
    return gt_py._Py_NoneStruct;
}

gt_object *gt_entry_function(struct gt_py_method *method)
{
    gt_object *const function = gt_py.PyCFunction_NewEx(method, NULL, NULL);
    if (!function)
        gt_py.PyErr_Clear();
    return function;
}

void gt_entry_pause(void)
{
    void *const state = gt_py.PyEval_SaveThread();
    usleep(1000);
    gt_py.PyEval_RestoreThread(state);
}

static void await_callers(void)
{
    while (self.callers)
        gt_entry_pause();
}

/* A forked child inherits this handler, though it may never open an entry. */
static gt_object *at_exit(gt_object *module, gt_object *arguments)
{
    (void)module, (void)arguments;
    if (self.handlers.on_exit && !atomic_exchange(&self.is_closed, true)) {
        await_callers();
        self.handlers.on_exit();
    }
    return gt_entry_none();
}

static void register_exit_handler(void)
{
    static struct gt_py_method method = { "gputrace_find_holders", at_exit, GT_PY_TAKES_ARGUMENTS,
                                          NULL };
    gt_object *const module = gt_py_import("atexit"), *const function = gt_entry_function(&method);
    gt_py.Py_DecRef(gt_py_call_method(module, "register", function));
    gt_py.Py_DecRef(function);
    gt_py.Py_DecRef(module);
}

static void take_turn(void)
{
    if (self.is_closed || !self.handlers.on_turn || gt_python_has_begun_to_end())
        return;
    if (!self.has_exit_handler)
        register_exit_handler();
    self.has_exit_handler = true;
    if (atomic_exchange(&self.is_asking, false))
        self.handlers.on_turn();
}

/* Python runs the calls that are still pending before its atexit functions, so we cannot miss
 * those. */
static int on_main_thread(void *unused)
{
    (void)unused;
    const int saved_errno = errno;
    self.is_queued = false;
    take_turn();
    errno = saved_errno;
    return 0;
}

static bool begin_call(void)
{
    self.callers++;
    return !self.is_closed && !gt_python_has_begun_to_end();
}

void gt_entry_ask(void)
{
    self.is_asking = true;
    if (begin_call() && !atomic_exchange(&self.is_queued, true) &&
        gt_py.Py_AddPendingCall(on_main_thread, NULL))
        self.is_queued = false;
    self.callers--;
}

void gt_entry_insist(void)
{
    if (begin_call() && self.is_asking) {
        const int state = gt_py.PyGILState_Ensure();
        take_turn();
        gt_py.PyGILState_Release(state);
    }
    self.callers--;
}

void gt_entry_open(struct gt_entry_handlers handlers)
{
    self.handlers = handlers;
    gt_entry_ask();
}

bool gt_entry_is_asking(void)
{
    return self.is_asking;
}

bool gt_entry_is_closed(void)
{
    return self.is_closed || gt_python_has_begun_to_end();
}

static void reset_in_child(void)
{
    memset(&self, 0, sizeof self);
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
