#include "decoder/base/table.h"

void gt_table_grow(struct gt_table *table)
{
    const struct gt_table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 16;
    table->entries = gt_checked(calloc(table->capacity, sizeof *table->entries));
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.entries[i].value)
            *gt_table_probe(table, old.entries[i].key) = old.entries[i];
    }
    free(old.entries);
}

void *gt_table_ensure(struct gt_table *table, uint64_t key, size_t size_bytes)
{
    void **const slot = gt_table_slot(table, key);
    if (!*slot)
        *slot = gt_checked(calloc(1, size_bytes));
    return *slot;
}

void gt_table_remove(struct gt_table *table, uint64_t key)
{
    if (gt_table_get(table, key))
        gt_table_erase(table, gt_table_probe(table, key));
}

struct gt_table_entry *gt_table_entry_from(const struct gt_table *table, size_t index)
{
    while (index < table->capacity && !table->entries[index].value)
        index++;
    return index < table->capacity ? &table->entries[index] : NULL;
}

void *gt_table_next(const struct gt_table *table, size_t *cursor)
{
    const struct gt_table_entry *const entry = gt_table_entry_from(table, *cursor);
    *cursor = entry ? (size_t)(entry - table->entries) + 1 : table->capacity;
    return entry ? entry->value : NULL;
}

void gt_table_clear(struct gt_table *table, void (*release)(void *value))
{
    void *value;
    for (size_t cursor = 0; release && (value = gt_table_next(table, &cursor));)
        release(value);
    free(table->entries);
    *table = (struct gt_table){ 0 };
}

void gt_table_free_values(void *table)
{
    gt_table_clear(table, free);
}
