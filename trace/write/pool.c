#include "trace/write/pool.h"

#include <sys/mman.h>

#include "trace/write/guest.h"

#define SPARE_BYTES (GT_SPARE_BUFFERS * sizeof(struct gt_buffer))

struct gt_pool gt_pool;

bool gt_pool_create(void)
{
    void *const spare = mmap(NULL, SPARE_BYTES, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (spare == MAP_FAILED)
        return false;
    madvise(spare, SPARE_BYTES, MADV_NOHUGEPAGE);
    gt_pool.spare = spare;
    return true;
}

void gt_pool_add_live_file(struct gt_live_file *live)
{
    gt_pool.live = live;
    gt_pool_check_spill();
}

void gt_pool_destroy(void)
{
    if (gt_pool.live)
        munmap(gt_pool.live, sizeof(struct gt_live_file));
    if (gt_pool.spare)
        munmap(gt_pool.spare, SPARE_BYTES);
    memset(&gt_pool, 0, sizeof gt_pool);
}

/* The lowest numbers are used first, so that a quiet program touches only a few pages. */
static uint32_t take_lowest(uint32_t first_number)
{
    for (;;) {
        for (uint32_t i = first_number / 64; i < GT_COUNT_OF(gt_pool.is_taken); i++) {
            for (uint64_t bits = gt_pool.is_taken[i]; ~bits;) {
                if (atomic_compare_exchange_weak(&gt_pool.is_taken[i], &bits, bits | (bits + 1)))
                    return i * 64 + (uint32_t)__builtin_ctzll(~bits);
            }
        }
    }
}

uint32_t gt_pool_take(int64_t max_unpacked, int64_t min_left)
{
    const uint32_t first_number = gt_pool.live ? 0 : GT_LIVE_BUFFERS;
    /* Raising the count reserves a buffer, so the search below always finds one. */
    uint64_t taken_count = gt_pool.taken_count;
    do {
        const int64_t used = (int64_t)(taken_count - gt_pool.freed_count);
        if (used - gt_pool.held_count >= max_unpacked ||
            used + min_left >= GT_ALL_BUFFERS - first_number)
            return GT_NO_BUFFER;
    } while (!atomic_compare_exchange_weak(&gt_pool.taken_count, &taken_count, taken_count + 1));

    const uint32_t number = take_lowest(first_number);
    /* A reader that sees the buffer's new contents must also see that its old ones were packed. */
    gt_fence_for_readers();
    if (number >= GT_LIVE_BUFFERS && gt_pool.live)
        gt_pool.live->header.has_spilled = true;
    if (taken_count % GT_WAKE_BUFFERS == GT_WAKE_BUFFERS - 1)
        gt_wake(&gt_pool.wakeups);
    return number;
}

void gt_pool_free(uint32_t number)
{
    gt_pool.is_taken[number / 64] &= ~(1ULL << number % 64);
    gt_pool.freed_count++;
}

bool gt_pool_check_spill(void)
{
    struct gt_live_file *const live = gt_pool.live;
    bool has_spilled = gt_pool_next_taken(GT_LIVE_BUFFERS) != GT_NO_BUFFER;
    if (!live || live->header.has_spilled == has_spilled)
        return has_spilled;
    live->header.has_spilled = has_spilled;
    /* A thread may have taken one just before we cleared the flag. */
    if (!has_spilled && (has_spilled = gt_pool_next_taken(GT_LIVE_BUFFERS) != GT_NO_BUFFER))
        live->header.has_spilled = true;
    return has_spilled;
}

uint32_t gt_pool_next_taken(uint32_t number)
{
    for (; number < GT_ALL_BUFFERS; number = (number | 63) + 1) {
        const uint64_t bits = gt_pool.is_taken[number / 64] >> number % 64;
        if (bits)
            return number + (uint32_t)__builtin_ctzll(bits);
    }
    return GT_NO_BUFFER;
}
