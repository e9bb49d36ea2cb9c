/*
 * arch: what the trace writer needs from the processor. Each architecture has a folder here, whose
 * header defines the following. Every event runs the functions, so they are inline.
 *
 * uint64_t gt_arch_read_counter(void)
 *     Reads a counter that rises at a steady rate, without a system call. This thread's next
 *     reading must be greater, and so must that of any thread which has seen one of its later
 * stores. void gt_arch_finish_instructions(void) Lets no later instruction begin until the earlier
 * loads and readings of the counter are done. GT_ARCH_CLOCK_SOURCE The kernel's name for that
 * counter. It is used only if the kernel keeps time with it too. void
 * gt_arch_prefetch_for_write(const char *first, const char *last) Starts to fetch the cache lines
 * of these two bytes, ready to be written.
 */
#pragma once

#ifdef __x86_64__
#include "trace/write/arch/x86_64/arch.h"
#elif defined(__aarch64__)
#include "trace/write/arch/aarch64/arch.h"
#else
#error "gputrace's recorder supports only x86-64 and aarch64"
#endif
