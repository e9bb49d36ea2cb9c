/*
 * Tensors: what an allocator hands out of blocks that it got from CUDA. A block becomes a segment
 * when a tensor is first put in it, and counts as reserved from then until its end.
 */
#include "decoder/model/internal.h"
#include "decoder/model/lifetimes.h"

void gt_segments_visit(const struct gt_model *model, uint64_t address, uint64_t bytes,
                       void (*visit)(void *context, const struct gt_extent *extent), void *context)
{
    gt_extents_visit(&model->pointers, address, bytes, visit, context);
    gt_extents_visit(&model->mappings, address, bytes, visit, context);
}

static void add_pointer(struct gt_model *model, struct gt_block *block)
{
    if (block->space == GT_DEVICE)
        gt_extents_add(&model->pointers,
                       (struct gt_extent){ block->address, block->bytes, block, NULL });
}

static int by_age(const void *left, const void *right)
{
    return GT_COMPARE((*(struct gt_block *const *)left)->seq,
                      (*(struct gt_block *const *)right)->seq);
}

/*
 * Most programs have no tensors, and should not pay for an ordered index. Of two blocks that
 * overlap, the older is indexed. Where each is stored must not matter, since a model that was
 * restored from a checkpoint stores them elsewhere.
 */
__attribute__((noinline)) static void begin_indexing(struct gt_model *model)
{
    model->has_tensors = true;
    GT_LIST(struct gt_block *) blocks = { 0 };
    struct gt_block *block;
    for (size_t cursor = 0; (block = gt_model_next_live(model, &cursor));)
        GT_PUSH(&blocks, block);
    GT_SORT(&blocks, by_age);
    GT_EACH(each, &blocks)
        add_pointer(model, *each);
    free(blocks.items);
}

static void reserve(struct gt_model *model, const struct gt_block *segment, uint64_t change)
{
    struct gt_tensors *const tensors = &model->devices[segment->group->device]->tensors;
    gt_curve_change(&tensors->reserved_curve, model->time_ns, &tensors->reserved_bytes, change);
    tensors->peak_reserved_bytes = GT_MAX(tensors->peak_reserved_bytes, tensors->reserved_bytes);
}

static void make_segment(void *model, const struct gt_extent *extent)
{
    struct gt_block *const block = extent->block;
    if (!block || block->is_segment)
        return;
    block->is_segment = block->group->has_segments = true;
    if (block->group->is_on_device)
        reserve(model, block, block->bytes);
}

void gt_segments_mark(struct gt_model *model, uint64_t address, uint64_t bytes)
{
    gt_segments_visit(model, address, bytes, make_segment, model);
}

void gt_tensors_clear(struct gt_model *model, uint64_t address, uint64_t bytes)
{
    for (struct gt_extent *tensor; (tensor = gt_extents_any(&model->tensors, address, bytes));)
        gt_block_end(model, tensor->block,
                     gt_group_is_from_rmm(tensor->block->group) ? GT_SWEPT : GT_FREED, 0);
}

/* A tensor whose place is taken was resized, was released unseen, or has become a pool. */
static void displace_tensors(struct gt_model *model, uint64_t address, uint64_t bytes)
{
    for (struct gt_extent *tensor; (tensor = gt_extents_any(&model->tensors, address, bytes));)
        gt_block_end(model, tensor->block, GT_FREED, 0);
}

void gt_on_new_segment(struct gt_model *model, const struct gt_event *event)
{
    if (!model->has_tensors)
        begin_indexing(model);
    displace_tensors(model, event->address, event->bytes);
    gt_segments_mark(model, event->address, event->bytes);
}

/* An allocator may hand out part of a segment that is unmapped at the moment. */
static inline const struct gt_extent *vacancy_under(const struct gt_model *model, uint64_t address,
                                                    uint64_t bytes)
{
    const struct gt_extent *const vacancy = gt_extents_any(&model->vacancies, address, bytes);
    return vacancy && !gt_extents_any(&model->pointers, address, 1) ? vacancy : NULL;
}

void gt_tensors_block_begun(struct gt_model *model, struct gt_block *block)
{
    if (block->space == GT_TENSOR) {
        gt_extents_add(&model->tensors,
                       (struct gt_extent){ block->address, block->bytes, block, NULL });
        block->is_asleep = vacancy_under(model, block->address, block->bytes);
        model->has_slept |= block->is_asleep;
    }
    add_pointer(model, block);
}

void gt_tensors_block_ending(struct gt_model *model, const struct gt_block *block)
{
    gt_extents_remove_block(block->space == GT_TENSOR ? &model->tensors : &model->pointers,
                            block->address, block);
    if (block->is_segment && block->space == GT_DEVICE)
        gt_tensors_clear(model, block->address, block->bytes);
    if (block->is_segment && block->group->is_on_device)
        reserve(model, block, 0 - block->bytes);
}

/* Returns the allocation, mapping or vacancy in which a tensor at this address lies, or NULL. */
static const struct gt_extent *extent_under(const struct gt_model *model, uint64_t address)
{
    const struct gt_extent *extent = gt_extents_any(&model->pointers, address, 1);
    extent = extent ? extent : gt_extents_any(&model->mappings, address, 1);
    return extent ? extent : gt_extents_any(&model->vacancies, address, 1);
}

/*
 * Returns the event with its segment's device, which may be a copy in `moved`, or NULL if it is no
 * tensor of ours. NVTX names no device, and its regions may as well lie in ordinary host memory.
 */
static const struct gt_event *place(const struct gt_extent *extent, const struct gt_event *event,
                                    struct gt_event *moved)
{
    const struct gt_group *const segment = !extent         ? NULL
                                           : extent->block ? extent->block->group
                                                           : extent->group;
    if (segment ? segment->kind == GT_IMPORTED : event->device < 0)
        return NULL;
    const int16_t device = (int16_t)(segment ? segment->device : event->device);
    const uint16_t flags =
        (segment && segment->tier == GT_HOST_TIER ? GT_ON_HOST : 0) | (event->flags & GT_FROM_RMM);
    if (device == event->device && flags == event->flags)
        return event;
    *moved = *event;
    moved->device = device;
    moved->flags = flags;
    return moved;
}

struct gt_event gt_tensor_placed(const struct gt_model *model, const struct gt_event *event,
                                 uint64_t address)
{
    struct gt_event moved;
    const struct gt_extent *const extent = extent_under(model, address);
    const struct gt_event *const placed = extent ? place(extent, event, &moved) : NULL;
    return placed ? *placed : *event;
}

/* Whether the tensor lies wholly in this extent, and that is already known to be a segment. */
static bool is_in_segment(const struct gt_extent *extent, const struct gt_event *tensor)
{
    return extent && extent->block && extent->block->is_segment &&
           tensor->bytes <= extent->bytes - (tensor->address - extent->address);
}

__attribute__((flatten)) struct gt_block *gt_tensor_begin(struct gt_model *model,
                                                          const struct gt_event *event)
{
    if (GT_UNLIKELY(!model->has_tensors))
        begin_indexing(model);
    const struct gt_extent *const extent = extent_under(model, event->address);
    struct gt_event moved;
    const struct gt_event *const tensor = place(extent, event, &moved);
    if (!tensor)
        return NULL;
    /* An allocation whose release went unseen may share its addresses with a mapping. */
    const bool is_marked =
        is_in_segment(extent, tensor) &&
        !gt_extents_any(extent->block->space == GT_VMM ? &model->pointers : &model->mappings,
                        tensor->address, tensor->bytes);
    displace_tensors(model, tensor->address, tensor->bytes);
    if (GT_UNLIKELY(!is_marked))
        gt_segments_mark(model, tensor->address, tensor->bytes);
    struct gt_block *const block = gt_block_begin(model, tensor);
    gt_lifetimes_on_begin(model, block);
    return block;
}

struct gap_search {
    const struct gt_model *model;
    int device;
    uint64_t free_from, segment_end, largest_bytes;
};

static void close_gap(struct gap_search *search, uint64_t end)
{
    if (end > search->free_from)
        search->largest_bytes = GT_MAX(search->largest_bytes, end - search->free_from);
}

static void pass_tensor(void *context, const struct gt_extent *tensor)
{
    struct gap_search *const search = context;
    close_gap(search, tensor->address);
    search->free_from = tensor->address + tensor->bytes;
}

static void pass_segment(void *context, const struct gt_extent *extent)
{
    struct gap_search *const search = context;
    const struct gt_block *const block = extent->block;
    if (!block || !block->is_segment || !block->group->is_on_device ||
        block->group->device != search->device)
        return;
    /* Neighbouring mappings are one segment. Neighbouring allocations are not. */
    if (block->space != GT_VMM || extent->address != search->segment_end)
        search->free_from = extent->address;
    search->segment_end = extent->address + extent->bytes;
    gt_extents_visit(&search->model->tensors, extent->address, extent->bytes, pass_tensor, search);
    close_gap(search, search->segment_end);
}

struct gt_shortage gt_tensors_shortage(const struct gt_model *model, const struct gt_event *failed)
{
    const struct gt_device *const device = model->devices[failed->device];
    const struct gt_tensors *const tensors = &device->tensors;
    struct gt_shortage shortage = { .allocated_bytes = tensors->allocated_bytes,
                                    .reserved_bytes = tensors->reserved_bytes };
    const bool is_enough_cached =
        shortage.reserved_bytes > shortage.allocated_bytes &&
        shortage.reserved_bytes - shortage.allocated_bytes >= failed->bytes;
    shortage.cause = is_enough_cached ? GT_CACHED : GT_IN_USE;
    if (failed->kind == GT_TENSOR) {
        struct gap_search search = { .model = model, .device = failed->device };
        gt_segments_visit(model, 0, UINT64_MAX, pass_segment, &search);
        shortage.largest_free_bytes = search.largest_bytes;
        if (is_enough_cached && search.largest_bytes < failed->bytes)
            shortage.cause = GT_FRAGMENTED;
        if (!is_enough_cached && !model->failure.attempts)
            shortage.cause = GT_OWN_LIMIT;
    }
    if (device->total_bytes && failed->bytes > device->total_bytes)
        shortage.cause = GT_TOO_LARGE;
    return shortage;
}

const char *gt_cause_word(enum gt_cause cause)
{
    return (const char *[]){ "", "in_use", "cached", "fragmented", "too_large", "limit" }[cause];
}

const char *gt_cause_text(enum gt_cause cause, bool is_for_tensor)
{
    static const char *const texts[] = {
        [GT_NO_CAUSE] = "",
        [GT_IN_USE] = "the memory was in use: all the free pieces together are too little",
        [GT_CACHED] = "the memory was cached: enough lay unused in the allocator's segments",
        [GT_FRAGMENTED] = "the memory was too fragmented: enough was free, but in no one piece",
        [GT_TOO_LARGE] = "the request is larger than the whole device",
        [GT_OWN_LIMIT] = "the allocator had reached a limit of its own, and did not ask CUDA",
    };
    return cause == GT_CACHED && is_for_tensor
               ? "the memory was cached: a large enough piece was free, but kept for another "
                 "stream, pool or size"
               : texts[cause];
}

const char *gt_model_why_tensors_lack(const struct gt_model *model)
{
    const struct gt_module *module;
    for (size_t cursor = 0; !model->has_tensors && model->allocations &&
                            (module = gt_table_next(&model->catalog.modules, &cursor));) {
        if (strncmp(basename(module->path), "libc10_cuda", strlen("libc10_cuda")))
            continue;
        return model->process.omits_tensors
                   ? "GPUTRACE_TENSORS=0 was set, so of PyTorch's memory only its segments are seen"
                   : "PyTorch told of no tensors, so only its segments are seen: its caching "
                     "allocator is not in use, or this version reports in a way that gputrace does "
                     "not know";
    }
    return NULL;
}
