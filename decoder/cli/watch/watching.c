#include "decoder/cli/watch/watching.h"

#include "decoder/base/session.h"
#include "decoder/cli/messages.h"

#define MIN_INTERVAL_NS 100000000U

const struct gt_option gt_watch_options[] = {
    { "ended", 0, "TIME", "how long to list a process after it has ended (default 10m)",
      GT_FIELD(struct gt_watch, linger_ns), .take = gt_take_duration },
    { 0 },
};

void gt_take_interval(const struct gt_argument *argument)
{
    gt_take_duration(argument);
    if (*(uint64_t *)argument->field < MIN_INTERVAL_NS)
        gt_usage_error("%s must be at least 100ms", argument->flag);
}

void gt_watch_operands(struct gt_watch *watch, int argc, char **argv)
{
    watch->paths = argv + optind;
    watch->path_count = (size_t)(argc - optind);
}

void gt_tell_problems(const struct gt_watch *watch, gt_texts *told)
{
    const gt_texts problems = gt_watch_problems(watch);
    GT_EACH(problem, &problems) {
        const size_t count = told->count;
        gt_texts_add_once(told, *problem);
        if (told->count > count)
            gt_warn("%s", *problem);
    }
    free(told->items);
    *told = problems;
}

bool gt_watch_once(struct gt_watch *watch)
{
    gt_watch_update(watch, UINT64_MAX);
    gt_watch_survey(watch);
    gt_texts problems = { 0 };
    gt_tell_problems(watch, &problems);
    bool is_readable = !problems.count;
    free(problems.items);
    GT_EACH(trace, &watch->traces)
        is_readable |= (*trace)->has_status;
    return is_readable;
}

struct gt_session *gt_scratch_begin(void)
{
    return gt_start_session();
}

void gt_scratch_end(struct gt_session *earlier)
{
    gt_session_destroy(gt_session_enter(earlier));
}
