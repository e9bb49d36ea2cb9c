#include "decoder/analysis/context_use.h"

static bool is_any_device_busy(const struct gt_model *model)
{
    for (size_t i = 0; i < GT_MAX_DEVICES; i++) {
        if (model->devices[i] && model->devices[i]->is_busy)
            return true;
    }
    return false;
}

uint64_t gt_contexts_kept(const struct gt_model *model, const struct gt_group *contexts)
{
    const struct gt_context_history *const history = gt_context_history_of(model, contexts);
    return contexts->live.blocks + history->ended_at_exit;
}

bool gt_contexts_are_stray(const struct gt_model *model, const struct gt_group *contexts)
{
    if (contexts->device < 0 || model->devices[contexts->device]->is_busy ||
        !is_any_device_busy(model))
        return false;
    return gt_contexts_kept(model, contexts) ||
           gt_context_history_of(model, contexts)->lifetime_ns > model->time_ns / 2;
}
