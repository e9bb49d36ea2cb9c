/*
 * model: what one process held, worked out from its trace one item at a time.
 *
 * Every verb reads this model, so each rule about CUDA's memory is written once. The model's size
 * depends on the number of live blocks and call sites, and not on the length of the trace. Any
 * sequence of items is safe to apply.
 *
 * A "block" is one allocation or one object, such as a stream. A "group" is all the blocks of one
 * kind that one call stack made on one device. A "segment" is a block that an allocator, such as
 * PyTorch's, divides into "tensors".
 */
#pragma once

#include "decoder/model/amount.h"
#include "decoder/model/catalog.h"
#include "decoder/model/census.h"
#include "decoder/model/curve.h"
#include "decoder/model/extents.h"
#include "decoder/model/origin.h"
#include "decoder/model/tier.h"

/* The driver and the runtime use the same numbers. */
#define GT_CUDA_OUT_OF_MEMORY 2
#define GT_CUDA_DEINITIALIZED 4

#define GT_MAX_PERIODS 64

/* How the run is divided into periods for the growth rule; see floors.h. */
struct gt_periods {
    uint64_t work;                       /* steps of work so far: new blocks and launches */
    uint64_t current_start, current_end; /* the steps that the latest period covers */
    unsigned shift;                      /* each period has 1 << shift steps */
    uint64_t last_ns;                    /* when the latest step was done */
    uint64_t start_ns[GT_MAX_PERIODS];
    uint64_t limit_ns, estimated_launches; /* once the trace has passed its size limit */
};

/* The sizes of the blocks that a group has made. */
struct gt_sizes {
    uint64_t first_bytes, last_bytes;
    uint32_t like_first; /* how many had the size of the first */
    bool has_shrunk;     /* one was smaller than the one before */
};

/* A group's floor from some step of work up to the next change. Before the first it is 0. */
struct gt_floor_change {
    uint64_t from_work;
    struct gt_amount floor;
};

#define GT_MAX_FLOOR_CHANGES (2UL * GT_MAX_PERIODS)

/* Private to floors.h. */
struct gt_floors {
    uint64_t closed_work, seen_work; /* the last steps that `changes` and `lowest` cover */
    struct gt_amount lowest, last;
    GT_LIST(struct gt_floor_change) changes;
};

/* The moments at which the model remembers what each group held. */
enum gt_moment { GT_AT_PEAK, GT_AT_FAILURE };

/* The ways for a tensor to end that are counted; see lifetimes.h. */
enum gt_fate { GT_BRIEF, GT_COLLECTED, GT_FATES };

/* Private to lifetimes.h. */
struct gt_lifetimes {
    struct gt_ended {
        struct gt_amount all;
        struct gt_saved at[GT_AT_FAILURE + 1];
    } ended[GT_FATES];
};

/* Blocks or objects of one kind, from one stack, on one device. */
struct gt_group {
    /* What every event touches comes first, to fill as few cache lines as possible. */
    _Alignas(64) struct gt_amount live;
    struct gt_amount total;
    uint64_t last_work; /* the step of work that made its newest block */
    uint16_t api, flags;
    int16_t device;
    uint8_t kind;                   /* GT_IMPORTED for memory that is another process's */
    bool is_on_device;              /* counts towards the bytes of a known device */
    struct gt_origins origins;      /* zeros unless its blocks are tensors */
    bool was_saved_for_backward;    /* the backward pass freed a tensor that it had not made */
    struct gt_lifetimes *lifetimes; /* NULL while there is nothing to count */

    struct gt_saved at_peak; /* read this and at_failure with gt_group_at */
    struct gt_sizes sizes;
    struct gt_floors floors;

    struct gt_saved at_failure;
    struct gt_amount swept; /* never released, but gone with their context */
    struct gt_amount at_python_end;
    uint64_t first_work;
    /*
     * If this group's blocks were mapped where sleeping segments had been, this is the group that
     * first made those segments. See sleep.c.
     */
    const struct gt_group *stands_in_for;
    uint32_t stack, first_tid;
    uint32_t index;     /* in the model's list of groups */
    uint8_t event_kind; /* as its events have it, which differs from `kind` for imported memory */
    uint8_t tier;
    bool is_unhooked;  /* its first call was seen only by CUPTI */
    bool has_segments; /* tensors have been seen in its blocks */
};

/* A group's key is the same in every replay of a trace. */
static inline uint64_t gt_group_key(uint32_t stack, uint16_t flags, int16_t device, uint8_t kind)
{
    return (uint64_t)stack << 32 | (uint32_t)flags << 16 | (uint32_t)(uint8_t)device << 8 | kind;
}

static inline uint64_t gt_key_of_group(const struct gt_group *group)
{
    return gt_group_key(group->stack, group->flags, group->device, group->kind);
}

static inline bool gt_group_is_device_tensors(const struct gt_group *group)
{
    return group->tier == GT_TENSOR_TIER && group->device >= 0;
}

/* Whether the group takes up a device's memory, by itself or within an allocator's segments. */
static inline bool gt_group_occupies_device(const struct gt_group *group)
{
    return group->is_on_device || gt_group_is_device_tensors(group);
}

/* The blocks of RMM's pool are tensors, but a program has to free them as it does CUDA's own. */
static inline bool gt_group_is_from_rmm(const struct gt_group *group)
{
    return group->kind == GT_TENSOR && group->flags & GT_FROM_RMM;
}

/* A block is "swept" if it was never released, but ended with its context, or with RMM's pool. */
enum gt_block_state { GT_UNUSED, GT_LIVE, GT_FREED, GT_SWEPT };

/* A block of memory, or an object. */
struct gt_block {
    uint64_t address, bytes;
    struct gt_group *group;
    uint64_t seq, time_ns; /* when it began */
    uint32_t context, tid;
    uint32_t references, mappings;
    uint32_t position; /* private: where the model stores it */
    uint8_t state;
    uint8_t space; /* the kind among whose addresses or handles its own is unique */
    bool dies_with_context : 1;
    bool was_swept_at_exit : 1; /* its context ended while the process was exiting */
    bool is_segment : 1;        /* an allocator has handed out tensors from it */
    bool is_asleep : 1;    /* a tensor whose memory is unmapped; it is in no total until it wakes */
    bool is_brief : 1;     /* set as a tensor ends; see lifetimes.h */
    bool is_explained : 1; /* the latest census has found what refers to it */
    void *detail; /* an executable graph's plan, an array's mappings, or a reservation's size */
};

/*
 * For an observer's on_change: returns 1 if the block now takes up memory and did not before, -1
 * for the reverse, and otherwise 0. Unlike `blocks`, this counts sleeping and waking.
 */
static inline int gt_change_in_presence(const struct gt_block *block, int blocks)
{
    if (blocks)
        return block->is_asleep ? 0 : blocks;
    return block->space != GT_TENSOR ? 0 : block->is_asleep ? -1 : 1;
}

/* What became of the contexts of one group. */
struct gt_context_history {
    uint64_t most_at_once;
    uint64_t ended_at_exit; /* how many lasted until the process began to exit */
    uint64_t lifetime_ns;   /* of those that have ended, together */
};

/* What the model remembers of a block for a while after its end, to explain a bad free. */
struct gt_remains {
    uint64_t address, bytes;
    struct gt_group *group; /* NULL for a block that a checkpoint left out */
    uint32_t end_stack;
    uint8_t state, space;
};

/* Blocks of one group, thread and size that were released only by the end of their contexts. */
struct gt_swept {
    struct gt_block block; /* a copy of the oldest */
    uint64_t count;
};

/* The releases from one stack that failed with one result. */
struct gt_bad_free {
    uint32_t stack, result;
    uint16_t api;
    uint8_t kind;
    int16_t device;
    struct gt_amount amount;
    /* The rest describes the first such call. */
    uint64_t address;
    uint32_t allocated_at, freed_at;
    uint8_t state; /* of the block that had been there */
};

/* One sample of the driver's figure for a device's used memory, and what explains it. */
struct gt_usage {
    uint64_t time_ns, used_bytes;
    uint64_t traced_bytes;       /* in live blocks */
    uint64_t cached_bytes;       /* reserved but free in CUDA's pools */
    uint64_t unattributed_bytes; /* the rest of used_bytes, such as contexts and code */
    uint64_t other_bytes;        /* used by other processes */
    bool is_per_process;         /* otherwise used_bytes is the whole device's */
};

/* Counts of what may have made the driver take memory for itself since the last sample. */
struct gt_suspects {
    uint64_t contexts, modules, graphs, first_launches;
    uint32_t first_kernel;
};

/* A rise in unattributed memory from one sample to the next. */
struct gt_jump {
    uint64_t time_ns, bytes;
    struct gt_suspects suspects;
};

/* The part of a training step that most recently allocated tensors on a device. */
struct gt_pass {
    uint64_t start_seq;
    uint32_t tid; /* of its latest tensor */
    uint8_t origin;
};

/*
 * The totals of a device's tensors. They lie within segments, which the device's own total already
 * counts, so the two must not be added.
 */
struct gt_tensors {
    uint64_t allocated_bytes, reserved_bytes;
    uint64_t peak_bytes, peak_time_ns; /* of those allocated; 0 if there never was one */
    uint64_t peak_count, peak_seq, peak_reserved_bytes;
    struct gt_pass pass;
    uint64_t backward_runs; /* unbroken runs of tensors that a backward pass made */
    bool is_in_backward_run;
    uint64_t allocated_at_python_end_bytes, reserved_at_python_end_bytes;
    struct gt_curve allocated_curve, reserved_curve;
};

/* Why a request failed, as far as the device's segments tell. */
struct gt_shortage {
    enum gt_cause {
        GT_NO_CAUSE,
        GT_IN_USE,
        GT_CACHED,
        GT_FRAGMENTED,
        GT_TOO_LARGE,
        GT_OWN_LIMIT
    } cause;
    uint64_t allocated_bytes, reserved_bytes;
    uint64_t largest_free_bytes; /* only where the request was for a tensor */
};

/* An NVTX range. Its name and domain are the ids of strings, and the default domain is 0. */
struct gt_range {
    uint64_t start_ns;
    uint64_t id; /* 0 for one that was pushed, and so nests within its thread and domain */
    uint32_t name, domain, tid;

    /* For a pushed range: how many are around it in its thread and domain, and the nearest. */
    uint32_t depth;
    const struct gt_range *enclosing;
};

/* A total of memory that belongs to no one device. */
struct gt_total {
    uint64_t live_bytes, peak_bytes, peak_time_ns;
    uint64_t peak_count; /* how often the peak has risen */
};

#define GT_MAX_JUMPS 8

struct gt_device {
    char *name, *uuid;
    uint64_t total_bytes;
    uint8_t sharing; /* an enum gt_sharing */
    bool is_used;
    bool is_busy; /* the process allocated, launched or copied there, or tried to */
    uint64_t primary_references;
    uint64_t live_bytes, managed_bytes, peak_bytes, peak_time_ns;
    uint64_t peak_count; /* how often the peak has risen */
    struct gt_curve curve;
    struct gt_tensors tensors;

    bool has_usage;
    struct gt_usage last_usage, highest_usage;
    uint64_t cached_bytes, settled_unattributed_bytes, last_large_change_seq;
    struct gt_suspects suspects;
    struct gt_jump jumps[GT_MAX_JUMPS];
};

/* The last call that failed for lack of memory. */
struct gt_failure {
    uint64_t count;    /* an allocator's attempts at one tensor count as one failure */
    uint64_t calls;    /* here each attempt counts */
    uint64_t attempts; /* failed CUDA calls in a row, which may all have been for one tensor */
    uint64_t outstanding_count; /* those that the program has not recovered from */
    uint64_t bytes_since;       /* allocated on that device after it */
    struct gt_event event;
    uint64_t seq, held_bytes;
    bool has_usage, awaits_usage;
    struct gt_usage usage;
    struct gt_shortage shortage;
};

/* The first call to return an error that sticks to its context, such as an illegal address. */
struct gt_fault {
    uint64_t calls; /* how many have returned one */
    struct gt_event event;
    uint32_t result;
    uint32_t kernel; /* the name of the last one to be launched before it */
};

struct gt_process {
    uint64_t pid, parent_pid, wall_ns;
    int64_t rank;   /* negative if it has none */
    bool is_forked; /* from a traced process, with no exec since */
    char *host, *program;
    GT_LIST(char *) command;
    enum gt_phase phase;
    int exit_status;
    bool has_called_init;
    uint32_t init_stack; /* of the first cuInit */

    GT_LIST(char *) notes, blind_spots;
    uint64_t dropped_memory_events, dropped_details; /* by a recorder that was held up */
    uint64_t unknown_items;
    bool may_miss_releases;
    bool has_uncounted_loss; /* some items were only in the memory of the process */
    bool had_cupti;
    char *cupti_absence;
    uint64_t cupti_dropped, cupti_cap_bytes;
    bool has_passed_size_limit, omits_tensors;
    char *ranges_absence;
};

/* What the last event acted on, where the model knows more than the event says. */
struct gt_effect {
    uint64_t bytes;
    int16_t device;
    uint8_t kind;
    /* The range that it started or ended, or NULL. This is valid until the next item. */
    const struct gt_range *range;
};

struct gt_model;

/*
 * Something that follows a model while a trace is replayed into it. A model can have any number of
 * observers, so that one pass over a trace serves them all. Either function may be NULL.
 */
struct gt_observer {
    /*
     * Called after each change in what a group holds; one event can make many changes. `blocks` is
     * 1 when the block begins and -1 when it ends. It is 0 when the block is resized, falls asleep
     * or wakes.
     */
    void (*on_change)(void *context, const struct gt_block *block, int64_t bytes, int blocks);

    /* Called after each item has been applied, and so after the changes that the item made. */
    void (*on_item)(void *context, struct gt_model *model, const struct gt_item *item);

    void *context;
};

struct gt_model {
    struct gt_catalog catalog;
    struct gt_process process;
    uint64_t time_ns, seq;
    struct gt_effect effect;
    bool is_restored; /* from a checkpoint, so observers have seen no item before restored_ns */
    uint64_t restored_ns;

    uint64_t hooked_calls, unhooked_calls, allocations, launches, kernels;
    struct gt_periods periods;
    uint64_t device_bytes, peak_bytes;
    struct gt_device *devices[GT_MAX_DEVICES];
    struct gt_total host, unknown_device;
    bool has_python_ended; /* the interpreter has begun to finalise */
    uint64_t python_end_ns;
    struct gt_table context_histories; /* by group */
    struct gt_failure failure;
    struct gt_fault fault;
    struct gt_census censuses[GT_CENSUS_SLOTS];
    bool has_tensors;
    struct gt_ranges *ranges; /* NULL until there is one */

    GT_LIST(struct gt_group *) groups;
    struct gt_table bad_frees, swept;

    /* Private to the model. */
    GT_LIST(struct gt_observer) change_observers, item_observers;
    struct gt_restoration *restoration; /* while a checkpoint is being applied */
    uint32_t last_kernel;
    struct gt_table ended_threads; /* by thread id, the seq of its latest end */
    struct gt_table group_index, spaces[GT_KIND_COUNT], pools, nodes;
    struct gt_extents mappings, pointers, tensors; /* the last two stay empty without tensors */
    struct gt_extents vacancies;                   /* where segments were unmapped */

    GT_LIST(struct gt_block *) slabs, spare_blocks;
    struct gt_context_index *context_index; /* NULL while there is none; see sweep.c */
    GT_LIST(struct gt_remains) ended;       /* a ring */
    uint64_t ended_count;
    uint64_t forgot_at_string, forgot_at_seq;
    bool has_swept, has_slept;
};

struct gt_model *gt_model_create(void);
void gt_model_destroy(struct gt_model *model);
void gt_model_apply(struct gt_model *model, const struct gt_item *item);

/* Adds an observer. Observers are called in the order in which they were added. */
void gt_model_observe(struct gt_model *model, struct gt_observer observer);

/* Returns when the item happened, or 0 for a record that has no time. */
uint64_t gt_item_time_ns(const struct gt_item *item);

/*
 * Prefetches for two events that are still to come: the table entries that `far` will look up, and
 * the block and group that `near` will find in them. This only affects speed.
 */
void gt_model_expect(const struct gt_model *model, const struct gt_event *far,
                     const struct gt_event *near);

/* Whether a checkpoint is being applied. Until it ends, the model holds only part of its state. */
static inline bool gt_model_is_restoring(const struct gt_model *model)
{
    return model->restoration;
}

/* Whether the process only asked about CUDA, as a launcher or a worker's probe for a GPU does. */
static inline bool gt_model_is_idle(const struct gt_model *model)
{
    return !model->groups.count && !model->launches && !model->failure.count;
}

/* Steps through the live blocks and objects, but not sleeping ones; start with *cursor at 0. */
struct gt_block *gt_model_next_live(const struct gt_model *model, size_t *cursor);

/* The group must be a group of contexts. */
static inline const struct gt_context_history *gt_context_history_of(const struct gt_model *model,
                                                                     const struct gt_group *group)
{
    return gt_table_get(&model->context_histories, (uintptr_t)group);
}

/* Whether the thread that made the block is known to have ended. */
bool gt_block_outlives_thread(const struct gt_model *model, const struct gt_block *block);

/* Steps through the ranges that have not ended; start with *cursor at 0. */
const struct gt_range *gt_model_next_range(const struct gt_model *model, size_t *cursor);

/*
 * Returns the range that a thread is in: the newest open one that it began, or else the newest with
 * an id, since those cover the whole process. Returns NULL if there is none.
 */
const struct gt_range *gt_model_range_of(const struct gt_model *model, uint32_t tid);

/*
 * These return kept texts. A name includes the domain, as in "NCCL:ncclAllReduce". A path includes
 * the ranges around it, as in "step / backward".
 */
const char *gt_range_name(const struct gt_model *model, const struct gt_range *range);
const char *gt_range_path(const struct gt_model *model, const struct gt_range *range);

/* These return a cause as the word that JSON uses, and as a sentence. */
const char *gt_cause_word(enum gt_cause cause);
const char *gt_cause_text(enum gt_cause cause, bool is_for_tensor);

/* These return NULL for memory that is not shared, and otherwise JSON's word and a sentence. */
const char *gt_sharing_word(enum gt_sharing sharing);
const char *gt_sharing_text(enum gt_sharing sharing);

/* These return a sentence that says why the trace lacks them, or NULL if it does not. */
const char *gt_model_why_tensors_lack(const struct gt_model *model);
const char *gt_model_why_ranges_lack(const struct gt_model *model);

/*
 * What the group held at its device's peak, or at the last failure for lack of memory. For tensors
 * the peak is that of the device's tensors, and for host memory that of the host.
 */
struct gt_amount gt_group_at(const struct gt_model *model, const struct gt_group *group,
                             enum gt_moment moment);

/* Returns how often the peak has risen, for the total that such memory counts in. */
uint64_t gt_model_peak_count(const struct gt_model *model, enum gt_tier tier, int device);

/*
 * What the group held at the end of the program's work. For a Python program that is when the
 * interpreter began to finalise, which then frees most of what the program had kept.
 */
static inline struct gt_amount gt_group_at_end(const struct gt_model *model,
                                               const struct gt_group *group)
{
    return model->has_python_ended ? group->at_python_end : group->live;
}

/* Visits the allocations and mappings that overlap these addresses. The model must have tensors. */
void gt_segments_visit(const struct gt_model *model, uint64_t address, uint64_t bytes,
                       void (*visit)(void *context, const struct gt_extent *extent), void *context);
