#include "decoder/symbols/frame.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "decoder/base/text.h"
#include "decoder/symbols/function.h"
#include "decoder/symbols/headers.h"
#include "trace/format/python.h"

bool gt_matches_any(const char *text, const char *const *patterns)
{
    for (; text && *patterns; patterns++) {
        if (!fnmatch(*patterns, text, 0))
            return true;
    }
    return false;
}

static bool is_cuda_entry(const struct gt_frame *frame)
{
    static const char *const entries[] = {
        "cudaMalloc",
        "cudaMallocPitch",
        "cudaMalloc3D",
        "cudaMallocManaged",
        "cudaMallocHost",
        "cudaHostAlloc",
        "cudaHostRegister",
        "cudaHostUnregister",
        "cudaMallocAsync",
        "cudaMallocFromPoolAsync",
        "cudaMallocArray",
        "cudaMalloc3DArray",
        "cudaMallocMipmappedArray",
        "cudaFree",
        "cudaFreeHost",
        "cudaFreeAsync",
        "cudaFreeArray",
        "cudaFreeMipmappedArray",
        "cudaLaunchKernel",
        "cudaSetDevice",
        "cudaDeviceReset",
        "cuda*_ptsz",
        NULL,
    };
    return gt_matches_any(frame->symbol, entries);
}

bool gt_frame_is_in_nvidia_binary(const struct gt_frame *frame)
{
    return frame->is_in_cuda_core ||
           GT_MATCHES(frame->module, "libcublas*", "libcudnn*", "libcufft*", "libcurand*",
                      "libcusolver*", "libcusparse*", "libcutensor*", "libcufile*", "libnccl[.-]*",
                      "libnvrtc*", "libnvJitLink*", "libnvidia-*", "libnvshmem*", "libnvjpeg*",
                      "libnpp*", "libnvToolsExt*") ||
           GT_MATCHES(frame->symbol, "libcudart_static_*", "__cudart*", "*__device_stub_*");
}

static bool is_cuda(const struct gt_frame *frame)
{
    if (frame->is_cuda_entry || gt_frame_is_in_nvidia_binary(frame))
        return true;
    /*
     * Where the source file is known we go by it, since users too write functions with names such
     * as cudaCheck and cuAlloc.
     */
    if (frame->file)
        return GT_MATCHES(frame->file, "*/cuda_runtime.h", "*/cuda_runtime_api.h",
                          "*/include/crt/*", "*/include/thrust/*", "*/include/cub/*",
                          "*/include/cuda/*", "*/include/cccl/*", "*/nvtx3/*", "*.cudafe1.stub.c");
    return GT_MATCHES(frame->symbol, "cuda[A-Z]*", "cu[A-Z]*", "__cuda*", "cudart*", "cublas*",
                      "cudnn*", "nccl[A-Z]*", "nvtx[A-Z]*", "_ZN6cudart*", "_ZN6thrust*",
                      "_ZN3cub*", "_ZN4cuda*", "_Z[0-9L]*cudaMalloc*I*E9cudaError*",
                      "_Z[0-9L]*cudaHostAllocI*", "_Z[0-9L]*cudaMalloc*PPv*");
}

bool gt_module_is_system(const char *name)
{
    return GT_MATCHES(name, "libc.so*", "libc-2.*", "libpthread[.-]*", "libstdc++.so*", "ld-linux*",
                      "libgcc_s*", "libffi[.-]*", "libasan.so*") ||
           (name && gt_is_python_binary(name));
}

static bool is_system(const struct gt_frame *frame)
{
    return gt_module_is_system(frame->module) ||
           GT_MATCHES(frame->file, "*/include/c++/*", "*/include/*-linux-gnu/c++/*") ||
           (!frame->file && GT_MATCHES(frame->symbol, "_start", "_ZNSt*", "_ZSt*"));
}

void gt_frame_classify(struct gt_frame *frame)
{
    frame->is_cuda_entry = is_cuda_entry(frame);
    frame->is_in_cuda_core =
        GT_MATCHES(frame->module, "libcuda.so*", "libcudart[.-]*", "libcupti[.-]*");
    frame->owner = is_cuda(frame)     ? GT_OWNER_CUDA
                   : is_system(frame) ? GT_OWNER_SYSTEM
                                      : GT_OWNER_USER;
    frame->owner_by_paths = frame->owner;
    gt_headers_correct(frame);
    /* The first release took these for the user's, and its baselines depend on owner_by_paths. */
    if (GT_MATCHES(frame->module, "librmm[.-]*", "libcudf[.-]*"))
        frame->owner = GT_OWNER_CUDA;
}

const char *gt_frame_text(const struct gt_frame *frame)
{
    if (frame->is_python && !frame->file)
        return frame->function;
    const char *const place = frame->file
                                  ? gt_keepf("%s:%u", gt_short_path(frame->file), frame->line)
                                  : gt_keepf("%s%s0x%" PRIx64, frame->module ? frame->module : "",
                                             frame->module ? "+" : "", frame->offset);
    const char *const name =
        frame->is_python ? frame->function : gt_function_shortened(frame->function);
    return name ? gt_keepf("%s (%s)", name, place) : place;
}
