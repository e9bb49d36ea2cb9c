/*
 * memo: recognises a stack that was walked before, without walking it again.
 *
 * The result of a walk depends only on the stack words that it reads. A memo lists those words,
 * each as a "check": its position and its value. If they all still match, a walk would give the
 * same frames. Comparing is much faster than walking, because no load depends on the one before.
 * Checks are made in order, so we never read a word that a walk would not read.
 *
 * The memos form a tree. At the first word that differs, an index leads to a memo that has the word
 * that was found, and the comparison goes on there. Stacks with the same outer callers share that
 * part of their memo, which keeps the tree in the cache. A memo that guess.h predicts is tried
 * first.
 */
#pragma once

#include "preload/arch/arch.h"

/*
 * A check holds, from its lowest bit up, the word's distance from the innermost frame in words, and
 * the word's value. The top bit marks a saved frame pointer, whose value is relative to that frame
 * too, so that threads can share memos. For the same reason a value has no signature, which on Arm
 * would depend on the stack pointer.
 */
#define GT_CHECK_PLACE_BITS (63 - GT_ARCH_ADDRESS_BITS)
#define GT_CHECK_MAX_PLACE ((1U << GT_CHECK_PLACE_BITS) - 1)
#define GT_CHECK_MAX_VALUE ((1ULL << GT_ARCH_ADDRESS_BITS) - 1)
#define GT_CHECK_RELATIVE (1ULL << 63)

/*
 * Returns the id of the stack whose innermost frame pointer is `frame`, or 0 if it has no memo. It
 * takes no lock. A walk can end sooner on a fiber's stack than on the thread's own, so the two have
 * separate memos.
 */
uint32_t gt_memo_confirm(const uintptr_t *frame, bool is_on_own_stack);

/* `checks` are all the words of a walk. The first is the innermost return address. */
void gt_memo_add(bool is_on_own_stack, uint32_t stack_id, const uint64_t *checks, uint32_t count);

void gt_memo_forget_all(void);
