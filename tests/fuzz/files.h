/* files: the trace and the live file that each input is turned into, in a temporary folder. */
#pragma once

#include "trace/write/pack.h"

#define TRACE_ID 1

extern char trace_path[64], live_path[64];

void create_folder(void);
void remove_files(void);

void write_at(const char *path, const void *data, size_t size_bytes, size_t offset);

/* Writes a file header of that version, and these bytes after it. */
void write_trace(uint32_t version, const void *frames, size_t size_bytes);

/* Returns the one packer, with a new chunk begun. */
struct gt_packer *begin_chunk(uint64_t first_seq);

/* An item sink. */
bool pack_item(void *packer, const struct gt_item *item);
