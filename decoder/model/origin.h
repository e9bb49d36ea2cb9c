/*
 * origin: which part of a PyTorch program's work a stack belongs to.
 *
 * This goes by Python frames and the names of libraries alone. The recorder's own model therefore
 * knows it too, and a reader needs neither binaries nor sources.
 */
#pragma once

#include "decoder/model/catalog.h"

enum gt_origin {
    GT_FROM_ELSEWHERE,
    GT_FROM_FORWARD,
    GT_FROM_BACKWARD,
    GT_FROM_STEP, /* an optimizer's step, and the clipping and scaling of gradients before it */
    GT_FROM_MODEL_SETUP,
    GT_FROM_OPTIMIZER_SETUP,
    GT_FROM_BUCKETS, /* the buffers in which DistributedDataParallel gathers gradients */
    GT_FROM_OPAQUE,  /* code whose buffers may hold anything, such as FSDP's and DeepSpeed's */
};

struct gt_origins {
    uint8_t innermost;
    /*
     * One of the first four. It differs from `innermost` where one part runs inside another, as
     * when checkpointing repeats some of the forward pass during the backward pass.
     */
    uint8_t pass;
    bool is_checkpointed; /* by torch.utils.checkpoint or the like */
};

struct gt_origins gt_origins_of(const struct gt_catalog *catalog, uint32_t stack);
