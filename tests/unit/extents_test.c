/* The index of address ranges, checked against a plain array. */
#include "decoder/base/base.h"
#include "decoder/model/extents.h"
#include "tests/support/support.h"

#define ADDRESSES 40000

/* For each address from `base` on, the offset at which its extent starts, or -1. */
static int owner[ADDRESSES];
static uint64_t base, random_state;

static int random_below(int limit)
{
    return (int)(gt_mix(1, ++random_state) % (uint64_t)limit);
}

static int lowest_owner(int from, int to)
{
    while (from < to && owner[from] < 0)
        from++;
    return from < to ? owner[from] : -1;
}

static int end_of(const struct gt_extent *extent)
{
    return (int)(extent->address - base + GT_MAX(extent->bytes, 1));
}

static void require(bool is_true, const char *promise)
{
    if (!is_true)
        cr_assert_fail("%s, at step %lu", promise, random_state);
}

struct walk {
    int from, to;
};

static void check_visit(void *context, const struct gt_extent *extent)
{
    struct walk *const walk = context;
    require((int)(extent->address - base) == lowest_owner(walk->from, walk->to), "visits in order");
    walk->from = end_of(extent);
}

static void take_random_step(struct gt_extents *extents, bool is_filling)
{
    const int from = random_below(ADDRESSES);
    const int wanted = random_below(random_below(100) ? 4 : 300);
    const int bytes = GT_MIN(wanted, ADDRESSES - from), to = from + GT_MAX(bytes, 1);
    const int expected = lowest_owner(from, to);
    if (random_below(2)) {
        struct walk walk = { from, from + bytes };
        gt_extents_visit(extents, base + from, bytes, check_visit, &walk);
        require(lowest_owner(walk.from, walk.to) < 0, "visits all");
    }
    if (is_filling && random_below(2)) {
        gt_extents_add(extents, (struct gt_extent){ .address = base + from, .bytes = bytes });
        for (int i = from; expected < 0 && i < to; i++)
            owner[i] = from;
        return;
    }
    struct gt_extent *const found = gt_extents_any(extents, base + from, bytes);
    require((found ? (int)(found->address - base) : -1) == expected, "finds the lowest");
    if (!found || (is_filling && random_below(4)))
        return;
    for (int i = expected; i < end_of(found); i++)
        owner[i] = -1;
    if (random_below(2))
        gt_extents_remove(extents, found);
    else
        gt_extents_remove_block(extents, found->address, NULL);
}

Test(extents, random_changes_agree_with_an_array_at_both_ends_of_the_address_space)
{
    const uint64_t bases[] = { 0, 0 - (uint64_t)ADDRESSES };
    for (size_t i = 0; i < GT_COUNT_OF(bases); i++) {
        struct gt_extents extents = { 0 };
        base = bases[i];
        memset(owner, 0xff, sizeof owner);
        for (int round = 0; round < 5; round++) {
            for (int step = 0; step < 100000; step++)
                take_random_step(&extents, round % 2 == 0);
            struct walk walk = { 0, ADDRESSES };
            gt_extents_visit(&extents, 0, UINT64_MAX, check_visit, &walk);
            require(lowest_owner(walk.from, walk.to) < 0, "visits all");
        }
        gt_extents_clear(&extents);
    }
}

static void count_visit(void *count, const struct gt_extent *extent)
{
    (void)extent;
    ++*(int *)count;
}

Test(extents, a_visit_to_all_addresses_includes_empty_extents_at_the_first_and_the_last)
{
    struct gt_extents extents = { 0 };
    gt_extents_add(&extents, (struct gt_extent){ .address = 0 });
    gt_extents_add(&extents, (struct gt_extent){ .address = UINT64_MAX });
    int count = 0;
    gt_extents_visit(&extents, 0, UINT64_MAX, count_visit, &count);
    cr_expect_eq(count, 2);
    gt_extents_clear(&extents);
}
