/* reports: runs what a verb would run on the trace, and throws the output away. */
#pragma once

#include <stdint.h>

/* `choice` picks the verb and its options. One verb for each input keeps the fuzzer fast. */
void run_report(const char *path, uint8_t choice);
