/*
 * The Python package's child. It follows the trace of its parent, and ends when its input does.
 * Each request is a line of JSON with "do" and "span", and so is each answer:
 *
 *   open    with "suppressions", "max_leak" and "max_peak", before the span's first record.
 *   judge   with "marks", the number of the span's records so far, and "peak_lines". The answer is
 *           that of output/span.c, or has "pending" if the trace does not yet go that far.
 *   close   forgets the span.
 *
 * An answer with "error" is for the user to read.
 */
#include <poll.h>
#include <unistd.h>

#include "decoder/base/text.h"
#include "decoder/check/rules.h"
#include "decoder/cli/verbs.h"
#include "decoder/output/span.h"
#include "decoder/replay/following.h"
#include "trace/format/size.h"

#define FOLLOW_INTERVAL_MS 20

struct open_span {
    struct gt_marked_span *span;
    struct gt_policy policy;
    struct gt_span_limits limits;
};

struct judge {
    const char *path;
    struct gt_replay replay;
    struct gt_span_watch spans;
    struct gt_pool_candidates pools;
    struct gt_table open; /* by id, a struct open_span */
};

static void start_reading(struct judge *judge)
{
    struct gt_error error;
    if (!gt_replay_try_open(&judge->replay, judge->path, &error))
        gt_die("%s", error.message);
    judge->pools = (struct gt_pool_candidates){ 0 };
    gt_span_watch_observe(&judge->spans, judge->replay.model);
    gt_follow_begin(&judge->replay);
}

static void stop_reading(struct judge *judge)
{
    gt_span_watch_release(&judge->spans);
    free(judge->pools.groups.items);
    gt_replay_close(&judge->replay);
}

/* Nothing is read while no span is open, so the trace may be far ahead, or may have rolled. */
static void catch_up(struct judge *judge)
{
    const struct gt_reader_status *const status = gt_reader_status(judge->replay.reader);
    const bool is_far_behind =
        gt_follow_has_new_file(&judge->replay) || gt_follow_is_far_behind(&judge->replay);
    if (!is_far_behind)
        gt_replay_run(&judge->replay, GT_READ_PACKED);
    if (is_far_behind || *status->damage) {
        stop_reading(judge);
        start_reading(judge);
    }
}

static json_t *refusal(const char *message)
{
    return json_pack("{so}", "error", gt_json_text(gt_printable(message)));
}

static bool read_size(const json_t *value, uint64_t *bytes, struct gt_error *error)
{
    const char *const text = json_string_value(value);
    return !text || gt_size_parse(text, bytes) ||
           gt_fail(error, "'%s' is not a size, such as 4096 or '512 MiB'", text);
}

static bool read_settings(struct open_span *open, const json_t *request, struct gt_error *error)
{
    const json_t *const files = json_object_get(request, "suppressions");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *const path = json_string_value(json_array_get(files, i));
        if (!gt_rules_read(&open->policy.rules, path ? path : "", error))
            return false;
    }
    return read_size(json_object_get(request, "max_leak"), &open->limits.leak_bytes, error) &&
           read_size(json_object_get(request, "max_peak"), &open->limits.peak_bytes, error);
}

static void release_open_span(void *open)
{
    gt_policy_release(&((struct open_span *)open)->policy);
    free(open);
}

static json_t *open_span(struct judge *judge, uint64_t id, const json_t *request)
{
    struct open_span *const open = GT_NEW(struct open_span);
    open->policy = gt_policy_default();
    open->limits.peak_bytes = GT_NO_LIMIT;
    struct gt_error error;
    if (!read_settings(open, request, &error)) {
        release_open_span(open);
        return refusal(error.message);
    }
    if (!judge->open.used)
        catch_up(judge);
    open->span = gt_span_open(&judge->spans, id);
    *gt_table_slot(&judge->open, id) = open;
    return json_object();
}

static json_t *judge_span(struct judge *judge, const struct open_span *open, const json_t *request)
{
    gt_replay_run(&judge->replay, GT_READ_PACKED);
    const struct gt_reader_status *const status = gt_reader_status(judge->replay.reader);
    /* A record that has been lost is not worth waiting for, and the answer will say what is lost.
     */
    if (open->span->marks < (uint64_t)json_integer_value(json_object_get(request, "marks")) &&
        !*status->damage && !status->stop_errno)
        return json_pack("{sb}", "pending", true);
    struct gt_span_check check;
    gt_span_check_run(&check, &judge->replay, open->span,
                      &(struct gt_span_question){
                          .policy = &open->policy,
                          .limits = open->limits,
                          .pools = &judge->pools,
                          .wants_peak_lines = json_is_true(json_object_get(request, "peak_lines")),
                      });
    json_t *const answer = gt_span_check_json(&check);
    gt_span_check_release(&check);
    return answer;
}

static json_t *answer_to(struct judge *judge, const json_t *request)
{
    const char *action;
    json_int_t id;
    if (json_unpack((json_t *)request, "{ss sI}", "do", &action, "span", &id))
        return refusal("the request cannot be read; is a path in it not UTF-8?");
    struct open_span *const open = gt_table_get(&judge->open, (uint64_t)id);
    if (!open && !strcmp(action, "open"))
        return open_span(judge, (uint64_t)id, request);
    if (open && !strcmp(action, "judge"))
        return judge_span(judge, open, request);
    if (!open || strcmp(action, "close"))
        return refusal(gt_keepf("cannot %s span %lld", action, id));
    gt_span_close(&judge->spans, open->span);
    gt_table_remove(&judge->open, (uint64_t)id);
    release_open_span(open);
    return json_object();
}

/* The package sends nothing while it awaits an answer, so stdin's buffer is empty here. */
static void follow_until_request(struct judge *judge)
{
    struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
    while (judge->open.used && !poll(&input, 1, FOLLOW_INTERVAL_MS))
        gt_replay_run(&judge->replay, GT_READ_PACKED);
}

static int run(int argc, char **argv)
{
    gt_options_parse(argc, argv, NULL);
    struct judge judge = { .path = gt_trace_argument(argc, argv) };
    start_reading(&judge);
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0; follow_until_request(&judge)) {
        json_t *const request = json_loads(line, 0, NULL);
        json_t *const answer = answer_to(&judge, request);
        json_dumpf(answer, stdout, JSON_COMPACT);
        putchar('\n');
        gt_output_finish(stdout);
        json_decref(answer);
        json_decref(request);
    }
    free(line);
    gt_table_clear(&judge.open, release_open_span);
    stop_reading(&judge);
    return GT_EXIT_CLEAN;
}

const struct gt_verb gt_verb_judge_spans = {
    .name = "judge-spans",
    .summary = "answer the Python package's questions about a running trace",
    .example = "judge-spans python.gtrace",
    .usage = "judge-spans TRACE",
    .description = "The Python package starts this. It is not a public interface.",
    .options = (const struct gt_option[]){ { 0 } },
    .run = run,
};
