/*
 * The address space is cut into zones. Each zone holds a few extents in no order, and no extent
 * crosses the edge of its zone. The zones are in a search tree, but an allocator hands out the same
 * addresses again and again, so a cache nearly always gives an address's zone with no search.
 * Adding or removing an extent then touches that one zone, and allocates nothing.
 */
#include "decoder/model/extents.h"

#include <search.h>

#include "decoder/base/base.h"

#define ZONE_EXTENTS 8
#define ALL_SLOTS ((1U << ZONE_EXTENTS) - 1)
#define HINT_BITS 12
/* A training step empties the same zones that the next one fills, so this many are kept. */
#define MAX_EMPTY_ZONES 512

struct zone {
    uint64_t first, last; /* addresses; in a spare zone, first > last */
    unsigned used;        /* a bit for each slot */
    struct zone *before, *after;
    /* The first and last address of each slot's extent. Both are UINT64_MAX in a free slot. */
    uint64_t firsts[ZONE_EXTENTS], lasts[ZONE_EXTENTS];
    struct gt_extent extents[ZONE_EXTENTS];
};

struct gt_extent_index {
    void *tree;
    size_t empty_zones;
    struct zone *spares; /* they are not freed, because hints may still point to them */

    /* What the latest search found to be vacant, since an extent is often added there next. */
    uint64_t vacant_first, vacant_last;

    /* Where an address with this hash was last seen. A hint is checked before it is used. */
    struct zone *hinted_zones[1 << HINT_BITS];
    uint8_t hinted_slots[1 << HINT_BITS];
};

static inline uint64_t last_address(uint64_t address, uint64_t bytes)
{
    const uint64_t last = address + (bytes - (bytes > 0));
    return last < address ? UINT64_MAX : last;
}

static inline size_t hint_of(uint64_t address)
{
    return address * 0x9e3779b97f4a7c15U >> (64 - HINT_BITS);
}

static int by_address(const void *left, const void *right)
{
    const struct zone *const a = left, *const b = right;
    return (a->first > b->last) - (a->last < b->first);
}

static inline bool contains(const struct zone *zone, uint64_t address)
{
    return zone && zone->first <= address && address <= zone->last;
}

__attribute__((noinline)) static struct zone *search_for_zone(struct gt_extent_index *index,
                                                              uint64_t address)
{
    struct zone **const hint = &index->hinted_zones[hint_of(address)];
    if (*hint && contains((*hint)->before, address))
        return *hint = (*hint)->before;
    if (*hint && contains((*hint)->after, address))
        return *hint = (*hint)->after;
    struct zone key;
    key.first = key.last = address;
    return *hint = *(struct zone **)tfind(&key, &index->tree, by_address);
}

static inline struct zone *zone_of(struct gt_extent_index *index, uint64_t address)
{
    struct zone *const hinted = index->hinted_zones[hint_of(address)];
    return GT_UNLIKELY(!contains(hinted, address)) ? search_for_zone(index, address) : hinted;
}

/* Adds an empty zone after `before`. No other zone may have these addresses. */
static struct zone *add_zone(struct gt_extent_index *index, struct zone *before, uint64_t first,
                             uint64_t last)
{
    struct zone *zone = index->spares;
    if (zone)
        index->spares = zone->after;
    else
        zone = gt_checked(malloc(sizeof *zone));
    *zone = (struct zone){ .first = first, .last = last, .before = before };
    memset(zone->firsts, 0xff, sizeof zone->firsts);
    memset(zone->lasts, 0xff, sizeof zone->lasts);
    gt_checked(tsearch(zone, &index->tree, by_address));
    if (before) {
        zone->after = before->after;
        before->after = zone;
    }
    if (zone->after)
        zone->after->before = zone;
    index->empty_zones++;
    return zone;
}

/* Gives the addresses of an empty zone to the one before it. */
static void drop_zone(struct gt_extent_index *index, struct zone *zone)
{
    tdelete(zone, &index->tree, by_address);
    zone->before->last = zone->last;
    zone->before->after = zone->after;
    if (zone->after)
        zone->after->before = zone->before;
    zone->first = 1;
    zone->last = 0;
    zone->before = NULL;
    zone->after = index->spares;
    index->spares = zone;
    index->empty_zones--;
}

static inline void fill_slot(struct gt_extent_index *index, struct zone *zone,
                             const struct gt_extent *extent, uint64_t last)
{
    const unsigned slot = (unsigned)__builtin_ctz(~zone->used);
    index->empty_zones -= !zone->used;
    zone->used |= 1U << slot;
    zone->firsts[slot] = extent->address;
    zone->lasts[slot] = last;
    zone->extents[slot] = *extent;
    index->hinted_zones[hint_of(extent->address)] = zone;
    index->hinted_slots[hint_of(extent->address)] = (uint8_t)slot;
}

static inline void free_slot(struct zone *zone, unsigned slot)
{
    zone->used &= ~(1U << slot);
    zone->firsts[slot] = zone->lasts[slot] = UINT64_MAX;
}

/* Counts without a branch, because the processor could not predict one here. */
static inline unsigned count_below(const uint64_t addresses[ZONE_EXTENTS], uint64_t limit)
{
    unsigned count = 0;
#pragma GCC unroll 16
    for (unsigned slot = 0; slot < ZONE_EXTENTS; slot++)
        count += addresses[slot] < limit;
    return count;
}

/* Moves the upper half of a full zone's extents to a new zone. */
static void split(struct gt_extent_index *index, struct zone *zone)
{
    unsigned middle = 0;
    while (count_below(zone->firsts, zone->firsts[middle]) != ZONE_EXTENTS / 2)
        middle++;
    const uint64_t last = zone->last;
    zone->last = zone->firsts[middle] - 1;
    struct zone *const upper = add_zone(index, zone, zone->last + 1, last);
    for (unsigned slot = 0; slot < ZONE_EXTENTS; slot++) {
        if (zone->firsts[slot] > zone->last) {
            fill_slot(index, upper, &zone->extents[slot], zone->lasts[slot]);
            free_slot(zone, slot);
        }
    }
}

/* Returns a zone that has a free slot and all of these addresses, which must be vacant. */
__attribute__((noinline)) static struct zone *
make_room(struct gt_extent_index *index, struct zone *zone, uint64_t first, uint64_t last)
{
    if (zone->used == ALL_SLOTS) {
        split(index, zone);
        zone = first > zone->last ? zone->after : zone;
    }
    while (zone->last < last && zone->after->last <= last)
        drop_zone(index, zone->after);
    if (zone->last < last) {
        zone->last = last;
        zone->after->first = last + 1;
    }
    return zone;
}

void gt_extents_add(struct gt_extents *extents, struct gt_extent extent)
{
    if (GT_UNLIKELY(!extents->index)) {
        extents->index = GT_NEW(struct gt_extent_index);
        add_zone(extents->index, NULL, 0, UINT64_MAX);
    }
    struct gt_extent_index *const index = extents->index;
    const uint64_t last = last_address(extent.address, extent.bytes);
    if ((extent.address < index->vacant_first || last > index->vacant_last) &&
        gt_extents_any(extents, extent.address, extent.bytes))
        return;
    struct zone *zone = zone_of(index, extent.address);
    if (GT_UNLIKELY(zone->used == ALL_SLOTS || last > zone->last))
        zone = make_room(index, zone, extent.address, last);
    fill_slot(index, zone, &extent, last);
    index->vacant_first = UINT64_MAX;
    index->vacant_last = 0;
    extents->count++;
}

/* Returns the slot of the zone's lowest extent that overlaps these addresses, or -1. */
static int lowest_slot(const struct zone *zone, uint64_t first, uint64_t last)
{
    int lowest = -1;
    for (unsigned left = zone->used; left; left &= left - 1) {
        const int slot = __builtin_ctz(left);
        if (zone->firsts[slot] <= last && zone->lasts[slot] >= first &&
            (lowest < 0 || zone->firsts[slot] < zone->firsts[lowest]))
            lowest = slot;
    }
    return lowest;
}

__attribute__((noinline)) static struct gt_extent *
search_from(struct gt_extent_index *index, struct zone *zone, uint64_t first, uint64_t last)
{
    for (; zone && zone->first <= last; zone = zone->after) {
        const int slot = lowest_slot(zone, first, last);
        if (slot >= 0) {
            index->hinted_slots[hint_of(first)] = (uint8_t)slot;
            return &zone->extents[slot];
        }
    }
    index->vacant_first = first;
    index->vacant_last = last;
    return NULL;
}

struct gt_extent *gt_extent_index_search(struct gt_extent_index *index, uint64_t address,
                                         uint64_t bytes)
{
    struct zone *const zone = zone_of(index, address);
    const unsigned slot = index->hinted_slots[hint_of(address)];
    if (address - zone->firsts[slot] < zone->lasts[slot] - zone->firsts[slot])
        return &zone->extents[slot];

    /* The addresses are vacant if every extent that starts before their end also ends before them.
     */
    const uint64_t last = last_address(address, bytes);
    if (last > zone->last || last == UINT64_MAX ||
        count_below(zone->firsts, last + 1) != count_below(zone->lasts, address))
        return search_from(index, zone, address, last);
    index->vacant_first = address;
    index->vacant_last = last;
    return NULL;
}

static inline void remove_slot(struct gt_extents *extents, struct zone *zone, unsigned slot)
{
    struct gt_extent_index *const index = extents->index;
    free_slot(zone, slot);
    extents->count--;
    index->empty_zones += !zone->used;
    if (GT_UNLIKELY(index->empty_zones > MAX_EMPTY_ZONES) && !zone->used && zone->before)
        drop_zone(index, zone);
}

struct gt_block *gt_extents_remove(struct gt_extents *extents, struct gt_extent *extent)
{
    struct gt_block *const block = extent->block;
    struct zone *const zone = zone_of(extents->index, extent->address);
    remove_slot(extents, zone, (unsigned)(extent - zone->extents));
    return block;
}

void gt_extents_remove_block(struct gt_extents *extents, uint64_t address,
                             const struct gt_block *block)
{
    if (!extents->count)
        return;
    struct zone *const zone = zone_of(extents->index, address);
    int slot = extents->index->hinted_slots[hint_of(address)];
    if (GT_UNLIKELY(zone->firsts[slot] != address || address == UINT64_MAX))
        slot = lowest_slot(zone, address, address);
    if (slot >= 0 && zone->extents[slot].block == block)
        remove_slot(extents, zone, (unsigned)slot);
}

void gt_extents_visit(const struct gt_extents *extents, uint64_t address, uint64_t bytes,
                      void (*visit)(void *context, const struct gt_extent *extent), void *context)
{
    if (!extents->count || !bytes)
        return;
    const uint64_t last = bytes == UINT64_MAX ? UINT64_MAX : last_address(address, bytes);
    for (const struct zone *zone = zone_of(extents->index, address); zone && zone->first <= last;
         zone = zone->after) {
        for (int slot; (slot = lowest_slot(zone, address, last)) >= 0;) {
            visit(context, &zone->extents[slot]);
            if (zone->lasts[slot] >= last)
                return;
            address = zone->lasts[slot] + 1;
        }
    }
}

void gt_extents_clear(struct gt_extents *extents)
{
    struct gt_extent_index *const index = extents->index;
    if (!index)
        return;
    tdestroy(index->tree, free);
    for (struct zone *zone; (zone = index->spares); free(zone))
        index->spares = zone->after;
    free(index);
    *extents = (struct gt_extents){ 0 };
}
