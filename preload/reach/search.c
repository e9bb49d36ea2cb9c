/* Runs the search, decides what its silence about a block means, and writes down the results. */
#include <stdlib.h>
#include <unistd.h>

#include "preload/holders/census.h"
#include "preload/reach/scan.h"
#include "trace/write/clock.h"

/* Threads that are finishing their work, or spinning before they sleep, get this long in all. */
#define ATTEMPTS 4
#define PAUSE_US 20000

#define BATCH_ADDRESSES 1024

/* Returns whether the program's other threads stood still meanwhile. */
static bool attempt(struct gt_scan *scan)
{
    scan->has_torn_heap = scan->has_unknown_stack = scan->has_unread_memory = false;
    const uint64_t progress = gt_scan_list_stacks(scan);
    gt_scan_read_mappings(scan);
    gt_scan_list_nodes(scan);
    gt_scan_follow_paths(scan);
    return progress && gt_scan_list_stacks(scan) == progress;
}

/* Another attempt must have time to finish, or it would lose what this one has found. */
static bool search(struct gt_scan *scan)
{
    gt_scan_read_mappings(scan);
    gt_scan_list_roots(scan);
    for (int attempts = 1;; attempts++) {
        const uint64_t start_ns = gt_clock_now_ns();
        const bool was_still = attempt(scan);
        const uint64_t end_ns = gt_clock_now_ns();
        if ((was_still && !scan->has_torn_heap) || attempts == ATTEMPTS || scan->is_cut_short ||
            end_ns + 3 * (end_ns - start_ns) > scan->deadline_ns)
            return was_still;
        usleep(PAUSE_US);
    }
}

static bool reaches_unread_memory(struct gt_scan *scan)
{
    GT_FOR(target, &scan->targets) {
        const struct gt_node *const node = GT_FIND_IN(&scan->nodes, target->bounds.low);
        const bool is_unread_pinned = target->kind == GT_PINNED && !target->is_swept &&
                                      !(node && node->kind == GT_NODE_PINNED);
        if (target->reach && (target->is_unread || is_unread_pinned))
            return true;
    }
    return scan->has_unread_memory || scan->has_unknown_stack;
}

static enum gt_reach meaning_of_silence(struct gt_scan *scan, bool was_still)
{
    return scan->is_cut_short            ? GT_DOUBT_CUT_SHORT
           : scan->has_other_malloc      ? GT_DOUBT_ALLOCATOR
           : !was_still                  ? GT_DOUBT_THREADS
           : scan->exit.is_late          ? GT_DOUBT_LATE
           : reaches_unread_memory(scan) ? GT_DOUBT_UNREAD
                                         : GT_LOST;
}

/* The program can work out some addresses without having a pointer to them. */
static void reach_through_container(struct gt_scan *scan, struct gt_target *target)
{
    const uintptr_t address = target->bounds.low;
    if (target->is_mapping) {
        const struct gt_target *const reservation = gt_scan_target_at(scan, GT_HANDLES, address);
        if (!reservation || reservation->reach)
            target->reach = GT_DOUBT_INTERIOR;
    } else if (target->kind == GT_REGISTERED) {
        const struct gt_root *const root = GT_FIND_IN(&scan->roots, address);
        const struct gt_node *const node = GT_FIND_IN(&scan->nodes, address);
        if (root && root->side == GT_SIDE_PROGRAM) {
            target->reach = GT_REACHABLE;
            target->origin = address;
        } else if (root || (node && (node->reach || node->kind == GT_NODE_STACK))) {
            target->reach = GT_DOUBT_INTERIOR;
        }
    }
}

static void conclude(struct gt_scan *scan, bool was_still)
{
    const enum gt_reach silence = meaning_of_silence(scan, was_still);
    GT_FOR(target, &scan->targets) {
        if (!target->reach)
            reach_through_container(scan, target);
    }
    GT_FOR(target, &scan->targets) {
        target->reach = target->reach ? target->reach : silence;
        /* The elements of an array are one holder. */
        const struct gt_root *const root = GT_FIND_IN(&scan->roots, target->origin);
        if (root && root->name)
            target->origin = root->bounds.low;
    }
}

static int by_result(const void *left, const void *right)
{
    const struct gt_target *const a = left, *const b = right;
    if (a->origin != b->origin)
        return a->origin < b->origin ? -1 : 1;
    return a->reach != b->reach ? a->reach - b->reach : a->kind - b->kind;
}

static void put_results(struct gt_scan *scan)
{
    qsort(scan->targets.items, scan->targets.count, sizeof *scan->targets.items, by_result);
    uint64_t addresses[BATCH_ADDRESSES];
    size_t count = 0;
    const struct gt_target *const last = scan->targets.items + scan->targets.count - 1;
    GT_FOR(target, &scan->targets) {
        if (!target->is_unreported)
            addresses[count++] = target->bounds.low;
        if (!count || (count < BATCH_ADDRESSES && target < last && !by_result(target, target + 1)))
            continue;
        char root[GT_MAX_PATH_BYTES + 1];
        gt_scan_name_origin(scan, target->origin, root, sizeof root);
        gt_census_put_reach(root, target->reach, target->kind, addresses, count);
        count = 0;
    }
}

static bool has_anything_to_find(const struct gt_scan *scan)
{
    GT_FOR(target, &scan->targets) {
        if (!target->is_unreported)
            return true;
    }
    return false;
}

void gt_scan_take_census(struct gt_scan *scan, const struct gt_model *model)
{
    gt_census_begin(GT_ON_C_EXIT);
    gt_scan_list_targets(scan, model);
    if (has_anything_to_find(scan) && gt_scan_open_memory(scan)) {
        conclude(scan, search(scan));
        put_results(scan);
        close(scan->memory_fd);
    }
    gt_census_end(scan->is_cut_short);
}
