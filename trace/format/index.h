/*
 * index: a hash map from 64-bit keys to 64-bit values, for the recorder's hot paths.
 *
 * Reading takes no lock, and is safe while one thread writes. Writers need a lock of their own. 0
 * cannot be a key, and an absent key has the value 0. A table that has been outgrown is not freed,
 * since a reader may still be using it.
 */
#pragma once

#include <stdatomic.h>

#include "trace/format/bytes.h"

struct gt_index_entry {
    _Atomic uint64_t key, value;
};

struct gt_index_table {
    size_t mask, used;
    struct gt_index_table *outgrown;
    _Alignas(16) struct gt_index_entry entries[];
};

struct gt_index {
    struct gt_index_table *_Atomic table;
};

static inline struct gt_index_entry *gt_index_probe(struct gt_index_table *table, uint64_t key)
{
    for (size_t i = key * 0x9e3779b97f4a7c15U >> 32;; i++) {
        struct gt_index_entry *const entry = &table->entries[i & table->mask];
        const uint64_t found = atomic_load_explicit(&entry->key, memory_order_acquire);
        if (__builtin_expect(found == key, 1))
            return entry;
        if (!found)
            return NULL;
    }
}

static inline uint64_t gt_index_get(struct gt_index *index, uint64_t key)
{
    struct gt_index_table *const table = atomic_load_explicit(&index->table, memory_order_acquire);
    struct gt_index_entry *const entry = table ? gt_index_probe(table, key) : NULL;
    return entry ? atomic_load_explicit(&entry->value, memory_order_acquire) : 0;
}

/* With no memory to grow, the key stays absent. */
void gt_index_put(struct gt_index *index, uint64_t key, uint64_t value);

/* Makes the keys from low to high absent. */
void gt_index_forget(struct gt_index *index, uint64_t low, uint64_t high);

/*
 * Makes every key absent, and frees its entry for other keys. A thread that is reading meanwhile
 * can get another key's value, so it needs a way to notice the call.
 */
void gt_index_clear(struct gt_index *index);

/* Call it only when no other thread can be reading. */
void gt_index_destroy(struct gt_index *index);
