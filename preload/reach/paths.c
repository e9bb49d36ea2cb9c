/*
 * Follows pointers from the roots, in three passes.
 *
 * 1. From CUDA's data. This finds no block. It only marks the nodes that may be CUDA's own.
 * 2. From the program's variables, through nodes that are surely the program's. What this finds is
 *    still reachable.
 * 3. From all that might be the program's: stacks, and whatever the second pass would not enter.
 *    What this finds is in doubt, and what no pass finds is lost.
 */
#include "preload/reach/scan.h"

/* A waiting thread may keep a pointer in a register. A frame that has ended often has a copy. */
#define DEAD_STACK_BYTES 16384
#define RED_ZONE_BYTES 128

struct path {
    uint8_t reach; /* 0 for one of CUDA's */
    uintptr_t origin;
    bool is_at_root;    /* so each word is its own origin */
    bool leads_to_core; /* for one of CUDA's */
    bool is_stale;      /* it is among the leavings of CUDA's calls */
};

struct pass {
    struct gt_scan *scan;
    struct gt_bounds span; /* of all the targets and nodes */
    size_t unsure_count, unfound_count;
};

static uint32_t index_of(const struct gt_scan *scan, const struct gt_node *node)
{
    return (uint32_t)(node - scan->nodes.items);
}

static void mark_shared(struct gt_scan *scan, struct gt_node *node)
{
    if (!node->is_shared)
        GT_APPEND(scan, &scan->queue, index_of(scan, node));
    node->is_shared = true;
}

static void follow_cudas(struct gt_scan *scan, uintptr_t word, const struct path *path)
{
    struct gt_node *const node = GT_FIND_IN(&scan->nodes, word);
    if (!node || node->is_freed || node->has_thread || node->kind == GT_NODE_STACK ||
        node->kind == GT_NODE_PINNED)
        return;
    /* malloc's old links to the next chunk's header point at the last word of this one. */
    if (node->kind == GT_NODE_CHUNK && word == node->bounds.high - GT_WORD_BYTES)
        return;
    node->is_core |= path->leads_to_core && word == node->bounds.low;
    mark_shared(scan, node);
}

static void reach_target(struct pass *pass, struct gt_target *target, uintptr_t word,
                         const struct path *path)
{
    uint8_t reach = path->reach;
    if (reach == GT_REACHABLE && word != target->bounds.low)
        reach = GT_DOUBT_INTERIOR;
    else if (reach == GT_REACHABLE && target->starts_segment && !path->is_at_root)
        reach = GT_DOUBT_POOL;
    if (target->is_unreported || target->reach == GT_REACHABLE ||
        (target->reach && reach != GT_REACHABLE))
        return;
    pass->unfound_count -= !target->reach;
    pass->unsure_count -= reach == GT_REACHABLE;
    target->reach = reach;
    target->origin = path->origin;
}

/* Returns how sure the path is once it has entered the node, or 0 if it does not enter. */
static uint8_t reach_within(struct gt_scan *scan, const struct gt_node *node, uintptr_t word,
                            const struct path *path)
{
    const bool is_sure = path->reach == GT_REACHABLE;
    if (node->is_freed || node->is_handle || node->kind == GT_NODE_STACK)
        return 0;
    if (node->kind == GT_NODE_REGION)
        return path->is_stale ? 0 : is_sure ? GT_DOUBT_MAPPING : path->reach;
    const bool is_at_start = word == node->bounds.low || gt_scan_points_at_object(scan, node, word);
    /* CUDA's tables have every address, so a path that wanders into them would find them all. */
    if (node->is_shared && (!is_at_start || path->is_stale || (node->is_core && !is_sure)))
        return 0;
    if (!is_sure)
        return path->reach;
    return node->is_shared             ? GT_DOUBT_SHARED
           : !is_at_start              ? GT_DOUBT_INTERIOR
           : !scan->knows_freed_chunks ? GT_DOUBT_ALLOCATOR
                                       : GT_REACHABLE;
}

static void follow_programs(struct pass *pass, uintptr_t word, const struct path *path)
{
    struct gt_scan *const scan = pass->scan;
    for (enum gt_layer layer = 0; layer < GT_LAYERS; layer++) {
        struct gt_target *const target = gt_scan_target_at(scan, layer, word);
        if (target)
            reach_target(pass, target, word, path);
        if (target && layer == GT_HANDLES && !target->is_swept)
            return;
    }
    struct gt_node *const node = GT_FIND_IN(&scan->nodes, word);
    if (!node || node->reach == GT_REACHABLE || (node->reach && path->reach != GT_REACHABLE))
        return;
    const uint8_t reach = reach_within(scan, node, word, path);
    if (reach == GT_REACHABLE)
        GT_APPEND(scan, &scan->queue, index_of(scan, node));
    else if (reach && !node->reach)
        GT_APPEND(scan, &scan->doubtful_queue, index_of(scan, node));
    else
        return;
    node->reach = reach;
    node->origin = path->origin;
}

static void follow_words(struct pass *pass, struct gt_bounds bounds, struct path path)
{
    struct gt_scan *const scan = pass->scan;
    bounds.low = (bounds.low + GT_WORD_BYTES - 1) & -GT_WORD_BYTES;
    bounds.high &= -GT_WORD_BYTES;
    for (size_t count; bounds.low < bounds.high && !scan->is_cut_short;
         bounds.low += count * GT_WORD_BYTES) {
        const uintptr_t *const words = gt_scan_words(scan, bounds, &count);
        scan->has_unread_memory |= !words && path.reach;
        /* Following a word may read other memory, which can push these out of the cache. */
        scan->candidates.count = 0;
        for (size_t i = 0; words && i < count; i++) {
            if (words[i] - pass->span.low < pass->span.high - pass->span.low)
                GT_APPEND(scan, &scan->candidates,
                          ((struct gt_candidate){ words[i], bounds.low + i * GT_WORD_BYTES }));
        }
        GT_FOR(candidate, &scan->candidates) {
            if (path.is_at_root)
                path.origin = candidate->address;
            if (path.reach)
                follow_programs(pass, candidate->word, &path);
            else
                follow_cudas(scan, candidate->word, &path);
        }
    }
}

static void follow_roots(struct pass *pass, enum gt_side side, struct path path)
{
    path.is_at_root = true;
    GT_FOR(root, &pass->scan->roots) {
        if (root->side == side)
            follow_words(pass, root->bounds, path);
    }
}

static void mark_what_cuda_reaches(struct pass *pass)
{
    struct gt_scan *const scan = pass->scan;
    scan->queue.count = 0;
    GT_FOR(target, &scan->targets) {
        struct gt_node *const node = target->layer == GT_HANDLES && !target->is_swept
                                         ? GT_FIND_IN(&scan->nodes, target->bounds.low)
                                         : NULL;
        if (!node || node->kind != GT_NODE_CHUNK || node->is_freed)
            continue;
        node->is_handle = true;
        mark_shared(scan, node);
        if (target->kind == GT_CONTEXT)
            follow_words(pass, node->bounds, (struct path){ .leads_to_core = true });
    }
    follow_roots(pass, GT_SIDE_CUDA, (struct path){ .leads_to_core = true });
    GT_FOR(index, &scan->queue)
        follow_words(pass, scan->nodes.items[*index].bounds, (struct path){ 0 });
}

static void follow_node(struct pass *pass, const struct gt_node *node)
{
    follow_words(pass, node->bounds, (struct path){ .reach = node->reach, .origin = node->origin });
}

static void follow_sure_paths(struct pass *pass)
{
    struct gt_scan *const scan = pass->scan;
    GT_FOR(index, &scan->queue) {
        if (pass->unsure_count)
            follow_node(pass, &scan->nodes.items[*index]);
    }
}

/*
 * A thread that runs on a stack from malloc is in a fiber or a signal handler, and we do not know
 * where its own stack ends.
 */
static void mark_stacks(struct gt_scan *scan)
{
    GT_FOR(stack, &scan->stacks) {
        struct gt_node *const node = GT_FIND_IN(&scan->nodes, stack->pointer);
        if (node && node->kind == GT_NODE_REGION && stack->is_exiting)
            scan->has_unknown_stack |= node != GT_FIND_IN(&scan->nodes, scan->exit.thread);
        if (node && (node->kind == GT_NODE_REGION || node->kind == GT_NODE_STACK))
            node->kind = GT_NODE_STACK;
        else
            scan->has_unknown_stack = true;
    }
    struct gt_node *const node = GT_FIND_IN(&scan->nodes, scan->exit.main_thread);
    if (node)
        node->has_thread = true;
}

static void follow_stacks(struct pass *pass)
{
    struct gt_scan *const scan = pass->scan;
    const struct path live = { .reach = GT_DOUBT_STACK };
    GT_FOR(stack, &scan->stacks) {
        const struct gt_node *const node = GT_FIND_IN(&scan->nodes, stack->pointer);
        if (!node)
            continue;
        const uintptr_t low = stack->pointer - (stack->is_exiting ? 0 : RED_ZONE_BYTES);
        follow_words(pass, (struct gt_bounds){ low, node->bounds.high }, live);
        if (stack->is_exiting)
            continue;
        const uintptr_t dead = low - DEAD_STACK_BYTES;
        follow_words(pass,
                     (struct gt_bounds){ dead > node->bounds.low ? dead : node->bounds.low, low },
                     (struct path){ .reach = GT_DOUBT_STACK, .is_stale = true });
    }
    for (size_t key = 0; key < PTHREAD_KEYS_MAX; key++)
        follow_programs(pass, scan->exit.key_values[key], &live);
    /* The main thread's variables are not at the top of its stack, as those of others are. */
    if (scan->exit.thread != scan->exit.main_thread)
        follow_programs(pass, scan->exit.main_thread, &live);
}

static void follow_doubtful_paths(struct pass *pass)
{
    struct gt_scan *const scan = pass->scan;
    follow_roots(pass, GT_SIDE_UNKNOWN, (struct path){ .reach = GT_DOUBT_STRIPPED });
    follow_stacks(pass);
    GT_FOR(index, &scan->doubtful_queue) {
        if (pass->unfound_count && scan->nodes.items[*index].reach != GT_REACHABLE)
            follow_node(pass, &scan->nodes.items[*index]);
    }
}

static void widen(struct gt_bounds *span, struct gt_bounds bounds)
{
    span->low = bounds.low < span->low ? bounds.low : span->low;
    span->high = bounds.high > span->high ? bounds.high : span->high;
}

void gt_scan_follow_paths(struct gt_scan *scan)
{
    struct pass pass = { .scan = scan, .span.low = UINTPTR_MAX };
    GT_FOR(target, &scan->targets) {
        target->reach = 0;
        target->origin = 0;
        pass.unfound_count += !target->is_unreported;
        widen(&pass.span, target->bounds);
    }
    pass.unsure_count = pass.unfound_count;
    GT_FOR(node, &scan->nodes)
        widen(&pass.span, node->bounds);
    mark_stacks(scan);
    mark_what_cuda_reaches(&pass);

    scan->queue.count = scan->doubtful_queue.count = 0;
    follow_roots(&pass, GT_SIDE_PROGRAM, (struct path){ .reach = GT_REACHABLE });
    follow_sure_paths(&pass);
    if (pass.unfound_count)
        follow_doubtful_paths(&pass);
}
