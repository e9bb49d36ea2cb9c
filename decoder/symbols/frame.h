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
    bool is_cuda_entry;   /* a runtime call that we trace, so all that it calls is CUDA's too */
    bool is_in_cuda_core; /* the driver or the shared runtime, which every allocation passes */
};

typedef GT_LIST(struct gt_frame) gt_frames;

/* Sets the owner and what follows it, from the names. */
void gt_frame_classify(struct gt_frame *frame);

bool gt_module_is_system(const char *name);

/* "load (src/model.cu:42)", "load (app+0x1234)" or "app+0x1234". */
const char *gt_frame_text(const struct gt_frame *frame);
