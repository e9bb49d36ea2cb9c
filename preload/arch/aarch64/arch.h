/* The aarch64 definitions of what preload/arch/arch.h describes. */
#pragma once

#include <arm_neon.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GT_ARCH_DLSYM_VERSION "GLIBC_2.17"

enum { GT_ARCH_DWARF_BP = 29, GT_ARCH_DWARF_SP = 31, GT_ARCH_DWARF_RETURN = 30 };
#define GT_ARCH_DWARF_SIGNS_RETURN 0x2d /* DW_CFA_AARCH64_negate_ra_state */

/* A call pushes nothing, and a function may put its frame record anywhere in its frame. */
#define GT_ARCH_RECORD_ENDS_FRAME false
#define GT_ARCH_ENTRY_BASE_BYTES 0

#define GT_ARCH_ADDRESS_BITS 48
#define GT_ARCH_HASH_MIN_BYTES 16

/* Which bits a signature takes depends on the kernel's size of address, which is 39 to 52 bits. */
extern uintptr_t gt_aarch64_address_mask __attribute__((visibility("hidden")));

void gt_arch_prepare(void);

static inline uintptr_t gt_arch_plain_address(uintptr_t word)
{
    return word & gt_aarch64_address_mask;
}

bool gt_arch_returns_from_signal(uintptr_t return_address);

/* Hashes two blocks of 16 bytes by multiplying pairs of salted 32-bit words, as UMAC's NH does. */
__attribute__((always_inline)) static inline uint64x2_t
gt_neon_hash_blocks(uint64x2_t sum, const uint8_t *first, const uint8_t *second, uint64x2_t salt)
{
    const uint32x4_t key = vreinterpretq_u32_u64(salt);
    const uint32x4_t a = vreinterpretq_u32_u8(vld1q_u8(first)) ^ key;
    const uint32x4_t b =
        vreinterpretq_u32_u8(vld1q_u8(second)) ^ vrev64q_u32(vextq_u32(key, key, 2));
    return vmlal_high_u32(vmlal_u32(sum, vget_low_u32(a), vget_low_u32(b)), a, b);
}

__attribute__((always_inline)) static inline uint64_t gt_arch_hash(const uint8_t *data,
                                                                   size_t size_bytes)
{
    const uint64x2_t step = { 0x60761d6478bd642f, 0x2545f4914f6cdd1d };
    const uint8_t *const end = data + size_bytes;
    uint64x2_t salt = step, sum = { size_bytes };
    for (; end - data > 32; data += 32, salt += step)
        sum = gt_neon_hash_blocks(sum, data, data + 16, salt);
    return vaddvq_u64(gt_neon_hash_blocks(sum, size_bytes < 32 ? data : end - 32, end - 16, salt));
}
