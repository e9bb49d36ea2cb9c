// NVIDIA's runtime is linked into librmm, and cannot start on a simulated driver. These take the
// place of the only two functions that the pool needs an answer from.
#include <rmm/cuda_device.hpp>

rmm::cuda_device_id rmm::get_current_cuda_device()
{
    return rmm::cuda_device_id{ 0 };
}

int rmm::get_num_cuda_devices()
{
    return 1;
}
