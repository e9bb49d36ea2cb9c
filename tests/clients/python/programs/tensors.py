"""Announces tensors in the way that PyTorch's allocator does, on any version of Python."""

import ctypes

import driver

SEGMENT_BYTES = 1 << 30
CUDA_DEVICE_0 = 1  # a c10::Device, which is passed in one register

process = ctypes.CDLL(None)
report = process._ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE
report.argtypes = [ctypes.c_uint64, *[ctypes.c_int64] * 4]
report_failure = process._ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE
report_failure.argtypes = [ctypes.c_int64] * 4

segment = ctypes.c_uint64()
assert driver.released.cuMemAlloc_v2(ctypes.byref(segment), SEGMENT_BYTES) == 0
spare_addresses = list(range(segment.value, segment.value + SEGMENT_BYTES, 16 << 20))


class Tensor:
    """Takes up to 16 MiB. Only 64 fit."""

    address = None

    def __init__(self, mib):
        self.size_bytes = mib << 20
        if not spare_addresses:
            failed = ctypes.byref(ctypes.c_uint64())
            driver.released.cuMemAlloc_v2(failed, ctypes.c_size_t(self.size_bytes))
            report_failure(self.size_bytes, 0, 0, CUDA_DEVICE_0)
            raise MemoryError
        self.address = spare_addresses.pop()
        report(self.address, self.size_bytes, 0, 0, CUDA_DEVICE_0)

    def __del__(self, report=report, spare=spare_addresses, device=CUDA_DEVICE_0):
        if self.address:
            report(self.address, -self.size_bytes, 0, 0, device)
            spare.append(self.address)
