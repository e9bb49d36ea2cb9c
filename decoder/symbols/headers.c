#include "decoder/symbols/headers.h"

#include "decoder/base/text.h"
#include "decoder/symbols/function.h"

static bool is_in_thrust_or_cub(const char *path)
{
    /* A project may wrap them in its own namespace. We then look for their versioned namespace. */
    return GT_MATCHES(path, "thrust::*", "cub::*", "*::thrust::THRUST_*", "*::thrust::_V_*",
                      "*::cub::CUB_*", "*::cub::_V_*");
}

/* Users have namespaces called cuda too, but libcu++ keeps its code in inner ones, as cuda::__4. */
static bool is_in_libcudacxx(const char *path)
{
    return GT_MATCHES(path, "cuda::__*", "cuda::std::*", "cuda::mr::*", "cuda::experimental::*");
}

static bool is_in_rmm(const char *path)
{
    return GT_MATCHES(path, "rmm::*");
}

static bool is_header(const char *file)
{
    return !strchr(basename(file), '.') || GT_MATCHES(file, "*.h", "*.inl", "*.cuh", "*.hpp");
}

static bool is_library_file(const char *file, const char *path)
{
    if (!is_header(file))
        return false;
    if (GT_MATCHES(file, "*/thrust/thrust/*", "*/thrust/detail/*", "*/thrust/system/*",
                   "*/cub/cub/*", "*/cub/detail/*", "*/cub/device/dispatch/*", "*/cuda/std/*",
                   "*/cuda/__*/*", "*/cuda/experimental/__*", "*/libcudacxx/include/*",
                   "*/include/rmm/*"))
        return true;
    return (is_in_thrust_or_cub(path) && GT_MATCHES(file, "*/thrust/*", "*/cub/*")) ||
           (is_in_libcudacxx(path) && GT_MATCHES(file, "*/cuda/*"));
}

/*
 * Whether it is the user's header, in a folder that only has the same name as a toolkit's folder.
 */
static bool is_namesake(const struct gt_frame *frame, const char *path)
{
    if (GT_MATCHES(frame->file, "/usr/include/*", "*/include/cccl/*", "*/include/crt/*",
                   "*/cuda_runtime.h", "*/cuda_runtime_api.h", "*/nvtx3/*"))
        return false;
    /* The headers directly in libcu++'s own cuda folder have no extension. */
    if (GT_MATCHES(frame->file, "*/include/cuda/*"))
        return strchr(basename(frame->file), '.');
    return GT_MATCHES(frame->file, "*/include/thrust/*", "*/include/cub/*") &&
           GT_MATCHES(frame->function, "*)", "*) const") &&
           !GT_MATCHES(path, "std::*", "cuda::*", "operator*");
}

void gt_headers_correct(struct gt_frame *frame)
{
    if (frame->is_cuda_entry || gt_frame_is_in_nvidia_binary(frame))
        return;
    const char *const path = frame->function ? gt_function_path(frame->function) : NULL;
    if (frame->file) {
        if (is_library_file(frame->file, path))
            frame->owner = GT_OWNER_CUDA;
        else if (frame->owner == GT_OWNER_CUDA && is_namesake(frame, path))
            frame->owner = GT_OWNER_USER;
    } else if (is_in_thrust_or_cub(path) || is_in_libcudacxx(path) || is_in_rmm(path)) {
        frame->owner = GT_OWNER_CUDA;
    } else if (GT_MATCHES(path, "std::*", "__gnu_cxx::*")) {
        frame->owner = GT_OWNER_SYSTEM;
    } else if (frame->owner == GT_OWNER_CUDA && GT_MATCHES(path, "cuda::*")) {
        frame->owner = GT_OWNER_USER;
    }
}

void gt_headers_disown_neighbours(gt_frames *frames)
{
    const char *callee = NULL;
    GT_EACH(frame, frames) {
        if (frame->is_python || !frame->file)
            continue;
        if (frame->owner == GT_OWNER_CUDA &&
            (strstr(frame->file, "/thrust/") || strstr(frame->file, "/cub/")))
            callee = frame->file;
        if (!callee || frame->owner != GT_OWNER_USER || !is_header(frame->file) ||
            GT_MATCHES(frame->function, "*)", "*) const"))
            continue;
        const char *const folder = gt_folder_of(frame->file);
        if (GT_MATCHES(folder, "*/thrust", "*/cub", "*/cub/device") &&
            !strncmp(callee, folder, strlen(folder)))
            frame->owner = GT_OWNER_CUDA;
    }
}
