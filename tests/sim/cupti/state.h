/* state: what the parts of the simulated libcupti share. */
#ifndef SIM_CUPTI_STATE_H
#define SIM_CUPTI_STATE_H

#include <cupti.h>

#include "../sim.h"
#include "../tool.h"

#include <stdatomic.h>

/* Weak, so that the library loads beside any driver, and fails there as the real one would. */
#pragma weak sim_tool_attach
#pragma weak sim_tool_context

#pragma GCC visibility push(hidden)

/* start.c */

extern atomic_bool cupti_forked, cupti_dead;
uint32_t cupti_version(void);
CUptiResult cupti_start(void);
__attribute__((noreturn)) void cupti_die(const char *subject, const char *complaint);

/* callback.c */

enum inside { OUTSIDE, API_CALLBACK, STATE_CALLBACK, BUFFER_CALLBACK };
extern __thread enum inside inside;
void callback_enter(struct sim_api_call *call);
void callback_leave(struct sim_api_call *call);
void callback_fatal_error(void);

/* activity.c */

void activity_load_settings(void);
void activity_add(const struct sim_work *work);
void activity_synchronized(void);
void activity_drop(unsigned records);

/* record.c */

CUpti_ActivityKind record_kind(const struct sim_work *work);
size_t record_bytes(CUpti_ActivityKind kind); /* 0 for a kind that is not simulated */
void record_write(uint8_t *out, CUpti_ActivityKind kind, const struct sim_work *work);

#pragma GCC visibility pop

#endif
