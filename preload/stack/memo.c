#include "preload/stack/memo.h"

#include "preload/stack/guess.h"
#include "trace/format/index.h"
#include "trace/write/fork.h"

/*
 * The store holds runs of checks. It has a fixed size. When it is full, or when a module is
 * unloaded, a new generation begins and fills it again from the start. Another thread may be
 * reading it then, so a reader tests the generation between loading a word and using it.
 */
#define START_BITS 21
#define COUNT_BITS 16
#define GENERATION_BITS 25
#define STORE_WORDS (1U << START_BITS)
#define MAX_MEMOS 32000

/* Checks are loaded this many at a time. A run's last check is repeated to fill the last group. */
#define GROUP 4
#define MAX_WORDS_PER_MEMO (3 * ((1U << COUNT_BITS) + GROUP)) /* it adds up to three runs */
#define WORDS_PER_CACHE_LINE 8
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* The word before a run. Only a whole memo has an id here, since the tree's runs are shared. */
union header {
    uint64_t word;
    struct {
        uint32_t stack_id;
        uint16_t count;
        bool has_relative;
    };
};

/* A node of the tree: the run that is left to check, and the stack that it is if all match. */
union node {
    uint64_t word;
    struct {
        uint32_t stack_id;
        uint32_t start : 31, has_branches : 1;
    };
};

/* A second copy of a memo in one run, which is what a guess refers to. */
union whole {
    uint64_t word;
    struct {
        uint64_t start : START_BITS, count : COUNT_BITS, tree : GENERATION_BITS + 1;
    };
};

GT_DEFINE_MUTEX(lock);
static struct {
    _Atomic uint32_t generation;
    struct gt_index nodes, wholes; /* both by the key of a node */
    struct gt_index runs;          /* a shared run's hash to its start */
    uint32_t used_words, memo_count;
} self GT_HOT_DATA = { .generation = 1 };
static _Atomic uint64_t store[STORE_WORDS];

static uint32_t tree_of(uint32_t generation, bool is_on_own_stack)
{
    return generation << 1 | is_on_own_stack;
}

static uint64_t root_key(bool is_on_own_stack, uint64_t return_address)
{
    return return_address << 1 | is_on_own_stack;
}

/*
 * The key of the node for stacks that have another value at one check of a node's run. The check's
 * place is that in the store, so a reader of a leaf that has just been replaced finds no branch.
 */
static uint64_t branch_key(uint64_t key, size_t place, uint64_t value)
{
    return gt_mix(key, place) ^ value;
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
    const uint64_t word = gt_arch_plain_address(frame[check & GT_CHECK_MAX_PLACE]);
    return may_be_relative ? word - (origin & (uint64_t)((int64_t)check >> 63)) : word;
}

/*
 * Makes the checks from `at` to `end`. Returns the place of the first that fails, and sets *found.
 * Returns 0 if none fails, and also if the generation has passed.
 */
ALWAYS_INLINE size_t compare(bool may_be_relative, const uintptr_t *frame, uint32_t generation,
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
    return 0;
}

/* Returns the stack's id or 0, and leaves in *key that of the last node. */
ALWAYS_INLINE uint32_t search(const uintptr_t *frame, uint32_t generation, uint64_t *key)
{
    for (union node node; (node.word = gt_index_get(&self.nodes, *key));) {
        const union header header = { load(node.start - 1UL) };
        const size_t end = (size_t)node.start + header.count;
        uint64_t found = 0;
        const size_t failed = header.has_relative
                                  ? compare(true, frame, generation, node.start, end, &found)
                                  : compare(false, frame, generation, node.start, end, &found);
        if (!failed)
            return node.stack_id;
        *key = branch_key(*key, failed, found);
    }
    return 0;
}

/* Returns the stack's id if the guess is right, or else 0. */
ALWAYS_INLINE uint32_t try_guess(const uintptr_t *frame, uint32_t generation, union whole guess)
{
    uint64_t found;
    const size_t end = (size_t)guess.start + guess.count;
    return compare(true, frame, generation, guess.start, end, &found)
               ? 0
               : (union header){ load(guess.start - 1UL) }.stack_id;
}

ALWAYS_INLINE void prefetch(union whole memo)
{
    const uintptr_t start = (uintptr_t)&store[memo.start - 1];
    for (size_t i = 0; i <= (size_t)memo.count + GROUP; i += WORDS_PER_CACHE_LINE)
        __builtin_prefetch((const void *)(start + i * sizeof *store));
}

__attribute__((hot)) uint32_t gt_memo_confirm(const uintptr_t *frame, bool is_on_own_stack)
{
    const uint32_t generation = atomic_load_explicit(&self.generation, memory_order_acquire);
    const bool is_guessing = gt_guess_is_worth_it();
    union whole memo = { is_guessing ? gt_guess_next() : 0 };
    uint32_t id = 0;
    if (memo.tree == tree_of(generation, is_on_own_stack))
        id = try_guess(frame, generation, memo);
    if (!id) {
        uint64_t key = root_key(is_on_own_stack, gt_arch_plain_address(frame[GT_RECORD_RETURN]));
        id = search(frame, generation, &key);
        memo.word = is_guessing && id ? gt_index_get(&self.wholes, key) : 0;
    }
    if (GT_UNLIKELY(!is_current(generation)))
        return 0;
    /* The memo that is likely to be next can reach the cache while the program runs. */
    if (memo.word && (memo.word = gt_guess_learn(memo.word)))
        prefetch(memo);
    return id;
}

/* The indexes are cleared first, so that a reader of the new generation finds nothing old. */
static void begin_generation(void)
{
    gt_index_clear(&self.nodes);
    gt_index_clear(&self.wholes);
    gt_index_clear(&self.runs);
    self.generation = self.generation % ((1U << GENERATION_BITS) - 1) + 1;
    self.used_words = self.memo_count = 0;
}

/* Returns the run's start. It takes at most count + GROUP words. */
static uint32_t store_run(uint32_t stack_id, const uint64_t *checks, uint32_t count)
{
    const uint32_t start = self.used_words + 1, padded = count ? count + GROUP - 1 : 0;
    union header header = { .word = 0 };
    header.stack_id = stack_id;
    header.count = (uint16_t)count;
    for (uint32_t i = 0; i < padded; i++) {
        const uint64_t check = checks[i < count ? i : count - 1];
        header.has_relative |= !!(check & GT_CHECK_RELATIVE);
        atomic_store_explicit(&store[start + i], check, memory_order_release);
    }
    atomic_store_explicit(&store[start - 1], header.word, memory_order_release);
    self.used_words = start + padded;
    return start;
}

static uint32_t store_shared_run(const uint64_t *checks, uint32_t count)
{
    const uint64_t hash = gt_mix_words(count + 1, checks, count);
    uint32_t start = (uint32_t)gt_index_get(&self.runs, hash);
    if (!start)
        gt_index_put(&self.runs, hash, start = store_run(0, checks, count));
    return start;
}

static void put_node(uint64_t key, union node node, uint64_t whole)
{
    gt_index_put(&self.wholes, key, whole);
    gt_index_put(&self.nodes, key, node.word);
}

static union node make_node(uint32_t stack_id, const uint64_t *checks, size_t count)
{
    return (union node){ .stack_id = stack_id, .start = store_shared_run(checks, (uint32_t)count) };
}

static uint64_t store_whole(uint32_t tree, uint32_t stack_id, const uint64_t *checks,
                            uint32_t count)
{
    self.memo_count++;
    const uint32_t start = store_run(stack_id, checks, count);
    return (union whole){ .start = start, .count = count, .tree = tree }.word;
}

/*
 * Follows a walk's checks through the tree, and adds a node where they leave it. Where they differ
 * from a leaf, the new memo takes the leaf's place and the leaf becomes its branch. The older stack
 * is the likelier to belong to the program's start-up, so it gets the longer way.
 */
static void insert(uint64_t key, uint32_t tree, uint32_t id, const uint64_t *checks, uint32_t count)
{
    uint32_t done = 1, same = 0, length = 0;
    const uint64_t *run = NULL;
    union node old;
    while ((old.word = gt_index_get(&self.nodes, key))) {
        run = (const uint64_t *)&store[old.start];
        length = (union header){ run[-1] }.count;
        for (same = 0; same < length && done + same < count && run[same] == checks[done + same];)
            same++;
        if (same == length || done + same == count)
            return;
        if (!old.has_branches)
            break;
        key = branch_key(key, (size_t)old.start + same, value_of(checks[done + same]));
        done += same + 1;
    }
    union node node = make_node(id, checks + done, count - done);
    node.has_branches = !!old.word;
    if (old.word)
        put_node(branch_key(key, (size_t)node.start + same, value_of(run[same])),
                 make_node(old.stack_id, run + same + 1, length - same - 1),
                 gt_index_get(&self.wholes, key));
    put_node(key, node, store_whole(tree, id, checks, count));
}

void gt_memo_add(bool is_on_own_stack, uint32_t stack_id, const uint64_t *checks, uint32_t count)
{
    if (!count || count >> COUNT_BITS)
        return;
    gt_lock(&lock);
    if (self.memo_count == MAX_MEMOS || STORE_WORDS - self.used_words <= MAX_WORDS_PER_MEMO)
        begin_generation();
    insert(root_key(is_on_own_stack, value_of(checks[0])),
           tree_of(self.generation, is_on_own_stack), stack_id, checks, count);
    gt_unlock(&lock);
}

void gt_memo_forget_all(void)
{
    gt_lock(&lock);
    begin_generation();
    gt_unlock(&lock);
}

GT_RUN_IN_FORKED_CHILD(begin_generation);
