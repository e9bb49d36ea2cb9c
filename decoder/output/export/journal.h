/*
 * journal: the newest things that an allocator did, and all that it held before them.
 *
 * It keeps a fixed number of entries. An older one is folded into the state from which the others
 * start, so the journal's size depends only on that number and on how much was live.
 */
#pragma once

#include "decoder/base/table.h"

/* A "span" is a segment, a mapped part of an expandable segment, or a block inside those. */
enum gt_span_kind { GT_SEGMENT_SPAN, GT_MAPPED_SPAN, GT_BLOCK_SPAN };

struct gt_journal_entry {
    uint64_t address; /* for a failure, the bytes that were free on the device */
    uint64_t bytes;
    uint64_t seq, time_ns;
    const char *category; /* of a block; may be NULL */
    uint32_t stack;
    int16_t device;
    uint8_t span;
    enum { GT_SPAN_BEGINS, GT_SPAN_ENDS, GT_REQUEST_FAILS } what : 8;
};
typedef GT_LIST(struct gt_journal_entry) gt_journal_entries;

/* It starts as zeros, but for max_entries. */
struct gt_journal {
    uint64_t max_entries;
    uint64_t dropped; /* how many entries gave way to newer ones */

    /* Private. */
    gt_journal_entries ring;
    struct gt_table held;
};

/* Spans of one sort must not overlap while they last. */
void gt_journal_add(struct gt_journal *journal, const struct gt_journal_entry *entry);

/* Changes what is held without keeping the entry. Call it only before any gt_journal_add. */
void gt_journal_fold(struct gt_journal *journal, const struct gt_journal_entry *entry);

/* The kept entries, with the oldest at index 0. Returns NULL past the last. */
const struct gt_journal_entry *gt_journal_at(const struct gt_journal *journal, size_t index);

/* Folds in all the kept entries, so that what is held is what was held after them. */
void gt_journal_fold_all(struct gt_journal *journal);

/* The entries that began the spans held before the kept entries, in no order. Free the items. */
gt_journal_entries gt_journal_held(const struct gt_journal *journal);

void gt_journal_release(struct gt_journal *journal);
