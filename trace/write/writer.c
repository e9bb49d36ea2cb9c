#include "trace/write/writer.h"

#include <errno.h>
#include <unistd.h>

#include "trace/write/fork.h"
#include "trace/write/gather.h"
#include "trace/write/guest.h"
#include "trace/write/leases.h"
#include "trace/write/output.h"
#include "trace/write/room.h"

#define TICK_MS 100
/* How often the packer looks whether a rolling trace has room again. */
#define ROOM_TICK_MS 2
/* The size of a rolling trace gives way before a call loses patience, which would cost events. */
#define MAX_HOLD_NS (GT_PATIENCE_MS * 2 / 5 * 1000000ULL)
#define PACK_INTERVAL_NS 1000000000U
/* How long the end of the process waits for a packer that is held up by the disk. */
#define FLUSH_PATIENCE_NS 2000000000U

struct gt_writer_state gt_writer;

static struct {
    atomic_bool is_packing; /* locks the gatherer and the output; a signal handler may try it */
    atomic_bool has_files, has_thread;
    _Atomic unsigned is_prepared;
    _Atomic int cause_to_stop; /* set by a thread that may not touch the disk */
    void (*prepare)(void);
    struct gt_output output;
    uint64_t max_bytes;
} self;

enum packing { PACKING_BLOCKED, PACKED_ALL, PACKED_SOME };

/* Call while holding is_packing. */
static void stop(int cause, const char *explanation)
{
    atomic_store(&gt_writer.mode, GT_WRITER_OFF);
    gt_room_announce();
    gt_output_mark_stopped(&self.output, cause);
    gt_say("cannot write %s: %s; tracing stops here and the program runs on", self.output.path,
           explanation);
}

void gt_writer_give_up(int cause)
{
    self.cause_to_stop = cause;
    atomic_store(&gt_writer.mode, GT_WRITER_OFF);
}

static enum packing pack_chunk(uint64_t horizon, bool is_urgent)
{
    const struct gt_gathered gathered = gt_gather_chunk(horizon, is_urgent);
    const int err =
        gathered.slots ? gt_output_append(&self.output, gathered.chunk, gathered.size_bytes) : 0;
    if (err) {
        stop(-err, strerror(-err));
        return PACKING_BLOCKED;
    }
    gt_gather_commit();
    if (self.output.header.committed_bytes > self.max_bytes)
        atomic_compare_exchange_strong(&gt_writer.size_state, &(int){ GT_UNDER_SIZE },
                                       GT_OVER_SIZE);
    return gathered.is_full ? PACKED_SOME : PACKED_ALL;
}

/* Call under a shield. */
static enum packing try_packing(uint64_t horizon, bool is_urgent)
{
    if (!self.has_files || atomic_exchange(&self.is_packing, true))
        return PACKING_BLOCKED;
    const enum packing result =
        gt_writer_is_on() ? pack_chunk(horizon, is_urgent) : PACKING_BLOCKED;
    const int cause = atomic_exchange(&self.cause_to_stop, 0);
    if (cause)
        stop(cause, "the disk was held up for too long");
    atomic_store(&self.is_packing, false);
    return result;
}

/* The record of what was dropped goes in first, so that it precedes the items that follow a gap. */
static enum packing make_room(bool is_urgent)
{
    const enum packing result = try_packing(gt_clock_horizon(), is_urgent);
    if (result != PACKING_BLOCKED) {
        gt_room_report_losses();
        gt_room_announce();
    }
    return result;
}

bool gt_writer_pack_if_alone(void)
{
    if (self.has_thread)
        return false;
    struct gt_shield shield;
    gt_shield_raise(&shield);
    const uint64_t freed_count = gt_pool.freed_count;
    make_room(true);
    gt_shield_lower(&shield);
    return gt_pool.freed_count != freed_count;
}

/* Packs, or waits for whoever is packing, until all that has been put is in the trace. */
static bool pack_everything(void)
{
    struct gt_shield shield;
    gt_shield_raise(&shield);
    const uint64_t horizon = gt_clock_horizon();
    enum packing result = PACKING_BLOCKED;
    for (uint64_t waited_ns = 0; (gt_writer_is_on() || self.cause_to_stop) &&
                                 waited_ns < FLUSH_PATIENCE_NS &&
                                 (result = try_packing(horizon, true)) != PACKED_ALL;) {
        if (result == PACKING_BLOCKED) {
            const uint64_t start_ns = gt_clock_now_ns();
            usleep(waited_ns < 1000000 ? 50 : 1000);
            waited_ns += gt_clock_now_ns() - start_ns;
        }
    }
    /* Calls that follow must not each wait as long again. */
    if (result != PACKED_ALL && !gt_writer_drops(GT_PRIORITY_DETAIL))
        gt_writer.least_priority = GT_PRIORITY_MEMORY;
    gt_shield_lower(&shield);
    return result == PACKED_ALL;
}

void gt_writer_flush(void)
{
    if (gt_writer_is_on())
        pack_everything();
}

void gt_writer_finish(void)
{
    gt_room_report_losses();
    int mode = GT_WRITER_BUFFERED;
    const bool is_first = atomic_compare_exchange_strong(&gt_writer.mode, &mode, GT_WRITER_DIRECT);
    if (!is_first && mode == GT_WRITER_OFF && !self.cause_to_stop)
        return;
    if (pack_everything() && is_first) {
        gt_output_remove_live(&self.output);
        /* A thread may have read the old mode a moment before its item became visible. */
        pack_everything();
    } else if (is_first && gt_writer_is_on() && gt_pool_check_spill()) {
        gt_say("the disk is still held up as the program ends, so the newest events are lost");
    }
}

static void prepare_files(void)
{
    if (self.prepare)
        self.prepare();
    self.is_prepared = true;
    gt_wake_all(&self.is_prepared);
}

static void pack_in_background(void)
{
    prepare_files();
    uint64_t due_ns = TICK_MS * 1000000ULL, packed_count = 0;
    uint64_t hold_until_ns = UINT64_MAX;
    bool is_behind = false;
    while (atomic_load(&gt_writer.mode) == GT_WRITER_BUFFERED) {
        const unsigned wakeups = gt_pool.wakeups;
        const uint64_t taken_count = gt_pool.taken_count;
        const uint64_t now_ns = gt_clock_now_ns();
        const bool is_due = now_ns >= due_ns;
        const bool is_wanted = gt_room_is_wanted() || gt_writer_drops(GT_PRIORITY_DETAIL);
        if (is_wanted && hold_until_ns == UINT64_MAX)
            hold_until_ns = now_ns + MAX_HOLD_NS;
        /* What is in spare buffers would not outlive a kill, so it is packed without delay. */
        is_behind |= is_wanted || taken_count - packed_count >= GT_WAKE_BUFFERS ||
                     (gt_pool.live && gt_pool.live->header.has_spilled);
        if ((is_due || is_behind) &&
            (gt_output_has_room(&self.output) || now_ns >= hold_until_ns)) {
            hold_until_ns = UINT64_MAX;
            if (is_due) {
                due_ns = gt_clock_now_ns() + PACK_INTERVAL_NS;
                gt_leases_reclaim();
            }
            packed_count = taken_count - taken_count % GT_WAKE_BUFFERS;
            const enum packing result = make_room(is_due);
            is_behind = result != PACKED_ALL;
            if (result == PACKED_SOME)
                continue;
        }
        gt_wait_on(&gt_pool.wakeups, wakeups, is_behind ? ROOM_TICK_MS : TICK_MS);
        if (gt_pool.wakeups == wakeups && gt_guest_is_alone())
            break;
    }
    self.has_thread = false;
    if (self.cause_to_stop)
        try_packing(0, false);
}

int gt_writer_begin(uint64_t max_bytes)
{
    if (!gt_gather_create())
        return -ENOMEM;
    self.max_bytes = max_bytes;
    atomic_store(&gt_writer.mode, GT_WRITER_BUFFERED);
    return 0;
}

int gt_writer_create_files(const char *path, uint64_t run_id)
{
    struct gt_shield shield;
    gt_shield_raise(&shield);
    struct gt_live_file *live;
    const int err = gt_output_create(&self.output, path, run_id);
    const int live_err = err ? 0 : gt_output_map_live(&self.output, &live);
    if (err)
        atomic_store(&gt_writer.mode, GT_WRITER_OFF);
    else if (live_err)
        gt_writer_note(GT_NOTE_GENERAL, 0,
                       "there was no live file (%s), so a kill can cost the last second of events",
                       strerror(-live_err));
    else
        gt_gather_adopt(live, self.output.header.trace_id);
    self.has_files = !err;
    gt_shield_lower(&shield);
    return err;
}

int gt_writer_open(const char *path, uint64_t run_id, uint64_t max_bytes)
{
    const int err = gt_writer_begin(max_bytes);
    return err ? err : gt_writer_create_files(path, run_id);
}

void gt_writer_start_packing(void (*prepare)(void))
{
    self.prepare = prepare;
    self.has_thread = true;
    if (!gt_guest_start_thread("gputrace-pack", pack_in_background))
        return;
    /* Without the thread, callers pack when the buffers fill. */
    self.has_thread = false;
    struct gt_shield shield;
    gt_shield_raise(&shield);
    prepare_files();
    gt_shield_lower(&shield);
}

void gt_writer_await_files(void)
{
    for (struct gt_wait wait = { 0 };
         !self.is_prepared && gt_wait_a_turn(&wait, &self.is_prepared, false);) {
    }
}

bool gt_writer_has_files(void)
{
    return self.has_files;
}

struct gt_output *gt_writer_output(void)
{
    return &self.output;
}

const char *gt_writer_path(void)
{
    return self.output.path;
}

uint64_t gt_writer_trace_id(void)
{
    return self.output.header.trace_id;
}

bool gt_writer_is_gone(void)
{
    return gt_output_is_gone(&self.output);
}

void gt_writer_note_size_limit(void)
{
    if (atomic_exchange(&gt_writer.size_state, GT_OVER_SIZE_NOTED) == GT_OVER_SIZE)
        gt_writer_note(GT_NOTE_SIZE_LIMIT, self.max_bytes,
                       "the trace passed GPUTRACE_MAX_SIZE, so later launches, GPU activity, "
                       "ranges and samples are left out; memory events are all there");
}

/* The child lets go of the parent's trace without writing to it. */
static void reset_in_child(void)
{
    atomic_store(&gt_writer.mode, GT_WRITER_OFF);
    atomic_store(&gt_writer.size_state, GT_UNDER_SIZE);
    if (self.output.path)
        gt_output_close(&self.output);
    gt_gather_destroy();
    memset(&self, 0, sizeof self);
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
