#include "decoder/analysis/healthy_rises.h"

#include "decoder/symbols/stack.h"

#define MIN_REPEATS 3
/* Fewer blocks than this, with little work between them, are a set of buffers. */
#define MIN_BLOCKS_IN_A_ROW 16
#define MIN_STACKS_FOR_INPUTS 8

bool gt_is_loading(const struct gt_model *model, const gt_groups *groups,
                   const struct gt_series *series)
{
    const struct gt_group *const first = groups->items[0];
    uint64_t blocks = 0, last_work = 0;
    bool has_one_size = true;
    GT_EACH(group, groups) {
        blocks += (*group)->total.blocks;
        last_work = GT_MAX(last_work, (*group)->last_work);
        has_one_size &= (*group)->sizes.first_bytes == first->sizes.first_bytes &&
                        (*group)->sizes.like_first == (*group)->total.blocks;
    }
    /* Both count steps of work: the mean between two blocks, and those after the last block. */
    const double gap = (double)(last_work - first->first_work) / (double)GT_MAX(blocks - 1, 1);
    const double idle = (double)(model->periods.work - 1 - last_work);
    if (blocks < MIN_BLOCKS_IN_A_ROW && gap < (first->total.bytes ? GT_LITTLE_WORK : 1.5))
        return true;
    if (has_one_size || series->floors[series->count - 1].blocks < blocks || gap >= 2.5)
        return gap < 1.5 && idle > 4 * gap;
    /*
     * Loading is usually followed by other work. If none follows, tensors still count as loading
     * unless the first size came up again and again, as it would in repeated loads.
     */
    return idle >= gap + 0.5 || (first->kind == GT_TENSOR && first->sizes.like_first < MIN_REPEATS);
}

/*
 * Returns a key for the place from which the outermost torch.nn.Module in the stack was called, or
 * 0 if the stack has none.
 */
static uint64_t outermost_model_call(struct gt_model *model, const struct gt_group *group)
{
    if (group->kind != GT_TENSOR)
        return 0;
    const gt_frames *const frames = &gt_stack_resolve(&model->catalog, group->stack)->frames;
    uint64_t callers = 1;
    for (size_t i = frames->count; i--;) {
        const struct gt_frame *const frame = &frames->items[i];
        if (!frame->is_python)
            continue;
        if (!strcmp(frame->function, "_call_impl"))
            return callers;
        callers = gt_mix(gt_mix(callers, (uintptr_t)frame->file), frame->line);
    }
    return 0;
}

/* All that was allocated under the calls of a model from one place. */
struct model_calls {
    const struct gt_group *opening; /* the first stack to allocate */
    uint64_t last_work;
    bool is_judged, is_single;
};

static void find_model_calls(struct gt_healthy_rises *rises)
{
    GT_EACH(group, &rises->model->groups) {
        struct model_calls *const calls = gt_table_ensure(
            &rises->model_calls, outermost_model_call(rises->model, *group), sizeof *calls);
        calls->opening = calls->opening ? calls->opening : *group;
        calls->last_work = GT_MAX(calls->last_work, (*group)->last_work);
    }
}

/*
 * Whether the model was called only once from this place. The stacks in its layers recur within one
 * call, so we count the blocks of the first stack to allocate. That could be a buffer made on first
 * use, so we also require that no stack outside the call made its last tensor in that time.
 */
static bool is_single_call(struct gt_model *model, const struct model_calls *calls, uint64_t call)
{
    bool is_single = calls->opening->total.blocks < MIN_REPEATS;
    for (size_t i = 0; is_single && i < model->groups.count; i++) {
        const struct gt_group *const group = model->groups.items[i];
        is_single = group->kind != GT_TENSOR || group->last_work < calls->opening->last_work ||
                    group->last_work > calls->last_work ||
                    outermost_model_call(model, group) == call;
    }
    return is_single;
}

bool gt_is_in_only_forward_pass(struct gt_healthy_rises *rises, const struct gt_group *group)
{
    const uint64_t call = outermost_model_call(rises->model, group);
    if (!call)
        return false;
    if (!rises->model_calls.used)
        find_model_calls(rises);
    struct model_calls *const calls = gt_table_get(&rises->model_calls, call);
    if (!calls->is_judged)
        calls->is_single = is_single_call(rises->model, calls, call);
    calls->is_judged = true;
    return calls->is_single;
}

bool gt_is_in_only_training_step(const struct gt_model *model, const struct gt_group *group)
{
    return group->origins.pass >= GT_FROM_BACKWARD &&
           model->devices[group->device]->tensors.backward_runs == 1;
}

bool gt_inputs_are_growing(const struct gt_healthy_rises *rises)
{
    size_t stacks = 0, growing = 0;
    GT_EACH(each, &rises->model->groups) {
        const struct gt_group *const group = *each;
        /*
         * A stack that serves layers of several widths goes up and down in size, and tells nothing.
         */
        if (group->kind != GT_TENSOR || group->total.blocks < MIN_REPEATS ||
            group->sizes.has_shrunk)
            continue;
        stacks++;
        growing += group->sizes.last_bytes > group->sizes.first_bytes;
    }
    return growing >= MIN_STACKS_FOR_INPUTS && 4 * growing >= stacks;
}

static bool is_in_python_library(const struct gt_stack *stack)
{
    GT_EACH(frame, &stack->frames) {
        if (frame->is_python)
            return frame->is_in_package && frame->owner != GT_OWNER_USER;
    }
    return false;
}

bool gt_was_gathered_by_library(struct gt_model *model, const gt_groups *groups)
{
    GT_EACH(each, groups) {
        const struct gt_group *const group = *each;
        if (group->kind != GT_TENSOR || gt_group_at_end(model, group).blocks ||
            !is_in_python_library(gt_stack_resolve(&model->catalog, group->stack)))
            return false;
    }
    /* If memory ran out, the exception is what made the library drop them. */
    return !model->failure.count;
}

void gt_healthy_rises_release(struct gt_healthy_rises *rises)
{
    gt_table_clear(&rises->model_calls, free);
}
