#include "preload/settings.h"

#include <stdlib.h>

#include "trace/bytes.h"
#include "trace/event.h"
#include "trace/guest.h"
#include "trace/size.h"

#define DEFAULT_STACK_DEPTH 128
#define DEFAULT_MAX_BYTES (1ULL << 30)

static const char *text_or(const char *name, const char *fallback)
{
    const char *const value = getenv(name);
    return value && *value ? value : fallback;
}

static bool parse_count(const char *text, unsigned long limit, unsigned long *count)
{
    char *end;
    *count = strtoul(text, &end, 10);
    return end != text && !end[strspn(end, " \r\n")] && *count <= limit;
}

static uint64_t read_rank_plus_1(void)
{
    static const char *const names[] = { "RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                         "SLURM_PROCID" };
    unsigned long rank;
    for (size_t i = 0; i < GT_COUNT_OF(names); i++) {
        if (parse_count(text_or(names[i], ""), INT32_MAX, &rank))
            return rank + 1;
    }
    return 0;
}

/* The ranks of one job share whatever their launcher calls it. */
static uint64_t read_run_id(void)
{
    static const char *const names[] = { "GPUTRACE_RUN_ID", "SLURM_JOB_ID", "PMIX_NAMESPACE",
                                         "TORCHELASTIC_RUN_ID" };
    for (size_t i = 0; i < GT_COUNT_OF(names); i++) {
        if (text_or(names[i], NULL))
            return gt_hash_text(text_or(names[i], ""));
    }
    return 0;
}

struct gt_settings gt_settings_read(bool may_complain)
{
    struct gt_settings settings = {
        .output = text_or("GPUTRACE_OUTPUT", "%n.%h.%p.gtrace"),
        .cupti = text_or("GPUTRACE_CUPTI", "auto"),
        .run_list = text_or("GPUTRACE_RUN_LIST", NULL),
        .stack_depth = DEFAULT_STACK_DEPTH,
        .max_bytes = DEFAULT_MAX_BYTES,
        .run_id = read_run_id(),
        .rank_plus_1 = read_rank_plus_1(),
        .is_quiet = strcmp(text_or("GPUTRACE_QUIET", "0"), "0"),
    };
    unsigned long depth;
    const char *text = text_or("GPUTRACE_STACK_DEPTH", NULL);
    if (text && parse_count(text, GT_MAX_STACK_DEPTH, &depth))
        settings.stack_depth = (unsigned)depth;
    else if (text && may_complain)
        gt_say("GPUTRACE_STACK_DEPTH=%s is not a number from 0 to %d; using %d", text,
               GT_MAX_STACK_DEPTH, DEFAULT_STACK_DEPTH);
    text = text_or("GPUTRACE_MAX_SIZE", NULL);
    if (text && !gt_size_parse(text, &settings.max_bytes) && may_complain)
        gt_say("GPUTRACE_MAX_SIZE=%s is not a size such as 512MiB; using 1GiB", text);
    return settings;
}
