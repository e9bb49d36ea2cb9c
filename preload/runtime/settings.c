#include "preload/runtime/settings.h"

#include <stdlib.h>
#include <unistd.h>

#include "trace/format/bytes.h"
#include "trace/format/event.h"
#include "trace/format/path.h"
#include "trace/format/size.h"
#include "trace/write/guest.h"

#define DEFAULT_STACK_DEPTH 128
#define DEFAULT_MAX_BYTES (1ULL << 30)
#define DEFAULT_CUPTI_SECONDS 600

static const char *const off_words[] = { "0", "off", "no", "false", NULL };
static const char *const on_words[] = { "1", "on", "yes", "true", NULL };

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

/* Ignores case, and the blanks and carriage return that an environment file may leave. */
static bool is_one_of(const char *text, const char *const *words)
{
    text += strspn(text, " \t");
    const size_t length = strcspn(text, " \t\r\n");
    while (*words && (strlen(*words) != length || strncasecmp(text, *words, length)))
        words++;
    return *words;
}

static bool read_switch(const char *name, bool fallback, bool may_complain)
{
    const char *const text = text_or(name, fallback ? "1" : "0");
    if (is_one_of(text, off_words))
        return false;
    if (may_complain && !is_one_of(text, on_words))
        gt_say("%s=%s is neither 0 nor 1; using 1", name, text);
    return true;
}

static struct gt_cupti_settings read_cupti(bool may_complain)
{
    const char *const text = text_or("GPUTRACE_CUPTI", "auto");
    struct gt_cupti_settings cupti = {
        .is_off = is_one_of(text, off_words),
        .is_cautious = is_one_of(text, (const char *[]){ "auto", NULL }),
        .cautious_seconds = DEFAULT_CUPTI_SECONDS,
    };
    if (!cupti.is_off && !cupti.is_cautious && !is_one_of(text, on_words))
        cupti.path = text;

    const char *const limit = text_or("GPUTRACE_CUPTI_SECONDS", NULL);
    unsigned long seconds;
    if (limit && parse_count(limit, INT32_MAX, &seconds))
        cupti.cautious_seconds = (unsigned)seconds;
    else if (limit && may_complain)
        gt_say("GPUTRACE_CUPTI_SECONDS=%s is not a whole number of seconds; using %d", limit,
               DEFAULT_CUPTI_SECONDS);
    return cupti;
}

static enum gt_command_mode read_command_mode(bool may_complain)
{
    const char *const text = text_or("GPUTRACE_COMMAND", "masked");
    if (is_one_of(text, (const char *[]){ "full", NULL }))
        return GT_COMMAND_FULL;
    if (is_one_of(text, (const char *[]){ "none", NULL }))
        return GT_COMMAND_NONE;
    if (may_complain && !is_one_of(text, (const char *[]){ "masked", NULL }))
        gt_say("GPUTRACE_COMMAND=%s is not masked, full or none; using masked", text);
    return GT_COMMAND_MASKED;
}

static uint64_t read_keep_bytes(bool may_complain)
{
    const char *const text = text_or("GPUTRACE_KEEP", "0");
    if (is_one_of(text, off_words))
        return 0;
    uint64_t bytes;
    if (!gt_size_parse(text, &bytes)) {
        if (may_complain)
            gt_say("GPUTRACE_KEEP=%s is not a size such as 512MiB; the trace will not roll", text);
        return 0;
    }
    if (bytes < GT_MIN_KEEP_BYTES && may_complain)
        gt_say("GPUTRACE_KEEP=%s is less than the smallest size; using 4MiB", text);
    return bytes < GT_MIN_KEEP_BYTES ? GT_MIN_KEEP_BYTES : bytes;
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

struct gt_settings gt_settings_read(bool may_complain)
{
    struct gt_settings settings = {
        .output = text_or("GPUTRACE_OUTPUT", GT_DEFAULT_OUTPUT),
        .cupti = read_cupti(may_complain),
        .command = read_command_mode(may_complain),
        .run_list = text_or("GPUTRACE_RUN_LIST", NULL),
        .stack_depth = DEFAULT_STACK_DEPTH,
        .max_bytes = DEFAULT_MAX_BYTES,
        .keep_bytes = read_keep_bytes(may_complain),
        .run_id = gt_run_name() ? gt_hash_text(gt_run_name()) : 0,
        .rank_plus_1 = read_rank_plus_1(),
        .is_quiet = read_switch("GPUTRACE_QUIET", false, may_complain),
        .takes_tensors = read_switch("GPUTRACE_TENSORS", true, may_complain),
        .takes_nvtx = read_switch("GPUTRACE_NVTX", true, may_complain),
        .finds_holders = read_switch("GPUTRACE_HOLDERS", false, may_complain),
    };
    unsigned long depth, pid;
    settings.is_left_out =
        parse_count(text_or("GPUTRACE_ONLY_PID", ""), INT32_MAX, &pid) && (pid_t)pid != getpid();
    const char *text = text_or("GPUTRACE_STACK_DEPTH", NULL);
    if (text && parse_count(text, GT_MAX_STACK_DEPTH, &depth))
        settings.stack_depth = (unsigned)depth;
    else if (text && may_complain)
        gt_say("GPUTRACE_STACK_DEPTH=%s is not a number from 0 to %d; using %d", text,
               GT_MAX_STACK_DEPTH, DEFAULT_STACK_DEPTH);
    if (settings.finds_holders && !settings.stack_depth && may_complain)
        gt_say("holders in Python cannot be found with GPUTRACE_STACK_DEPTH=0");
    text = text_or("GPUTRACE_MAX_SIZE", NULL);
    if (settings.keep_bytes)
        settings.max_bytes = UINT64_MAX;
    else if (text && !gt_size_parse(text, &settings.max_bytes) && may_complain)
        gt_say("GPUTRACE_MAX_SIZE=%s is not a size such as 512MiB; using 1GiB", text);
    return settings;
}
