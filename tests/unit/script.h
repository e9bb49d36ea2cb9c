/*
 * script: feeds events that a test writes out by hand into a model, with no trace file.
 *
 * A suite names start_script and end_script as its .init and .fini. Each event comes one
 * millisecond after the one before. Fields that a test leaves out are 0, so an event is on device
 * 0, in that device's primary context.
 */
#pragma once

#include "decoder/model/model.h"
#include "tests/support/support.h"

#define EVENT_NS 1000000

/* The model that the functions below feed. */
extern struct gt_model *scripted;

void start_script(void);
void end_script(void);

void feed_event(uint32_t result, struct gt_event event);
void feed_record(struct gt_record record);

/* For example, FEED(GT_ALLOC, GT_DEVICE, .address = 4096, .bytes = 100). */
#define FEED(...) FEED_FAILED(0, __VA_ARGS__)
#define FEED_FAILED(result, type_, kind_, ...) \
    feed_event(result, (struct gt_event){ .type = (type_), .kind = (kind_), __VA_ARGS__ })

/* Plain memory on device 0, as cudaMalloc and cudaFree give it. */
void feed_alloc(uint32_t stack, uint64_t address, uint64_t size_bytes);
void feed_free(uint64_t address);

void feed_launches(size_t count);

/* Replaces the model with one that is restored from a checkpoint of it. */
void save_and_restore(void);

/* The one group that this stack has made. */
const struct gt_group *group_from(uint32_t stack);
