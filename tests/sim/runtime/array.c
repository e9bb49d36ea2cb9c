/* Arrays and mipmapped arrays. */
#include "runtime.h"

/* 0, which the driver refuses, for a format that is not simulated. */
static CUarray_format format_of(const struct cudaChannelFormatDesc *channels)
{
    static const CUarray_format formats[][3] = {
        [cudaChannelFormatKindSigned] = { CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16,
                                          CU_AD_FORMAT_SIGNED_INT32 },
        [cudaChannelFormatKindUnsigned] = { CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16,
                                            CU_AD_FORMAT_UNSIGNED_INT32 },
        [cudaChannelFormatKindFloat] = { 0, CU_AD_FORMAT_HALF, CU_AD_FORMAT_FLOAT },
    };
    const int bits = channels->x;
    if (channels->f > cudaChannelFormatKindFloat || (bits != 8 && bits != 16 && bits != 32))
        return 0;
    return formats[channels->f][bits / 16];
}

/* The runtime's array flags have the driver's values. */
static CUDA_ARRAY3D_DESCRIPTOR shape_of(const struct cudaChannelFormatDesc *channels,
                                        struct cudaExtent extent, unsigned flags)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = {
        .Width = extent.width, .Height = extent.height, .Depth = extent.depth, .Flags = flags
    };
    if (channels) {
        shape.Format = format_of(channels);
        shape.NumChannels = !!channels->x + !!channels->y + !!channels->z + !!channels->w;
    }
    return shape;
}

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){ x, y, z, w, kind };
}

cudaError_t cudaMallocArray(cudaArray_t *array, const struct cudaChannelFormatDesc *channels,
                            size_t width, size_t height, unsigned flags)
{
    const CUDA_ARRAY3D_DESCRIPTOR shape =
        shape_of(channels, (struct cudaExtent){ width, height, 0 }, flags);
    return FORWARD(cuArray3DCreate((CUarray *)array, &shape));
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *channels,
                              struct cudaExtent extent, unsigned flags)
{
    const CUDA_ARRAY3D_DESCRIPTOR shape = shape_of(channels, extent, flags);
    return FORWARD(cuArray3DCreate((CUarray *)array, &shape));
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t *array,
                                     const struct cudaChannelFormatDesc *channels,
                                     struct cudaExtent extent, unsigned levels, unsigned flags)
{
    const CUDA_ARRAY3D_DESCRIPTOR shape = shape_of(channels, extent, flags);
    return FORWARD(cuMipmappedArrayCreate((CUmipmappedArray *)array, &shape, levels));
}

cudaError_t cudaFreeArray(cudaArray_t array)
{
    return array ? FORWARD(cuArrayDestroy((CUarray)array)) : runtime_leave(runtime_enter());
}

cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t array)
{
    return array ? FORWARD(cuMipmappedArrayDestroy((CUmipmappedArray)array))
                 : runtime_leave(runtime_enter());
}
