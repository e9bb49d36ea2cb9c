/* size: byte counts as people type them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The least that GPUTRACE_KEEP may be. */
#define GT_MIN_KEEP_BYTES (4U << 20)

/* Reads "4096", "512MiB", "1.5G" or "2 gb". Every unit is a power of 1024, as in nvidia-smi. */
bool gt_size_parse(const char *text, uint64_t *size_bytes);
