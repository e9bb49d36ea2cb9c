#include "preload/holders/python/seen.h"

#include <stdlib.h>

#define SIGHTING_BITS 3UL
#define FIRST_CAPACITY 65536

static uintptr_t *entry_of(const struct gt_seen *seen, uintptr_t address)
{
    for (size_t i = gt_mix(0, address);; i++) {
        uintptr_t *const entry = &seen->entries[i & (seen->capacity - 1)];
        if (!*entry || (*entry & ~SIGHTING_BITS) == address)
            return entry;
    }
}

enum gt_sighting gt_seen_get(const struct gt_seen *seen, const void *object)
{
    return seen->capacity ? *entry_of(seen, (uintptr_t)object) & SIGHTING_BITS : GT_UNSEEN;
}

static bool grow(struct gt_seen *seen)
{
    const size_t capacity = seen->capacity ? 2 * seen->capacity : FIRST_CAPACITY;
    const struct gt_seen larger = { calloc(capacity, sizeof *larger.entries), capacity,
                                    seen->count };
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < seen->capacity; i++) {
        if (seen->entries[i])
            *entry_of(&larger, seen->entries[i] & ~SIGHTING_BITS) = seen->entries[i];
    }
    free(seen->entries);
    *seen = larger;
    return true;
}

bool gt_seen_set(struct gt_seen *seen, const void *object, enum gt_sighting sighting)
{
    if (seen->count >= seen->capacity / 2 && !grow(seen))
        return false;
    uintptr_t *const entry = entry_of(seen, (uintptr_t)object);
    seen->count += !*entry;
    *entry = (uintptr_t)object | sighting;
    return true;
}
