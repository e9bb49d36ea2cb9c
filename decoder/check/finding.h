/* finding: one thing that a check found, such as a leak at one call stack, and how it was judged.
 */
#pragma once

#include "decoder/analysis/reachability.h"
#include "decoder/symbols/stack.h"

enum gt_finding_type {
    /* --fail-on chooses among the first five, and lists them in this order. */
    GT_LEAK,
    GT_BAD_FREE,
    GT_GROWTH,
    GT_OUT_OF_MEMORY,
    GT_DEVICE_FAULT,
    GT_CUDA_STARTED,
    GT_BUDGET,
    GT_HELD, /* still allocated in a process that did not reach its exit, and so not a leak */
    GT_FINDING_TYPES
};

/* Bits that say what keeps a block of the virtual memory API alive. */
enum { GT_BY_HANDLE = 1, GT_BY_MAPPING = 2 };

struct gt_rule;
struct gt_exhaustion;

/* One process's part in a finding. */
struct gt_share {
    size_t process; /* an index into the report's processes */
    struct gt_amount amount;
};

typedef GT_LIST(struct gt_finding *) gt_findings;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields are grouped by their use */
struct gt_finding {
    enum gt_finding_type type;
    enum gt_kind kind;
    int device; /* GT_NO_DEVICE if there is none, or more than one */
    struct gt_amount amount;
    const struct gt_stack *stack;
    const char *api;
    bool is_from_rmm; /* the kind is GT_TENSOR, and the tensors are blocks of RMM's pool */
    GT_LIST(struct gt_share) shares;

    /* Findings that would print the same are merged into one, which lists the originals here. */
    gt_findings parts;

    /*
     * A line that both leaks and grows gives two findings, but people are shown only one. The leak
     * then points to the growth, and the growth is marked as told elsewhere.
     */
    const struct gt_finding *growth;
    bool is_told_elsewhere;

    /* What referred to the memory, if the recorder looked. */
    struct gt_retention retention;
    struct gt_standing standing; /* of the search at the exit of a C or C++ program */

    /* How it was judged. */
    bool fails;
    bool is_certain;    /* events that are missing from the trace could not explain it */
    const char *excuse; /* why it does not fail, such as "in the baseline"; or NULL */
    const struct gt_rule *suppressor;

    /* For a leak, and for held memory. */
    uint64_t address;        /* of one of its blocks; for a bad free, the rejected address */
    bool was_swept;          /* never freed, but released when its context or pool ended */
    bool is_unhooked;        /* only CUPTI saw the call, so its stack begins in CUPTI's callback */
    bool is_repeated;        /* one thread left several equal blocks from this line on one device */
    bool is_left_by_threads; /* several threads each left such a block, and have ended */
    unsigned held_by;        /* GT_BY_HANDLE and GT_BY_MAPPING */
    bool has_segments;       /* the blocks are a pool's, and the trace shows the tensors in them */
    uint64_t freed_later_blocks; /* blocks that outlived their range, but were freed afterwards */

    /* For a bad free. A device fault has a result too. */
    uint32_t result; /* CUDA's error code */
    enum gt_block_state earlier_state;
    const struct gt_stack *allocated_at, *freed_at; /* NULL if unknown */

    /* For growth. */
    double per_second;         /* in bytes, or in objects if they have no size */
    double seconds_until_full; /* negative if it does not apply */
    bool has_filled_device;
    bool is_of_unknown_room; /* it fills a device, but the trace lacks that device's size */

    /* For running out of memory: the failure of the first process that failed at this stack. */
    struct gt_exhaustion *exhaustion;

    /* For a device fault: the last kernel that was launched before it, or NULL. */
    const char *kernel;

    /* For an exceeded budget. */
    const char *budget; /* the option that set it, such as "--max-peak" */
    uint64_t limit_bytes;
};

/* For running out of memory, this covers all that was held then. */
const struct gt_retention *gt_finding_retention(const struct gt_finding *finding);

/* The type's name in reports, such as "bad_free". */
const char *gt_finding_type_word(enum gt_finding_type type);
