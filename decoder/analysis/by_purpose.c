#include "decoder/analysis/by_purpose.h"

#include "decoder/base/ranking.h"
#include "decoder/model/lifetimes.h"
#include "decoder/symbols/layers.h"

struct group_figures {
    struct gt_spans at_peak, held, allocated;
};

/*
 * The model's own totals serve for the whole run. For the tensors since some moment, we count each
 * one as it ends, and the live ones after the replay.
 */
struct recent {
    struct group_figures figures;
    uint64_t peak_count; /* the peak that `at_peak` is about */
};

static bool is_recent(const struct gt_by_purpose *sums, const struct gt_block *block)
{
    return gt_group_is_device_tensors(block->group) && (int64_t)block->time_ns >= *sums->since_ns;
}

static struct recent *recent_of(struct gt_by_purpose *sums, const struct gt_group *group)
{
    struct recent *const recent = gt_table_ensure(&sums->recent, (uintptr_t)group, sizeof *recent);
    const uint64_t peak_count = gt_model_peak_count(sums->model, group->tier, group->device);
    if (recent->peak_count != peak_count)
        recent->figures.at_peak = (struct gt_spans){ 0 };
    recent->peak_count = peak_count;
    return recent;
}

static void count(struct gt_by_purpose *sums, const struct gt_block *tensor,
                  enum gt_span_of_life span, bool is_held)
{
    struct group_figures *const figures = &recent_of(sums, tensor->group)->figures;
    const struct gt_amount amount = { tensor->bytes, 1 };
    gt_amount_add(&figures->allocated.of[span], amount);
    if (gt_tensor_existed_at(sums->model, tensor, GT_AT_PEAK))
        gt_amount_add(&figures->at_peak.of[span], amount);
    if (is_held)
        gt_amount_add(&figures->held.of[span], amount);
}

static bool outlived_python(const struct gt_model *model, const struct gt_block *tensor)
{
    return model->has_python_ended && tensor->time_ns <= model->python_end_ns;
}

static void on_change(void *context, const struct gt_block *block, int64_t bytes, int blocks)
{
    (void)bytes;
    struct gt_by_purpose *const sums = context;
    if (blocks < 0 && is_recent(sums, block))
        count(sums, block, block->is_brief ? GT_LIVED_BRIEFLY : GT_LIVED_ON,
              outlived_python(sums->model, block));
}

void gt_by_purpose_begin(struct gt_by_purpose *sums, struct gt_model *model)
{
    sums->model = model;
    if (sums->since_ns)
        gt_model_observe(model, (struct gt_observer){ on_change, NULL, sums });
}

static void count_live(struct gt_by_purpose *sums, bool ends_with_python)
{
    const struct gt_model *const model = sums->model;
    struct recent *recent;
    for (size_t cursor = 0; !ends_with_python && (recent = gt_table_next(&sums->recent, &cursor));)
        recent->figures.held = (struct gt_spans){ 0 };
    const struct gt_block *block;
    for (size_t cursor = 0; (block = gt_model_next_live(model, &cursor));) {
        if (is_recent(sums, block))
            count(sums, block, gt_span_of_live_tensor(model, block),
                  !ends_with_python || outlived_python(model, block));
    }
}

static struct group_figures figures_of(struct gt_by_purpose *sums,
                                       const struct gt_categoriser *categoriser,
                                       const struct gt_group *group, bool ends_with_python)
{
    if (sums->since_ns)
        return recent_of(sums, group)->figures;
    return (struct group_figures){
        .at_peak = gt_spans_at(categoriser, group, GT_AT_PEAK),
        .held = ends_with_python ? (struct gt_spans){ .of[GT_LIVED_ON] = group->at_python_end }
                                 : gt_spans_live(categoriser, group),
        .allocated = gt_spans_in_all(categoriser, group),
    };
}

struct rows {
    gt_breakdown list;
    struct gt_table positions;
    struct gt_table within_bytes; /* by row and enclosing layer, and by row for the largest */
};

static struct gt_breakdown_row *add(struct rows *rows, const char *name, int device,
                                    const struct gt_figures *figures)
{
    const size_t position =
        gt_position_of(&rows->positions, gt_mix((uintptr_t)name, (uint64_t)device));
    if (position == rows->list.count)
        GT_PUSH(&rows->list, (struct gt_breakdown_row){
                                 .name = name, .tier = GT_TENSOR_TIER, .device = device });
    gt_figures_add(&rows->list.items[position].all, figures);
    return &rows->list.items[position];
}

static void vote_for_enclosing(struct rows *rows, struct gt_breakdown_row *row, const char *within,
                               uint64_t bytes)
{
    const uint64_t key = (uint64_t)(row - rows->list.items);
    uint64_t *const own =
        gt_table_ensure(&rows->within_bytes, gt_mix(key + 1, (uintptr_t)within), sizeof *own);
    uint64_t *const most = gt_table_ensure(&rows->within_bytes, key, sizeof *most);
    *own += bytes;
    if (*own > *most) {
        *most = *own;
        row->within = within;
    }
}

const char *gt_layer_of_group(struct gt_model *model, const struct gt_group *group)
{
    const char *const name = gt_layer_of(gt_stack_resolve(&model->catalog, group->stack));
    /* Without the names of PyTorch's functions, we know no more than this. */
    return !name && group->origins.pass == GT_FROM_BACKWARD ? gt_keepf("backward pass") : name;
}

static void add_to_layer(struct rows *rows, struct gt_model *model, const struct gt_group *group,
                         const struct gt_figures *figures)
{
    const struct gt_stack *const stack = gt_stack_resolve(&model->catalog, group->stack);
    const char *const name = gt_layer_of_group(model, group);
    vote_for_enclosing(rows, add(rows, name, group->device, figures), gt_layer_around(stack),
                       figures->at_peak_bytes);
}

gt_breakdown gt_by_purpose_finish(struct gt_by_purpose *sums, bool ends_with_python)
{
    struct gt_categoriser categoriser = gt_categoriser_begin(sums->model);
    struct rows rows = { 0 };
    if (sums->since_ns)
        count_live(sums, ends_with_python);
    GT_EACH(each, &sums->model->groups) {
        const struct gt_group *const group = *each;
        if (!gt_group_is_device_tensors(group))
            continue;
        const struct group_figures all = figures_of(sums, &categoriser, group, ends_with_python);
        for (enum gt_span_of_life span = 0; span < GT_SPANS_OF_LIFE; span++) {
            const struct gt_figures figures = { all.at_peak.of[span].bytes, all.held.of[span],
                                                all.allocated.of[span] };
            if (!figures.allocated.blocks && !figures.held.blocks && !figures.at_peak_bytes)
                continue;
            if (sums->by == GT_BY_MODULE)
                add_to_layer(&rows, sums->model, group, &figures);
            else
                add(&rows,
                    gt_keepf("%s", gt_category_word(gt_category_of(&categoriser, group, span))),
                    group->device, &figures);
        }
    }
    gt_categoriser_end(&categoriser);
    gt_table_clear(&rows.positions, NULL);
    gt_table_clear(&rows.within_bytes, free);
    gt_table_clear(&sums->recent, free);
    gt_breakdown_sort(&rows.list);
    return rows.list;
}
