#include "preload/stack/stack.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdlib.h>

#include "preload/arch/arch.h"
#include "preload/python/interpreter.h"
#include "preload/python/stack.h"
#include "preload/stack/frame_rule.h"
#include "preload/stack/memo.h"
#include "preload/stack/modules.h"
#include "trace/format/index.h"
#include "trace/format/python.h"
#include "trace/write/fork.h"
#include "trace/write/loaded.h"

#define MAX_OWN_FRAMES 32
#define MAX_STEPS_PER_PYTHON_FRAME 12
#define MAX_UNDESCRIBED_FRAME_BYTES 65536

/* What is known of a return address, packed to be one value of an index. */
union code_facts {
    uint64_t word;
    struct {
        uint16_t return_words, saved_bp_words;
        uint32_t base_words : GT_FRAME_WORDS_BITS,
                              kind : 3,
                              python_role : 3,
                              is_ours : 1,
                              is_known : 1;
    };
};
_Static_assert(sizeof(union code_facts) == sizeof(uint64_t), "it is one value of an index");

GT_DEFINE_MUTEX(lock);
static struct {
    unsigned max_depth;
    atomic_uint unloads_under_way;
    uintptr_t fiber_return_address;
    struct gt_index facts;  /* by return address */
    struct gt_index places; /* by return address: the module's id and the offset in it */
} self GT_HOT_DATA;

atomic_uint gt_stack_unloads GT_HOT_DATA;

#define PLACE_OFFSET_BITS 40

static __thread uintptr_t stack_low, stack_high;

struct walk {
    struct gt_stack_record record;
    uint64_t *checks;
    uint32_t check_count, max_steps;
    bool can_be_memoised;
    bool met_python, may_have_missed_frames;
};

static union code_facts learn(uintptr_t return_address)
{
    /* We look one byte back, since a call that never returns can end its function. */
    struct gt_module module = { 0 };
    const bool is_in_module = gt_modules_find(return_address - 1, &module);
    const struct gt_frame_rule rule = gt_frame_rule_at(module.eh_frame_hdr, return_address - 1);
    const enum gt_python_role role = gt_python_role_of(&module, return_address - 1, &rule);
    const bool is_outermost =
        role == GT_PYTHON_GREENLET || return_address == self.fiber_return_address;
    const union code_facts facts = {
        .base_words = rule.base_words,
        .return_words = rule.return_words,
        .saved_bp_words = rule.saved_bp_words,
        .kind = is_outermost ? GT_FRAME_OUTERMOST : rule.kind,
        .python_role = role,
        .is_ours = module.is_ours,
        .is_known = is_in_module,
    };
    if (is_in_module) {
        gt_lock(&lock);
        gt_index_put(&self.places, return_address,
                     (uint64_t)module.id << PLACE_OFFSET_BITS | (return_address - module.bias));
        gt_index_put(&self.facts, return_address, facts.word);
        gt_unlock(&lock);
    }
    return facts;
}

static union code_facts facts_of(uintptr_t return_address)
{
    const union code_facts facts = { .word = gt_index_get(&self.facts, return_address) };
    return facts.is_known ? facts : learn(return_address);
}

static union code_facts add_frame(struct walk *walk, uintptr_t return_address)
{
    const union code_facts facts = facts_of(return_address);
    walk->met_python |= facts.python_role != GT_NOT_PYTHON;
    walk->may_have_missed_frames |=
        facts.kind == GT_FRAME_UNDESCRIBED || return_address == self.fiber_return_address;
    if (facts.python_role == GT_PYTHON_EVALUATOR) {
        gt_stack_record_add(&walk->record, GT_PYTHON_MODULE, 0);
    } else if (!facts.is_ours && facts.python_role == GT_NOT_PYTHON) {
        const uint64_t place = gt_index_get(&self.places, return_address);
        const uint64_t offset = place ? place & ((1ULL << PLACE_OFFSET_BITS) - 1) : return_address;
        gt_stack_record_add(&walk->record, place >> PLACE_OFFSET_BITS, offset);
    }
    return facts;
}

static uintptr_t read_word(struct walk *walk, const uintptr_t *frame, const uintptr_t *word,
                           uint64_t relative)
{
    const uint64_t place = (uint64_t)(word - frame);
    const uintptr_t address = gt_arch_plain_address(*word);
    const uint64_t value = address - (relative ? (uintptr_t)frame : 0);
    if (place > GT_CHECK_MAX_PLACE || value > GT_CHECK_MAX_VALUE)
        walk->can_be_memoised = false;
    walk->checks[walk->check_count++] = relative | value << GT_CHECK_PLACE_BITS | place;
    return address;
}

__attribute__((noinline)) static void find_own_stack(void)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes))
        return;
    size_t size_bytes = 0;
    void *low = NULL;
    pthread_attr_getstack(&attributes, &low, &size_bytes);
    pthread_attr_destroy(&attributes);
    stack_low = (uintptr_t)low;
    stack_high = stack_low + size_bytes;
}

static bool is_on_own_stack(const uintptr_t *frame)
{
    return (uintptr_t)frame - stack_low < stack_high - stack_low;
}

/* Where a walk has got to: the stack pointer, and the places that have the other two registers. */
struct position {
    const uintptr_t *sp, *saved_bp, *return_address;
    bool is_sp_too_low; /* it comes from the frame record of code that has no unwind tables */
    bool has_guessed;
};

/*
 * On Arm, a frame record does not tell where its frame ends. The caller's own record does, if the
 * caller keeps a frame pointer, as nearly all code there does. Returns 0 if it does not.
 */
static uintptr_t find_base(struct walk *walk, const uintptr_t *frame, const struct position *at,
                           union code_facts facts)
{
    if (facts.kind != GT_FRAME_FROM_SP)
        return read_word(walk, frame, at->saved_bp, GT_CHECK_RELATIVE) + 8UL * facts.base_words;
    const uintptr_t by_sp = (uintptr_t)(at->sp + facts.base_words);
    if (!at->is_sp_too_low)
        return by_sp;
    if (facts.saved_bp_words != facts.return_words + 1)
        return 0;
    const uintptr_t by_bp =
        read_word(walk, frame, at->saved_bp, GT_CHECK_RELATIVE) + 8UL * facts.saved_bp_words;
    return by_bp - by_sp <= MAX_UNDESCRIBED_FRAME_BYTES ? by_bp : 0;
}

/*
 * `frame` points at the record of a frame whose base is own_words higher. Returns false if the full
 * unwinder is needed.
 *
 * We do not know where a fiber's stack ends. There we follow the unwind tables, and so read only
 * what the full unwinder would, and we stop as it does at the first frame that has none.
 */
static bool walk_by_rules(struct walk *walk, const uintptr_t *frame, size_t own_words)
{
    const bool is_bounded = is_on_own_stack(frame);
    const uintptr_t high = is_bounded ? stack_high : UINTPTR_MAX;
    struct position at = { frame + own_words, frame + GT_RECORD_CALLER,
                           .return_address = frame + GT_RECORD_RETURN };
    for (uint32_t step = 0; step < walk->max_steps; step++) {
        const uintptr_t return_address = read_word(walk, frame, at.return_address, 0);
        if (!return_address)
            return true;
        union code_facts facts = add_frame(walk, return_address);
        if (facts.kind == GT_FRAME_OUTERMOST || walk->record.is_truncated)
            return true;
        /* Generated code has no unwind tables, but most of it keeps a frame pointer. */
        const bool is_guess = facts.kind == GT_FRAME_UNDESCRIBED;
        /* After a guess the address may be rubbish, and the code there must not be read. */
        if (facts.kind == GT_FRAME_COMPLEX ||
            (is_guess && !at.has_guessed && gt_arch_returns_from_signal(return_address)))
            return false;
        if (is_guess && !is_bounded)
            return true;
        if (is_guess)
            facts = (union code_facts){ .base_words = GT_RECORD_WORDS,
                                        .return_words = GT_RECORD_WORDS - GT_RECORD_RETURN,
                                        .saved_bp_words = GT_RECORD_WORDS - GT_RECORD_CALLER };

        const uintptr_t base = find_base(walk, frame, &at, facts);
        if (!base && at.is_sp_too_low)
            return true;
        if (base % 8 || base <= (uintptr_t)at.sp || base > high ||
            base - 8UL * facts.saved_bp_words < (uintptr_t)frame ||
            base - 8UL * facts.return_words < (uintptr_t)frame) {
            walk->can_be_memoised = false;
            return is_guess;
        }
        at.sp = (const uintptr_t *)base;
        at.return_address = at.sp - facts.return_words;
        if (facts.saved_bp_words)
            at.saved_bp = at.sp - facts.saved_bp_words;
        at.is_sp_too_low = is_guess && !GT_ARCH_RECORD_ENDS_FRAME;
        at.has_guessed |= is_guess;
    }
    walk->record.is_truncated = true;
    return true;
}

/*
 * Handles signal frames and realigned stacks, with libgcc's unwinder. libunwind is not
 * an option: it keeps a pipe in low descriptors, and uses those numbers even after the program has
 * closed and reused them.
 */
static void walk_in_full(struct walk *walk)
{
    void **const addresses = (void **)walk->checks;
    gt_loaded_enter();
    const int count = backtrace(addresses, (int)walk->max_steps);
    gt_loaded_leave();
    uint8_t *const start = walk->record.start;
    *walk = (struct walk){ .record = { start, start, .max_depth = self.max_depth },
                           .checks = walk->checks };
    bool is_past_unwinder = false; /* a sanitizer's wrapper of backtrace comes first */
    for (int i = 0; i < count && !walk->record.is_truncated; i++) {
        if (is_past_unwinder)
            add_frame(walk, (uintptr_t)addresses[i]);
        else
            is_past_unwinder = learn((uintptr_t)addresses[i]).is_ours;
    }
}

static void forget_module(const struct gt_module *module)
{
    gt_lock(&lock);
    gt_index_forget(&self.facts, module->low, module->high);
    gt_index_forget(&self.places, module->low, module->high);
    gt_unlock(&lock);
    gt_python_forget_module(module);
    gt_memo_forget_all();
}

/* The buffers are on the heap, because the thread's stack may be small. The caller frees checks. */
static struct walk walk_from(const uintptr_t *frame, size_t own_words, bool is_python_known)
{
    const uint32_t max_steps =
        self.max_depth * (is_python_known ? MAX_STEPS_PER_PYTHON_FRAME : 1) + MAX_OWN_FRAMES;
    uint64_t *const checks =
        malloc(2UL * max_steps * sizeof *checks + self.max_depth * GT_MAX_FRAME_BYTES);
    if (!checks)
        return (struct walk){ .checks = NULL };
    uint8_t *const start = (uint8_t *)(checks + 2UL * max_steps);
    struct walk walk = { .record = { start, start, .max_depth = self.max_depth },
                         .checks = checks,
                         .max_steps = max_steps,
                         .can_be_memoised = true };
    if (!own_words || !walk_by_rules(&walk, frame, own_words))
        walk_in_full(&walk);
    return walk;
}

/* Returns the id of the stack, or of its outline if Python frames belong in it. */
__attribute__((noinline)) static uint32_t walk_and_remember(const uintptr_t *frame)
{
    gt_modules_sweep(forget_module);
    uint32_t id = gt_memo_confirm(frame, is_on_own_stack(frame));
    if (id)
        return id;
    const bool is_python_known = gt_python_layout();
    /* The rule for our caller, gt_stack_capture, tells where in its frame its record lies. */
    const size_t own_words = facts_of((uintptr_t)__builtin_return_address(0)).saved_bp_words;
    struct walk walk = walk_from(frame, own_words, is_python_known);
    if (walk.met_python && !is_python_known) {
        free(walk.checks);
        walk = walk_from(frame, own_words, true);
    }
    if (!walk.checks)
        return 0;

    id = walk.met_python || (walk.may_have_missed_frames && is_python_known)
             ? gt_python_outline_add(&walk.record)
             : gt_stack_record_intern(&walk.record);
    if (id && walk.can_be_memoised)
        gt_memo_add(is_on_own_stack(frame), id, walk.checks, walk.check_count);
    free(walk.checks);
    return id;
}

__attribute__((noinline, hot)) uint32_t gt_stack_capture(void)
{
    if (!self.max_depth)
        return 0;
    if (GT_UNLIKELY(!stack_high))
        find_own_stack();
    const uintptr_t *const frame = __builtin_frame_address(0);
    uint32_t id =
        atomic_load(&self.unloads_under_way) ? 0 : gt_memo_confirm(frame, is_on_own_stack(frame));
    if (GT_UNLIKELY(!id))
        id = walk_and_remember(frame);
    return id & GT_OUTLINE_BIT ? gt_python_stack_capture(id, self.max_depth) : id;
}

void gt_stack_prepare(unsigned max_depth)
{
    gt_arch_prepare();
    void *address;
    if (max_depth)
        backtrace(&address, 1);
    if (max_depth && !self.fiber_return_address)
        self.fiber_return_address = gt_arch_fiber_return_address();
    self.max_depth = max_depth;
}

void gt_stack_unload_begins(void)
{
    atomic_fetch_add(&self.unloads_under_way, 1);
}

void gt_stack_unload_ended(void)
{
    gt_modules_sweep(forget_module);
    atomic_fetch_add(&gt_stack_unloads, 1);
    atomic_fetch_sub(&self.unloads_under_way, 1);
}

static void reset_in_child(void)
{
    self.facts = self.places = (struct gt_index){ NULL };
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
