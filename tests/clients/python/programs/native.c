/* The native half of a Python program, loaded through ctypes. */
#include <cuda.h>
#include <pthread.h>
#include <signal.h>

void native_allocate(size_t size_bytes)
{
    CUdeviceptr address;
    cuMemAlloc(&address, size_bytes); /* native allocation */
}

void native_call_back(void (*callback)(void))
{
    callback();
}

static void *native_thread(void *context)
{
    cuCtxSetCurrent(context);
    native_allocate(4096);
    return NULL;
}

void native_allocate_on_new_thread(void)
{
    CUcontext context;
    pthread_t thread;
    cuCtxGetCurrent(&context);
    if (!pthread_create(&thread, NULL, native_thread, context))
        pthread_join(thread, NULL);
}

static size_t wanted_bytes;

static void on_signal(int number)
{
    (void)number;
    native_allocate(wanted_bytes); /* NOLINT(bugprone-signal-handler): raise is synchronous */
}

/* A signal frame sends the stack to the full unwinder. */
void native_allocate_in_handler(size_t size_bytes)
{
    wanted_bytes = size_bytes;
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
}

/* Like generated code: no unwind tables, and no frame pointer to guess by. */
#ifdef __x86_64__
__asm__(".text\n"
        ".globl opaque_allocate\n"
        "opaque_allocate:\n"
        "    push %rbp\n"
        "    xor %ebp, %ebp\n"
        "    call native_allocate@PLT\n"
        "    pop %rbp\n"
        "    ret\n");
#else
__asm__(".text\n"
        ".p2align 2\n"
        ".globl opaque_allocate\n"
        "opaque_allocate:\n"
        "    hint #34\n" /* bti c */
        "    stp x29, x30, [sp, #-16]!\n"
        "    mov x29, #0\n"
        "    bl native_allocate\n"
        "    ldp x29, x30, [sp], #16\n"
        "    ret\n");
#endif
