/* table: a map from 64-bit keys to pointers. A key whose value is NULL is absent. */
#pragma once

#include "decoder/base/base.h"

struct gt_table_entry {
    uint64_t key;
    void *value;
};

struct gt_table {
    struct gt_table_entry *entries;
    size_t capacity, used;
};

/* Returns the entry at which the search for a key starts. The capacity must not be 0. */
static inline struct gt_table_entry *gt_table_home(const struct gt_table *table, uint64_t key)
{
    return &table->entries[gt_mix(0, key) & (table->capacity - 1)];
}

/*
 * Returns the entry with this key, or the empty one where it belongs. The capacity must not be 0.
 */
static inline struct gt_table_entry *gt_table_probe(const struct gt_table *table, uint64_t key)
{
    for (size_t i = gt_mix(0, key);; i++) {
        struct gt_table_entry *const entry = &table->entries[i & (table->capacity - 1)];
        if (entry->key == key || !entry->value)
            return entry;
    }
}

static inline void *gt_table_get(const struct gt_table *table, uint64_t key)
{
    return table->capacity ? gt_table_probe(table, key)->value : NULL;
}

void gt_table_grow(struct gt_table *table);

/*
 * Returns the address of the key's value. If that value is NULL, the caller must set it before
 * using the table again.
 */
static inline void **gt_table_slot(struct gt_table *table, uint64_t key)
{
    /*
     * Every collision costs a mispredicted branch, so a small table grows when it is a quarter
     * full. A large one waits until it is half full, to save memory.
     */
    if (GT_UNLIKELY(table->used >= table->capacity >> (table->capacity < 32768 ? 2 : 1)))
        gt_table_grow(table);
    struct gt_table_entry *const entry = gt_table_probe(table, key);
    table->used += !entry->value;
    entry->key = key;
    return &entry->value;
}

/* Returns the key's value. If there was none, it adds one of size_bytes, filled with zeros. */
void *gt_table_ensure(struct gt_table *table, uint64_t key, size_t size_bytes);

/* Removes an entry, which must be in use. */
static inline void gt_table_erase(struct gt_table *table, struct gt_table_entry *entry)
{
    entry->value = NULL;
    table->used--;
    /* The entries after the hole may have been placed past it, so they are placed again. */
    for (size_t i = (size_t)(entry - table->entries);
         table->entries[i = (i + 1) & (table->capacity - 1)].value;) {
        const struct gt_table_entry moved = table->entries[i];
        table->entries[i].value = NULL;
        *gt_table_probe(table, moved.key) = moved;
    }
}

void gt_table_remove(struct gt_table *table, uint64_t key);

/* Steps through the values; start with *cursor at 0. */
void *gt_table_next(const struct gt_table *table, size_t *cursor);

/* Loops over the entries that are in use. The table must not change meanwhile. */
#define GT_EACH_ENTRY(entry, table) \
    for (struct gt_table_entry *entry = gt_table_entry_from(table, 0); entry; \
         entry = gt_table_entry_from(table, (size_t)(entry - (table)->entries) + 1))

struct gt_table_entry *gt_table_entry_from(const struct gt_table *table, size_t index);

/* Calls `release`, unless it is NULL, for each value, and leaves the table empty. */
void gt_table_clear(struct gt_table *table, void (*release)(void *value));

/* Clears a table and frees its values. It fits where a `release` function is wanted. */
void gt_table_free_values(void *table);
