/*
 * The unwinder asks the "personality routine" of each frame whether that frame handles the
 * exception. We give one frame a routine of our own, which takes note and says no. A cleanup
 * attribute would need libgcc_s, and would not run for an exception that ends the program.
 */
#include "preload/intercept/exceptions.h"

#include <unwind.h>

static __thread const struct watch {
    void (*on_throw)(void *context);
    void *context;
    const struct watch *outer;
} * innermost;

__attribute__((used)) _Unwind_Reason_Code gt_watch_personality(int version, _Unwind_Action actions,
                                                               _Unwind_Exception_Class language,
                                                               struct _Unwind_Exception *exception,
                                                               struct _Unwind_Context *frame)
{
    (void)version, (void)language, (void)exception, (void)frame;
    /* A throw visits a frame twice, first to search. A cancelled thread visits it only once. */
    const struct watch *const watch = innermost;
    if (watch && actions & (_UA_SEARCH_PHASE | _UA_FORCE_UNWIND)) {
        innermost = watch->outer;
        watch->on_throw(watch->context);
    }
    return _URC_CONTINUE_UNWIND;
}

__attribute__((noinline)) void gt_call_watched(void (*work)(void *context),
                                               void (*on_throw)(void *context), void *context)
{
    /* This is no instruction, and suits any processor. 0x1b is a 32-bit relative address. */
    __asm__(".cfi_personality 0x1b, gt_watch_personality");
    const struct watch watch = { on_throw, context, innermost };
    innermost = &watch;
    work(context);
    innermost = watch.outer;
}
