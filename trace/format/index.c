#include "trace/format/index.h"

#include <stdlib.h>

#define FIRST_CAPACITY 256

static void insert(struct gt_index_table *table, uint64_t key, uint64_t value)
{
    size_t i = key * 0x9e3779b97f4a7c15U >> 32;
    while (atomic_load(&table->entries[i & table->mask].key))
        i++;
    atomic_store(&table->entries[i & table->mask].value, value);
    atomic_store(&table->entries[i & table->mask].key, key);
    table->used++;
}

static struct gt_index_table *grow(struct gt_index *index, struct gt_index_table *old)
{
    const size_t capacity = old ? 2 * (old->mask + 1) : FIRST_CAPACITY;
    struct gt_index_table *const table =
        calloc(1, sizeof *table + capacity * sizeof *table->entries);
    if (!table)
        return NULL;
    table->mask = capacity - 1;
    table->outgrown = old;
    for (size_t i = 0; old && i <= old->mask; i++) {
        const uint64_t value = atomic_load(&old->entries[i].value);
        if (value)
            insert(table, atomic_load(&old->entries[i].key), value);
    }
    atomic_store(&index->table, table);
    return table;
}

void gt_index_put(struct gt_index *index, uint64_t key, uint64_t value)
{
    struct gt_index_table *table = atomic_load(&index->table);
    struct gt_index_entry *const entry = table ? gt_index_probe(table, key) : NULL;
    if (entry) {
        atomic_store(&entry->value, value);
        return;
    }
    /* The table stays a quarter full at most, since a collision costs a mispredicted branch. */
    if (!table || table->used > table->mask / 4)
        table = grow(index, table);
    if (table && key)
        insert(table, key, value);
}

void gt_index_forget(struct gt_index *index, uint64_t low, uint64_t high)
{
    struct gt_index_table *const table = atomic_load(&index->table);
    for (size_t i = 0; table && i <= table->mask; i++) {
        const uint64_t key = atomic_load(&table->entries[i].key);
        if (key >= low && key <= high)
            atomic_store(&table->entries[i].value, 0);
    }
}

void gt_index_clear(struct gt_index *index)
{
    struct gt_index_table *const table = atomic_load(&index->table);
    if (!table)
        return;
    for (size_t i = 0; i <= table->mask; i++)
        atomic_store_explicit(&table->entries[i].key, 0, memory_order_release);
    table->used = 0;
    for (size_t i = 0; i <= table->mask; i++)
        atomic_store_explicit(&table->entries[i].value, 0, memory_order_release);
}

void gt_index_destroy(struct gt_index *index)
{
    for (struct gt_index_table *table = atomic_exchange(&index->table, NULL), *next; table;
         table = next) {
        next = table->outgrown;
        free(table);
    }
}
