/* folders: finds the traces that a command line names, and remembers what it could not read. */
#pragma once

#include "decoder/base/base.h"

/*
 * Lists the traces among these files and folders, each once. The caller frees the list. Fails if
 * there are no traces, or if a folder cannot be read.
 */
bool gt_find_traces(char *const *paths, size_t count, gt_texts *traces, struct gt_error *error);

/*
 * Returns a note for each file that the search which found this trace could not read, such as a
 * compressed trace in the same folder. The notes belong to the first trace of the search only, so
 * that a report gives each of them once.
 */
const gt_texts *gt_omissions_beside(const char *trace);

/* Adds the traces in a folder and beneath it, and a sentence for each thing that it cannot read. */
void gt_list_folder(const char *folder, gt_texts *traces, gt_texts *problems);

/*
 * A wildcard also matches a live file, which is read along with its trace. For such a file this
 * returns the trace's path, and for any other the path that it was given.
 */
const char *gt_trace_of_live_file(const char *path);

bool gt_is_trace(const char *path);

/* Reads the id in a trace's header. Returns false if the file is not a trace. */
bool gt_trace_id(const char *path, uint64_t *id);
