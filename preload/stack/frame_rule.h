/*
 * frame_rule: how to step from a frame to its caller, read from the module's .eh_frame.
 *
 * Only the rules that compilers emit for ordinary functions are understood. Any other frame, such
 * as a signal's, is called complex and left to a full unwinder. "bp" is the frame pointer.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum gt_frame_kind {
    GT_FRAME_UNDESCRIBED, /* no unwind information covers the address */
    GT_FRAME_FROM_SP,
    GT_FRAME_FROM_BP,
    GT_FRAME_OUTERMOST,
    GT_FRAME_COMPLEX,
};

#define GT_FRAME_WORDS_BITS 24 /* a frame of 128 MiB or more is complex */

/* The frame's base is the caller's stack pointer. */
struct gt_frame_rule {
    enum gt_frame_kind kind;
    uint32_t base_words;     /* added to the register that `kind` names */
    uint16_t return_words;   /* the return address is this far below the base */
    uint16_t saved_bp_words; /* and the caller's bp this far; 0 if it is unchanged */
    bool is_unbuilt;         /* the stack is as it is at a function's first instruction */
    uintptr_t low, high;     /* of the function, or of the part of it that holds the address */
};

struct gt_frame_rule gt_frame_rule_at(const uint8_t *eh_frame_hdr, uintptr_t address);
