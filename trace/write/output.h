/*
 * output: the trace file and its live file, from the writer's side.
 *
 * No earlier trace is overwritten. The file is opened again if the program closes our descriptor.
 * Call these functions with a shield raised (see guest.h). Those that return an int give 0 or a
 * negative errno.
 *
 * Two threads share the file: the one that appends chunks, and the one that adds checkpoints and
 * rolls it. The functions that change the file take turns, so they can wait for the disk.
 */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "trace/format/buffers.h"

struct gt_output {
    char *path, *live_path;
    int fd;
    struct stat identity, live_identity;
    struct gt_file_header header;

    _Atomic unsigned is_busy;    /* locks fd, identity and header; a signal handler may take it */
    _Atomic unsigned appends;    /* rises after each append; a thread may wait on it */
    _Atomic uint64_t file_bytes; /* the header's committed_bytes, readable without the lock */
    _Atomic uint64_t allowed_bytes; /* see gt_output_has_room */
    atomic_bool is_sealed;          /* see roll.h */
    struct gt_output *next;         /* the file that is about to replace this one, or NULL */
};

/* output->path may differ from `path`, when another process is writing there. */
int gt_output_create(struct gt_output *output, const char *path, uint64_t run_id);
int gt_output_map_live(struct gt_output *output, struct gt_live_file **live);
void gt_output_remove_live(const struct gt_output *output);

/* Whether the trace or its folder has been deleted, moved or replaced. */
bool gt_output_is_gone(const struct gt_output *output);

int gt_output_append(struct gt_output *output, const void *chunk, size_t size_bytes);

/*
 * A rolling trace has no room while it waits to be rolled. Chunks should then be held back for as
 * long as that costs no events, but an append still works. This never blocks.
 */
static inline bool gt_output_has_room(const struct gt_output *output)
{
    return output->file_bytes <= output->allowed_bytes;
}

/* Puts an errno in the header, to say why nothing follows. What was appended stays readable. */
void gt_output_mark_stopped(struct gt_output *output, int cause);

void gt_output_close(struct gt_output *output);
