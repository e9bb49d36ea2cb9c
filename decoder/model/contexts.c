/* Objects, such as streams and modules, and the rules for when a context begins and ends. */
#include "decoder/model/internal.h"

/* Primary contexts are named by device, and the calls that end them give no handle. */
static uint64_t primary_key(int device)
{
    return ~(uint64_t)(uint16_t)device;
}

struct gt_context_history *gt_context_history_ensure(struct gt_model *model,
                                                     const struct gt_group *group)
{
    return gt_table_ensure(&model->context_histories, (uintptr_t)group,
                           sizeof(struct gt_context_history));
}

static void begin_object(struct gt_model *model, const struct gt_event *event)
{
    struct gt_block *const block = gt_block_begin(model, event);
    if (event->kind == GT_RESERVATION)
        gt_sleep_on_reserve(block, event->bytes);
    if (event->kind == GT_CONTEXT) {
        struct gt_context_history *const history = gt_context_history_ensure(model, block->group);
        history->most_at_once = GT_MAX(history->most_at_once, block->group->live.blocks);
    }
}

static void end_object(struct gt_model *model, struct gt_block *block, uint32_t stack)
{
    if (block->space == GT_RESERVATION)
        gt_sleep_on_address_free(model, block);
    if (block->space == GT_CONTEXT) {
        struct gt_context_history *const history = gt_context_history_ensure(model, block->group);
        history->lifetime_ns += model->time_ns - block->time_ns;
        history->ended_at_exit += model->process.phase != GT_RUNNING || model->has_python_ended;
    }
    gt_block_end(model, block, GT_FREED, stack);
}

static void add_suspect(struct gt_model *model, const struct gt_event *event)
{
    struct gt_device *const device = gt_model_device(model, event->device);
    if (!device)
        return;
    device->suspects.contexts += event->kind == GT_CONTEXT;
    device->suspects.modules += event->kind == GT_MODULE;
    device->suspects.graphs += event->kind == GT_GRAPH && event->flags & GT_EXECUTABLE;
}

/*
 * The recorder asks the driver whether a primary context has ended, but it may not do so from
 * within CUPTI's callback. So the model counts the references too. A reset does not change that
 * count.
 */
static void retain_primary(struct gt_model *model, const struct gt_event *event)
{
    struct gt_event primary = *event;
    primary.address = primary_key(event->device);
    primary.flags = (uint16_t)((event->flags & GT_UNHOOKED) | GT_PRIMARY);
    struct gt_device *const device = gt_model_device(model, event->device);
    if (device)
        device->primary_references++;
    if (!gt_block_live(model, GT_CONTEXT, primary.address)) {
        begin_object(model, &primary);
        add_suspect(model, &primary);
    }
}

static void end_primary(struct gt_model *model, const struct gt_event *event, int device,
                        uint64_t before_seq)
{
    struct gt_block *const context = gt_block_live(model, GT_CONTEXT, primary_key(device));
    if (context)
        end_object(model, context, event->stack);
    gt_sweep_context(model, device, 0, before_seq, event->stack);
}

static void release_primary(struct gt_model *model, const struct gt_event *event, int index)
{
    struct gt_device *const device = gt_model_device(model, index);
    if (device && device->primary_references && !--device->primary_references &&
        event->flags & GT_UNHOOKED)
        end_primary(model, event, index, model->seq);
}

/* Texture and surface objects are small numbers, which each context may count for itself. */
static uint64_t handle_of(const struct gt_event *event)
{
    if (event->kind != GT_TEXTURE && event->kind != GT_SURFACE)
        return event->address;
    return event->address ^ (uint64_t)event->context << 40 ^ (uint64_t)(uint8_t)event->device << 32;
}

void gt_on_create(struct gt_model *model, const struct gt_event *event)
{
    /* A capture into an existing graph ends by returning that graph. */
    if (!event->address ||
        (event->flags & GT_COUNTED && gt_block_live(model, event->kind, event->address)))
        return;
    struct gt_event created = *event;
    created.address = handle_of(event);
    begin_object(model, &created);
    if (event->kind == GT_CONTEXT && event->flags & GT_GREEN)
        retain_primary(model, event);
    else
        add_suspect(model, event);
    if (event->kind == GT_MEMPOOL && !(event->flags & GT_FOREIGN))
        gt_on_pool(model, event);
}

void gt_on_destroy(struct gt_model *model, const struct gt_event *event)
{
    struct gt_block *const block = gt_block_live(model, event->kind, handle_of(event));
    if (!block)
        return;
    gt_set_effect(model, block);
    end_object(model, block, event->stack);
    if (event->kind == GT_CONTEXT && block->context)
        gt_sweep_context(model, block->group->device, block->context, model->seq, event->stack);
    if (event->kind == GT_CONTEXT && block->group->flags & GT_GREEN)
        release_primary(model, event, block->group->device);
    if (event->kind == GT_MEMPOOL) {
        void *const pool = gt_table_get(&model->pools, event->address);
        gt_table_remove(&model->pools, event->address);
        free(pool);
    }
}

void gt_on_context_reference(struct gt_model *model, const struct gt_event *event)
{
    if (event->flags & GT_PRIMARY) {
        if (event->type == GT_RETAIN)
            retain_primary(model, event);
        else
            release_primary(model, event, event->device);
        return;
    }
    struct gt_block *const context = gt_block_live(model, GT_CONTEXT, event->address);
    if (context && event->type == GT_RETAIN)
        context->references++;
    else if (context && !--context->references)
        gt_on_destroy(model, event);
}

void gt_on_reset(struct gt_model *model, const struct gt_event *event)
{
    /*
     * A reset that a release caused is recorded after that release. By then another thread may have
     * begun a new primary context, whose blocks must stay.
     */
    end_primary(model, event, event->device, event->flags & GT_LAST ? event->parent : model->seq);
}
