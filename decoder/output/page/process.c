#include "decoder/output/page/process.h"

#include "decoder/base/text.h"
#include "decoder/output/page/data.h"
#include "decoder/replay/restored.h"

#define ROOM_PER_FAILURE_BYTES 4000 /* a failure and its state cannot be thinned away */
#define ROOM_PER_REMAINDER_BYTES 1000

static json_t *shortage_json(const struct gt_charted_failure *failure)
{
    const struct gt_shortage *const shortage = &failure->shortage;
    if (!shortage->cause)
        return json_null();
    return json_pack("{ss sI sI sI}", "cause",
                     gt_cause_text(shortage->cause, failure->event.kind == GT_TENSOR), "allocated",
                     (json_int_t)shortage->allocated_bytes, "reserved",
                     (json_int_t)shortage->reserved_bytes, "largestFree",
                     (json_int_t)shortage->largest_free_bytes);
}

static json_t *failures_json(const struct gt_charts *charts, struct gt_page_stacks *stacks)
{
    struct gt_catalog *const catalog = &charts->finished->catalog;
    json_t *const failures = json_array();
    GT_EACH(failure, &charts->failures) {
        const struct gt_event *const event = &failure->event;
        json_array_append_new(
            failures,
            json_pack("{so sI sb sI si sf so sI}", "shortage", shortage_json(failure), "number",
                      (json_int_t)failure->number, "wasRetried", failure->was_retried, "time",
                      (json_int_t)failure->time_ns, "device", failure->place, "bytes",
                      (double)event->bytes, "api",
                      gt_data_name(gt_catalog_api(catalog, event->api)), "stack",
                      (json_int_t)gt_page_stack(stacks, gt_stack_resolve(catalog, event->stack))));
    }
    return failures;
}

static json_t *identity_json(const struct gt_replay *replay, const struct gt_model *finished)
{
    static const char *const endings[] = { "exit", "quit", "exec", "cutShort", "running" };
    const struct gt_process *const process = &finished->process;
    return json_pack(
        "{so sI ss si so sI}", "command", gt_data_name(gt_process_command_line(process)),
        "duration", (json_int_t)finished->time_ns, "ending", endings[gt_replay_ending(replay)],
        "status", process->exit_status, "whyNoGpuTimes", gt_data_name(process->cupti_absence),
        "failureCount", (json_int_t)finished->failure.count);
}

json_t *gt_page_process(const char *path, struct gt_model *finished, struct gt_page_stacks *stacks,
                        size_t max_bytes)
{
    struct gt_charts charts;
    if (!gt_charts_read(&charts, path, finished, max_bytes / ROOM_PER_FAILURE_BYTES,
                        max_bytes / ROOM_PER_REMAINDER_BYTES))
        return NULL;
    json_t *const json = identity_json(&charts.replay, finished);
    if (charts.replay.model->is_restored)
        json_object_set_new(json, "detailFrom",
                            json_integer((json_int_t)gt_replay_events_from_ns(&charts.replay)));
    json_object_set_new(json, "failures", failures_json(&charts, stacks));
    json_object_set_new(json, "activity",
                        gt_lanes_json(charts.lanes, charts.replay.model, max_bytes / 5));
    /* A tenth of the room is left for what cannot be thinned. */
    const size_t room = max_bytes - GT_MIN(max_bytes, gt_data_bytes(json));
    json_object_set_new(json, "tracks",
                        gt_tracks_json(charts.tracks, finished->time_ns, stacks, room / 10 * 9));
    gt_charts_release(&charts);
    return gt_data_within(json, max_bytes);
}
