#include "decoder/model/floors.h"
#include "decoder/model/internal.h"

#define SLAB_BLOCKS 256
/* This many blocks and groups stay in the processor's cache, where prefetching only costs time. */
#define CACHED_ENTRIES 4096
#define LARGE_CHANGE_BYTES (1U << 20)

#define GROUP_FLAGS (GT_ON_HOST | GT_FOREIGN | GT_UNIFIED | GT_PRIMARY | GT_GREEN | GT_FROM_RMM)

struct gt_device *gt_model_device(struct gt_model *model, int64_t index)
{
    if (index < 0 || index >= GT_MAX_DEVICES)
        return NULL;
    if (GT_UNLIKELY(!model->devices[index]))
        model->devices[index] = GT_NEW(struct gt_device);
    return model->devices[index];
}

static inline uint64_t group_key(const struct gt_event *event, int16_t device)
{
    return gt_group_key(event->stack, event->flags & GROUP_FLAGS, device, event->kind);
}

void gt_model_expect(const struct gt_model *model, const struct gt_event *far,
                     const struct gt_event *near)
{
    const struct gt_table *const pointers =
        &model->spaces[model->has_tensors ? GT_TENSOR : GT_DEVICE];
    const struct gt_table *const groups = &model->group_index;
    if (pointers->used + groups->used < CACHED_ENTRIES || !pointers->capacity || !groups->capacity)
        return;
    __builtin_prefetch(gt_table_home(pointers, far->address));
    __builtin_prefetch(gt_table_home(groups, group_key(far, far->device)));
    __builtin_prefetch(gt_table_home(pointers, near->address)->value);
    const struct gt_group *const group =
        gt_table_home(groups, group_key(near, near->device))->value;
    if (group) {
        __builtin_prefetch(group);
        __builtin_prefetch(&group->floors);
    }
}

__attribute__((noinline)) static struct gt_group *
new_group(struct gt_model *model, const struct gt_event *event, int16_t device)
{
    const uint16_t flags = event->flags & GROUP_FLAGS;
    const bool is_memory = gt_kind_is_memory(event->kind);
    struct gt_group *const group =
        gt_checked(aligned_alloc(_Alignof(struct gt_group), sizeof *group));
    *gt_table_slot(&model->group_index, group_key(event, device)) = group;
    *group = (struct gt_group){
        .stack = event->stack,
        .api = event->api,
        .flags = flags,
        .device = device,
        .kind = is_memory && flags & GT_FOREIGN ? GT_IMPORTED : event->kind,
        .first_tid = event->tid,
        .index = (uint32_t)model->groups.count,
        .event_kind = event->kind,
        .is_unhooked = event->flags & GT_UNHOOKED,
        .first_work = model->periods.work,
        .sizes.first_bytes = is_memory ? event->bytes : 0,
    };
    group->tier = gt_tier_of(group->kind, flags);
    group->is_on_device = device >= 0 && group->tier == GT_DEVICE_TIER;
    if (gt_group_is_device_tensors(group))
        group->origins = gt_origins_of(&model->catalog, event->stack);
    if (device >= 0)
        gt_model_device(model, device)->is_used = true;
    if (gt_allocation_is_work(event))
        gt_model_mark_busy(model, device);
    GT_PUSH(&model->groups, group);
    return group;
}

static inline struct gt_group *group_of(struct gt_model *model, const struct gt_event *event)
{
    const int16_t device =
        (int16_t)(event->device < 0 || event->device >= GT_MAX_DEVICES ? GT_NO_DEVICE
                                                                       : event->device);
    struct gt_group *const group = gt_table_get(&model->group_index, group_key(event, device));
    return GT_UNLIKELY(!group) ? new_group(model, event, device) : group;
}

struct gt_group *gt_group_of(struct gt_model *model, const struct gt_event *event)
{
    return group_of(model, event);
}

struct gt_event gt_group_first_event(const struct gt_group *group)
{
    return (struct gt_event){ .type = gt_kind_is_memory(group->kind) ? GT_ALLOC : GT_CREATE,
                              .kind = group->event_kind,
                              .stack = group->stack,
                              .tid = group->first_tid,
                              .api = group->api,
                              .flags = group->flags | (group->is_unhooked ? GT_UNHOOKED : 0),
                              .device = group->device };
}

uint64_t gt_model_peak_count(const struct gt_model *model, enum gt_tier tier, int device)
{
    if (tier == GT_HOST_TIER || tier == GT_HOST_TENSOR_TIER)
        return model->host.peak_count;
    if (device < 0)
        return model->unknown_device.peak_count;
    return tier == GT_TENSOR_TIER ? model->devices[device]->tensors.peak_count
                                  : model->devices[device]->peak_count;
}

static inline uint64_t peak_count_of(const struct gt_model *model, const struct gt_group *group)
{
    return group->is_on_device ? model->devices[group->device]->peak_count
                               : gt_model_peak_count(model, group->tier, group->device);
}

struct gt_amount gt_group_at(const struct gt_model *model, const struct gt_group *group,
                             enum gt_moment moment)
{
    return moment == GT_AT_PEAK
               ? gt_saved_amount(&group->at_peak, peak_count_of(model, group), group->live)
               : gt_saved_amount(&group->at_failure, model->failure.calls, group->live);
}

static inline void account_tensors(const struct gt_model *model, struct gt_tensors *tensors,
                                   uint64_t bytes)
{
    gt_curve_change(&tensors->allocated_curve, model->time_ns, &tensors->allocated_bytes, bytes);
    if (tensors->allocated_bytes > tensors->peak_bytes) {
        tensors->peak_bytes = tensors->allocated_bytes;
        tensors->peak_time_ns = model->time_ns;
        tensors->peak_seq = model->seq;
        tensors->peak_count++;
    }
}

static void account_total(struct gt_total *total, uint64_t time_ns, uint64_t bytes)
{
    total->live_bytes += bytes;
    if (total->live_bytes > total->peak_bytes) {
        total->peak_bytes = total->live_bytes;
        total->peak_time_ns = time_ns;
        total->peak_count++;
    }
}

__attribute__((noinline)) static void
account_elsewhere(struct gt_model *model, const struct gt_group *group, uint64_t bytes)
{
    if (group->tier == GT_HOST_TIER) {
        account_total(&model->host, model->time_ns, bytes);
    } else if (group->tier == GT_DEVICE_TIER) {
        account_total(&model->unknown_device, model->time_ns, bytes);
        model->device_bytes += bytes;
        model->peak_bytes = GT_MAX(model->peak_bytes, model->device_bytes);
    }
}

/* The changes are signed, in two's complement. */
__attribute__((always_inline)) static inline void
account(struct gt_model *model, struct gt_group *group, uint64_t bytes, uint64_t blocks)
{
    gt_saved_update(&group->at_peak, peak_count_of(model, group), group->live);
    if (GT_UNLIKELY(model->failure.calls))
        gt_saved_update(&group->at_failure, model->failure.calls, group->live);
    gt_floors_catch_up(model, group);
    group->live.bytes += bytes;
    group->live.blocks += blocks;
    if (!group->is_on_device) {
        if (gt_group_is_device_tensors(group))
            account_tensors(model, &model->devices[group->device]->tensors, bytes);
        else
            account_elsewhere(model, group, bytes);
        return;
    }

    struct gt_device *const device = model->devices[group->device];
    gt_curve_change(&device->curve, model->time_ns, &device->live_bytes, bytes);
    model->device_bytes += bytes;
    if (group->kind == GT_MANAGED || group->flags & GT_UNIFIED)
        device->managed_bytes += bytes;
    if (bytes + LARGE_CHANGE_BYTES > 2ULL * LARGE_CHANGE_BYTES)
        device->last_large_change_seq = model->seq;
    model->peak_bytes = GT_MAX(model->peak_bytes, model->device_bytes);
    if (GT_UNLIKELY(device->live_bytes > device->peak_bytes)) {
        device->peak_bytes = device->live_bytes;
        device->peak_time_ns = model->time_ns;
        device->peak_count++;
    }
}

void gt_tell_observers(const struct gt_model *model, const struct gt_block *block, uint64_t bytes,
                       int blocks)
{
    GT_EACH(observer, &model->change_observers)
        observer->on_change(observer->context, block, (int64_t)bytes, blocks);
}

__attribute__((always_inline)) static inline void
change(struct gt_model *model, struct gt_block *block, uint64_t bytes, int blocks)
{
    if (GT_UNLIKELY(block->is_asleep))
        bytes = 0;
    else
        account(model, block->group, bytes, (uint64_t)(int64_t)blocks);
    if (GT_UNLIKELY(model->change_observers.count))
        gt_tell_observers(model, block, bytes, blocks);
}

void gt_block_set_asleep(struct gt_model *model, struct gt_block *block, bool is_asleep)
{
    const uint64_t bytes = is_asleep ? 0 - block->bytes : block->bytes;
    account(model, block->group, bytes, is_asleep ? UINT64_MAX : 1);
    block->is_asleep = is_asleep;
    model->has_slept = true;
    gt_tell_observers(model, block, bytes, 0);
}

struct gt_block *gt_block_at(const struct gt_model *model, size_t position)
{
    return &model->slabs.items[position / SLAB_BLOCKS][position % SLAB_BLOCKS];
}

struct gt_block *gt_block_next(const struct gt_model *model, size_t *cursor)
{
    return *cursor < model->slabs.count * SLAB_BLOCKS ? gt_block_at(model, (*cursor)++) : NULL;
}

struct gt_block *gt_model_next_live(const struct gt_model *model, size_t *cursor)
{
    struct gt_block *block;
    while ((block = gt_block_next(model, cursor)) && (block->state != GT_LIVE || block->is_asleep))
        continue;
    return block;
}

/*
 * This searches from the newest. An index would not pay, since blocks end often and frees seldom
 * fail.
 */
struct gt_remains *gt_block_remains(const struct gt_model *model, unsigned kind, uint64_t address)
{
    for (uint64_t age = 1; age <= model->ended.count; age++) {
        struct gt_remains *const remains = gt_remains_aged(model, age);
        if (remains->group && remains->address == address && remains->space == gt_space_of(kind))
            return gt_remains_matter(remains) ? remains : NULL;
    }
    return NULL;
}

static struct gt_block *new_block(struct gt_model *model)
{
    if (GT_UNLIKELY(!model->spare_blocks.count)) {
        struct gt_block *const slab = gt_checked(calloc(SLAB_BLOCKS, sizeof *slab));
        for (size_t i = SLAB_BLOCKS; i--;) {
            slab[i].position = (uint32_t)(model->slabs.count * SLAB_BLOCKS + i);
            GT_PUSH(&model->spare_blocks, &slab[i]);
        }
        GT_PUSH(&model->slabs, slab);
    }
    return model->spare_blocks.items[--model->spare_blocks.count];
}

static inline bool dies_with_context(const struct gt_event *event)
{
    const unsigned kinds = 1U << GT_DEVICE | 1U << GT_MANAGED | 1U << GT_PINNED |
                           1U << GT_REGISTERED | 1U << GT_ARRAY | 1U << GT_STREAM | 1U << GT_EVENT |
                           1U << GT_MODULE | 1U << GT_EXTERNAL | 1U << GT_TEXTURE |
                           1U << GT_SURFACE;
    return kinds >> event->kind & 1 && !(event->flags & GT_LIBRARY);
}

struct gt_block *gt_block_begin(struct gt_model *model, const struct gt_event *event)
{
    const unsigned space = gt_space_of(event->kind);
    struct gt_block **slot =
        (struct gt_block **)gt_table_slot(&model->spaces[space], event->address);
    if (GT_UNLIKELY(*slot)) {
        /* A handle's value can be given out again while its memory is still mapped. */
        (*slot)->references = 0;
        if (!(*slot)->mappings)
            gt_block_end(model, *slot, GT_FREED, 0);
        slot = (struct gt_block **)gt_table_slot(&model->spaces[space], event->address);
    }
    struct gt_block *const block = *slot = new_block(model);

    struct gt_group *const group = group_of(model, event);
    *block = (struct gt_block){
        .address = event->address,
        .bytes = gt_kind_is_memory(event->kind) ? event->bytes : 0,
        .group = group,
        .seq = model->seq,
        .time_ns = model->time_ns,
        .context = event->context,
        .tid = event->tid,
        .references = 1,
        .position = block->position,
        .state = GT_LIVE,
        .space = (uint8_t)space,
        .dies_with_context = dies_with_context(event),
    };
    group->total.bytes += block->bytes;
    group->total.blocks++;
    group->sizes.like_first += block->bytes == group->sizes.first_bytes;
    group->sizes.has_shrunk |= block->bytes < group->sizes.last_bytes;
    group->sizes.last_bytes = block->bytes;
    group->last_work = model->periods.work;
    if (GT_UNLIKELY(model->context_index))
        gt_context_index_add(model, block);
    if (GT_UNLIKELY(model->has_tensors))
        gt_tensors_block_begun(model, block);
    change(model, block, block->bytes, 1);
    gt_periods_count_work(model);
    if (GT_UNLIKELY(model->process.has_passed_size_limit))
        gt_periods_estimate_launches(model);
    return block;
}

struct gt_swept *gt_swept_like(struct gt_model *model, const struct gt_block *block)
{
    return gt_table_ensure(&model->swept,
                           gt_mix(gt_mix(block->tid, block->group->index), block->bytes),
                           sizeof(struct gt_swept));
}

void gt_block_end(struct gt_model *model, struct gt_block *block, enum gt_block_state state,
                  uint32_t stack)
{
    if (GT_UNLIKELY(model->has_tensors))
        gt_tensors_block_ending(model, block);
    block->state = (uint8_t)state;
    change(model, block, 0 - block->bytes, -1);
    if (state == GT_SWEPT) {
        block->group->swept.bytes += block->bytes;
        block->group->swept.blocks++;
        model->has_swept = true;
        struct gt_swept *const like = gt_swept_like(model, block);
        if (!like->count++ || block->seq < like->block.seq)
            like->block = *block;
    }
    if (GT_UNLIKELY(block->detail)) {
        if (block->space == GT_ARRAY)
            gt_unmap_array(model, block, stack);
        free(block->detail);
        block->detail = NULL;
    }
    struct gt_table *const space = &model->spaces[block->space];
    struct gt_table_entry *const entry = gt_table_probe(space, block->address);
    if (entry->value == block)
        gt_table_erase(space, entry);
    gt_remains_add(model, gt_remains_of(block, stack));
    GT_PUSH(&model->spare_blocks, block);
}

void gt_block_release(struct gt_model *model, struct gt_block *block, uint32_t stack)
{
    block->references -= block->references > 0;
    if (!block->references && !block->mappings)
        gt_block_end(model, block, GT_FREED, stack);
}

void gt_block_resize(struct gt_model *model, struct gt_block *block, uint64_t bytes)
{
    change(model, block, bytes - block->bytes, 0);
    block->group->total.bytes += bytes - block->bytes;
    block->bytes = bytes;
}

void gt_blocks_release_all(struct gt_model *model)
{
    struct gt_block *block;
    for (size_t cursor = 0; (block = gt_block_next(model, &cursor));)
        free(block->detail);
    GT_EACH(slab, &model->slabs)
        free(*slab);
    GT_EACH(group, &model->groups) {
        free((*group)->floors.changes.items);
        free((*group)->lifetimes);
        free(*group);
    }
    for (size_t i = 0; i < GT_KIND_COUNT; i++)
        gt_table_clear(&model->spaces[i], NULL);
    gt_table_clear(&model->group_index, NULL);
    gt_table_clear(&model->context_histories, free);
    gt_context_index_release(model);
    gt_extents_clear(&model->vacancies);
    free(model->ended.items);
    free(model->slabs.items);
    free(model->spare_blocks.items);
    free(model->groups.items);
}
