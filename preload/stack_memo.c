#include "preload/stack_memo.h"

#include <pthread.h>
#include <stdlib.h>

/* Varying alloca sizes give one stack many memos, and forgotten ones may still have readers. Past
 * this much, stacks are walked. */
#define BUDGET_BYTES (12U << 20)
#define INDEX_BYTES_PER_MEMO 256

struct gt_index gt_memos;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t used_bytes;
static struct owned {
    struct owned *next;
} * owned; /* keeps forgotten memos reachable, for the program's own leak checker */

void gt_memo_add(uint64_t key, uint32_t stack_id, const uint64_t *checks, uint32_t count)
{
    const size_t size_bytes = sizeof *owned + sizeof(struct gt_memo) + count * sizeof *checks;
    pthread_mutex_lock(&lock);
    struct owned *const block =
        used_bytes < BUDGET_BYTES && !gt_index_get(&gt_memos, key) ? malloc(size_bytes) : NULL;
    if (block) {
        block->next = owned;
        owned = block;
        used_bytes += size_bytes + INDEX_BYTES_PER_MEMO;
        struct gt_memo *const memo = (struct gt_memo *)(block + 1);
        memo->stack_id = stack_id;
        memo->count = count;
        memcpy(memo->checks, checks, count * sizeof *checks);
        gt_index_put(&gt_memos, key, (uintptr_t)memo);
    }
    pthread_mutex_unlock(&lock);
}

void gt_memo_forget_all(void)
{
    pthread_mutex_lock(&lock);
    gt_index_forget(&gt_memos, 0, UINT64_MAX);
    pthread_mutex_unlock(&lock);
}

void gt_memo_reset(void)
{
    pthread_mutex_init(&lock, NULL);
    gt_index_forget(&gt_memos, 0, UINT64_MAX);
}
