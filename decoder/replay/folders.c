#include "decoder/replay/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decoder/base/session.h"
#include "decoder/base/table.h"
#include "trace/read/reader.h"

#define TRACE_SUFFIX ".gtrace"

struct search {
    gt_texts traces, omissions;
    struct gt_table seen;  /* files and folders, by device and inode */
    struct gt_error error; /* about the first folder that could not be read */
};

bool gt_trace_id(const char *path, uint64_t *id)
{
    char unused[128];
    struct gt_reader *const reader = gt_reader_open(path, unused, sizeof unused);
    if (!reader)
        return false;
    *id = gt_reader_status(reader)->trace_id;
    gt_reader_close(reader);
    return true;
}

bool gt_is_trace(const char *path)
{
    uint64_t id;
    return gt_trace_id(path, &id);
}

static bool ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

/* For a file named like "app.gtrace.gz", says why its events go unread. NULL if none do. */
static const char *why_unread(const char *path)
{
    const char *const suffix = strstr(basename(path), TRACE_SUFFIX ".");
    if (!suffix)
        return NULL;
    const char *const rest = suffix + strlen(TRACE_SUFFIX);
    const char *const trace = gt_keep(path, (size_t)(rest - path));
    const bool has_trace = !access(trace, F_OK);
    if (!strcmp(rest, GT_LIVE_SUFFIX))
        return has_trace ? NULL
                         : "it is a live file whose trace is missing; put the trace beside it";
    if (!strcmp(rest, GT_NEXT_SUFFIX))
        return NULL; /* a process was killed while it rolled, and its trace has all these events */
    if (!fnmatch("?(.live|.tar).@(gz|tgz|zst|zstd|xz|bz2|lz4|lzma|lz|lzo|br|z|zip|7z|tar)", rest,
                 FNM_EXTMATCH | FNM_CASEFOLD))
        return has_trace ? NULL : "it is compressed; unpack it first";
    uint64_t id, other_id;
    if (!gt_trace_id(path, &id) || (gt_trace_id(trace, &other_id) && id == other_id))
        return NULL;
    return "it is a trace, but its name does not end in " TRACE_SUFFIX "; rename it";
}

static void omit(struct search *search, const char *path, const char *reason)
{
    if (reason)
        GT_PUSH(&search->omissions, gt_keepf("%s was not read: %s", path, reason));
}

static void add_path(struct search *search, const char *path, bool was_named);

static void add_folder(struct search *search, const char *folder)
{
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0) {
        if (!search->error.message)
            gt_fail(&search->error, "%s: %s", folder, strerror(errno));
        return;
    }
    for (int i = 0; i < count; i++) {
        const char *const name = entries[i]->d_name;
        if (strstr(name, TRACE_SUFFIX) || (*name != '.' && entries[i]->d_type != DT_REG)) {
            const char *const path =
                gt_keepf("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", name);
            /* A program whose name starts with a dot writes a hidden trace. */
            if (*name != '.' || gt_is_trace(path))
                add_path(search, path, false);
        }
        free(entries[i]);
    }
    free(entries);
}

static void add_path(struct search *search, const char *path, bool was_named)
{
    const bool is_wanted = was_named || ends_with(path, TRACE_SUFFIX);
    struct stat file;
    if (stat(path, &file)) {
        if (is_wanted)
            GT_PUSH(&search->traces, path); /* opening it will say what is wrong */
        else if (errno == ENAMETOOLONG || errno == EACCES)
            omit(search, path, strerror(errno));
        return;
    }
    if (!is_wanted && !S_ISDIR(file.st_mode)) {
        omit(search, path, why_unread(path));
        return;
    }
    void **const slot = gt_table_slot(&search->seen, gt_mix(gt_mix(0, file.st_dev), file.st_ino));
    if (*slot)
        return;
    *slot = search;
    if (S_ISDIR(file.st_mode))
        add_folder(search, path);
    else
        GT_PUSH(&search->traces, path);
}

static void release_texts(void *texts)
{
    free(((gt_texts *)texts)->items);
    free(texts);
}

static void release_omissions(void *table)
{
    gt_table_clear(table, release_texts);
}

/* The session has a table from a trace's path, as a kept text, to the omissions of its search. */
static gt_texts *omissions_of(const char *trace)
{
    static const struct gt_session_part part = { sizeof(struct gt_table), release_omissions };
    return gt_table_ensure(gt_session_state(&part), (uintptr_t)gt_keep(trace, SIZE_MAX),
                           sizeof(gt_texts));
}

const char *gt_trace_of_live_file(const char *path)
{
    if (!ends_with(path, GT_LIVE_SUFFIX))
        return path;
    const char *const trace = gt_keep(path, strlen(path) - strlen(GT_LIVE_SUFFIX));
    return access(trace, F_OK) ? path : trace;
}

void gt_list_folder(const char *folder, gt_texts *traces, gt_texts *problems)
{
    struct search search = { .traces = *traces, .omissions = *problems };
    add_path(&search, folder, true);
    gt_table_clear(&search.seen, NULL);
    if (search.error.message)
        GT_PUSH(&search.omissions, search.error.message);
    *traces = search.traces;
    *problems = search.omissions;
}

bool gt_find_traces(char *const *paths, size_t count, gt_texts *traces, struct gt_error *error)
{
    struct search search = { 0 };
    for (size_t i = 0; i < count; i++)
        add_path(&search, gt_trace_of_live_file(paths[i]), true);
    gt_table_clear(&search.seen, NULL);
    if (search.error.message || !search.traces.count) {
        if (search.error.message)
            *error = search.error;
        else if (search.omissions.count)
            gt_fail(error, "no .gtrace files in %s, and %s", paths[0], search.omissions.items[0]);
        else
            gt_fail(error, "no .gtrace files in %s", paths[0]);
        free(search.traces.items);
        free(search.omissions.items);
        return false;
    }
    gt_texts *const omissions = omissions_of(search.traces.items[0]);
    free(omissions->items);
    *omissions = search.omissions;
    *traces = search.traces;
    return true;
}

const gt_texts *gt_omissions_beside(const char *trace)
{
    return omissions_of(trace);
}
