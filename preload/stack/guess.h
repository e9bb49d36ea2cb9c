/*
 * guess: predicts the calling thread's next stack from the ones before it.
 *
 * A training step allocates from the same stacks in the same order every time. Between two of its
 * allocations the program evicts our data from the nearest caches, so that each branch of the tree
 * of memos costs two misses. A good guess skips the tree, and can be fetched ahead of time.
 *
 * A stack is any word but 0 here. A guess is only a hint: it may be wrong, or long out of date.
 */
#pragma once

#include <stdatomic.h>

#include "trace/format/bytes.h"

#define GT_GUESS_LINE_BITS 10
#define GT_GUESS_COLUMN_BITS 3

/*
 * A thread gains credit with each right guess, and loses it with each wrong one. Without credit it
 * rests for a while, because wrong guesses cost time, and correcting them writes to a shared table.
 */
#define GT_GUESS_FIRST_CREDIT 2048
#define GT_GUESS_MAX_CREDIT 16384
#define GT_GUESS_REST 131072

struct gt_guesser {
    uint64_t history; /* a byte for each of the last eight stacks */
    uint64_t next;
    uint32_t slot;  /* where `next` came from */
    int32_t credit; /* beyond the first */
};

extern __thread struct gt_guesser gt_guesser;
extern _Atomic uint64_t gt_guesses[1U << (GT_GUESS_LINE_BITS + GT_GUESS_COLUMN_BITS)];

/* Call it once for each stack. If it returns false, leave the other functions alone. */
static inline bool gt_guess_is_worth_it(void)
{
    if (gt_guesser.credit > -GT_GUESS_FIRST_CREDIT)
        return true;
    if (--gt_guesser.credit < -GT_GUESS_REST)
        gt_guesser.credit = 0;
    return false;
}

/* Returns 0 if there is no guess. */
static inline uint64_t gt_guess_next(void)
{
    return gt_guesser.next;
}

static inline uint32_t gt_guess_line_of(uint64_t history)
{
    return (uint32_t)(history * 0x9e3779b97f4a7c15U >> (64 - GT_GUESS_LINE_BITS))
           << GT_GUESS_COLUMN_BITS;
}

/* Takes the stack that really came, and returns the new guess. */
static inline uint64_t gt_guess_learn(uint64_t stack)
{
    struct gt_guesser *const self = &gt_guesser;
    if (GT_UNLIKELY(stack != self->next)) {
        atomic_store_explicit(&gt_guesses[self->slot], stack, memory_order_release);
        self->credit--;
    } else {
        self->credit += self->credit < GT_GUESS_MAX_CREDIT;
    }
    /* The older stacks choose the table's cache line, so that it too can be fetched in advance. */
    const uint64_t hash = stack * 0x9e3779b97f4a7c15U;
    self->slot = gt_guess_line_of(self->history) + (uint32_t)(hash >> (64 - GT_GUESS_COLUMN_BITS));
    self->history = self->history << 8 | hash >> 56;
    __builtin_prefetch((const void *)&gt_guesses[gt_guess_line_of(self->history)]);
    return self->next = atomic_load_explicit(&gt_guesses[self->slot], memory_order_acquire);
}
