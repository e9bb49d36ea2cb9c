/*
 * Records the blocks of RMM's pool_memory_resource. Its allocate and deallocate are inline, but
 * since 26.06 they call functions in librmm for every block, and those calls can be hooked. Each
 * release has names of its own, so the pool of one that is not listed here is simply not seen.
 */
#include <unistd.h>

#include "preload/cuda/contexts.h"
#include "preload/holders/watch.h"
#include "preload/intercept/exceptions.h"
#include "preload/intercept/forward.h"
#include "preload/intercept/hook_macros.h"
#include "preload/stack/stack.h"
#include "trace/write/fork.h"
#include "trace/write/guest.h"

/*
 * A row has the release and three pieces of its mangled names: its namespace, the back-reference to
 * mr::detail, and the type of a stream. Before you add one, check that the types below still fit.
 */
#define RELEASES(X) \
    X(26_06, "3rmm", "S1_", "NS_16cuda_stream_viewE") \
    X(26_08, "3rmm9_RMM_26_8", "S2_", "NS0_16cuda_stream_viewE") \
    X(26_10, "3rmm10_RMM_26_10", "S2_", "N4cuda3__410stream_refE")

#define METHOD(space, rest) "_ZN" space "2mr6detail25pool_memory_resource_impl" rest
#define ALLOCATE_SYMBOL(space, detail) METHOD(space, "19allocate_from_blockERKN" detail "5blockEm")
#define FREE_SYMBOL(space) METHOD(space, "10free_blockEPvm")
#define EXPAND_SYMBOL(space, stream) METHOD(space, "13try_to_expandEmm" stream)

#define API "RMM"

/* Both are larger than two registers, so C returns them as C++ does, on x86-64 and on aarch64. */
struct block {
    void *address;
    size_t bytes;
    bool is_head;
};
struct split {
    struct block taken, rest;
};

typedef struct split allocate_function(void *pool, const struct block *from, size_t bytes);
typedef struct block free_function(void *pool, void *address, size_t bytes);
typedef struct block expand_function(void *pool, size_t wanted_bytes, size_t needed_bytes,
                                     void *stream);

enum { ALLOCATE, FREE, EXPAND, METHOD_COUNT };

GT_DEFINE_MUTEX(lock);
static struct gt_index last_segments; /* by pool, the address of its newest segment */
static struct gt_index lent_blocks;   /* by loan_key, those that are another pool's segments */

/* How many pools are growing on this thread. It exceeds 1 if one gets its memory from another. */
static __thread unsigned expansions;

static void put(struct gt_index *index, uint64_t key, uint64_t value)
{
    gt_lock(&lock);
    gt_index_put(index, key, value);
    gt_unlock(&lock);
}

/* A pool's first block has the address of its segment, so the address alone would not do. */
static uint64_t loan_key(const void *pool, const void *address)
{
    return gt_mix((uintptr_t)pool, (uintptr_t)address) | 1;
}

static bool begin_recording(void)
{
    if (!gt_session_takes_tensors())
        return false;
    gt_call_renew_patience();
    return true;
}

static struct gt_event event_for(enum gt_event_type type, const void *address, size_t bytes)
{
    return (struct gt_event){ .type = (uint8_t)type,
                              .kind = GT_TENSOR,
                              .flags = GT_FROM_RMM,
                              .address = (uintptr_t)address,
                              .bytes = bytes,
                              .device = GT_NO_DEVICE };
}

/* The caller has found our hook in place of a function that does not exist, and cannot go on. */
static void *real(struct gt_family *release, unsigned method, const void *caller)
{
    void *const function = gt_forward_target(release, method, caller);
    if (GT_UNLIKELY(!function)) {
        gt_say("symbol lookup error: no library defines %s", release->symbols[method]);
        _exit(127); /* as the loader would have done */
    }
    return function;
}

static struct split allocate(allocate_function *function, void *pool, const struct block *from,
                             size_t bytes)
{
    const struct split split = function(pool, from, bytes);
    const int saved_errno = errno;
    if (GT_UNLIKELY(expansions)) {
        /* Only the blocks that the inner pool makes of this one are recorded. */
        put(&lent_blocks, loan_key(pool, split.taken.address), 1);
    } else if (begin_recording()) {
        struct gt_event event = event_for(GT_ALLOC, split.taken.address, bytes);
        event.stack = gt_stack_capture();
        gt_call_put_announcement(API, &event, CUDA_SUCCESS);
        gt_watch_on_tensor((int64_t)bytes);
    }
    errno = saved_errno;
    return split;
}

static struct block release_block(free_function *function, void *pool, void *address, size_t bytes)
{
    const int saved_errno = errno;
    const bool was_lent = gt_index_get(&lent_blocks, loan_key(pool, address));
    if (GT_UNLIKELY(was_lent))
        put(&lent_blocks, loan_key(pool, address), 0);
    if (begin_recording()) {
        struct gt_event event = event_for(was_lent ? GT_CLEAR : GT_FREE, address, bytes);
        gt_call_put_announcement(API, &event, CUDA_SUCCESS);
        gt_watch_on_tensor(was_lent ? 0 : -(int64_t)bytes);
    }
    errno = saved_errno;
    return function(pool, address, bytes);
}

struct expansion {
    expand_function *function;
    void *pool, *stream;
    size_t wanted_bytes, needed_bytes;
    struct block segment;
};

static void try_expansion(void *context)
{
    struct expansion *const it = context;
    it->segment = it->function(it->pool, it->wanted_bytes, it->needed_bytes, it->stream);
}

/* When an outer pool refuses, the inner one asks again for less, so only its own failure counts. */
static void log_failure(void *context)
{
    const struct expansion *const expansion = context;
    const int saved_errno = errno;
    if (!--expansions && begin_recording()) {
        struct gt_event event = event_for(GT_ALLOC, NULL, expansion->needed_bytes);
        event.stack = gt_stack_capture();
        event.parent = gt_index_get(&last_segments, (uintptr_t)expansion->pool);
        gt_set_current_place(&(struct gt_call){ 0 }, &event);
        gt_call_put_announcement(API, &event, CUDA_ERROR_OUT_OF_MEMORY);
    }
    errno = saved_errno;
}

static struct block expand(struct expansion expansion)
{
    expansions++;
    gt_call_watched(try_expansion, log_failure, &expansion);
    expansions--;

    const int saved_errno = errno;
    const struct block segment = expansion.segment;
    if (segment.address && begin_recording()) {
        put(&last_segments, (uintptr_t)expansion.pool, (uintptr_t)segment.address);
        struct gt_event event = event_for(GT_NEW_SEGMENT, segment.address, segment.bytes);
        gt_call_put_announcement(API, &event, CUDA_SUCCESS);
    }
    errno = saved_errno;
    return segment;
}

#define REAL(release, method) real(&family_##release, method, __builtin_return_address(0))

#define DEFINE_HOOKS(release, space, detail, stream_type) \
    static const char *const symbols_##release[] = { \
        [ALLOCATE] = ALLOCATE_SYMBOL(space, detail), \
        [FREE] = FREE_SYMBOL(space), \
        [EXPAND] = EXPAND_SYMBOL(space, stream_type), \
    }; \
    static struct gt_family family_##release = { .symbols = symbols_##release, \
                                                 .count = METHOD_COUNT }; \
    GT_VISIBLE allocate_function allocate_##release __asm__(ALLOCATE_SYMBOL(space, detail)); \
    GT_VISIBLE free_function free_##release __asm__(FREE_SYMBOL(space)); \
    GT_VISIBLE expand_function expand_##release __asm__(EXPAND_SYMBOL(space, stream_type)); \
    struct split allocate_##release(void *pool, const struct block *from, size_t bytes) \
    { \
        return allocate(REAL(release, ALLOCATE), pool, from, bytes); \
    } \
    struct block free_##release(void *pool, void *address, size_t bytes) \
    { \
        return release_block(REAL(release, FREE), pool, address, bytes); \
    } \
    struct block expand_##release(void *pool, size_t wanted_bytes, size_t needed_bytes, \
                                  void *stream) \
    { \
        return expand((struct expansion){ .function = REAL(release, EXPAND), \
                                          .pool = pool, \
                                          .stream = stream, \
                                          .wanted_bytes = wanted_bytes, \
                                          .needed_bytes = needed_bytes }); \
    }

RELEASES(DEFINE_HOOKS)
