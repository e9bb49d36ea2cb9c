/* qemu on x86-64 cannot map an address of 48 bits, so this gives the memos a made-up stack. */
#include <stdio.h>

#include "preload/stack/memo.h"

#define CODE 0xffff8a2b1000UL
#define SIGNATURE (0x5bUL << 48)

uintptr_t gt_aarch64_address_mask = (1UL << 48) - 1;

static uint64_t check_of(uint64_t place, uint64_t value)
{
    return value << GT_CHECK_PLACE_BITS | place;
}

/* Prints the stack's id when it is plain, signed, and different in bit 47 or in its frame pointer.
 */
int main(void)
{
    static uintptr_t frame[16];
    frame[0] = (uintptr_t)&frame[8];
    frame[1] = CODE;
    frame[9] = CODE + 64;
    const uint64_t checks[] = { check_of(1, CODE), GT_CHECK_RELATIVE | check_of(0, 64),
                                check_of(9, CODE + 64) };
    gt_memo_add(true, 7, checks, 3);
    printf("%u ", gt_memo_confirm(frame, true));
    frame[1] |= SIGNATURE;
    frame[9] |= SIGNATURE;
    printf("%u ", gt_memo_confirm(frame, true));
    frame[9] ^= 1UL << 47;
    printf("%u ", gt_memo_confirm(frame, true));
    frame[9] ^= 1UL << 47;
    frame[0] += 16;
    printf("%u\n", gt_memo_confirm(frame, true));
}
