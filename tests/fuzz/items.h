/* items: reads any bytes as a sequence of plausible events and records. */
#pragma once

#include "trace/read/unpack.h"

/* Few, so that the fuzzer tries many inputs a second. */
#define MAX_FUZZED_ITEMS 2000

/* Sequence numbers count slots from 0, as the writer's do. Times never fall. */
void generate_items(struct gt_span in, gt_item_sink *sink, void *context);

/* The number is mostly tiny, so that ids and addresses meet. Others are at an edge, or anything. */
uint64_t generate_number(struct gt_span *in);
