#include "decoder/model/lifetimes.h"

static struct gt_tensors *tensors_of(const struct gt_model *model, const struct gt_group *group)
{
    return &model->devices[group->device]->tensors;
}

void gt_lifetimes_on_begin(struct gt_model *model, const struct gt_block *tensor)
{
    if (!gt_group_is_device_tensors(tensor->group))
        return;
    struct gt_tensors *const tensors = tensors_of(model, tensor->group);
    struct gt_pass *const pass = &tensors->pass;
    const uint8_t origin = tensor->group->origins.pass;
    tensors->backward_runs += origin == GT_FROM_BACKWARD && !tensors->is_in_backward_run;
    tensors->is_in_backward_run = origin == GT_FROM_BACKWARD;
    /* Another thread, such as one that fetches the next batch, does not interrupt a pass. */
    if (!origin && tensor->tid != pass->tid)
        return;
    if (origin != pass->origin)
        *pass = (struct gt_pass){ .start_seq = tensor->seq, .origin = origin };
    pass->tid = tensor->tid;
}

bool gt_tensor_may_be_brief(const struct gt_model *model, const struct gt_block *tensor)
{
    const struct gt_group *const group = tensor->group;
    if (!gt_group_is_device_tensors(group) || group->origins.pass < GT_FROM_BACKWARD ||
        model->has_python_ended)
        return false;
    const struct gt_pass *const pass = &tensors_of(model, group)->pass;
    return group->origins.pass == pass->origin && tensor->seq >= pass->start_seq;
}

bool gt_tensor_existed_at(const struct gt_model *model, const struct gt_block *tensor,
                          enum gt_moment moment)
{
    return moment == GT_AT_PEAK ? tensor->seq <= tensors_of(model, tensor->group)->peak_seq
                                : model->failure.calls && tensor->seq <= model->failure.seq;
}

static uint64_t count_of(const struct gt_model *model, const struct gt_group *group,
                         enum gt_moment moment)
{
    return moment == GT_AT_PEAK ? tensors_of(model, group)->peak_count : model->failure.calls;
}

struct gt_lifetimes *gt_lifetimes_ensure(struct gt_group *group)
{
    if (GT_UNLIKELY(!group->lifetimes))
        group->lifetimes = GT_NEW(struct gt_lifetimes);
    return group->lifetimes;
}

static void count_end(const struct gt_model *model, struct gt_block *tensor, enum gt_fate fate)
{
    struct gt_ended *const ended = &gt_lifetimes_ensure(tensor->group)->ended[fate];
    const struct gt_amount amount = { tensor->bytes, 1 };
    tensor->is_brief = fate == GT_BRIEF;
    gt_amount_add(&ended->all, amount);
    for (enum gt_moment moment = GT_AT_PEAK; moment <= GT_AT_FAILURE; moment++) {
        if (!gt_tensor_existed_at(model, tensor, moment) || tensor->is_asleep)
            continue;
        gt_saved_update(&ended->at[moment], count_of(model, tensor->group, moment),
                        (struct gt_amount){ 0 });
        gt_amount_add(&ended->at[moment].amount, amount);
    }
}

void gt_lifetimes_on_free(struct gt_model *model, struct gt_block *tensor,
                          const struct gt_event *free)
{
    if (!gt_group_is_device_tensors(tensor->group))
        return;
    const struct gt_pass *const pass = &tensors_of(model, tensor->group)->pass;
    if (GT_UNLIKELY(free->flags & GT_BY_COLLECTOR))
        count_end(model, tensor, GT_COLLECTED);
    else if (free->tid == tensor->tid && gt_tensor_may_be_brief(model, tensor))
        count_end(model, tensor, GT_BRIEF);
    else if (free->tid != tensor->tid && free->tid == pass->tid && pass->origin == GT_FROM_BACKWARD)
        tensor->group->was_saved_for_backward = true;
}

struct gt_amount gt_ended_at(const struct gt_model *model, const struct gt_group *group,
                             enum gt_fate fate, enum gt_moment moment)
{
    const struct gt_amount none = { 0 };
    if (!group->lifetimes || !gt_group_is_device_tensors(group))
        return none;
    /* A tensor that was asleep at that moment has been counted here, but was in no total then. */
    return gt_amount_min(gt_saved_amount(&group->lifetimes->ended[fate].at[moment],
                                         count_of(model, group, moment), none),
                         gt_group_at(model, group, moment));
}

struct gt_amount gt_ended_in_all(const struct gt_group *group, enum gt_fate fate)
{
    return group->lifetimes ? gt_amount_min(group->lifetimes->ended[fate].all, group->total)
                            : (struct gt_amount){ 0 };
}

bool gt_model_has_collected(const struct gt_model *model)
{
    GT_EACH(group, &model->groups) {
        if (gt_ended_in_all(*group, GT_COLLECTED).blocks)
            return true;
    }
    return false;
}
