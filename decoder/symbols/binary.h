/* binary: names and lines for addresses in one code file. Each file is loaded once per command. */
#pragma once

#include "decoder/model/catalog.h"
#include "decoder/symbols/frame.h"

struct gt_binary;

struct gt_binary *gt_binary_of(const struct gt_module *module);

/* The frames at a return address, inlined ones first. There is always at least one. */
const gt_frames *gt_binary_frames(struct gt_binary *binary, uint64_t offset);

/* Why it gives no names, or NULL. A file that is not the one that ran is never used. */
const char *gt_binary_problem(const struct gt_binary *binary);
