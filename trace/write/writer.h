/*
 * writer: writes this process's trace.
 *
 * Threads put items into buffers in the live file, which is mapped into memory (see put.h). A
 * background thread creates the files, packs the items into compressed chunks, and appends those to
 * the trace. The program's threads do that themselves only at exit or exec, or if the thread cannot
 * be started.
 *
 * The writer gives up if the file cannot be written. It then says so once, marks the trace and
 * ignores further items.
 */
#pragma once

#include "trace/write/put.h"

/* From here on items can be put. They stay in memory until there are files. Returns 0 or -ENOMEM.
 */
int gt_writer_begin(uint64_t max_bytes);

/* Returns 0, or a negative errno after which items are ignored. This waits for the disk. */
int gt_writer_create_files(const char *path, uint64_t run_id);

/* Does both, on the calling thread. */
int gt_writer_open(const char *path, uint64_t run_id, uint64_t max_bytes);

/*
 * Starts the background thread, which first calls `prepare` unless that is NULL. It is meant to
 * create the files. Call this with no lock held.
 */
void gt_writer_start_packing(void (*prepare)(void));

/* Waits until `prepare` has returned, for as long as the thread's patience lasts. */
void gt_writer_await_files(void);

/* The functions after this one need files. */
bool gt_writer_has_files(void);
struct gt_output *gt_writer_output(void);
const char *gt_writer_path(void);
uint64_t gt_writer_trace_id(void);

/* Whether the path no longer leads to the file that is being written. */
bool gt_writer_is_gone(void);

/* Packs everything and removes the live file. It is as safe as gt_writer_flush. */
void gt_writer_finish(void);

void gt_writer_note_size_limit(void);

/* Returns false once the trace is past its size limit. Then only what the verdict needs is put. */
static inline bool gt_writer_takes_detail(void)
{
    const int state = atomic_load_explicit(&gt_writer.size_state, memory_order_relaxed);
    if (GT_UNLIKELY(state == GT_OVER_SIZE))
        gt_writer_note_size_limit();
    return state == GT_UNDER_SIZE;
}
