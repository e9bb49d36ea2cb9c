/* The x86-64 definitions of what preload/arch/arch.h describes. */
#pragma once

#include <emmintrin.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define GT_ARCH_DLSYM_VERSION "GLIBC_2.2.5"

enum { GT_ARCH_DWARF_BP = 6, GT_ARCH_DWARF_SP = 7, GT_ARCH_DWARF_RETURN = 16 };
#define GT_ARCH_DWARF_SIGNS_RETURN (-1)

/* A call pushes the return address, and a function that keeps a frame pointer then pushes rbp. */
#define GT_ARCH_RECORD_ENDS_FRAME true
#define GT_ARCH_ENTRY_BASE_BYTES 8

#define GT_ARCH_ADDRESS_BITS 47
#define GT_ARCH_HASH_MIN_BYTES 16

/* Hashes two blocks of 16 bytes by multiplying pairs of salted 32-bit words, as UMAC's NH does. */
__attribute__((always_inline)) static inline __m128i
gt_sse2_hash_blocks(const uint8_t *first, const uint8_t *second, __m128i salt)
{
    const __m128i a = _mm_loadu_si128((const void *)first) ^ salt;
    const __m128i b = _mm_loadu_si128((const void *)second) ^ _mm_shuffle_epi32(salt, 0x1b);
    return _mm_mul_epu32(a, b) + _mm_mul_epu32(_mm_srli_epi64(a, 32), _mm_srli_epi64(b, 32));
}

__attribute__((always_inline)) static inline uint64_t gt_arch_hash(const uint8_t *data,
                                                                   size_t size_bytes)
{
    const __m128i step = { 0x60761d6478bd642f, 0x2545f4914f6cdd1d };
    const uint8_t *const end = data + size_bytes;
    __m128i salt = step, sum = { (long long)size_bytes };
    for (; end - data > 32; data += 32, salt += step)
        sum += gt_sse2_hash_blocks(data, data + 16, salt);
    sum += gt_sse2_hash_blocks(size_bytes < 32 ? data : end - 32, end - 16, salt);
    return (uint64_t)sum[0] + (uint64_t)sum[1];
}

static inline void gt_arch_prepare(void)
{
}

static inline uintptr_t gt_arch_plain_address(uintptr_t word)
{
    return word;
}

/* glibc's code for that has unwind tables. */
static inline bool gt_arch_returns_from_signal(uintptr_t return_address)
{
    (void)return_address;
    return false;
}
