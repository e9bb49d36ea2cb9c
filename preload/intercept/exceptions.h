/*
 * exceptions: lets a hook learn that the C++ function which it forwards to has thrown.
 *
 * The exception is neither caught nor changed, and the recorder needs no C++ library for this.
 */
#pragma once

/*
 * Calls `work`. If an exception is about to leave it, `on_throw` is called first, on the same
 * thread. That happens even if nothing catches the exception, and before any destructor has run.
 */
void gt_call_watched(void (*work)(void *context), void (*on_throw)(void *context), void *context);
