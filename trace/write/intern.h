/* intern: writes a string or a stack to the trace once, and gives it an id for later items. */
#pragma once

#include <pthread.h>

#include "trace/format/event.h"
#include "trace/format/index.h"

/* Things are told apart by a 64-bit hash, so that the recorder need not keep them. */
struct gt_interned {
    struct gt_index ids;
    pthread_mutex_t lock;
    _Atomic uint32_t count;
};

/* The record's fields are the new id and `detail`. No thread learns an id before it is defined. */
uint32_t gt_intern(struct gt_interned *set, uint64_t hash, enum gt_record_type type,
                   uint64_t detail, const void *text, size_t text_bytes);

/* Returns the string's id, or 0 for NULL. */
uint32_t gt_intern_string(const char *text);

/*
 * Use this for names of which there may be millions, such as "step 41377". Only recent ones are
 * remembered, so the same text can get a second id.
 */
uint32_t gt_intern_transient_string(const char *text);

uint16_t gt_intern_api(const char *name);
