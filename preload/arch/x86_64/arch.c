#include "preload/arch/arch.h"

#include <string.h>
#include <ucontext.h>

__asm__(".text\n"
        ".globl dlsym\n"
        ".type dlsym, @function\n"
        "dlsym:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    push %rdi\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    push %rsi\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    push %rsi\n" /* to align the stack */
        "    .cfi_adjust_cfa_offset 8\n"
        "    call gt_dlsym_choose\n"
        "    pop %rsi\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    pop %rsi\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    pop %rdi\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    jmp *%rax\n"
        "    .cfi_endproc\n"
        ".size dlsym, .-dlsym\n");

static void never_run(void)
{
}

uintptr_t gt_arch_fiber_return_address(void)
{
    static uintptr_t stack[16];
    static ucontext_t context = { .uc_stack = { .ss_sp = stack, .ss_size = sizeof stack } };
    makecontext(&context, never_run, 0);
    return *(const uintptr_t *)context.uc_mcontext.gregs[REG_RSP];
}

/*
 * Looks for jmp (e9) and the conditional jumps (0f 80 to 0f 8f), each of which is followed by a
 * 32-bit distance. Instructions are not decoded: every byte is tried.
 */
bool gt_arch_jumps_into(const uint8_t *code, size_t size_bytes, uintptr_t low, uintptr_t high)
{
    for (size_t i = 1; i + 5 <= size_bytes; i++) {
        int32_t distance;
        memcpy(&distance, code + i + 1, sizeof distance);
        const uintptr_t target = (uintptr_t)code + i + 5 + (uintptr_t)(intptr_t)distance;
        const bool is_jump = code[i] == 0xe9 || (code[i - 1] == 0x0f && code[i] >> 4 == 8);
        if (is_jump && target >= low && target < high)
            return true;
    }
    return false;
}
