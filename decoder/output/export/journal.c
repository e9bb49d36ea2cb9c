#include "decoder/output/export/journal.h"

void gt_journal_fold(struct gt_journal *journal, const struct gt_journal_entry *entry)
{
    const uint64_t key = gt_mix(gt_mix(entry->span, (uint64_t)entry->device), entry->address);
    if (entry->what == GT_SPAN_BEGINS) {
        *(struct gt_journal_entry *)gt_table_ensure(&journal->held, key, sizeof *entry) = *entry;
    } else if (entry->what == GT_SPAN_ENDS) {
        void *const beginning = gt_table_get(&journal->held, key);
        gt_table_remove(&journal->held, key);
        free(beginning);
    }
}

void gt_journal_add(struct gt_journal *journal, const struct gt_journal_entry *entry)
{
    if (journal->ring.count < journal->max_entries) {
        GT_PUSH(&journal->ring, *entry);
        return;
    }
    struct gt_journal_entry *const oldest =
        &journal->ring.items[journal->dropped++ % journal->ring.count];
    gt_journal_fold(journal, oldest);
    *oldest = *entry;
}

const struct gt_journal_entry *gt_journal_at(const struct gt_journal *journal, size_t index)
{
    const size_t count = journal->ring.count;
    return index < count ? &journal->ring.items[(journal->dropped + index) % count] : NULL;
}

void gt_journal_fold_all(struct gt_journal *journal)
{
    for (size_t i = 0; i < journal->ring.count; i++)
        gt_journal_fold(journal, gt_journal_at(journal, i));
    journal->ring.count = 0;
}

gt_journal_entries gt_journal_held(const struct gt_journal *journal)
{
    gt_journal_entries entries = { 0 };
    GT_EACH_ENTRY(entry, &journal->held)
        GT_PUSH(&entries, *(const struct gt_journal_entry *)entry->value);
    return entries;
}

void gt_journal_release(struct gt_journal *journal)
{
    gt_table_clear(&journal->held, free);
    free(journal->ring.items);
}
