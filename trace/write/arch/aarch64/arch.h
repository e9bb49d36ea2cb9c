/* The aarch64 definitions of what trace/write/arch/arch.h describes. */
#pragma once

#include <stdint.h>

#define GT_ARCH_CLOCK_SOURCE "arch_sys_counter"

/* isb alone does not wait for a load, and dmb does not order a reading of the counter. */
static inline void gt_arch_finish_instructions(void)
{
    __asm__ volatile("dsb ishld\n\tisb" : : : "memory");
}

static inline uint64_t gt_aarch64_virtual_count(void)
{
    uint64_t count;
    __asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(count) : : "memory");
    return count;
}

/*
 * This counter can be as slow as 25 MHz, and a thread can put two items in less than one of its
 * steps. So we wait for the next step, which keeps any item that follows from having the same tick.
 */
static inline uint64_t gt_arch_read_counter(void)
{
    const uint64_t count = gt_aarch64_virtual_count();
    while (gt_aarch64_virtual_count() == count) {
    }
    return count;
}

static inline void gt_arch_prefetch_for_write(const char *first, const char *last)
{
    __builtin_prefetch(first, 1);
    __builtin_prefetch(last, 1);
}
