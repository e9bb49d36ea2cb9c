#include "preload/arch/arch.h"

#include <string.h>
#include <ucontext.h>

/*
 * The instructions for branch targets and signatures are written as hints, which every assembler
 * knows and older processors ignore. A jump may reach another library's `bti c` only from x16 or
 * x17.
 */
__asm__(".text\n"
        ".p2align 2\n"
        ".globl dlsym\n"
        ".type dlsym, %function\n"
        "dlsym:\n"
        "    .cfi_startproc\n"
        "    hint #34\n" /* bti c */
        "    hint #25\n" /* paciasp */
        "    .cfi_escape 0x2d\n"
        "    stp x29, x30, [sp, #-32]!\n"
        "    .cfi_def_cfa_offset 32\n"
        "    .cfi_offset x29, -32\n"
        "    .cfi_offset x30, -24\n"
        "    mov x29, sp\n"
        "    stp x0, x1, [sp, #16]\n"
        "    bl gt_dlsym_choose\n"
        "    mov x16, x0\n"
        "    ldp x0, x1, [sp, #16]\n"
        "    ldp x29, x30, [sp], #32\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    .cfi_def_cfa_offset 0\n"
        "    hint #29\n" /* autiasp */
        "    .cfi_escape 0x2d\n"
        "    br x16\n"
        "    .cfi_endproc\n"
        ".size dlsym, .-dlsym\n");

uintptr_t gt_aarch64_address_mask GT_HOT_DATA;

/* We strip the highest address that user space could have, and see which bits are left. */
void gt_arch_prepare(void)
{
    register uintptr_t address __asm__("x30") = (1UL << 55) - 1;
    __asm__("hint #7" : "+r"(address)); /* xpaclri */
    gt_aarch64_address_mask = address;
}

/* The kernel's code has no unwind tables, so libgcc and gdb recognise it in this way too. */
bool gt_arch_returns_from_signal(uintptr_t return_address)
{
    const uint32_t *const code = (const uint32_t *)return_address;
    return !(return_address % sizeof *code) && code[0] == 0xd2801168 /* mov x8, #139 */ &&
           code[1] == 0xd4000001 /* svc #0 */;
}

static void never_run(void)
{
}

uintptr_t gt_arch_fiber_return_address(void)
{
    static uintptr_t stack[16];
    static ucontext_t context = { .uc_stack = { .ss_sp = stack, .ss_size = sizeof stack } };
    makecontext(&context, never_run, 0);
    return context.uc_mcontext.regs[30];
}

/* Returns how many instructions a branch goes forward, or 0 for any other instruction. */
static int32_t distance_of(uint32_t instruction)
{
    if (instruction >> 26 == 0x05) /* b */
        return (int32_t)(instruction << 6) >> 6;
    if (instruction >> 24 == 0x54 || (instruction >> 25 & 0x3f) == 0x1a) /* b.cond, cbz, cbnz */
        return (int32_t)(instruction << 8) >> 13;
    if ((instruction >> 25 & 0x3f) == 0x1b) /* tbz, tbnz */
        return (int32_t)(instruction << 13) >> 18;
    return 0;
}

bool gt_arch_jumps_into(const uint8_t *code, size_t size_bytes, uintptr_t low, uintptr_t high)
{
    uint32_t instruction;
    for (size_t i = 0; i + sizeof instruction <= size_bytes; i += sizeof instruction) {
        memcpy(&instruction, code + i, sizeof instruction);
        const intptr_t distance = distance_of(instruction);
        const uintptr_t target = (uintptr_t)code + i + (uintptr_t)distance * sizeof instruction;
        if (distance && target >= low && target < high)
            return true;
    }
    return false;
}
