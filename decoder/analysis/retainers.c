#include "decoder/analysis/retainers.h"

static void take_moment(struct gt_retention *retention, uint64_t occasion, uint64_t time_ns,
                        bool is_partial)
{
    if (!retention->occasion) {
        retention->occasion = occasion;
        retention->time_ns = time_ns;
    }
    retention->is_partial |= is_partial;
}

void gt_retention_add_group(struct gt_retention *retention, const struct gt_census *census,
                            const struct gt_group *group)
{
    const struct gt_retainer *each = census ? gt_census_first_of(census, group) : NULL;
    if (each)
        take_moment(retention, census->occasion, census->time_ns, census->is_partial);
    for (; each; each = each->next_of_group) {
        if (!*each->path)
            gt_amount_add(&retention->unexplained, each->amount);
        else
            GT_PUSH(&retention->paths,
                    (struct gt_path_total){ gt_keep(each->path, SIZE_MAX),
                                            gt_keep(each->form, SIZE_MAX), each->has_other_forms,
                                            each->largest_bytes, each->amount });
    }
}

void gt_retention_add_python(struct gt_retention *retention, const struct gt_model *model,
                             const struct gt_group *group)
{
    gt_retention_add_objects(retention, gt_census_newest(model), group);
}

void gt_retention_add_objects(struct gt_retention *retention, const struct gt_census *census,
                              const struct gt_group *group)
{
    const struct gt_retainer *const first = census ? gt_census_first_of(census, group) : NULL;
    if (first && (group->kind == GT_TENSOR || first->next_of_group))
        gt_retention_add_group(retention, census, group);
}

struct gt_retention gt_retention_of_python(const struct gt_model *model)
{
    struct gt_retention retention = { 0 };
    const struct gt_census *const census = gt_census_newest(model);
    if (census)
        take_moment(&retention, census->occasion, census->time_ns, census->is_partial);
    GT_EACH(group, &model->groups)
        gt_retention_add_python(&retention, model, *group);
    gt_retention_sort(&retention);
    return retention;
}

void gt_retention_add(struct gt_retention *retention, const struct gt_retention *more)
{
    take_moment(retention, more->occasion, more->time_ns, more->is_partial);
    gt_amount_add(&retention->unexplained, more->unexplained);
    GT_EACH(total, &more->paths)
        GT_PUSH(&retention->paths, *total);
}

static int by_path(const void *left, const void *right)
{
    const struct gt_path_total *const a = left, *const b = right;
    int order = strcmp(a->path, b->path);
    order = order ? order : GT_COMPARE(b->largest_bytes, a->largest_bytes);
    return order ? order : strcmp(a->form, b->form);
}

static int by_size(const void *left, const void *right)
{
    const struct gt_path_total *const a = left, *const b = right;
    const int order = GT_COMPARE(b->amount.bytes, a->amount.bytes);
    return order ? order : by_path(a, b);
}

void gt_retention_sort(struct gt_retention *retention)
{
    GT_SORT(&retention->paths, by_path);
    size_t count = 0;
    GT_EACH(each, &retention->paths) {
        struct gt_path_total *const last = count ? &retention->paths.items[count - 1] : NULL;
        if (last && last->path == each->path) {
            gt_amount_add(&last->amount, each->amount);
            last->has_other_forms |= each->has_other_forms || each->form != last->form;
        } else {
            retention->paths.items[count++] = *each;
        }
    }
    retention->paths.count = count;
    GT_SORT(&retention->paths, by_size);
}

struct gt_amount gt_retention_total(const struct gt_retention *retention)
{
    struct gt_amount total = retention->unexplained;
    GT_EACH(each, &retention->paths)
        gt_amount_add(&total, each->amount);
    return total;
}

void gt_retention_release(struct gt_retention *retention)
{
    free(retention->paths.items);
    *retention = (struct gt_retention){ 0 };
}
