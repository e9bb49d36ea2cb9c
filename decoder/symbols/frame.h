/* frame: one function call on a stack, and whose code it is. All its texts are kept texts. */
#pragma once

#include "decoder/base/base.h"

enum gt_owner {
    GT_OWNER_USER,
    GT_OWNER_CUDA,      /* the driver, the runtime, and NVIDIA's libraries and headers */
    GT_OWNER_SYSTEM,    /* libc, the C++ library and the Python interpreter */
    GT_OWNER_INSTALLED, /* Python's library and packages, native code included */
    GT_OWNER_EXCLUDED,  /* by --not-own */
};

/* Every stack has its own copy of each frame, so the bit-fields keep this at 64 bytes. */
struct gt_frame {
    const char *function, *symbol;    /* demangled and mangled; NULL if unknown */
    const char *file;                 /* NULL if unknown */
    const char *module, *module_path; /* NULL for generated code and for Python */
    union {
        const char *build_id;   /* of the module; NULL or empty if unknown */
        const char *class_name; /* for Python: of the nn.Module that this frame calls, or NULL */
    };
    uint64_t offset; /* of the return address, within the module */
    unsigned line;
    enum gt_owner owner : 8;
    enum gt_owner owner_by_paths : 8; /* the first guess; see gt_owners_by_paths_alone */
    bool is_inlined : 1, is_python : 1;
    bool is_in_package : 1;   /* in an installed Python package */
    bool is_in_framework : 1; /* in a package that allocates for its callers, such as PyTorch */
    bool is_adopted : 1;      /* installed code that counts as the user's, in a stack with none */
    bool is_cuda_entry : 1;   /* a runtime call that we trace, so all that it calls is CUDA's */
    bool is_in_cuda_core : 1; /* in the driver, the shared runtime or CUPTI */
};

typedef GT_LIST(struct gt_frame) gt_frames;

/* Sets the owner and the flags about CUDA, judging by the frame's names. */
void gt_frame_classify(struct gt_frame *frame);

/* Whether it is in one of NVIDIA's libraries, or in code that nvcc or the static runtime added. */
bool gt_frame_is_in_nvidia_binary(const struct gt_frame *frame);

bool gt_module_is_system(const char *name);

/*
 * Whether the text matches any of the shell patterns, in which * also matches a slash. A NULL text
 * matches none.
 */
bool gt_matches_any(const char *text, const char *const *patterns);
#define GT_MATCHES(text, ...) gt_matches_any(text, (const char *const[]){ __VA_ARGS__, NULL })

/* "load (src/model.cu:42)", "load (app+0x1234)" or "app+0x1234". A long name is shortened. */
const char *gt_frame_text(const struct gt_frame *frame);
