/* frame: a place in a program's code, and whose code it is. Its texts are kept texts. */
#pragma once

#include "decoder/base/base.h"

enum gt_owner {
    GT_OWNER_USER,
    GT_OWNER_CUDA,   /* the driver, the runtime, and NVIDIA's libraries and headers */
    GT_OWNER_SYSTEM, /* libc and the C++ library */
};

struct gt_frame {
    const char *function, *symbol; /* demangled and not; NULL if unknown */
    const char *file;              /* NULL if unknown */
    unsigned line;
    const char *module, *module_path; /* NULL for generated code */
    uint64_t offset;                  /* of the return address */
    bool is_inlined;
    enum gt_owner owner;
};

typedef GT_LIST(struct gt_frame) gt_frames;

enum gt_owner gt_frame_owner(const struct gt_frame *frame);

/* Whether it is one of the runtime calls that we trace, so that all it calls is CUDA's too. */
bool gt_frame_is_cuda_entry(const struct gt_frame *frame);

/* Whether it is in the driver or the shared runtime, through which every allocation passes. */
bool gt_frame_is_in_cuda_core(const struct gt_frame *frame);

/* "load (src/model.cu:42)", "load (app+0x1234)" or "app+0x1234". */
const char *gt_frame_text(const struct gt_frame *frame);
