/* clock: the cheapest trustworthy time source, and its conversion to nanoseconds. */
#pragma once

#include "trace/format/format.h"
#include "trace/format/system.h"
#include "trace/write/arch/arch.h"

extern bool gt_clock_uses_counter;

uint64_t gt_clock_tick_without_counter(void);

/* The processor may take this one a little early, before loads that precede it are done. */
static inline uint64_t gt_clock_loose_tick(void)
{
    return GT_UNLIKELY(!gt_clock_uses_counter) ? gt_clock_tick_without_counter()
                                               : gt_arch_read_counter();
}

/*
 * Ticks order the trace. If one thread takes a tick and then does something that another thread
 * sees, a tick that the other takes afterwards is greater.
 */
static inline uint64_t gt_clock_tick(void)
{
    gt_arch_finish_instructions();
    return gt_clock_loose_tick();
}

/* Takes a tick, and lets nothing that follows begin before that. */
static inline uint64_t gt_clock_horizon(void)
{
    const uint64_t tick = gt_clock_tick();
    gt_arch_finish_instructions();
    return tick;
}

/* Makes this moment time zero, and returns it as nanoseconds since 1970. */
uint64_t gt_clock_start(void);
uint64_t gt_clock_now_ns(void);

/* Returns the conversion from ticks to nanoseconds, with the rate measured over the run so far. */
struct gt_clock_line gt_clock_line(void);
