/* The log of RMM's logging_resource_adaptor: a row for each block that begins or ends. */
#include <time.h>

#include "decoder/output/csv_sink.h"
#include "decoder/output/export/export.h"

#define SECOND_NS 1000000000U
#define CLOCK_BYTES sizeof "00:00:00"

struct row {
    const char *action;
    uint64_t pointer, bytes;
};

struct log {
    struct gt_export *job;
    GT_LIST(struct row) rows; /* for the current item, which gives their thread and time */
    struct gt_table taken;    /* the pointers of live blocks */
    struct gt_table pointers; /* by block */
    GT_LIST(const struct gt_block *) restored; /* from a checkpoint, until its end */
    bool has_resumed;
    uint64_t second;
    char clock[CLOCK_BYTES];
    struct gt_sink sink;
};

/*
 * RMM's replay benchmark finds a block by its pointer. Arrays and VMM blocks have only handles,
 * which may equal another live block's, and may change while the block lives.
 */
static void log_allocation(struct log *log, const struct gt_block *block, uint64_t bytes)
{
    uint64_t pointer = block->address;
    while (!pointer || gt_table_get(&log->taken, pointer))
        pointer = gt_mix(pointer, block->seq + 1) >> 1;
    *gt_table_slot(&log->taken, pointer) = log;
    *gt_table_slot(&log->pointers, (uintptr_t)block) = (void *)(uintptr_t)pointer;
    GT_PUSH(&log->rows, (struct row){ "allocate", pointer, bytes });
}

static void log_free(struct log *log, const struct gt_block *block)
{
    const uint64_t pointer = (uintptr_t)gt_table_get(&log->pointers, (uintptr_t)block);
    gt_table_remove(&log->pointers, (uintptr_t)block);
    gt_table_remove(&log->taken, pointer);
    GT_PUSH(&log->rows, (struct row){ "free", pointer, block->bytes });
}

/*
 * RMM cannot resize a block, so a resize is logged as a free and an allocation. A tensor that falls
 * asleep is logged as freed, and one that wakes as allocated.
 */
static void on_change(void *context, const struct gt_block *block, int64_t bytes, int blocks)
{
    struct log *const log = context;
    if (!gt_scope_covers(gt_export_scope(log->job), block->group->tier, block->group->device) ||
        (blocks && block->is_asleep))
        return;
    if (GT_UNLIKELY(log->job->replay.model->is_restored && !log->has_resumed)) {
        GT_PUSH(&log->restored, block);
        return;
    }
    blocks = gt_change_in_presence(block, blocks);
    if (blocks <= 0)
        log_free(log, block);
    if (blocks >= 0)
        log_allocation(log, block, (blocks ? 0 : block->bytes) + (uint64_t)bytes);
}

static char *put_time(struct log *log, char *at, uint64_t wall_ns)
{
    if (GT_UNLIKELY(log->second != wall_ns / SECOND_NS)) {
        log->second = wall_ns / SECOND_NS;
        struct tm fields = { 0 };
        localtime_r(&(time_t){ (time_t)log->second }, &fields);
        strftime(log->clock, sizeof log->clock, "%T", &fields);
    }
    at = stpcpy(at, log->clock);
    *at++ = '.';
    at = gt_put_digits(at, gt_eight_digits((uint32_t)(wall_ns % SECOND_NS / 1000)), 2);
    *at = ',';
    return at + 1;
}

static void flush(struct log *log)
{
    log->sink.out = gt_export_output(log->job);
    log->job->replay.hides_progress = log->sink.out == stdout;
    gt_sink_flush(&log->sink);
    gt_export_check_output(log->job);
}

static void put_row(struct log *log, uint32_t tid, uint64_t time_ns, uint64_t stream,
                    const struct row *row)
{
    struct gt_sink *const sink = &log->sink;
    if (sink->buffer + GT_SINK_BYTES - sink->at < GT_MAX_FIXED_BYTES)
        flush(log);
    const struct gt_model *const model = log->job->replay.model;
    char *at = gt_put_number(sink->at, tid);
    at = gt_put_word(put_time(log, at, model->process.wall_ns + time_ns), row->action);
    at = gt_put_number(gt_put_hex(at, row->pointer), row->bytes);
    /* RMM's benchmark refuses a stream in decimal, and reads one in hex as the default one. */
    at = stream > 1 ? gt_put_hex(at, stream) : gt_put_number(at, 0);
    at[-1] = '\n';
    sink->at = at;
}

static int oldest_first(const void *left, const void *right)
{
    const struct gt_block *const a = *(void *const *)left, *const b = *(void *const *)right;
    return a->seq != b->seq ? GT_COMPARE(a->seq, b->seq) : GT_COMPARE(a->address, b->address);
}

/* The log of a rolled trace opens with the blocks that were live, so that each free has a match. */
static void put_restored_blocks(struct log *log)
{
    log->has_resumed = true;
    GT_SORT(&log->restored, oldest_first);
    GT_EACH(block, &log->restored) {
        log_allocation(log, *block, (*block)->bytes);
        put_row(log, (*block)->tid, (*block)->time_ns, 0, &log->rows.items[--log->rows.count]);
    }
    log->restored.count = 0;
}

static void on_item(void *context, struct gt_model *model, const struct gt_item *item)
{
    struct log *const log = context;
    const struct gt_event *const event = item->event;
    if (gt_item_ends_checkpoint(item))
        put_restored_blocks(log);
    if (!event)
        return;
    if (event->type == GT_ALLOC && item->result &&
        gt_scope_covers(gt_export_scope(log->job), gt_tier_of(event->kind, event->flags),
                        model->effect.device))
        GT_PUSH(&log->rows, (struct row){ "allocate failure", 0, event->bytes });
    GT_EACH(row, &log->rows)
        put_row(log, event->tid, model->time_ns, event->stream, row);
    log->rows.count = 0;
}

bool gt_export_rmm(struct gt_export *job, struct gt_error *error)
{
    /* The log is of one device. If the user chose none, a first pass has to find the only one. */
    const bool needs_first_pass = job->device == GT_NO_DEVICE && job->memory != GT_HOST_TIER;
    if (needs_first_pass &&
        !(gt_export_survey(job, error) && gt_export_check_scope(job, true, error)))
        return false;

    struct log log = { .job = job, .second = UINT64_MAX };
    log.sink.at = stpcpy(log.sink.buffer, "Thread,Time,Action,Pointer,Size,Stream\n");
    const bool is_done =
        gt_export_replay(job, (struct gt_observer){ on_change, on_item, &log }, error) &&
        (needs_first_pass || gt_export_check_scope(job, true, error));
    if (is_done) {
        flush(&log);
        gt_replay_warn_if_rolled(&job->replay,
                                 "of earlier blocks, the log has only those that were still live");
    }
    free(log.restored.items);
    gt_table_clear(&log.taken, NULL);
    gt_table_clear(&log.pointers, NULL);
    free(log.rows.items);
    return is_done;
}
