#include "preload/stack/memo.h"

#include "preload/stack/guess.h"
#include "trace/format/index.h"
#include "trace/write/fork.h"

/*
 * The store has a fixed size. When it is full, or when a module is unloaded, a new generation
 * begins and fills it again from the start. Another thread may be reading it then, so a reader
 * tests the generation between loading a check and using it.
 */
#define START_BITS 21
#define COUNT_BITS 16
#define GENERATION_BITS 25
#define STORE_WORDS (1U << START_BITS)
#define MAX_MEMOS 32000

/* Checks are loaded this many at a time. A memo's last check is repeated to fill the last group. */
#define GROUP 4
#define WORDS_PER_CACHE_LINE 8
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* A reference to a memo. In the store, the stack's id comes just before the checks. */
union memo {
    uint64_t word;
    struct {
        uint64_t start : START_BITS, has_relative : 1, count : COUNT_BITS;
        uint64_t tree : GENERATION_BITS + 1; /* the generation, and whose stack it is */
    };
};

GT_DEFINE_MUTEX(lock);
static struct {
    _Atomic uint32_t generation;
    struct gt_index branches; /* by branch_key */
    uint32_t used_words, memo_count;
} self GT_HOT_DATA = { .generation = 1 };
static _Atomic uint64_t store[STORE_WORDS];

static uint32_t tree_of(uint32_t generation, bool is_on_own_stack)
{
    return generation << 1 | is_on_own_stack;
}

/* Leads from a check that found another value. The root of a tree is a place past the store. */
static uint64_t branch_key(uint64_t place, uint64_t value)
{
    return (place + 1) * 0xd6e8feb86659fd93U ^ value;
}

static uint64_t root_key(bool is_on_own_stack, uint64_t return_address)
{
    return branch_key(STORE_WORDS + is_on_own_stack, return_address);
}

static uint64_t load(size_t place)
{
    return atomic_load_explicit(&store[place], memory_order_acquire);
}

static bool is_current(uint32_t generation)
{
    return atomic_load_explicit(&self.generation, memory_order_relaxed) == generation;
}

/* A relative check's value is negative here, since it takes in the top bit. */
static uint64_t value_of(uint64_t check)
{
    return (uint64_t)((int64_t)check >> GT_CHECK_PLACE_BITS);
}

/* Returns the word that the check looks at, in the form that value_of gives. It has no branch. */
ALWAYS_INLINE uint64_t word_for(uint64_t check, const uintptr_t *frame, bool may_be_relative)
{
    const uint64_t origin = (uintptr_t)frame + GT_CHECK_MAX_VALUE + 1;
    const uint64_t word = frame[check & GT_CHECK_MAX_PLACE];
    return may_be_relative ? word - (origin & (uint64_t)((int64_t)check >> 63)) : word;
}

/*
 * Makes the checks from `at` to `end`. Returns the place of the first that fails, and sets *found.
 * If none fails, or the generation has passed, the result is `end`.
 */
ALWAYS_INLINE size_t compare_as(bool may_be_relative, const uintptr_t *frame, uint32_t generation,
                                size_t at, size_t end, uint64_t *found)
{
    for (; at < end; at += GROUP) {
        const uint64_t checks[GROUP] = { load(at), load(at + 1), load(at + 2), load(at + 3) };
        if (GT_UNLIKELY(!is_current(generation)))
            break;
#pragma GCC unroll 4
        for (size_t i = 0; i < GROUP; i++) {
            *found = word_for(checks[i], frame, may_be_relative);
            if (GT_UNLIKELY(*found != value_of(checks[i])))
                return at + i;
        }
    }
    return end;
}

/* Returns the stack's memo, or 0. The caller must then test that the generation has not passed. */
ALWAYS_INLINE union memo search(const uintptr_t *frame, uint32_t generation, bool is_on_own_stack,
                                union memo guess)
{
    const uint32_t tree = tree_of(generation, is_on_own_stack);
    const uint64_t root = root_key(
        is_on_own_stack, frame[GT_ARCH_FRAME_POINTER_WORDS - GT_ARCH_RETURN_ADDRESS_WORDS]);
    bool is_guess = guess.tree == tree;
    union memo memo = { is_guess ? guess.word : gt_index_get(&self.branches, root) };
    for (size_t confirmed = !is_guess; memo.word; is_guess = false) {
        const size_t first = memo.start + confirmed, end = (size_t)memo.start + memo.count;
        uint64_t found = 0;
        const size_t failed = memo.has_relative
                                  ? compare_as(true, frame, generation, first, end, &found)
                                  : compare_as(false, frame, generation, first, end, &found);
        if (failed == end)
            break;
        confirmed = is_guess ? 1 : failed - memo.start + 1;
        memo.word = gt_index_get(&self.branches, is_guess ? root : branch_key(failed, found));
    }
    return memo;
}

__attribute__((hot)) uint32_t gt_memo_confirm(const uintptr_t *frame, bool is_on_own_stack)
{
    const uint32_t generation = atomic_load_explicit(&self.generation, memory_order_acquire);
    const union memo memo =
        search(frame, generation, is_on_own_stack, (union memo){ gt_guess_next() });
    if (GT_UNLIKELY(!memo.word))
        return 0;
    const uint32_t id = (uint32_t)load(memo.start - 1UL);
    if (GT_UNLIKELY(!is_current(generation)))
        return 0;

    /* The memo that is likely to be next can reach the cache while the program runs. */
    const union memo next = { gt_guess_learn(memo.word) };
    for (size_t i = 0; next.word && i < (size_t)next.count + WORDS_PER_CACHE_LINE;
         i += WORDS_PER_CACHE_LINE)
        __builtin_prefetch((const void *)((uintptr_t)&store[next.start - 1] + i * sizeof *store));
    return id;
}

/* The index is cleared first, so that a reader of the new generation finds no old memo in it. */
static void begin_generation(void)
{
    gt_index_clear(&self.branches);
    self.generation = self.generation % ((1U << GENERATION_BITS) - 1) + 1;
    self.used_words = self.memo_count = 0;
}

/* Returns the key under which a memo of these checks belongs, or 0 if one answers for them. */
static uint64_t find_free_branch(bool is_on_own_stack, const uint64_t *checks, uint32_t count)
{
    uint64_t key = root_key(is_on_own_stack, value_of(checks[0]));
    size_t i = 1;
    for (union memo memo; (memo.word = gt_index_get(&self.branches, key)); i++) {
        while (i < count && i < memo.count && load(memo.start + i) == checks[i])
            i++;
        if (i >= count || i >= memo.count)
            return 0;
        key = branch_key(memo.start + i, value_of(checks[i]));
    }
    return key;
}

void gt_memo_add(bool is_on_own_stack, uint32_t stack_id, const uint64_t *checks, uint32_t count)
{
    if (!count || count >> COUNT_BITS)
        return;
    pthread_mutex_lock(&lock);
    if (self.memo_count == MAX_MEMOS || count + GROUP > STORE_WORDS - self.used_words)
        begin_generation();
    const uint64_t key = find_free_branch(is_on_own_stack, checks, count);
    if (key) {
        union memo memo = { .start = self.used_words + 1,
                            .count = count,
                            .tree = tree_of(self.generation, is_on_own_stack) };
        atomic_store_explicit(&store[self.used_words++], stack_id, memory_order_release);
        for (uint32_t i = 0; i < count + GROUP - 1; i++) {
            const uint64_t check = checks[i < count ? i : count - 1];
            memo.has_relative |= !!(check & GT_CHECK_RELATIVE);
            atomic_store_explicit(&store[self.used_words++], check, memory_order_release);
        }
        self.memo_count++;
        gt_index_put(&self.branches, key, memo.word);
    }
    pthread_mutex_unlock(&lock);
}

void gt_memo_forget_all(void)
{
    pthread_mutex_lock(&lock);
    begin_generation();
    pthread_mutex_unlock(&lock);
}

GT_RUN_IN_FORKED_CHILD(begin_generation);
