/* Graph memory: a node only plans an allocation or a free, which happens at each launch. */
#include "decoder/model/internal.h"

struct plan {
    size_t count;
    struct gt_event steps[];
};

static void add_step(struct gt_model *model, struct gt_block *executable,
                     const struct gt_event *event)
{
    struct plan *plan = executable->detail;
    const size_t count = plan ? plan->count : 0;
    if (!(count & (count - 1)))
        plan = executable->detail =
            gt_checked(realloc(plan, sizeof *plan + (count ? 2 * count : 1) * sizeof *plan->steps));
    plan->count = count + 1;

    struct gt_event *const step = &plan->steps[count];
    *step = *event;
    step->kind = GT_POOL;
    /* The stack that made the node is of more use than the one that instantiated the graph. */
    const struct gt_event *const node =
        event->type == GT_PLAN_ALLOC
            ? gt_table_get(&model->nodes, gt_mix(event->address, event->bytes))
            : NULL;
    if (node) {
        step->stack = node->stack;
        step->api = node->api;
    }
}

void gt_on_plan(struct gt_model *model, const struct gt_event *event)
{
    struct gt_block *const executable =
        gt_block_live(model, GT_GRAPH, event->type == GT_REPLAN ? event->address : event->parent);
    if (event->type == GT_REPLAN) {
        if (executable) {
            free(executable->detail);
            executable->detail = NULL;
        }
    } else if (event->flags & GT_EXECUTABLE) {
        if (executable)
            add_step(model, executable, event);
    } else if (event->type == GT_PLAN_ALLOC) {
        *(struct gt_event *)gt_table_ensure(&model->nodes, gt_mix(event->address, event->bytes),
                                            sizeof *event) = *event;
    }
}

void gt_plans_describe(const struct gt_model *model, gt_event_sink *sink, void *context)
{
    /* The steps come first, so that they keep their stacks even if a node has been made again. */
    GT_EACH_ENTRY(entry, &model->spaces[GT_GRAPH]) {
        const struct plan *const plan = ((const struct gt_block *)entry->value)->detail;
        for (size_t i = 0; plan && i < plan->count; i++)
            sink(context, &plan->steps[i]);
    }
    GT_EACH_ENTRY(entry, &model->nodes)
        sink(context, entry->value);
}

static bool free_at(struct gt_model *model, const struct gt_event *step)
{
    struct gt_block *const block = gt_block_live(model, GT_POOL, step->address);
    if (block)
        gt_block_release(model, block, step->stack);
    return block;
}

void gt_on_graph_launch(struct gt_model *model, const struct gt_event *event)
{
    const struct gt_block *const executable = gt_block_live(model, GT_GRAPH, event->parent);
    struct plan *const plan = executable ? executable->detail : NULL;
    if (!plan)
        return;

    /* A relaunch with blocks still live works only if the graph frees them itself first. */
    for (size_t i = 0; i < plan->count; i++) {
        if (plan->steps[i].type == GT_PLAN_ALLOC)
            free_at(model, &plan->steps[i]);
    }
    /* The driver promises no order for a graph's nodes, so a free may be listed too early. */
    GT_LIST(const struct gt_event *) early = { 0 };
    for (size_t i = 0; i < plan->count; i++) {
        const struct gt_event *const step = &plan->steps[i];
        if (step->type == GT_PLAN_ALLOC)
            gt_block_begin(model, step);
        else if (!free_at(model, step))
            GT_PUSH(&early, step);
    }
    GT_EACH(step, &early)
        free_at(model, *step);
    free(early.items);
}
