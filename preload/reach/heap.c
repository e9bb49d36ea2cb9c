/*
 * Divides the readable memory into nodes. The chunks of glibc's malloc are found by walking its
 * heaps, as a debugger would. A heap whose sizes do not add up is left as one region of unknown
 * memory, so a layout that we do not know gives doubts and not wrong answers.
 */
#include <gnu/libc-version.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "preload/reach/scan.h"

/* A chunk starts with two words: the last word of the chunk before it, and its size and flags. */
#define HEADER_BYTES (2 * GT_WORD_BYTES)
enum { PREVIOUS_IN_USE = 1, IS_MMAPPED = 2, FLAGS = 7 };

/* An arena other than the main one has aligned heaps. Its state follows its first heap's header. */
#define HEAP_ALIGNMENT (64UL << 20)
enum { HEAP_ARENA, HEAP_PREVIOUS, HEAP_SIZE, HEAP_WRITABLE_SIZE };
#define MAX_HEAP_HEADER_BYTES 64
#define MAX_ARENA_BYTES 4096
#define MAX_ARENAS 4096

/* An arena has a word for each fast bin, and then the address of its top chunk. */
#define FAST_BINS 10
#define FIRST_BIN_OFFSET 16

#define RESIDENCY_PAGES 4096

struct walk {
    struct gt_scan *scan;
    uintptr_t page_bytes, program_break;
    uintptr_t cache_key; /* the second word of each chunk in a thread's cache of free chunks */
    uintptr_t main_top;
    GT_FIXED(uintptr_t, MAX_ARENAS) arenas;
    struct gt_bounds known_pages;
    unsigned char residency[RESIDENCY_PAGES];
};

static uintptr_t word_at(struct gt_scan *scan, uintptr_t address, size_t index)
{
    return gt_scan_word(scan, address + index * GT_WORD_BYTES);
}

static void add_node(struct gt_scan *scan, uintptr_t low, uintptr_t high, enum gt_node_kind kind)
{
    if (low < high)
        GT_APPEND(scan, &scan->nodes, ((struct gt_node){ { low, high }, .kind = kind }));
}

/* Adds the chunks that are in use. Returns the last chunk, or 0 if they do not end at `end`. */
static uintptr_t walk_chunks(struct walk *walk, uintptr_t at, uintptr_t end)
{
    struct gt_scan *const scan = walk->scan;
    const size_t count = scan->nodes.count;
    for (uintptr_t head = word_at(scan, at, 1); !scan->is_cut_short;) {
        const uintptr_t size_bytes = head & ~(uintptr_t)FLAGS;
        /* A heap that is full ends with a header of no size, and any other with the top chunk. */
        if (size_bytes == end - at || (head == PREVIOUS_IN_USE && end - at == HEADER_BYTES) ||
            (!head && end - at == HEADER_BYTES && scan->nodes.count > count))
            return at;
        if (!size_bytes || size_bytes % HEADER_BYTES || size_bytes > end - at || head & IS_MMAPPED)
            break;
        const bool is_cached = walk->cache_key && word_at(scan, at, 3) == walk->cache_key;
        head = word_at(scan, at + size_bytes, 1);
        /* A cached chunk is listed too: when its thread ends it joins a fast bin, key and all. */
        if (head & PREVIOUS_IN_USE && size_bytes > HEADER_BYTES)
            GT_APPEND(scan, &scan->nodes,
                      ((struct gt_node){ { at + HEADER_BYTES, at + size_bytes + GT_WORD_BYTES },
                                         .kind = GT_NODE_CHUNK,
                                         .is_freed = is_cached }));
        at += size_bytes;
    }
    scan->nodes.count = count;
    return 0;
}

/* These three return the end of what they recognised at `at`, or 0. */
static uintptr_t walk_main_heap(struct walk *walk, uintptr_t at)
{
    walk->main_top = walk_chunks(walk, at, walk->program_break & ~(HEADER_BYTES - 1));
    walk->scan->has_torn_heap |= !walk->main_top;
    return walk->main_top ? (walk->program_break + walk->page_bytes - 1) & -walk->page_bytes : 0;
}

static uintptr_t walk_arena_heap(struct walk *walk, uintptr_t at, uintptr_t high)
{
    struct gt_scan *const scan = walk->scan;
    const uintptr_t arena = word_at(scan, at, HEAP_ARENA), header_bytes = arena % HEAP_ALIGNMENT;
    const uintptr_t size_bytes = word_at(scan, at, HEAP_SIZE);
    const uintptr_t writable_bytes = word_at(scan, at, HEAP_WRITABLE_SIZE);
    if (!header_bytes || header_bytes > MAX_HEAP_HEADER_BYTES || header_bytes % HEADER_BYTES ||
        !size_bytes || size_bytes > writable_bytes || writable_bytes > high - at ||
        (size_bytes | writable_bytes) % walk->page_bytes)
        return 0;
    /* The size of an arena's state varies with the version, and none of its words is a size. */
    const bool is_first = arena == at + header_bytes;
    for (uintptr_t skipped = is_first ? FIRST_BIN_OFFSET : 0;
         skipped <= (is_first ? MAX_ARENA_BYTES : 0) && header_bytes + skipped < size_bytes;
         skipped += HEADER_BYTES) {
        if (!walk_chunks(walk, at + header_bytes + skipped, at + size_bytes))
            continue;
        if (is_first)
            GT_APPEND(scan, &walk->arenas, arena);
        return at + writable_bytes;
    }
    scan->has_torn_heap = true;
    return 0;
}

static uintptr_t walk_mmapped_chunk(struct walk *walk, uintptr_t at, uintptr_t high)
{
    uintptr_t header[2];
    if (pread(walk->scan->memory_fd, header, sizeof header, (off_t)at) != sizeof header)
        return 0;
    const uintptr_t size_bytes = header[1] ^ IS_MMAPPED;
    if (header[0] || !size_bytes || size_bytes % walk->page_bytes || size_bytes > high - at)
        return 0;
    add_node(walk->scan, at + HEADER_BYTES, at + size_bytes, GT_NODE_CHUNK);
    return at + size_bytes;
}

/* A page that was never written has no header, and to read it would map it. */
static bool is_resident(struct walk *walk, uintptr_t at, uintptr_t high)
{
    struct gt_bounds *const known = &walk->known_pages;
    if (at < known->low || at >= known->high) {
        const uintptr_t max_bytes = RESIDENCY_PAGES * walk->page_bytes;
        *known = (struct gt_bounds){ at, high - at < max_bytes ? high : at + max_bytes };
        if (!gt_scan_has_time(walk->scan) || mincore((void *)at, known->high - at, walk->residency))
            memset(walk->residency, 0, sizeof walk->residency);
    }
    return walk->residency[(at - known->low) / walk->page_bytes] & 1;
}

static void divide_anonymous(struct walk *walk, uintptr_t low, uintptr_t high)
{
    struct gt_scan *const scan = walk->scan;
    uintptr_t region = low;
    for (uintptr_t at = (low + walk->page_bytes - 1) & -walk->page_bytes;
         at < high && !scan->is_cut_short;) {
        const bool is_main = at == low && walk->program_break > low && walk->program_break <= high;
        uintptr_t end = 0;
        if (is_main || at % HEAP_ALIGNMENT == 0 || is_resident(walk, at, high)) {
            const size_t count = scan->nodes.count;
            add_node(scan, region, at, GT_NODE_REGION);
            end = is_main                    ? walk_main_heap(walk, at)
                  : at % HEAP_ALIGNMENT == 0 ? walk_arena_heap(walk, at, high)
                                             : 0;
            end = end ? end : walk_mmapped_chunk(walk, at, high);
            if (!end)
                scan->nodes.count = count;
        }
        region = end ? end : region;
        at = end ? end : at + walk->page_bytes;
    }
    add_node(scan, region, high, GT_NODE_REGION);
}

static void divide(struct walk *walk, const struct gt_mapping *mapping, uintptr_t low,
                   uintptr_t high)
{
    /* While main runs, its stack is marked only if a thread is on it, and not in a fiber. */
    const bool is_dead = mapping->is_main_stack && !walk->scan->exit.stack_pointer;
    if (mapping->is_anonymous)
        divide_anonymous(walk, low, high);
    else
        add_node(walk->scan, low, high, is_dead ? GT_NODE_STACK : GT_NODE_REGION);
}

/* Images have roots in place of nodes. Of CUDA's memory, only what is pinned may be read. */
static void list_holes(struct gt_scan *scan)
{
    scan->holes.count = 0;
    GT_APPEND(scan, &scan->holes, ((struct gt_bounds){ (uintptr_t)scan, (uintptr_t)(scan + 1) }));
    GT_FOR(image, &scan->images)
        GT_APPEND(scan, &scan->holes, image->bounds);
    GT_FOR(target, &scan->targets) {
        if (target->layer == GT_BLOCKS && !target->is_swept && target->kind != GT_REGISTERED)
            GT_APPEND(scan, &scan->holes, target->bounds);
    }
    GT_SORT_BY_ADDRESS(&scan->holes);
}

static void divide_around_holes(struct walk *walk)
{
    struct gt_scan *const scan = walk->scan;
    const struct gt_bounds *hole = scan->holes.items, *const end = hole + scan->holes.count;
    uintptr_t at = 0;
    GT_FOR(mapping, &scan->mappings) {
        const uintptr_t high = mapping->bounds.high;
        at = at > mapping->bounds.low ? at : mapping->bounds.low;
        for (; hole < end && hole->low < high; hole++) {
            divide(walk, mapping, at, hole->low);
            const struct gt_target *const target = gt_scan_target_at(scan, GT_BLOCKS, hole->low);
            if (target && target->kind == GT_PINNED && hole->low >= at && hole->high <= high)
                add_node(scan, hole->low, hole->high, GT_NODE_PINNED);
            at = at > hole->high ? at : hole->high;
        }
        divide(walk, mapping, at, high);
    }
}

/* Chunks in fast bins are free but look used. Each link is masked with its own address. */
static void free_fast_bins(struct gt_scan *scan, uintptr_t first_bin)
{
    for (size_t bin = 0; bin < FAST_BINS; bin++) {
        for (uintptr_t chunk = word_at(scan, first_bin, bin); chunk;) {
            const uintptr_t data = chunk + HEADER_BYTES;
            struct gt_node *const node = GT_FIND_IN(&scan->nodes, data);
            if (!node || node->is_in_fast_bin || node->bounds.low != data ||
                node->bounds.high - chunk != (bin + 2) * HEADER_BYTES + GT_WORD_BYTES)
                break;
            node->is_freed = node->is_in_fast_bin = true;
            chunk = gt_scan_word(scan, data) ^ data >> 12;
        }
    }
}

/* The main arena has no symbol, so it is found by its pointer to the top chunk. */
static bool free_main_fast_bins(struct gt_scan *scan, uintptr_t top)
{
    GT_FOR(root, &scan->roots) {
        for (uintptr_t at = root->bounds.low & -GT_WORD_BYTES;
             root->side == GT_SIDE_LIBC && at < root->bounds.high; at += GT_WORD_BYTES) {
            if (gt_scan_word(scan, at) == top) {
                free_fast_bins(scan, at - FAST_BINS * GT_WORD_BYTES);
                return true;
            }
        }
    }
    return false;
}

/* From glibc 2.34 the key is one random number for all threads. Returns 0 if there is no cache. */
static uintptr_t learn_cache_key(const struct gt_scan *scan)
{
    volatile uintptr_t *const chunk = malloc(HEADER_BYTES);
    if (!chunk)
        return 0;
    chunk[1] = 0;
    const volatile uintptr_t address = (uintptr_t)&chunk[1];
    free((void *)chunk);
    uintptr_t key = 0;
    if (pread(scan->memory_fd, &key, sizeof key, (off_t)address) != sizeof key)
        return 0;
    return GT_FIND_IN(&scan->mappings, key) ? 0 : key;
}

void gt_scan_list_nodes(struct gt_scan *scan)
{
    scan->nodes.count = 0;
    if (scan->has_other_malloc)
        return;
    list_holes(scan);
    scan->knows_freed_chunks = strverscmp(gnu_get_libc_version(), "2.34") >= 0;
    struct walk walk = { .scan = scan,
                         .page_bytes = (uintptr_t)getpagesize(),
                         .program_break = (uintptr_t)sbrk(0),
                         .cache_key = scan->knows_freed_chunks ? learn_cache_key(scan) : 0 };
    divide_around_holes(&walk);
    if (!scan->knows_freed_chunks)
        return;
    GT_FOR(arena, &walk.arenas)
        free_fast_bins(scan, *arena + FIRST_BIN_OFFSET);
    scan->knows_freed_chunks = !walk.main_top || free_main_fast_bins(scan, walk.main_top);
}

/* The first two cases are Valgrind's heuristics "newarray" and "multipleinheritance". */
bool gt_scan_points_at_object(struct gt_scan *scan, const struct gt_node *chunk, uintptr_t address)
{
    const uintptr_t offset = address - chunk->bounds.low;
    if (chunk->kind != GT_NODE_CHUNK || offset % GT_WORD_BYTES)
        return false;
    const uintptr_t before = gt_scan_word(scan, address - GT_WORD_BYTES);
    if (offset == GT_WORD_BYTES && before && before <= chunk->bounds.high - address)
        return true;
    if (gt_scan_is_in_image(scan, gt_scan_word(scan, chunk->bounds.low)) &&
        gt_scan_is_in_image(scan, gt_scan_word(scan, address)))
        return true;
    /* memalign writes a second header in a chunk that has a mapping of its own. */
    return offset >= HEADER_BYTES && gt_scan_word(scan, address - HEADER_BYTES) == offset &&
           before == ((chunk->bounds.high - address + HEADER_BYTES) | IS_MMAPPED);
}
