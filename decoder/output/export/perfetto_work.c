/* Launches on their threads, GPU work on its streams, and the arrows between them. */
#include <inttypes.h>

#include "decoder/base/text.h"
#include "decoder/model/gpu_work.h"
#include "decoder/model/results.h"
#include "decoder/output/export/perfetto.h"

/* How many launches can wait for their GPU records. This is several of CUPTI's buffers' worth. */
#define WAITING_LAUNCHES (1U << 17)
#define LANES 32
/* Copies have no launch to wait for, and their records may come this much out of order. */
#define DISORDER_NS 1000000000U

struct gt_waiting_launch {
    uint64_t time_ns, correlation, stream;
    const char *name; /* NULL in an empty place */
    uint32_t tid, result;
    bool is_awaited; /* it counts in awaited_count */
};

/*
 * Slices on one track must nest, but kernels of one stream can overlap, and records come in any
 * order. So a stream has several tracks with one name, which the viewer shows as one.
 */
struct stream {
    struct lane {
        uint64_t track, busy_until_ns;
    } lanes[LANES];
};

static void put_launch(struct gt_perfetto *perfetto, const struct gt_waiting_launch *launch)
{
    struct gt_packets *const packets = &perfetto->packets;
    if (launch->name && gt_perfetto_shows(perfetto, launch->time_ns)) {
        gt_packet_begin(packets, GT_INSTANT, gt_perfetto_thread(perfetto, launch->tid),
                        launch->time_ns);
        gt_packet_name(packets, "launch", launch->name);
        gt_packet_handle(packets, "stream", launch->stream);
        if (launch->result) {
            gt_packet_number(packets, "error", launch->result);
            gt_packet_text(packets, "error_text", gt_result_text(launch->result));
        }
        if (launch->correlation)
            gt_packet_flow(packets, launch->correlation, false);
        gt_packet_end(packets);
    }
}

static void on_launch(struct gt_perfetto *perfetto, const struct gt_event *event, uint32_t result)
{
    struct gt_waiting_launch launch = {
        .time_ns = perfetto->job->replay.model->time_ns,
        .correlation = result ? 0 : event->address,
        .stream = event->stream,
        .name = event->kind == GT_GRAPH ? "[graph]"
                                        : gt_perfetto_text(perfetto, event->name, "[kernel]"),
        .tid = event->tid,
        .result = result,
    };
    if (!launch.correlation) {
        put_launch(perfetto, &launch);
        return;
    }
    if (!perfetto->launches)
        perfetto->launches = gt_checked(calloc(WAITING_LAUNCHES, sizeof launch));
    struct gt_waiting_launch *const place =
        &perfetto->launches[launch.correlation % WAITING_LAUNCHES];
    put_launch(perfetto, place);
    launch.is_awaited = launch.time_ns <= perfetto->until_ns;
    perfetto->awaited_count += (uint64_t)launch.is_awaited - place->is_awaited;
    *place = launch;
}

/*
 * A launch is timed when its call returns, and by then the kernel may have begun. The viewer draws
 * no arrow back in time, so the launch is moved to just before that, which lay within the call.
 * It goes on waiting, since a graph's first kernel need not be the first to be reported.
 */
static void move_launch_before(struct gt_perfetto *perfetto, const uint64_t *field)
{
    if (!perfetto->launches)
        return;
    struct gt_waiting_launch *const launch =
        &perfetto->launches[field[GT_GPU_CORRELATION] % WAITING_LAUNCHES];
    if (launch->correlation != field[GT_GPU_CORRELATION])
        return;
    launch->time_ns = GT_MIN(launch->time_ns, field[GT_GPU_START_NS] - 1);
    perfetto->awaited_count -= launch->is_awaited;
    launch->is_awaited = false;
}

static uint64_t track_for(struct gt_perfetto *perfetto, const uint64_t *field, uint64_t end_ns)
{
    const uint64_t key = gt_mix(gt_mix(gt_mix(0, field[GT_GPU_DEVICE]), field[GT_GPU_CONTEXT]),
                                field[GT_GPU_STREAM]);
    struct stream *const stream = gt_table_ensure(&perfetto->streams, key, sizeof *stream);
    struct lane *lane = stream->lanes;
    while (lane < &stream->lanes[LANES - 1] && lane->busy_until_ns > field[GT_GPU_START_NS])
        lane++;
    if (!lane->track || lane->busy_until_ns > field[GT_GPU_START_NS])
        lane->track = gt_track_of_slices(
            &perfetto->packets, gt_perfetto_device(perfetto, (int64_t)field[GT_GPU_DEVICE]),
            gt_keepf("stream %" PRIu64, field[GT_GPU_STREAM]));
    lane->busy_until_ns = end_ns;
    return lane->track;
}

static void put_extent(struct gt_packets *packets, const char *key, const uint64_t *xyz)
{
    char text[64];
    snprintf(text, sizeof text, "%" PRIu64 "x%" PRIu64 "x%" PRIu64, xyz[0], xyz[1], xyz[2]);
    gt_packet_text(packets, key, text);
}

static void put_details(struct gt_perfetto *perfetto, const struct gt_record *record)
{
    struct gt_packets *const packets = &perfetto->packets;
    const uint64_t *const field = record->field;
    const char *const category = gt_gpu_work_word(record->type);
    if (record->type != GT_REC_KERNEL) {
        gt_packet_name(packets, category, gt_transfer_name(record->type, field[GT_COPY_DIRECTION]));
        gt_packet_number(packets, "bytes", field[GT_COPY_BYTES]);
        return;
    }
    gt_packet_name(packets, category,
                   gt_perfetto_text(perfetto, field[GT_KERNEL_NAME], "[kernel]"));
    put_extent(packets, "grid", field + GT_KERNEL_GRID);
    put_extent(packets, "block", field + GT_KERNEL_BLOCK);
    gt_packet_number(packets, "registers", field[GT_KERNEL_REGISTERS]);
    gt_packet_number(packets, "shared_bytes",
                     field[GT_KERNEL_STATIC_BYTES] + field[GT_KERNEL_DYNAMIC_BYTES]);
}

static void on_gpu_work(struct gt_perfetto *perfetto, const struct gt_record *record)
{
    const uint64_t *const field = record->field;
    const uint64_t start_ns = field[GT_GPU_START_NS], end_ns = start_ns + field[GT_GPU_DURATION_NS];
    if (!start_ns) {
        perfetto->untimed_count++;
        return;
    }
    move_launch_before(perfetto, field);
    perfetto->latest_work_ns = GT_MAX(perfetto->latest_work_ns, start_ns);
    if (end_ns < perfetto->since_ns || start_ns > perfetto->until_ns)
        return;
    struct gt_packets *const packets = &perfetto->packets;
    const uint64_t track = track_for(perfetto, field, end_ns);
    gt_packet_begin(packets, GT_SLICE_BEGIN, track, start_ns);
    put_details(perfetto, record);
    /* All the work of a graph's launch has one id, and its arrows form a chain. */
    if (field[GT_GPU_CORRELATION] && (record->type == GT_REC_KERNEL || field[GT_GPU_GRAPH]))
        gt_packet_flow(packets, field[GT_GPU_CORRELATION], !field[GT_GPU_GRAPH]);
    gt_packet_end(packets);
    gt_packet_begin(packets, GT_SLICE_END, track, end_ns);
    gt_packet_end(packets);
}

void gt_perfetto_work(struct gt_perfetto *perfetto, const struct gt_item *item)
{
    if (item->event && item->event->type == GT_LAUNCH && !(item->event->flags & GT_CAPTURED))
        on_launch(perfetto, item->event, item->result);
    else if (item->record && gt_gpu_work_word(item->record->type))
        on_gpu_work(perfetto, item->record);
}

bool gt_perfetto_awaits_work(const struct gt_perfetto *perfetto)
{
    return perfetto->has_gpu_times &&
           (perfetto->awaited_count ||
            perfetto->latest_work_ns <= perfetto->until_ns + DISORDER_NS);
}

void gt_perfetto_finish_work(struct gt_perfetto *perfetto)
{
    for (size_t i = 0; perfetto->launches && i < WAITING_LAUNCHES; i++)
        put_launch(perfetto, &perfetto->launches[i]);
    if (perfetto->untimed_count)
        gt_warn("%s left out, unfinished when the program ended",
                gt_count_text(perfetto->untimed_count, "GPU operation"));
    free(perfetto->launches);
    gt_table_clear(&perfetto->streams, free);
}
