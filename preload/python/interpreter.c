#include "preload/python/interpreter.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "preload/arch/arch.h"
#include "preload/holders/watch.h"
#include "preload/python/exports.h"
#include "preload/runtime/endings.h"
#include "trace/format/python.h"
#include "trace/write/fork.h"
#include "trace/write/writer.h"

#define EVALUATOR "_PyEval_EvalFrameDefault"

GT_DEFINE_MUTEX(lock);
static struct {
    uint32_t module_id;                            /* also of one that was refused */
    const struct gt_python_layout *_Atomic layout; /* set last */
    bool has_own_file;
    const char *(*this_thread_state)(void);
    int (*is_finalising)(void);
    struct gt_python_gc_offsets gc;
} self GT_HOT_DATA;

static uintptr_t address_of(const struct gt_module *module, const char *name)
{
    return gt_export_find(module, name).address;
}

/* Takes a version such as "3.12.1". It refuses alphas and betas, whose layouts can change. */
static const struct gt_python_layout *layout_of(const char *version)
{
    if (strncmp(version, "3.", 2))
        return NULL;
    char *rest;
    const unsigned long minor = strtoul(version + 2, &rest, 10);
    const char level = rest[strspn(rest, ".0123456789")];
    for (size_t i = 0; i < GT_COUNT_OF(gt_python_layouts); i++) {
        if (gt_python_layouts[i].minor == minor && level != 'a' && level != 'b')
            return &gt_python_layouts[i];
    }
    return NULL;
}

/* Returns why this interpreter's frames cannot be read, or NULL if they can. */
static const char *why_unreadable(const struct gt_module *module,
                                  const struct gt_python_layout *layout)
{
    if (!layout)
        return "is not a version that this gputrace knows";
    if (address_of(module, "_Py_MergeZeroLocalRefcount"))
        return "is a free-threaded build";
    if (address_of(module, "_Py_NegativeRefcount"))
        return "is a debug build";
    const uintptr_t code_type = address_of(module, "PyCode_Type");
    if (!code_type || *(const size_t *)(code_type + GT_PY_TYPE_BASIC_SIZE) != layout->code_size ||
        !self.this_thread_state || !self.is_finalising)
        return "is not a build that this gputrace knows";
    return NULL;
}

static bool has_own_file(const struct gt_module *module)
{
    if (*module->name)
        return gt_is_python_binary(basename(module->name));
    char *const program = realpath("/proc/thread-self/exe", NULL);
    const bool is_python = program && gt_is_python_binary(basename(program));
    free(program);
    return is_python;
}

static struct gt_python_gc_offsets find_collector(const struct gt_module *module,
                                                  const struct gt_python_layout *layout)
{
    if (!layout->debug_gc)
        return (struct gt_python_gc_offsets){ layout->interpreter_gc, GT_PY_GC_COLLECTING };
    const char *const table = (const char *)address_of(module, "_PyRuntime");
    if (!table)
        return (struct gt_python_gc_offsets){ 0 };
    return (struct gt_python_gc_offsets){
        (uint32_t)GT_PY_FIELD(uint64_t, table, layout->debug_gc),
        (uint32_t)GT_PY_FIELD(uint64_t, table, layout->debug_gc_collecting),
    };
}

static void adopt(const struct gt_module *module)
{
    const char *(*const get_version)(void) = (void *)address_of(module, "Py_GetVersion");
    const char *const version = get_version ? get_version() : "?";
    const uintptr_t is_finalising = address_of(module, "Py_IsFinalizing"); /* from 3.13 */
    self.module_id = module->id;
    self.has_own_file = has_own_file(module);
    self.this_thread_state = (void *)address_of(module, "PyGILState_GetThisThreadState");
    self.is_finalising =
        (void *)(is_finalising ? is_finalising : address_of(module, "_Py_IsFinalizing"));
    gt_python_is_finalising = self.is_finalising;

    const struct gt_python_layout *const layout = layout_of(version);
    const char *const reason = why_unreadable(module, layout);
    if (reason) {
        gt_writer_note(GT_NOTE_GENERAL, 0,
                       "Python %.*s %s, so stacks have native frames only; Python frames need a "
                       "default build of CPython 3.%d to 3.%d",
                       (int)strcspn(version, " "), version, reason, gt_python_layouts[0].minor,
                       gt_python_layouts[GT_COUNT_OF(gt_python_layouts) - 1].minor);
        return;
    }
    self.gc = find_collector(module, layout);
    self.layout = layout;
}

/*
 * Compilers move a function's rare paths into a separate "cold" part, whose symbol is stripped. We
 * recognise such a part by two signs: its frame is already built at its first instruction, and the
 * function jumps into it.
 */
static bool is_cold_part_of(struct gt_export function, const struct gt_module *module,
                            const struct gt_frame_rule *rule)
{
    if (!rule->low)
        return false;
    return !gt_frame_rule_at(module->eh_frame_hdr, rule->low).is_unbuilt &&
           gt_arch_jumps_into((const uint8_t *)function.address, function.size_bytes, rule->low,
                              rule->high);
}

enum gt_python_role gt_python_role_of(const struct gt_module *module, uintptr_t address,
                                      const struct gt_frame_rule *rule)
{
    if (address_of(module, "PyInit__greenlet"))
        return GT_PYTHON_GREENLET;
    const struct gt_export evaluator = gt_export_find(module, EVALUATOR);
    if (!evaluator.address)
        return GT_NOT_PYTHON;

    gt_lock(&lock);
    const bool is_first = !self.module_id;
    if (is_first)
        adopt(module);
    const bool is_read = self.module_id == module->id && self.layout;
    gt_unlock(&lock);
    if (is_first)
        gt_watch_start(module, is_read);
    if (!is_read)
        return GT_NOT_PYTHON;
    if (address - evaluator.address < evaluator.size_bytes ||
        is_cold_part_of(evaluator, module, rule))
        return GT_PYTHON_EVALUATOR;
    /* Where a program has the interpreter linked in, any of these frames may be the program's. */
    return self.has_own_file ? GT_PYTHON_PLUMBING : GT_NOT_PYTHON;
}

__attribute__((hot)) const struct gt_python_layout *gt_python_layout(void)
{
    return self.layout;
}

__attribute__((hot)) bool gt_python_innermost_frame(const struct gt_python_layout *layout,
                                                    const char **frame)
{
    *frame = NULL;
    if (self.is_finalising())
        return false;
    const char *const state = self.this_thread_state();
    if (!state)
        return true;
    const char *const first =
        *(const char *const *)(state + layout->thread_frame + layout->thread_cframe);
    /* Finalisation may have freed a daemon thread's state meanwhile. It never frees the frames. */
    atomic_thread_fence(memory_order_acquire);
    if (self.is_finalising())
        return false;
    *frame = layout->thread_cframe ? *(const char *const *)(first + layout->cframe_frame) : first;
    return true;
}

bool gt_python_has_begun_to_end(void)
{
    return !self.layout || self.is_finalising();
}

__attribute__((hot)) const char *gt_python_thread_state(void)
{
    return self.this_thread_state();
}

__attribute__((hot)) struct gt_python_gc_offsets gt_python_gc_offsets(void)
{
    return self.gc;
}

void gt_python_forget_module(const struct gt_module *module)
{
    gt_lock(&lock);
    if (self.module_id == module->id) {
        gt_python_is_finalising = NULL;
        self.layout = NULL;
        self.module_id = 0;
    }
    gt_unlock(&lock);
}

static void reset_in_child(void)
{
    self.layout = NULL;
    self.module_id = 0;
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
