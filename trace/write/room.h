/*
 * room: decides whether a thread that needs a buffer gets one, waits, or has its item dropped. The
 * functions that return a buffer's number give GT_NO_BUFFER if it gets none.
 */
#pragma once

#include "trace/write/put.h"

/* Takes a buffer if the packer is keeping up. */
uint32_t gt_room_try(void);

/* Takes a buffer, and waits for it if that may help. An item that gets none is counted. */
uint32_t gt_room_wait_for(enum gt_priority priority);

/* Takes any buffer there is, at once. If there is none, tracing stops. */
uint32_t gt_room_overdraw(void);

/* The packer's side. Whether a thread has asked for room since the last call. */
bool gt_room_is_wanted(void);

/* Call it when the packer has moved on: puts may wait again, and those that wait are woken. */
void gt_room_announce(void);

/* Says in the trace, and the first time on stderr, that items were dropped since the last call. */
void gt_room_report_losses(void);

/* These are in writer.c. The first packs a chunk, but only if there is no thread to do that. */
bool gt_writer_pack_if_alone(void);
void gt_writer_give_up(int cause);
