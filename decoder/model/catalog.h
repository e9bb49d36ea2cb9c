/* catalog: the strings, modules, frames and stacks that a trace defines once and names by id. */
#pragma once

#include "decoder/base/table.h"
#include "trace/format/event.h"

struct gt_stack;

struct gt_string {
    char *text;
    bool is_transient;
    uint64_t launches, runs, gpu_ns; /* if it is the name of a kernel */
    const char *cached;              /* for the one verb that is running */
    size_t cached_bytes;
};

struct gt_module {
    char *path, *build_id;
    uint64_t build_id_string, file_bytes, mtime_ns;
};

struct gt_raw_python_frame {
    const char *function, *file; /* kept texts; a remark has no file */
    const char *class_name;      /* of the nn.Module that it calls, or NULL */
    unsigned line;
    uint8_t origin_plus_1; /* cached by origin.c; 0 until then */
};

struct gt_raw_stack {
    uint8_t *frames; /* pairs of varints: a module's id and an offset */
    size_t frames_bytes;
    bool is_truncated;
    const struct gt_stack *resolved;
    const char *cached; /* for the one verb that is running */
    size_t cached_bytes;
};

struct gt_catalog {
    struct gt_table strings, apis, modules, stacks, python_frames;
    uint64_t last_string;
};

void gt_catalog_define(struct gt_catalog *catalog, const struct gt_record *record);
void gt_catalog_release(struct gt_catalog *catalog);

/* Passes on a record for each definition, from which gt_catalog_define would make it again. */
void gt_catalog_describe(const struct gt_catalog *catalog, gt_record_sink *sink, void *context);

/* Drops the transient strings that no later event can name, unless their ids are in `in_use`. */
void gt_catalog_forget_transient(struct gt_catalog *catalog, const struct gt_table *in_use);

/* These return an empty text for an id that is not defined, as happens in a damaged trace. */
const char *gt_catalog_text(const struct gt_catalog *catalog, uint64_t id);
const char *gt_catalog_api(const struct gt_catalog *catalog, uint64_t id);

char *gt_record_text(const struct gt_record *record);
