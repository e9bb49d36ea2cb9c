/*
 * scan: what the parts of the search for pointers share. docs/internals/design.md explains it.
 *
 * A "target" is an address that is looked for. A "root" is a variable at which paths start, and a
 * "node" is a piece of memory that a path can pass through, such as a chunk from malloc.
 *
 * All of it lives in one mapping of a fixed size, of which only the used pages cost memory. The
 * search therefore never changes the heap that it reads, and never finds its own copies.
 */
#pragma once

#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#include "trace/format/event.h"

struct gt_model;

#define GT_FIXED(type, capacity) \
    struct { \
        size_t count; \
        type items[capacity]; \
    }

/* Returns the new item, or NULL if there is no room, which cuts the search short. */
#define GT_APPEND(scan, array, ...) \
    ((array)->count < sizeof(array)->items / sizeof *(array)->items \
         ? ((array)->items[(array)->count] = __VA_ARGS__, &(array)->items[(array)->count++]) \
         : ((scan)->is_cut_short = true, NULL))

#define GT_FOR(item, array) \
    for (__auto_type item = (array)->items; item < (array)->items + (array)->count; item++)

#define GT_WORD_BYTES sizeof(uintptr_t)

/* Every item that has one starts with it, so that one function can search them all. */
struct gt_bounds {
    uintptr_t low, high;
};

/* Whose data a root is. */
enum gt_side {
    GT_SIDE_PROGRAM,
    GT_SIDE_CUDA,    /* the driver's, the runtime's, CUPTI's or ours */
    GT_SIDE_UNKNOWN, /* it has no symbol, in a file that has a static runtime */
    GT_SIDE_LIBC,    /* never a root, because malloc and the loader point at everything */
};

#define GT_MAX_SEGMENTS 16

/* The program, or one of its libraries. */
struct gt_image {
    struct gt_bounds bounds;
    uintptr_t bias;
    uintptr_t thread_locals; /* of the exiting thread, or 0 */
    uintptr_t jump_table;    /* it starts with three words of the loader's */
    enum gt_side side;
    GT_FIXED(ElfW(Phdr), GT_MAX_SEGMENTS) segments;
    uint64_t names_offset; /* in its file */
    char path[PATH_MAX];
};

struct gt_root {
    struct gt_bounds bounds;
    uint32_t name; /* an offset among its image's names, or 0 */
    uint16_t image;
    uint8_t side;
};

enum gt_node_kind {
    GT_NODE_CHUNK,
    GT_NODE_PINNED,
    GT_NODE_REGION, /* mapped memory of which we know nothing more */
    GT_NODE_STACK,  /* a region with a thread's stack; only its live part counts */
};

struct gt_node {
    struct gt_bounds bounds;
    uintptr_t origin; /* the address of the root's word at which its path starts, or 0 */
    uint8_t kind;
    uint8_t reach; /* an enum gt_reach, or 0 while no path of the program's leads here */
    bool is_freed, is_in_fast_bin, is_handle;
    bool is_shared;  /* a path from CUDA's data leads here */
    bool is_core;    /* CUDA's globals or a context point straight at it */
    bool has_thread; /* it holds a thread's own variables, so CUDA's paths stop before it */
};

/* Targets of one layer do not overlap. */
enum gt_layer { GT_BLOCKS, GT_POOL_BLOCKS, GT_HANDLES, GT_LAYERS };

struct gt_target {
    struct gt_bounds bounds;
    uintptr_t origin;
    uint8_t kind, layer, reach;
    bool is_swept, is_mapping, starts_segment;
    bool is_unread;     /* the host can keep pointers in it, but we must not read it */
    bool is_unreported; /* a handle that only ends paths, such as that of a default pool */
};

struct gt_mapping {
    struct gt_bounds bounds;
    bool is_anonymous, is_main_stack;
};

struct gt_live_stack {
    uintptr_t pointer;
    bool is_exiting;
};

/* A word that may be a pointer, and where it was found. */
struct gt_candidate {
    uintptr_t word, address;
};

#define GT_LINE_BYTES 4096
#define GT_CACHE_LINES 4096
#define GT_BULK_BYTES 65536
#define GT_MAX_NODES (1U << 23)
#define GT_MAX_TARGETS (1U << 20)
#define GT_MAX_IMAGES 2048

struct gt_scan {
    struct {
        uint32_t tid;
        uintptr_t thread, main_thread; /* as pthread_self gives them */
        uintptr_t stack_pointer;       /* 0 if main has returned */
        bool is_late;
        uintptr_t key_values[PTHREAD_KEYS_MAX];
    } exit;
    uint64_t deadline_ns;
    int memory_fd;
    bool has_python, has_other_malloc;
    bool knows_freed_chunks; /* otherwise some chunks that seem to be in use may be free */
    bool has_torn_heap;
    bool has_unknown_stack, has_unread_memory;
    bool is_cut_short;

    GT_FIXED(struct gt_image, GT_MAX_IMAGES) images;
    GT_FIXED(struct gt_root, 1U << 20) roots;
    GT_FIXED(struct gt_target, GT_MAX_TARGETS) targets; /* by layer, and then by address */
    size_t layer_starts[GT_LAYERS + 1];
    GT_FIXED(struct gt_mapping, 1U << 16) mappings; /* only those that may be read */
    GT_FIXED(struct gt_bounds, GT_MAX_TARGETS + GT_MAX_IMAGES + 1) holes; /* these have no nodes */
    GT_FIXED(struct gt_node, GT_MAX_NODES) nodes;
    GT_FIXED(struct gt_live_stack, 1U << 14) stacks;
    GT_FIXED(uint32_t, GT_MAX_NODES) queue, doubtful_queue;
    GT_FIXED(struct gt_candidate, GT_BULK_BYTES / GT_WORD_BYTES) candidates;

    uintptr_t cached_lines[GT_CACHE_LINES];
    uintptr_t cache[GT_CACHE_LINES][GT_LINE_BYTES / GT_WORD_BYTES];
    uintptr_t bulk[GT_BULK_BYTES / GT_WORD_BYTES];
};

/* Returns the item that holds the address, or NULL. The items must be in order and disjoint. */
static inline void *gt_bounds_find(const void *items, size_t count, size_t item_bytes,
                                   uintptr_t address)
{
    const char *at = items;
    if (!count || address < ((const struct gt_bounds *)at)->low ||
        address >= ((const struct gt_bounds *)(at + (count - 1) * item_bytes))->high)
        return NULL;
    for (size_t half; (half = count / 2); count -= half) {
        if (((const struct gt_bounds *)(at + half * item_bytes))->low <= address)
            at += half * item_bytes;
    }
    return address < ((const struct gt_bounds *)at)->high ? (void *)at : NULL;
}

#define GT_FIND_IN(array, address) \
    ((__typeof__(&*(array)->items))gt_bounds_find((array)->items, (array)->count, \
                                                  sizeof *(array)->items, address))

static inline int gt_bounds_compare(const void *left, const void *right)
{
    const struct gt_bounds *const a = left, *const b = right;
    return (a->low > b->low) - (a->low < b->low);
}

#define GT_SORT_BY_ADDRESS(array) \
    qsort((array)->items, (array)->count, sizeof *(array)->items, gt_bounds_compare)

/* memory.c: the kernel does the reading, so a bad address is an error and not a fault. */
bool gt_scan_open_memory(struct gt_scan *scan);
void gt_scan_read_mappings(struct gt_scan *scan); /* it also empties the cache */
bool gt_scan_has_time(struct gt_scan *scan);

/* Returns the aligned word at an address, or 0 if it cannot be read. */
uintptr_t gt_scan_word(struct gt_scan *scan, uintptr_t address);

/* Returns the first words of these aligned bounds, or NULL. They last until the next read. */
const uintptr_t *gt_scan_words(struct gt_scan *scan, struct gt_bounds bounds, size_t *count);

/* images.c: the exiting thread calls the first, and it calls no malloc. */
void gt_scan_list_images(struct gt_scan *scan);
bool gt_scan_is_in_image(const struct gt_scan *scan, uintptr_t address);

/* roots.c */
void gt_scan_list_roots(struct gt_scan *scan);
void gt_scan_name_origin(struct gt_scan *scan, uintptr_t origin, char *name, size_t size_bytes);

/* targets.c */
void gt_scan_list_targets(struct gt_scan *scan, const struct gt_model *model);

static inline struct gt_target *gt_scan_target_at(struct gt_scan *scan, enum gt_layer layer,
                                                  uintptr_t address)
{
    const size_t *const starts = &scan->layer_starts[layer];
    return gt_bounds_find(&scan->targets.items[starts[0]], starts[1] - starts[0],
                          sizeof(struct gt_target), address);
}

/* heap.c: this divides the mappings into nodes. */
void gt_scan_list_nodes(struct gt_scan *scan);

/* Whether a pointer into a chunk is one that C++ or memalign would hand out for the whole of it. */
bool gt_scan_points_at_object(struct gt_scan *scan, const struct gt_node *chunk, uintptr_t address);

/*
 * threads.c: lists the stacks of the program's threads. Returns a number that changes when any of
 * them runs, or 0 if one is running now.
 */
uint64_t gt_scan_list_stacks(struct gt_scan *scan);

/* paths.c: sets the reach of each target that some path leads to. */
void gt_scan_follow_paths(struct gt_scan *scan);

/* search.c */
void gt_scan_take_census(struct gt_scan *scan, const struct gt_model *model);
