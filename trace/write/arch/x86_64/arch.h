/* The x86-64 definitions of what trace/write/arch/arch.h describes. */
#pragma once

#include <stdint.h>

#define GT_ARCH_CLOCK_SOURCE "tsc"

static inline void gt_arch_finish_instructions(void)
{
    __asm__ volatile("lfence" : : : "memory");
}

static inline uint64_t gt_arch_read_counter(void)
{
    return __builtin_ia32_rdtsc();
}

/* __builtin_prefetch gives this instruction only with -mprfchw. */
static inline void gt_arch_prefetch_for_write(const char *first, const char *last)
{
    __asm__("prefetchw %0\n\tprefetchw %1" : : "m"(*first), "m"(*last));
}
