#include "preload/nvtx/nesting.h"

#include <stddef.h>
#include <stdint.h>

#include "trace/write/fork.h"

#define MAX_DOMAINS 4
#define MAX_DEPTH 64

/* A domain is followed only from its outermost dropped push until the pop of that. */
static __thread struct {
    unsigned count;
    struct nesting {
        const char *domain;
        uint64_t depth, is_dropped; /* one bit for each depth */
    } of[MAX_DOMAINS];
} own;

static struct nesting *find(const char *domain)
{
    for (unsigned i = 0; i < own.count; i++) {
        if (own.of[i].domain == domain)
            return &own.of[i];
    }
    return NULL;
}

bool gt_nesting_can_drop(const char *domain)
{
    const struct nesting *const nesting = find(domain);
    return nesting ? nesting->depth < MAX_DEPTH : own.count < MAX_DOMAINS;
}

void gt_nesting_push(const char *domain, bool is_dropped)
{
    struct nesting *nesting = find(domain);
    if (!nesting && !is_dropped)
        return;
    if (!nesting)
        *(nesting = &own.of[own.count++]) = (struct nesting){ .domain = domain };
    if (is_dropped)
        nesting->is_dropped |= 1ULL << nesting->depth;
    nesting->depth++;
}

bool gt_nesting_pop(const char *domain)
{
    struct nesting *const nesting = find(domain);
    if (!nesting)
        return false;
    const uint64_t bit = --nesting->depth < MAX_DEPTH ? 1ULL << nesting->depth : 0;
    const bool is_dropped = nesting->is_dropped & bit;
    nesting->is_dropped &= ~bit;
    if (!nesting->depth)
        *nesting = own.of[--own.count];
    return is_dropped;
}

static void reset_in_child(void)
{
    own.count = 0;
}
GT_RUN_IN_FORKED_CHILD(reset_in_child);
