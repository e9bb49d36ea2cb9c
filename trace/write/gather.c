#include "trace/write/gather.h"

#include <sys/mman.h>

#include "trace/write/clock.h"
#include "trace/write/pack.h"

/* What keeps a buffer from being freed, or has to be freed with it. */
enum { HAS_TAKEN_RELEASE = 1, IS_PACKED_PART = 2 };

static struct gatherer {
    struct gt_packer *packer;
    uint64_t seq;
    _Atomic uint64_t limit_seq; /* no item so far has a seq beyond it */
    bool has_announced;
    uint8_t marks[GT_ALL_BUFFERS];
    uint64_t bookmarks[GT_BOOKMARKS]; /* until there is a live file */
    struct gt_merge merge;
} * self;

bool gt_gather_create(void)
{
    void *const memory =
        mmap(NULL, sizeof *self, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    self = memory;
    if (!gt_pool_create())
        return false;
    self->merge.spare = gt_pool.spare;
    self->merge.bookmarks = self->bookmarks;
    return (self->packer = gt_packer_create());
}

void gt_gather_destroy(void)
{
    if (!self)
        return;
    if (self->packer)
        gt_packer_destroy(self->packer);
    gt_pool_destroy();
    munmap(self, sizeof *self);
    self = NULL;
}

static void publish_clock_line(struct gt_live_header *header, struct gt_clock_line line)
{
    const uint64_t index = !header->line_index;
    gt_fence_for_readers();
    header->lines[index] = line;
    header->line_index = index;
}

void gt_gather_adopt(struct gt_live_file *live, uint64_t trace_id)
{
    struct gt_live_header *const header = &live->header;
    header->trace_id = trace_id;
    header->version = GT_FORMAT_VERSION;
    publish_clock_line(header, gt_clock_line());
    gt_fence_for_readers();
    memcpy(header->signature, GT_LIVE_SIGNATURE, sizeof header->signature);
    self->merge.live = live->buffers;
    self->merge.bookmarks = header->bookmarks;
    gt_pool_add_live_file(live);
}

__attribute__((always_inline)) static inline void
add_event(const struct gt_slot *slot, uint32_t result, const struct gt_clock_line *line)
{
    const struct gt_event *event = &slot->event;
    struct gt_event resolved;
    if (GT_UNLIKELY(gt_event_has_bookmark(event))) {
        resolved = *event;
        resolved.parent = gt_merge_seq_of(&self->merge, event->parent, self->seq);
        event = &resolved;
    }
    gt_packer_add_event(self->packer, event, gt_clock_line_ns(line, event->time), result);
    self->seq++;
    gt_merge_advance(&self->merge, 1);
}

/* Returns false if the chunk has no room for it. */
static bool add_record(struct gt_slot *slot, uint32_t stored_bytes, uint64_t limit_seq)
{
    size_t size_bytes = stored_bytes;
    const uint8_t *const record = gt_merge_record(&self->merge, self->seq, &size_bytes);
    if (gt_slots_for(size_bytes) > limit_seq - self->seq)
        return false;
    if (record) {
        gt_packer_add_record(self->packer, record, size_bytes);
        self->seq += gt_slots_for(size_bytes);
        for (uint32_t i = 0; i < gt_record_parts(stored_bytes); i++)
            self->marks[gt_slot_part(slot, i)] = IS_PACKED_PART;
    }
    gt_merge_advance(&self->merge, gt_buffer_slots_for(stored_bytes));
    return true;
}

/*
 * A release can block for as long as a kernel runs, so it is packed as it is. Its thread finds the
 * seq in the slot, and puts the result in a record of its own.
 */
static void take_pending(struct gt_slot *slot, uint64_t state, const struct gt_clock_line *line)
{
    const uint64_t taken = gt_slot_state(self->seq, GT_SLOT_TAKEN, GT_IN_FLIGHT);
    if (atomic_compare_exchange_strong(&slot->state, &state, taken))
        self->marks[self->merge.runs->number] = HAS_TAKEN_RELEASE;
    add_event(slot, gt_slot_value(state), line);
}

/*
 * Items with ticks from `horizon` to `now` are left, since they may depend on one that was put in a
 * buffer after we had looked at it. A still later tick can only mean that the clock was set back.
 * Returns whether the chunk is full.
 */
static bool add_items(uint64_t horizon, uint64_t now, const struct gt_clock_line *line,
                      bool is_urgent)
{
    struct gt_merge *const merge = &self->merge;
    const uint64_t first_seq = self->seq, limit_seq = first_seq + GT_MAX_CHUNK_SLOTS;
    self->limit_seq = limit_seq;
    while (merge->run_count && merge->runs->tick - horizon > now - horizon) {
        if (self->seq == limit_seq)
            return true;
        struct gt_slot *const slot = merge->runs->slot;
        /* The other core has these lines. The next buffer is often the one that its thread took
         * next. */
        __builtin_prefetch((const char *)slot + 12 * sizeof *slot);
        __builtin_prefetch((const char *)slot + 12 * sizeof *slot + GT_SLOT_BYTES);
        const uint64_t state = atomic_load_explicit(&slot->state, memory_order_acquire);
        const enum gt_slot_status status = gt_slot_status_of(state);
        if (status == GT_SLOT_EVENT) {
            add_event(slot, gt_slot_value(state), line);
        } else if (status == GT_SLOT_RECORD) {
            if (!add_record(slot, gt_slot_value(state), limit_seq))
                return true;
        } else if (status == GT_SLOT_PENDING) {
            /* A late result makes readers unpack a chunk twice, so a good chunk ends here. */
            if (!is_urgent && self->seq - first_seq >= GT_MAX_CHUNK_SLOTS / 4)
                return false;
            take_pending(slot, state, line);
        } else {
            merge->bookmarks[gt_slot_value(state) % GT_BOOKMARKS] = self->seq;
            gt_merge_advance(merge, 1);
        }
    }
    return false;
}

/* After a kill, a reader goes by this if the chunk reached the file, and otherwise by the other. */
static void announce_progress(struct gt_live_header *header)
{
    struct gt_progress *const next = &header->progress[!(header->progress_index & 1)];
    gt_fence_for_readers();
    memcpy(next->positions, self->merge.positions, sizeof next->positions);
    next->end_seq = self->seq;
    self->has_announced = true;
}

struct gt_gathered gt_gather_chunk(uint64_t horizon, bool is_urgent)
{
    struct gt_merge *const merge = &self->merge;
    merge->run_count = 0;
    /* Fetching all the states first lets their cache misses overlap. */
    for (uint32_t i = 0; (i = gt_pool_next_taken(i)) != GT_NO_BUFFER; i++) {
        const char *const start = (const char *)gt_pool_buffer(i);
        gt_arch_prefetch_for_write(start, start + offsetof(struct gt_buffer, slots));
    }
    for (uint32_t i = 0; (i = gt_pool_next_taken(i)) != GT_NO_BUFFER; i++)
        gt_merge_add(merge, i, gt_buffer_position(gt_pool_buffer(i)->state));
    if (!merge->run_count)
        return (struct gt_gathered){ 0 };

    const struct gt_clock_line line = gt_clock_line();
    const uint64_t first_seq = self->seq;
    gt_packer_begin(self->packer, first_seq);
    struct gt_gathered gathered = { .is_full = add_items(horizon, line.tick, &line, is_urgent) };
    if ((gathered.slots = (uint32_t)(self->seq - first_seq)))
        gathered.chunk = gt_packer_finish(self->packer, &gathered.size_bytes);
    if (gt_pool.live) {
        publish_clock_line(&gt_pool.live->header, line);
        announce_progress(&gt_pool.live->header);
    }
    return gathered;
}

static bool has_taken_release(struct gt_buffer *buffer, uint32_t slots)
{
    for (uint32_t i = 0; i < slots;) {
        const uint64_t state = buffer->slots[i].state;
        const enum gt_slot_status status = gt_slot_status_of(state);
        if (status == GT_SLOT_TAKEN)
            return true;
        i += status == GT_SLOT_RECORD ? gt_buffer_slots_for(gt_slot_value(state)) : 1;
    }
    return false;
}

/*
 * Frees the buffer if all of it has been packed, even if it is not full. Its thread then finds the
 * state changed, and takes another. Returns false if only a thread that is stopped in it keeps it.
 */
static bool try_to_free(uint32_t number)
{
    struct gt_buffer *const buffer = gt_pool_buffer(number);
    uint64_t state = buffer->state;
    const uint64_t position = gt_buffer_position(state);
    const uint32_t slots = gt_position_slots(position);
    if (self->marks[number] != IS_PACKED_PART) {
        if (!slots || self->merge.positions[number] != position)
            return true;
        if (state & GT_BUFFER_BUSY || (self->marks[number] && has_taken_release(buffer, slots)))
            return false;
        const uint64_t emptied = (position - slots + GT_BUFFER_SLOTS + 1) << 1;
        if (!atomic_compare_exchange_strong(&buffer->state, &state, emptied))
            return true;
    }
    self->marks[number] = 0;
    gt_pool_free(number);
    return true;
}

void gt_gather_commit(void)
{
    if (self->has_announced)
        gt_pool.live->header.progress_index++;
    self->has_announced = false;

    uint32_t held_count = 0;
    for (uint32_t i = 0; (i = gt_pool_next_taken(i)) != GT_NO_BUFFER; i++)
        held_count += !try_to_free(i);
    gt_pool.held_count = held_count;
    gt_pool_check_spill();
}

uint64_t gt_gather_seq_of(uint64_t slot_state)
{
    const uint64_t limit_seq = self->limit_seq;
    return limit_seq - ((limit_seq - gt_slot_seq(slot_state)) & gt_slot_seq(UINT64_MAX));
}
