#include "preload/holders/python/paths.h"

#include <stdio.h>
#include <stdlib.h>

#include "preload/holders/python/labels.h"

#define MAX_PATHS 32768
#define MAX_PATH_BYTES 240
#define CUT_MARK "..."

struct gt_paths_entry {
    char text[MAX_PATH_BYTES + sizeof CUT_MARK];
};

static uint32_t intern(struct gt_paths *paths, const struct gt_paths_entry *path)
{
    const uint64_t key = gt_hash_text(path->text) | 1;
    const uint32_t known = (uint32_t)gt_index_get(&paths->ids, key);
    if (known)
        return known;
    if (paths->count == paths->capacity) {
        const uint32_t capacity = paths->capacity ? 2 * paths->capacity : 256;
        struct gt_paths_entry *const items =
            capacity <= MAX_PATHS ? realloc(paths->items, capacity * sizeof *items) : NULL;
        if (!items)
            return 0;
        paths->items = items;
        paths->capacity = capacity;
    }
    paths->items[paths->count++] = *path;
    gt_index_put(&paths->ids, key, paths->count);
    return paths->count;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

/* The links of a chain, as in `head.next.next`, share the path of the first. */
static bool adds_nothing(const char *path, const char *label)
{
    return !*label || ends_with(path, GT_PATH_GRAPH) || ends_with(path, CUT_MARK) ||
           (*label == '.' && ends_with(path, label));
}

static uint32_t extend(struct gt_paths *paths, uint32_t parent, const struct gt_label *label)
{
    const char *const before = label->starts_path ? "" : gt_paths_text(paths, parent);
    const char *step = label->text;
    if (!label->starts_path && adds_nothing(before, step))
        return parent;
    if (!*before)
        step += !strncmp(step, GT_ARROW, strlen(GT_ARROW)) ? strlen(GT_ARROW) : *step == '.';
    struct gt_paths_entry path;
    snprintf(path.text, sizeof path.text, "%s%s", before,
             strlen(before) + strlen(step) <= MAX_PATH_BYTES ? step : CUT_MARK);
    return intern(paths, &path);
}

/*
 * A chain may be a million nodes long, so this does not recurse. On the way up, each unnamed node
 * notes in its `path` the child that we came from.
 */
uint32_t gt_paths_name(struct gt_paths *paths, struct gt_walk *walk, uint32_t node)
{
    struct gt_node *const nodes = walk->nodes;
    uint32_t below = GT_NO_NODE, at = node;
    for (; at != GT_NO_NODE && !nodes[at].path; below = at, at = nodes[at].parent)
        nodes[at].path = below;

    uint32_t path = at == GT_NO_NODE ? 0 : nodes[at].path;
    bool has_room = true;
    for (at = below; at != GT_NO_NODE; at = below) {
        below = nodes[at].path;
        struct gt_label label;
        gt_label_find(walk, &nodes[at], &label);
        nodes[at].path = path = has_room ? extend(paths, path, &label) : 0;
        has_room = path;
    }
    return path;
}

const char *gt_paths_text(const struct gt_paths *paths, uint32_t id)
{
    return id ? paths->items[id - 1].text : "";
}

void gt_paths_release(struct gt_paths *paths)
{
    free(paths->items);
    gt_index_destroy(&paths->ids);
}
