#include "decoder/analysis/categories.h"

#include "decoder/model/lifetimes.h"
#include "decoder/symbols/stack.h"

const char *gt_category_word(enum gt_category category)
{
    static const char *const words[GT_CATEGORIES] = { "parameters",  "gradients",   "optimizer",
                                                      "activations", "temporaries", "other" };
    return words[category];
}

const char *gt_category_text(enum gt_category category)
{
    return category == GT_OPTIMIZER ? "optimizer state" : gt_category_word(category);
}

struct in_pass {
    struct gt_amount live, at[GT_AT_FAILURE + 1];
};

enum gt_span_of_life gt_span_of_live_tensor(const struct gt_model *model,
                                            const struct gt_block *tensor)
{
    return gt_tensor_may_be_brief(model, tensor) ? GT_STILL_IN_PASS : GT_LIVED_ON;
}

struct gt_categoriser gt_categoriser_begin(struct gt_model *model)
{
    struct gt_categoriser categoriser = { .model = model };
    const struct gt_block *block;
    for (size_t cursor = 0; model->has_tensors && (block = gt_model_next_live(model, &cursor));) {
        if (!gt_tensor_may_be_brief(model, block))
            continue;
        struct in_pass *const sums =
            gt_table_ensure(&categoriser.in_pass, (uintptr_t)block->group, sizeof *sums);
        const struct gt_amount amount = { block->bytes, 1 };
        gt_amount_add(&sums->live, amount);
        for (enum gt_moment moment = GT_AT_PEAK; moment <= GT_AT_FAILURE; moment++) {
            if (gt_tensor_existed_at(model, block, moment))
                gt_amount_add(&sums->at[moment], amount);
        }
    }
    return categoriser;
}

void gt_categoriser_end(struct gt_categoriser *categoriser)
{
    gt_table_clear(&categoriser->in_pass, free);
}

static struct in_pass in_pass_of(const struct gt_categoriser *categoriser,
                                 const struct gt_group *group)
{
    const struct in_pass *const sums = gt_table_get(&categoriser->in_pass, (uintptr_t)group);
    return sums ? *sums : (struct in_pass){ 0 };
}

static struct gt_spans split(struct gt_amount all, struct gt_amount brief, struct gt_amount in_pass)
{
    struct gt_spans spans;
    spans.of[GT_LIVED_BRIEFLY] = gt_amount_take(&all, brief);
    spans.of[GT_STILL_IN_PASS] = gt_amount_take(&all, in_pass);
    spans.of[GT_LIVED_ON] = all;
    return spans;
}

struct gt_spans gt_spans_at(const struct gt_categoriser *categoriser, const struct gt_group *group,
                            enum gt_moment moment)
{
    const struct gt_model *const model = categoriser->model;
    return split(gt_group_at(model, group, moment), gt_ended_at(model, group, GT_BRIEF, moment),
                 in_pass_of(categoriser, group).at[moment]);
}

struct gt_spans gt_spans_live(const struct gt_categoriser *categoriser,
                              const struct gt_group *group)
{
    return split(group->live, (struct gt_amount){ 0 }, in_pass_of(categoriser, group).live);
}

struct gt_spans gt_spans_in_all(const struct gt_categoriser *categoriser,
                                const struct gt_group *group)
{
    return split(group->total, gt_ended_in_all(group, GT_BRIEF),
                 in_pass_of(categoriser, group).live);
}

/* cuBLAS's scratch space, which some versions of PyTorch keep for good and others do not. */
static bool is_workspace(const struct gt_stack *stack)
{
    GT_EACH(frame, &stack->frames) {
        if (frame->is_python)
            break;
        if (frame->function && !strncmp(frame->function, "at::cuda::", strlen("at::cuda::")) &&
            GT_MATCHES(frame->function, "*Workspace*", "*BlasHandle*"))
            return true;
    }
    return false;
}

/* A tensor whose pass has not ended is judged like the group's earlier ones, if those all agree. */
static enum gt_span_of_life usual_span(const struct gt_categoriser *categoriser,
                                       const struct gt_group *group)
{
    const struct gt_spans spans = gt_spans_in_all(categoriser, group);
    const bool lived_on = spans.of[GT_LIVED_ON].blocks,
               were_brief = spans.of[GT_LIVED_BRIEFLY].blocks;
    return lived_on == were_brief ? GT_STILL_IN_PASS : lived_on ? GT_LIVED_ON : GT_LIVED_BRIEFLY;
}

static enum gt_category by_origin(const struct gt_group *group, enum gt_span_of_life span)
{
    switch (group->origins.innermost) {
    case GT_FROM_MODEL_SETUP:
        return GT_PARAMETERS;
    case GT_FROM_OPTIMIZER_SETUP:
        return GT_OPTIMIZER;
    case GT_FROM_BUCKETS:
        return GT_GRADIENTS;
    case GT_FROM_FORWARD:
        return GT_ACTIVATIONS;
    case GT_FROM_BACKWARD:
        return (enum gt_category[]){ GT_GRADIENTS, GT_TEMPORARIES, GT_OTHER }[span];
    case GT_FROM_STEP:
        return (enum gt_category[]){ GT_OPTIMIZER, GT_TEMPORARIES, GT_OTHER }[span];
    case GT_FROM_ELSEWHERE:
        return group->was_saved_for_backward ? GT_ACTIVATIONS : GT_OTHER;
    default:
        return GT_OTHER;
    }
}

enum gt_category gt_category_of(const struct gt_categoriser *categoriser,
                                const struct gt_group *group, enum gt_span_of_life span)
{
    if (!group->origins.innermost && !group->was_saved_for_backward)
        return GT_OTHER;
    if (is_workspace(gt_stack_resolve(&categoriser->model->catalog, group->stack)))
        return GT_TEMPORARIES;
    return by_origin(group, span == GT_STILL_IN_PASS ? usual_span(categoriser, group) : span);
}
