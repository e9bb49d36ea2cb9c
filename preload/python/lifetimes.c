#include "preload/python/lifetimes.h"

#include "preload/arch/arch.h"
#include "preload/python/frame.h"
#include "trace/format/index.h"
#include "trace/write/fork.h"

struct gt_lifetimes gt_lifetimes GT_HOT_DATA;

GT_DEFINE_MUTEX(lock);
static struct gt_index watched; /* by address */
static gt_python_destructor *_Atomic real_destructor;

void gt_lifetimes_destroy_code(void *code)
{
    if (GT_UNLIKELY(gt_index_get(&watched, (uintptr_t)code))) {
        gt_lifetimes.epoch++;
        gt_lock(&lock);
        gt_index_put(&watched, (uintptr_t)code, 0);
        gt_unlock(&lock);
    }
    real_destructor(code);
}

/*
 * The type is taken from an object, because a program that embeds Python may have its own copy of
 * the library's symbol. We never step in front of a tool that came after us: it calls our function,
 * so the two would call each other for ever.
 */
static void step_in(const struct gt_python_layout *layout, const char *code)
{
    char *const type = GT_PY_FIELD(char *, code, GT_PY_TYPE);
    if (GT_PY_FIELD(size_t, type, GT_PY_TYPE_BASIC_SIZE) != layout->code_size)
        return;
    gt_python_destructor *_Atomic *const slot = (void *)(type + GT_PY_TYPE_DESTRUCTOR);
    gt_python_destructor *real = *slot;
    if (!real_destructor) {
        real_destructor = real;
        atomic_compare_exchange_strong(slot, &real, gt_lifetimes_destroy_code);
    }
    gt_lifetimes.slot = slot;
}

bool gt_lifetimes_watch(const struct gt_python_layout *layout, const char *code)
{
    if (!gt_index_get(&watched, (uintptr_t)code)) {
        gt_lock(&lock);
        if (!gt_lifetimes.slot)
            step_in(layout, code);
        if (gt_lifetimes.slot)
            gt_index_put(&watched, (uintptr_t)code, 1);
        gt_unlock(&lock);
    }
    return gt_index_get(&watched, (uintptr_t)code);
}

void gt_lifetimes_forget_interpreter(void)
{
    gt_lock(&lock);
    gt_lifetimes.slot = NULL;
    real_destructor = NULL;
    gt_lifetimes.epoch++;
    gt_index_clear(&watched);
    gt_unlock(&lock);
}

static void reset_in_child(void)
{
    gt_lifetimes.slot = NULL;
    gt_lifetimes.epoch++;
    watched = (struct gt_index){ NULL };
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
