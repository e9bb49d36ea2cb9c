/* The recorder's stacks against libunwind's, address for address. */
#include <stdio.h>

#include "tests/support/support.h"
#include "trace/read/reader.h"

#define MAX_IDS 65536

TestSuite(same_stacks, .timeout = 120);

static struct {
    char *module_names[MAX_IDS];
    char *stacks[MAX_IDS];
    const char *stack_by_size[MAX_IDS];
} recorded;

static char *stack_text(const struct gt_record *record)
{
    char *text;
    size_t size_bytes;
    FILE *const out = open_memstream(&text, &size_bytes);
    struct gt_span in = { .at = (const uint8_t *)record->text };
    for (in.end = in.at + record->text_bytes; in.at < in.end;) {
        const uint64_t module = gt_get_varint(&in), offset = gt_get_varint(&in);
        fprintf(out, " %s+%lx", module ? recorded.module_names[module] : "", offset);
    }
    fputs(record->field[GT_STACK_TRUNCATED] ? " ..." : "", out);
    fclose(out);
    return text;
}

static bool collect(void *unused, const struct gt_item *item)
{
    (void)unused;
    const struct gt_record *const record = item->record;
    if (record && record->type == GT_REC_MODULE)
        recorded.module_names[record->field[GT_MODULE_ID]] =
            basename(text_of("%.*s", (int)record->text_bytes, record->text));
    else if (record && record->type == GT_REC_STACK)
        recorded.stacks[record->field[GT_STACK_ID]] = stack_text(record);
    else if (!record && item->event->type == GT_ALLOC && item->event->bytes < MAX_IDS)
        recorded.stack_by_size[item->event->bytes] = recorded.stacks[item->event->stack];
    return true;
}

static const char *cut_to_depth(const char *stack, int depth)
{
    const char *end = stack;
    for (int i = 0; end && i < depth; i++)
        end = strchr(end + 1, ' ');
    return end ? text_of("%.*s ...", (int)(end - stack), stack) : stack;
}

static void expect_same_stacks(const char *scenario, int depth)
{
    const struct ran ran = traced("GPUTRACE_STACK_DEPTH=%d $T/safety/stacks %s", depth, scenario);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    char error[128];
    struct gt_reader *const reader = gt_reader_open("t.gtrace", error, sizeof error);
    cr_assert_not_null(reader, "%s", error);
    gt_reader_read(reader, GT_READ_ALL, collect, NULL);
    gt_reader_close(reader);

    int compared = 0;
    for (char *line = strtok(ran.out, "\n"); line; line = strtok(NULL, "\n"), compared++) {
        const char *const ours = recorded.stack_by_size[strtoul(line, &line, 10)];
        const char *const theirs = cut_to_depth(line, depth);
        if (!ours || strcmp(ours, theirs))
            cr_assert_fail("stack %d\nours:     %s\nlibunwind:%s", compared, ours, theirs);
    }
    cr_expect_geq(compared, 18);
}

Test(same_stacks, in_deep_chains_without_frame_pointers)
{
    expect_same_stacks("no_frame_pointers", GT_MAX_STACK_DEPTH);
}

Test(same_stacks, through_alloca)
{
    expect_same_stacks("allocas", GT_MAX_STACK_DEPTH);
}

Test(same_stacks, through_realigned_stacks)
{
    expect_same_stacks("realigned_stacks", GT_MAX_STACK_DEPTH);
}

Test(same_stacks, through_signal_frames_on_either_stack)
{
    expect_same_stacks("signal_frames", GT_MAX_STACK_DEPTH);
}

Test(same_stacks, on_threads_that_share_remembered_stacks)
{
    expect_same_stacks("threads", GT_MAX_STACK_DEPTH);
}

Test(same_stacks, in_a_makecontext_coroutine)
{
    expect_same_stacks("coroutines", GT_MAX_STACK_DEPTH);
}

Test(same_stacks, in_a_module_loaded_where_another_was)
{
    expect_same_stacks("unloaded_modules $T/safety/plugin_{a,b,c}.so", GT_MAX_STACK_DEPTH);
}

Test(same_stacks, on_threads_whose_memos_an_unload_takes_away)
{
    expect_same_stacks("threads_during_unloads $T/safety/plugin_a.so", GT_MAX_STACK_DEPTH);
}

Test(same_stacks, up_to_the_depth_limit_and_marked_when_cut)
{
    expect_same_stacks("allocas", 8);
    expect_same_stacks("realigned_stacks", 8);
}
