/*
 * reader: the items of a trace and of its live file, in order, each once.
 *
 * Every intact chunk is delivered, whatever damage lies around it. Events carry their final
 * result; one whose call never returned is left out. The writer may still be running.
 *
 * A rolled trace starts with the records of a checkpoint, and so does a reading after a seek. The
 * sink cannot stop those. No other checkpoint is delivered. A reader follows its trace as it rolls,
 * and reports damage if events rolled away before it had read them.
 */
#pragma once

#include "trace/read/appendix.h"
#include "trace/read/unpack.h"

struct gt_reader;

struct gt_reader_status {
    uint64_t trace_id, run_id;
    bool is_running, has_live_file;
    bool has_rolled;                 /* the file no longer has the earliest events */
    uint64_t first_ns;               /* it has every event after this time */
    int stop_errno;                  /* why the writer gave up, or 0 */
    uint64_t lost_events;            /* known to be missing; damage may hide more */
    char damage[160];                /* the first damage found, or empty */
    uint64_t read_bytes, file_bytes; /* without the appendix */
    uint64_t joined_offset; /* where another trace starts in the same file, or 0. It is not read */
};

/* On failure, returns NULL and puts the cause in `error`, worded to follow "PATH: ". */
struct gt_reader *gt_reader_open(const char *path, char *error, size_t error_bytes);
void gt_reader_close(struct gt_reader *reader);

enum gt_read_mode {
    GT_READ_ALL,     /* all there is now */
    GT_READ_SETTLED, /* of a running process, only up to the first call still in flight */
    GT_READ_PACKED,  /* the same, but without the live file, which takes milliseconds to copy */
};

/*
 * Makes the first reading start at the last checkpoint that is not later than time_ns, if that was
 * made by the same version of the rules. Damage before that checkpoint goes unseen.
 */
void gt_reader_seek(struct gt_reader *reader, uint64_t time_ns, uint64_t rules);

/* Delivers the items not yet delivered. If the sink stops it, the next call resumes there. */
void gt_reader_read(struct gt_reader *reader, enum gt_read_mode mode, gt_item_sink *sink,
                    void *context);

const struct gt_reader_status *gt_reader_status(const struct gt_reader *reader);

/* Delivers every record and no event. Call it before gt_reader_read. The sink cannot stop it. */
void gt_reader_read_records(struct gt_reader *reader, gt_item_sink *sink, void *context);

/*
 * Works like gt_live_copy, but uses the appendix's copy of the live file if there is one. If the
 * trace has rolled, the reader moves on to the new file, which has all that the copy lacks.
 */
int gt_reader_copy_live(struct gt_reader *reader, struct gt_ring **ring);

struct gt_reader_file {
    int fd;
    char *path, *live_path;       /* with links followed */
    struct gt_file_header header; /* as last read, which may be damaged */
    struct gt_appendix appendix;
};

const struct gt_reader_file *gt_reader_file(const struct gt_reader *reader);
