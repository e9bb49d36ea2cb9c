/* retainers: adds up a census by path, for any set of groups. See decoder/model/census.h. */
#pragma once

#include "decoder/model/model.h"

struct gt_path_total {
    const char *path, *form; /* kept texts; the form is that of the largest block, or empty */
    bool has_other_forms;
    uint64_t largest_bytes;
    struct gt_amount amount;
};

/* What referred to some memory. It starts as zeros, and stays valid after its model is gone. */
struct gt_retention {
    uint64_t occasion; /* an enum gt_occasion, or 0 if no census covers the memory */
    uint64_t time_ns;
    bool is_partial;
    GT_LIST(struct gt_path_total) paths; /* largest first, once sorted */
    struct gt_amount unexplained;
};

/* Adds what the census says of one group. The census may be NULL. */
void gt_retention_add_group(struct gt_retention *retention, const struct gt_census *census,
                            const struct gt_group *group);

/*
 * Adds what the newest census of Python's objects says of a group of tensors. Any other group is
 * left out unless some object referred to it, since it may as well be C code's.
 */
void gt_retention_add_python(struct gt_retention *retention, const struct gt_model *model,
                             const struct gt_group *group);

/* The same for any census of Python's objects, which may be NULL. */
void gt_retention_add_objects(struct gt_retention *retention, const struct gt_census *census,
                              const struct gt_group *group);

/* Does that for every group, and sorts the result. */
struct gt_retention gt_retention_of_python(const struct gt_model *model);
void gt_retention_add(struct gt_retention *retention, const struct gt_retention *more);

/* Joins the entries that have the same path, and puts the largest first. */
void gt_retention_sort(struct gt_retention *retention);

/* All that the census covers, explained or not. */
struct gt_amount gt_retention_total(const struct gt_retention *retention);
void gt_retention_release(struct gt_retention *retention);
