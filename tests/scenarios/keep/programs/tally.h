/* What marathon.c counts in the file "tally", which outlives it. */
#pragma once

#include <stdint.h>

#define MARATHON_THREADS 3

/* A call is counted once it has returned. */
struct marathon_tally {
    struct {
        _Alignas(64) _Atomic uint64_t calls;
        _Atomic uint64_t allocations, frees, launches;
    } threads[MARATHON_THREADS];
};
