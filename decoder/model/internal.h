/* internal: what the model's parts share. */
#pragma once

#include "decoder/model/model.h"

/* blocks.c: the life of a block, and the totals that it counts in. */
struct gt_device *gt_model_device(struct gt_model *model, int64_t index); /* NULL for none */

static inline void gt_model_mark_busy(struct gt_model *model, int64_t index)
{
    struct gt_device *const device = gt_model_device(model, index);
    if (device)
        device->is_busy = true;
}

/* Whether allocating such memory is work on a device. Pinning memory is not. */
static inline bool gt_allocation_is_work(const struct gt_event *event)
{
    return gt_kind_is_memory(event->kind) && event->kind != GT_TENSOR &&
           !gt_is_on_host(event->kind, event->flags);
}

/*
 * Device, managed, pinned and pool memory share one space of addresses. Each other kind has a space
 * of its own.
 */
static inline unsigned gt_space_of(unsigned kind)
{
    return kind <= GT_PINNED || kind == GT_POOL || kind == GT_IMPORTED ? GT_DEVICE : kind;
}

static inline struct gt_block *gt_block_live(const struct gt_model *model, unsigned kind,
                                             uint64_t address)
{
    return gt_table_get(&model->spaces[gt_space_of(kind)], address);
}

/* Returns the group of the block that this event makes, which is created if need be. */
struct gt_group *gt_group_of(struct gt_model *model, const struct gt_event *event);

/* Returns an event from which gt_group_of would create this group. */
struct gt_event gt_group_first_event(const struct gt_group *group);

/* Steps through the stored blocks, whether or not they are live; start with *cursor at 0. */
struct gt_block *gt_block_next(const struct gt_model *model, size_t *cursor);

/* The block stored at this position, whether or not it is live. */
struct gt_block *gt_block_at(const struct gt_model *model, size_t position);

/* A bad free can be explained if its block was among this many latest to end. */
#define GT_REMEMBERED_ENDS 65536

/* The last block to end has the age 1, and the oldest one has the age model->ended.count. */
static inline struct gt_remains *gt_remains_aged(const struct gt_model *model, uint64_t age)
{
    return &model->ended.items[(model->ended_count - age) % GT_REMEMBERED_ENDS];
}

static inline void gt_remains_add(struct gt_model *model, struct gt_remains remains)
{
    if (GT_UNLIKELY(model->ended.count < GT_REMEMBERED_ENDS))
        GT_PUSH(&model->ended, remains);
    else
        model->ended.items[model->ended_count % GT_REMEMBERED_ENDS] = remains;
    __builtin_prefetch(&model->ended.items[(model->ended_count + 8) & (model->ended.capacity - 1)],
                       1);
    model->ended_count++;
}

/* Tensors end so often that only a swept one, which may yet be freed, is worth remembering. */
static inline bool gt_remains_matter(const struct gt_remains *remains)
{
    return remains->space != GT_TENSOR || remains->state == GT_SWEPT;
}

/* Returns what is remembered of the last block to end at that address, or NULL. */
struct gt_remains *gt_block_remains(const struct gt_model *model, unsigned kind, uint64_t address);

static inline struct gt_remains gt_remains_of(const struct gt_block *block, uint32_t end_stack)
{
    return (struct gt_remains){ block->address, block->bytes, block->group,
                                end_stack,      block->state, block->space };
}

/* If a block is already live at that address, it must have been released unseen, and is ended. */
struct gt_block *gt_block_begin(struct gt_model *model, const struct gt_event *event);
void gt_block_end(struct gt_model *model, struct gt_block *block, enum gt_block_state state,
                  uint32_t stack);

/* Drops one reference, and ends the block if nothing else holds it. */
void gt_block_release(struct gt_model *model, struct gt_block *block, uint32_t stack);
void gt_block_resize(struct gt_model *model, struct gt_block *block, uint64_t bytes);
void gt_block_set_asleep(struct gt_model *model, struct gt_block *block, bool is_asleep);
void gt_blocks_release_all(struct gt_model *model);
void gt_tell_observers(const struct gt_model *model, const struct gt_block *block, uint64_t bytes,
                       int blocks);

/* Returns the entry that counts swept blocks such as this one, which is created if need be. */
struct gt_swept *gt_swept_like(struct gt_model *model, const struct gt_block *block);

static inline void gt_set_effect(struct gt_model *model, const struct gt_block *block)
{
    model->effect =
        (struct gt_effect){ block->bytes, block->group->device, block->group->kind, NULL };
}

/* memory.c */
struct gt_pool {
    int16_t device;
    uint16_t flags;
};

/* Returns the entry that counts such failed releases, which is created if need be. */
struct gt_bad_free *gt_bad_free_like(struct gt_model *model, uint32_t stack, uint32_t result,
                                     uint8_t kind);
void gt_on_alloc(struct gt_model *model, const struct gt_event *event, uint32_t result);
void gt_on_free(struct gt_model *model, const struct gt_event *event, uint32_t result);
void gt_on_pool(struct gt_model *model, const struct gt_event *event);
void gt_on_out_of_memory(struct gt_model *model, const struct gt_event *event);

/*
 * Whether a release that returned this result counts as done. If it does not, it may be recorded as
 * a bad free. `block` is the live block that the call names, or NULL.
 */
bool gt_release_stands(struct gt_model *model, const struct gt_event *event, uint32_t result,
                       const struct gt_block *block);

/* virtual.c */
struct gt_array_mappings {
    size_t count;
    struct {
        uint32_t region;
        struct gt_block *block;
    } items[];
};

/* The caller has counted the mapping in block->mappings. */
void gt_array_add_mapping(struct gt_block *array, uint32_t region, struct gt_block *block);
void gt_on_retain_handle(struct gt_model *model, const struct gt_event *event);
void gt_on_map(struct gt_model *model, const struct gt_event *event);
void gt_on_unmap(struct gt_model *model, const struct gt_event *event, uint32_t result);
void gt_unmap_array(struct gt_model *model, struct gt_block *array, uint32_t stack);

/* tensors.c */

/* Returns the ordered index in which such a block belongs, or NULL. */
static inline struct gt_extents *gt_index_for(struct gt_model *model, const struct gt_block *block)
{
    return block->space == GT_TENSOR   ? &model->tensors
           : block->space == GT_DEVICE ? &model->pointers
                                       : NULL;
}

struct gt_block *gt_tensor_begin(struct gt_model *model,
                                 const struct gt_event *event); /* or NULL */
void gt_tensors_clear(struct gt_model *model, uint64_t address, uint64_t bytes);
void gt_segments_mark(struct gt_model *model, uint64_t address, uint64_t bytes);
void gt_on_new_segment(struct gt_model *model, const struct gt_event *event);
/* Returns the event with the device of the memory at this address, if there is any. */
struct gt_event gt_tensor_placed(const struct gt_model *model, const struct gt_event *event,
                                 uint64_t address);
void gt_tensors_block_begun(struct gt_model *model, struct gt_block *block);
void gt_tensors_block_ending(struct gt_model *model, const struct gt_block *block);
struct gt_shortage gt_tensors_shortage(const struct gt_model *model, const struct gt_event *failed);

/* sleep.c. The first two are called while the mapping is among the model's mappings. */
void gt_sleep_on_unmap(struct gt_model *model, const struct gt_extent *mapping);
void gt_sleep_on_map(struct gt_model *model, const struct gt_extent *mapping);
void gt_sleep_on_reserve(struct gt_block *reservation, uint64_t bytes);
uint64_t gt_reserved_bytes(const struct gt_block *block); /* 0 unless it is a reservation */
void gt_sleep_on_address_free(struct gt_model *model, const struct gt_block *reservation);

typedef void gt_event_sink(void *context, const struct gt_event *event);

/* ranges.c */

/* Passes on the events that started the open ranges, oldest first. */
void gt_ranges_describe(const struct gt_model *model, gt_event_sink *sink, void *context);
void gt_ranges_forget_idle_threads(struct gt_model *model);
void gt_on_range(struct gt_model *model, const struct gt_event *event);
void gt_ranges_release(struct gt_model *model);

/* graphs.c */

/* Passes on events from which gt_on_plan would make the present plans again. */
void gt_plans_describe(const struct gt_model *model, gt_event_sink *sink, void *context);
void gt_on_plan(struct gt_model *model, const struct gt_event *event);
void gt_on_graph_launch(struct gt_model *model, const struct gt_event *event);

/* contexts.c: contexts and other objects. */
struct gt_context_history *gt_context_history_ensure(struct gt_model *model,
                                                     const struct gt_group *group);
void gt_on_create(struct gt_model *model, const struct gt_event *event);
void gt_on_destroy(struct gt_model *model, const struct gt_event *event);
void gt_on_context_reference(struct gt_model *model, const struct gt_event *event);
void gt_on_reset(struct gt_model *model, const struct gt_event *event);

/* sweep.c */

/* Ends the blocks that began before before_seq and cannot outlive this context. */
void gt_sweep_context(struct gt_model *model, int device, uint32_t context, uint64_t before_seq,
                      uint32_t stack);
void gt_context_index_add(struct gt_model *model, const struct gt_block *block);
void gt_context_index_release(struct gt_model *model);

/* usage.c */
void gt_on_sample(struct gt_model *model, const struct gt_record *record);
void gt_on_pool_sample(struct gt_model *model, const struct gt_record *record);

/* process.c */
void gt_on_record(struct gt_model *model, const struct gt_record *record);
void gt_on_thread_end(struct gt_model *model, uint64_t tid, uint64_t seq);
void gt_process_release(struct gt_process *process);

/* checkpoint/restore.c */
void gt_restoration_begin(struct gt_model *model, const struct gt_record *record);

/* Returns false for an item that is no part of a checkpoint, after ending the restoration. */
bool gt_restoration_takes(struct gt_model *model, const struct gt_item *item);
void gt_restoration_release(struct gt_model *model);
