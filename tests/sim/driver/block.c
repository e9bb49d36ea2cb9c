/* The unified address space: which ranges are in use, and for what. */
#include "driver.h"

#include <search.h>
#include <sys/mman.h>

/* Clear of the places where Linux and the sanitizers put host memory. */
#define SPACE_START 0x200000000000ULL
#define SPACE_END 0x500000000000ULL
#define MIN_CLASS 9
#define MAX_CLASS 43

/* Ranges are powers of two, and the last one freed is the next one given, to provoke reuse bugs. */
static struct spare {
    uint64_t address;
    struct spare *next;
} * spares[MAX_CLASS + 1];

static uint64_t space_used = SPACE_START;
static void *tree;
static struct block *blocks;

static int class_of(uint64_t bytes)
{
    int size_class = MIN_CLASS;
    while (size_class < MAX_CLASS && 1ULL << size_class < bytes)
        size_class++;
    return size_class;
}

uint64_t address_take(uint64_t bytes)
{
    const int size_class = class_of(bytes);
    const uint64_t span = 1ULL << size_class;
    if (bytes > span)
        return 0;

    struct spare *const spare = spares[size_class];
    if (spare) {
        const uint64_t address = spare->address;
        spares[size_class] = spare->next;
        free(spare);
        return address;
    }
    const uint64_t address = round_up(space_used, span);
    if (address + span > SPACE_END)
        return 0;
    space_used = address + span;
    return address;
}

void address_return(uint64_t address, uint64_t bytes)
{
    struct spare **const list = &spares[class_of(bytes)];
    struct spare *const spare = must_alloc(sizeof *spare);
    *spare = (struct spare){ address, *list };
    *list = spare;
}

uint64_t host_take(uint64_t bytes)
{
    void *const memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? 0 : (uintptr_t)memory;
}

void host_return(uint64_t address, uint64_t bytes)
{
    munmap((void *)address, bytes);
}

/* Blocks never overlap each other, so overlap can stand for equality in a search. */
static int compare(const void *left, const void *right)
{
    const struct block *const a = left, *const b = right;
    if (a->address < b->address)
        return b->address - a->address >= a->bytes ? -1 : 0;
    return a->address - b->address >= b->bytes ? 1 : 0;
}

struct block *block_overlapping(uint64_t address, uint64_t bytes)
{
    const struct block key = { .address = address, .bytes = bytes };
    struct block **const found = tfind(&key, &tree, compare);
    return found ? *found : NULL;
}

struct block *block_at(uint64_t address)
{
    struct block *const block = block_overlapping(address, 1);
    return block && block->address == address ? block : NULL;
}

struct block *block_first(void)
{
    return blocks;
}

struct block *block_add(struct block description)
{
    struct block *const block = must_alloc(sizeof *block);
    *block = description;
    struct block **const entered = tsearch(block, &tree, compare);
    if (!entered || *entered != block)
        die("blocks overlap: was registered memory unmapped without being unregistered?");

    block->next = blocks;
    if (blocks)
        blocks->previous = block;
    blocks = block;
    if (block->counted)
        ledger_add(SIM_ALLOC, block->device, block->address, block->bytes);
    return block;
}

void block_remove(struct block *block, enum sim_op op)
{
    tdelete(block, &tree, compare);
    if (block->previous)
        block->previous->next = block->next;
    else
        blocks = block->next;
    if (block->next)
        block->next->previous = block->previous;

    if (block->counted)
        ledger_add(op, block->device, block->address, block->bytes);
    if (block->release)
        block->release(block);
    free(block);
}

void blocks_sweep(const struct context *owner)
{
    for (struct block *block = blocks, *next; block; block = next) {
        next = block->next;
        if (block->owner == owner)
            block_remove(block, SIM_SWEEP);
    }
}
