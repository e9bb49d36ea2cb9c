#include "preload/holders/watch.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "preload/holders/python/entry.h"
#include "preload/holders/python/take.h"
#include "preload/intercept/hook_macros.h"
#include "preload/runtime/settings.h"
#include "trace/write/fork.h"
#include "trace/write/writer.h"

#define TICK_MS 200
#define MIN_DOUBLING_BYTES (16 << 20)
/* Repeats may take a 64th of the run. That leaves a margin under 2% for one that is slower. */
#define RUN_PER_REPEAT 64

atomic_bool gt_watch_is_on;

static struct {
    _Atomic bool can_work, is_taking;
    _Atomic unsigned due; /* a bit for each enum gt_occasion */
    _Atomic bool has_pytorch, has_tried_observer, has_observer;
    _Atomic int64_t held_bytes, held_at_census_bytes;
    _Atomic unsigned taken; /* a bit for each occasion that has had a census */
    _Atomic uint64_t last_cost_ns, repeats_cost_ns;
} self;

static void say_once(const char *why)
{
    static atomic_bool has_said;
    if (!atomic_exchange(&has_said, true)) {
        gt_say("holders cannot be found: %s", why);
        gt_writer_note(GT_NOTE_GENERAL, 0, "holders could not be found: %s", why);
    }
}

static bool is_repeat(enum gt_occasion occasion)
{
    return (occasion == GT_ON_FAILURE || occasion == GT_ON_DOUBLING) && self.taken >> occasion & 1;
}

static bool can_afford(enum gt_occasion occasion)
{
    return !is_repeat(occasion) ||
           (self.repeats_cost_ns + self.last_cost_ns) * RUN_PER_REPEAT <= gt_clock_now_ns();
}

/* Call it with the GIL. */
static bool take(enum gt_occasion occasion, gt_object *roots)
{
    static __thread bool is_inside;
    if (!self.can_work || !gt_writer_is_on() || is_inside || !can_afford(occasion))
        return false;
    while (atomic_exchange(&self.is_taking, true))
        gt_entry_pause();
    is_inside = true;
    gt_patience_renew();
    const uint64_t start_ns = gt_clock_now_ns();
    self.held_at_census_bytes = self.held_bytes;
    const bool has_worked = gt_python_census_take(occasion, roots);
    self.last_cost_ns = gt_clock_now_ns() - start_ns;
    self.repeats_cost_ns += is_repeat(occasion) ? self.last_cost_ns : 0;
    self.taken |= 1U << occasion;
    self.is_taking = is_inside = false;
    if (!has_worked)
        say_once("Python's gc module cannot be imported");
    return has_worked;
}

GT_VISIBLE int gputrace_find_holders(gt_object *roots);
int gputrace_find_holders(gt_object *roots)
{
    return self.can_work && take(GT_ON_REQUEST, gt_py_is(roots, GT_PY_IS_DICT) ? roots : NULL) ? 0
                                                                                               : -1;
}

static gt_object *on_pytorch_failure(gt_object *module, gt_object *arguments)
{
    (void)module, (void)arguments;
    if (gt_watch_is_on)
        take(GT_ON_FAILURE, NULL);
    return gt_entry_none();
}

/*
 * PyTorch calls an observer before it raises the error, on the thread that failed, and outside its
 * allocator's lock. Adding one would start CUDA, so we wait until PyTorch has made a tensor.
 */
static void attach_observer(void)
{
    static struct gt_py_method method = { "gputrace_find_holders", on_pytorch_failure,
                                          GT_PY_TAKES_ARGUMENTS, NULL };
    gt_object *const observer = gt_entry_function(&method);
    gt_object *const result = gt_py_call(
        gt_py_item(gt_py_globals_of("torch._C"), "_cuda_attach_out_of_memory_observer"), observer);
    self.has_observer = result;
    gt_py.Py_DecRef(result);
    gt_py.Py_DecRef(observer);
}

static void on_turn(void)
{
    if (self.has_pytorch && !atomic_exchange(&self.has_tried_observer, true))
        attach_observer();
    const unsigned due = atomic_exchange(&self.due, 0);
    static const enum gt_occasion in_order[] = { GT_ON_FAILURE, GT_ON_REQUEST, GT_ON_DOUBLING };
    for (size_t i = 0; i < GT_COUNT_OF(in_order); i++) {
        if (due >> in_order[i] & 1 && take(in_order[i], NULL))
            return;
    }
}

static void on_python_exit(void)
{
    take(GT_ON_PYTHON_EXIT, NULL);
}

static void ask_for(enum gt_occasion occasion)
{
    if (can_afford(occasion)) {
        self.due |= 1U << occasion;
        gt_entry_ask();
    }
}

static bool take_request(void)
{
    char *path;
    if (!gt_writer_has_files() || asprintf(&path, "%s" GT_ASK_SUFFIX, gt_writer_path()) < 0)
        return false;
    const bool was_there = !unlink(path);
    free(path);
    return was_there;
}

static void watch(void)
{
    for (bool was_asking = true; !gt_entry_is_closed() && gt_writer_is_on() && !gt_guest_is_alone();
         was_asking = gt_entry_is_asking()) {
        usleep(TICK_MS * 1000);
        if (was_asking)
            gt_entry_insist();
        const int64_t held_bytes = self.held_bytes;
        if (take_request())
            ask_for(GT_ON_REQUEST);
        else if (held_bytes >= MIN_DOUBLING_BYTES && held_bytes / 2 >= self.held_at_census_bytes)
            ask_for(GT_ON_DOUBLING);
    }
}

void gt_watch_start(const struct gt_module *interpreter, bool can_be_read)
{
    self.can_work = can_be_read && !gt_py_load(interpreter);
    if (!gt_settings_read(false).finds_holders)
        return;
    if (!self.can_work) {
        say_once("this version or build of Python is not one that gputrace knows");
        return;
    }
    gt_entry_open((struct gt_entry_handlers){ on_turn, on_python_exit });
    gt_watch_is_on = true;
    if (gt_guest_start_thread("gputrace-watch", watch))
        say_once("no thread could be started, so they are sought only at a failure and at exit");
}

void gt_watch_count(int64_t signed_bytes)
{
    atomic_fetch_add_explicit(&self.held_bytes, signed_bytes, memory_order_relaxed);
}

void gt_watch_notice_pytorch(void)
{
    if (!self.has_pytorch && !atomic_exchange(&self.has_pytorch, true))
        gt_entry_ask();
}

/* PyTorch often recovers by emptying its cache, and tells its observer when it cannot. */
void gt_watch_notice_failure(void)
{
    if (!self.has_observer)
        ask_for(GT_ON_FAILURE);
}

static void reset_in_child(void)
{
    gt_watch_is_on = false;
    memset(&self, 0, sizeof self);
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
