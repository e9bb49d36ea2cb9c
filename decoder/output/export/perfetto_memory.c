/*
 * Memory over time, as counters.
 *
 * A counter with too many points keeps the lowest, the highest and the last of each interval, so
 * its peak is exact. Unlike a history (decoder/analysis/history.h), it knows the length of an
 * interval beforehand, and so can write each interval as it ends.
 */
#include "decoder/base/text.h"
#include "decoder/output/export/perfetto.h"
#include "decoder/symbols/stack.h"

enum figure {
    ALLOCATED = GT_DEVICE_TIER,
    TENSORS = GT_TENSOR_TIER,
    PINNED = GT_HOST_TIER,
    RESERVED,
    OF_PROCESS,
    OF_DEVICE,
};

static const char *const figure_names[] = {
    [ALLOCATED] = "allocated",
    [TENSORS] = "tensors",
    [PINNED] = "pinned host memory",
    [RESERVED] = "reserved for tensors",
    [OF_PROCESS] = "driver: this process",
    [OF_DEVICE] = "driver: whole device",
};

struct point {
    uint64_t time_ns, bytes;
    uint64_t number; /* counts from 1, and orders points that have the same time */
};

struct counter {
    enum figure figure;
    int device;
    uint64_t track;
    struct point last;
    struct point lowest, highest; /* of the open interval */
    uint64_t interval_end_ns, written_number;
};

static struct counter *counter_of(struct gt_perfetto *perfetto, enum figure figure, int device)
{
    struct counter *const counter =
        gt_table_ensure(&perfetto->counters, (uint64_t)device << 8 | figure, sizeof *counter);
    counter->figure = figure;
    counter->device = device;
    return counter;
}

static void put_value(struct gt_perfetto *perfetto, struct counter *counter, uint64_t time_ns,
                      uint64_t bytes)
{
    const char *const name = figure_names[counter->figure];
    if (!counter->track)
        counter->track =
            gt_track_of_bytes(&perfetto->packets, gt_perfetto_device(perfetto, counter->device),
                              counter->figure == PINNED ? name
                              : counter->device < 0     ? gt_keepf("unknown GPU %s", name)
                                                    : gt_keepf("GPU %d %s", counter->device, name));
    gt_packet_begin(&perfetto->packets, GT_COUNTER, counter->track,
                    GT_MAX(time_ns, perfetto->since_ns));
    gt_packet_value(&perfetto->packets, bytes);
    gt_packet_end(&perfetto->packets);
}

static void put_point(struct gt_perfetto *perfetto, struct counter *counter,
                      const struct point *point)
{
    if (point->number > counter->written_number) {
        counter->written_number = point->number;
        put_value(perfetto, counter, point->time_ns, point->bytes);
    }
}

static void close_interval(struct gt_perfetto *perfetto, struct counter *counter)
{
    const bool rises = counter->lowest.number < counter->highest.number;
    put_point(perfetto, counter, rises ? &counter->lowest : &counter->highest);
    put_point(perfetto, counter, rises ? &counter->highest : &counter->lowest);
    put_point(perfetto, counter, &counter->last);
}

static void set(struct gt_perfetto *perfetto, struct counter *counter, uint64_t time_ns,
                uint64_t bytes)
{
    time_ns = GT_MAX(time_ns, counter->last.time_ns);
    if (time_ns > perfetto->until_ns || bytes == counter->last.bytes)
        return;
    const struct point point = { time_ns, bytes, counter->last.number + 1 };
    /* Of the points before the time shown, only the last is written, as the level at its start. */
    if (time_ns >= GT_MAX(counter->interval_end_ns, perfetto->since_ns)) {
        close_interval(perfetto, counter);
        counter->lowest = counter->highest = point;
        counter->interval_end_ns = time_ns + perfetto->step_ns;
    } else if (time_ns >= perfetto->since_ns) {
        counter->lowest = bytes < counter->lowest.bytes ? point : counter->lowest;
        counter->highest = bytes > counter->highest.bytes ? point : counter->highest;
    }
    counter->last = point;
}

void gt_perfetto_change(void *context, const struct gt_block *block, int64_t bytes, int blocks)
{
    (void)blocks;
    struct gt_perfetto *const perfetto = context;
    const enum gt_tier memory = block->group->tier;
    const struct gt_model *const model = perfetto->job->replay.model;
    if (memory > GT_HOST_TIER || (model->is_restored && !perfetto->has_resumed))
        return;
    const int device = memory == GT_HOST_TIER ? GT_NO_DEVICE : block->group->device;
    struct counter *const counter = counter_of(perfetto, (enum figure)memory, device);
    set(perfetto, counter, model->time_ns, counter->last.bytes + (uint64_t)bytes);
    if (device >= 0 && (memory == GT_TENSOR_TIER || block->group->has_segments))
        set(perfetto, counter_of(perfetto, RESERVED, device), model->time_ns,
            model->devices[device]->tensors.reserved_bytes);
}

static void restore(struct counter *counter, uint64_t time_ns, uint64_t bytes)
{
    counter->last = (struct point){ time_ns, bytes, 1 };
}

/* A checkpoint lies before the time shown, so it gives only the levels at which counters start. */
static void restore_counters(struct gt_perfetto *perfetto, const struct gt_model *model)
{
    GT_EACH(each, &model->groups) {
        const struct gt_group *const group = *each;
        if (group->tier > GT_HOST_TIER || !group->total.bytes)
            continue;
        struct counter *const counter =
            counter_of(perfetto, (enum figure)group->tier,
                       group->tier == GT_HOST_TIER ? GT_NO_DEVICE : group->device);
        restore(counter, model->time_ns, counter->last.bytes + group->live.bytes);
    }
    for (int i = 0; i < GT_MAX_DEVICES; i++) {
        const struct gt_device *const device = model->devices[i];
        if (device && device->tensors.peak_reserved_bytes)
            restore(counter_of(perfetto, RESERVED, i), model->time_ns,
                    device->tensors.reserved_bytes);
        if (device && device->has_usage)
            restore(
                counter_of(perfetto, device->last_usage.is_per_process ? OF_PROCESS : OF_DEVICE, i),
                device->last_usage.time_ns, device->last_usage.used_bytes);
    }
}

static void on_sample(struct gt_perfetto *perfetto, const uint64_t *field)
{
    if (field[GT_SAMPLE_DEVICE] >= GT_MAX_DEVICES)
        return;
    const int device = (int)field[GT_SAMPLE_DEVICE];
    set(perfetto, counter_of(perfetto, OF_DEVICE, device), field[GT_SAMPLE_NS],
        field[GT_SAMPLE_DEVICE_BYTES]);
    if (field[GT_SAMPLE_PER_PROCESS])
        set(perfetto, counter_of(perfetto, OF_PROCESS, device), field[GT_SAMPLE_NS],
            field[GT_SAMPLE_OWN_BYTES]);
}

static void put_failure(struct gt_perfetto *perfetto, const struct gt_event *event)
{
    struct gt_model *const model = perfetto->job->replay.model;
    struct gt_packets *const packets = &perfetto->packets;
    gt_packet_begin(packets, GT_INSTANT, gt_perfetto_thread(perfetto, event->tid), model->time_ns);
    gt_packet_name(packets, "failure", "out of memory");
    gt_packet_text(packets, "api", gt_printable(gt_catalog_api(&model->catalog, event->api)));
    gt_packet_number(packets, "bytes", event->bytes);
    if (model->effect.device >= 0)
        gt_packet_number(packets, "device", (uint64_t)model->effect.device);
    gt_packet_text(packets, "site",
                   gt_printable(gt_stack_resolve(&model->catalog, event->stack)->site));
    gt_packet_end(packets);
}

void gt_perfetto_memory(struct gt_perfetto *perfetto, const struct gt_item *item)
{
    if (gt_item_ends_checkpoint(item))
        restore_counters(perfetto, perfetto->job->replay.model);
    if (item->record && item->record->type == GT_REC_SAMPLE)
        on_sample(perfetto, item->record->field);
    if (item->event && item->result == GT_CUDA_OUT_OF_MEMORY &&
        gt_perfetto_shows(perfetto, perfetto->job->replay.model->time_ns))
        put_failure(perfetto, item->event);
}

void gt_perfetto_finish_memory(struct gt_perfetto *perfetto)
{
    const uint64_t end_ns = GT_MIN(perfetto->job->replay.model->time_ns, perfetto->until_ns);
    struct counter *counter;
    for (size_t cursor = 0; (counter = gt_table_next(&perfetto->counters, &cursor));) {
        close_interval(perfetto, counter);
        /* The viewer's axis stops at the last thing written. */
        if (counter->track && counter->last.time_ns < end_ns)
            put_value(perfetto, counter, end_ns, counter->last.bytes);
    }
    gt_table_clear(&perfetto->counters, free);
}
