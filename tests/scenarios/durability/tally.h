/* tally: counts what a trace holds, for those too long to look at row by row. */
#pragma once

#include "tests/support/support.h"
#include "trace/read/reader.h"

#define LOAD "$T/durability/load "

struct tally {
    uint64_t items, allocs, frees, launches, dropped[GT_LOSS_COUNTS];
    struct gt_reader_status status;
};

static inline struct gt_reader_status read_trace(const char *path, gt_item_sink *sink,
                                                 void *context)
{
    char error[128];
    struct gt_reader *const reader = gt_reader_open(path, error, sizeof error);
    if (!reader)
        cr_assert_fail("%s: %s", path, error);
    gt_reader_read(reader, GT_READ_ALL, sink, context);
    const struct gt_reader_status status = *gt_reader_status(reader);
    gt_reader_close(reader);
    return status;
}

static inline bool count_item(void *context, const struct gt_item *item)
{
    struct tally *const tally = context;
    const unsigned type = item->event && !item->result ? item->event->type : 0;
    if (item->record && item->record->type == GT_REC_LOSS)
        memcpy(tally->dropped, item->record->field, sizeof tally->dropped);
    tally->items++;
    tally->allocs += type == GT_ALLOC;
    tally->frees += type == GT_FREE;
    tally->launches += type == GT_LAUNCH;
    return true;
}

static inline struct tally tally_of(const char *path)
{
    struct tally tally = { 0 };
    tally.status = read_trace(path, count_item, &tally);
    return tally;
}

static inline json_t *expect_verdict(const char *path, const char *verdict)
{
    json_t *const report = sh_json("gputrace leaks --format json %s", path);
    cr_expect_str_eq(text_at(report, "verdict"), verdict, "%s", json_dumps(report, JSON_INDENT(1)));
    return report;
}

static inline void expect_all_pairs(uint64_t pairs)
{
    const struct tally tally = tally_of("t.gtrace");
    expect_int(tally.allocs, pairs);
    expect_int(tally.frees, pairs);
    expect_text(tally.status.damage, "");
}

static inline struct ran traced_against(const char *obstacle, const char *command)
{
    return sh("OBSTACLE=%s GPUTRACE_OUTPUT=t.gtrace LD_PRELOAD=$LIB:$T/durability/obstacle.so %s",
              obstacle, command);
}

static inline void expect_one_line(const char *text, const char *part)
{
    expect_contains(text, part);
    cr_expect(*text && strchr(text, '\n') == text + strlen(text) - 1, "not one line:\n%s", text);
}
