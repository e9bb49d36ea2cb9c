/*
 * client: GPU times for kernels, copies and memsets, and a report of chosen driver calls.
 *
 * CUPTI is optional and has room for one client, so whatever keeps us from using it ends as a note
 * in the trace, and a program that wants it for itself gets it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A driver call as CUPTI reports it. No CUDA call may be made while handling one. */
struct gt_cupti_call {
    uint32_t callback_id;
    bool has_returned;
    int result;
    const void *params;
    void *context;
    const char *kernel_name;
    uint32_t correlation;
    uint64_t *scratch; /* kept from the report of entry to that of return */
};

struct gt_cupti_client {
    const uint32_t *callback_ids;
    size_t callback_count;
    void (*on_call)(const struct gt_cupti_call *call);
};

/* Call once, after cuInit has succeeded. `setting` is GPUTRACE_CUPTI. */
void gt_cupti_start(const char *setting, const struct gt_cupti_client *client);

/* With is_final, also the records of work that has not finished. Never synchronises. */
void gt_cupti_flush(bool is_final);

/* Frees CUPTI for another client, now or before we start. */
void gt_cupti_stop(const char *reason);

/* In a forked child, where any CUPTI call can hang. */
void gt_cupti_abandon(void);

/* For use inside on_call. Negative if unknown. */
int gt_cupti_device_of(void *context);
