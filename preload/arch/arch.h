/*
 * arch: what the preloaded library needs to know about the processor and its ABI. Each architecture
 * has a folder here, which defines the following. The writer's needs are in trace/write/arch/.
 *
 * dlsym
 *     The exported hook, in assembly. It passes its two arguments to gt_dlsym_choose, and then
 *     jumps to the function that this returns, with the arguments and the return address unchanged.
 * GT_ARCH_DLSYM_VERSION
 *     The oldest symbol version of glibc's dlsym.
 * GT_ARCH_DWARF_BP, GT_ARCH_DWARF_SP, GT_ARCH_DWARF_RETURN
 *     The DWARF numbers of the frame pointer, the stack pointer and the return address.
 * GT_ARCH_DWARF_SIGNS_RETURN
 *     The call frame instruction which says that the return address is now signed, or -1.
 * GT_ARCH_RECORD_ENDS_FRAME
 *     A frame pointer points at a "frame record": the caller's frame pointer, and then the return
 *     address. This says whether the frame's base always lies just above that. The base is the
 * value that the caller's stack pointer had before the call. GT_ARCH_ENTRY_BASE_BYTES How far above
 * the stack pointer the base is at a function's first instruction. GT_ARCH_ADDRESS_BITS How many
 * bits an address in user space has. uintptr_t gt_arch_plain_address(uintptr_t word) The address
 * without its signature, if it has one. It is inline. void gt_arch_prepare(void) Call it once,
 * before gt_arch_plain_address. bool gt_arch_returns_from_signal(uintptr_t return_address) Whether
 * it is that of a signal handler, for an address that no unwind table covers. uint64_t
 * gt_arch_hash(const uint8_t *data, size_t size_bytes) A fast, inline hash of at least
 * GT_ARCH_HASH_MIN_BYTES bytes. It is never stored in a trace. uintptr_t
 * gt_arch_fiber_return_address(void) The address to which the function of a context from
 * makecontext returns. Call it only once. bool gt_arch_jumps_into(const uint8_t *code, size_t
 * size_bytes, uintptr_t low, uintptr_t high) Whether the machine code seems to hold a jump to an
 * address from `low` up to `high`.
 *
 * A port must also check the offsets in preload/python/layout.h.
 */
#pragma once

/* Puts a variable that most calls read on the same page as the others, to spare the TLB. */
#define GT_HOT_DATA __attribute__((section(".data.hot")))

#ifdef __x86_64__
#include "preload/arch/x86_64/arch.h"
#elif defined(__aarch64__)
#include "preload/arch/aarch64/arch.h"
#else
#error "gputrace's recorder supports only x86-64 and aarch64"
#endif

uintptr_t gt_arch_fiber_return_address(void);
bool gt_arch_jumps_into(const uint8_t *code, size_t size_bytes, uintptr_t low, uintptr_t high);

/* The words of a frame record. */
enum { GT_RECORD_CALLER, GT_RECORD_RETURN, GT_RECORD_WORDS };
