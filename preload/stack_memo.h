/*
 * stack_memo: recognises a stack that was walked before, without walking it.
 *
 * A walk is decided wholly by the stack words that it reads, in order. A memo lists those words, so
 * comparing them proves that a walk would give the same frames; and the loads don't depend on each
 * other, as a walk's do. At the first word that differs, an index leads to the memo that goes on
 * with that word. So no word is read that the walk itself would not read.
 */
#pragma once

#include "trace/index.h"

/* A word's place and value. Saved frame pointers are kept relative, so that threads share memos. */
#define GT_CHECK_VALUE_BITS 47
#define GT_CHECK_VALUE_MASK ((1ULL << GT_CHECK_VALUE_BITS) - 1)
#define GT_CHECK_RELATIVE (1ULL << 63)
#define GT_CHECK_MAX_WORD 0xffffU

struct gt_memo {
    uint32_t stack_id, count;
    uint64_t checks[];
};

#define GT_MEMO_ROOT 1

extern struct gt_index gt_memos;

/* Returns the stack's id; or 0, with *key set to where its memo belongs. */
static inline uint32_t gt_memo_confirm(const uintptr_t *frame, uint64_t *key)
{
    *key = GT_MEMO_ROOT;
    uint32_t i = 0;
    for (const struct gt_memo *memo; (memo = (const void *)gt_index_get(&gt_memos, *key)); i++) {
        const uint32_t count = memo->count;
        uintptr_t word = 0;
        for (; i < count; i++) {
            const uint64_t check = memo->checks[i];
            word = frame[(uint16_t)(check >> GT_CHECK_VALUE_BITS)] -
                   ((uintptr_t)frame & (uintptr_t)((int64_t)check >> 63));
            if (word != (check & GT_CHECK_VALUE_MASK))
                break;
        }
        if (i >= count)
            return memo->stack_id;
        *key = gt_mix(gt_mix(0, (uintptr_t)&memo->checks[i]), word);
    }
    return 0;
}

void gt_memo_add(uint64_t key, uint32_t stack_id, const uint64_t *checks, uint32_t count);
void gt_memo_forget_all(void);
void gt_memo_reset(void);
