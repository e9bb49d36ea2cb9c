"""A stand-in for RMM's DeviceBuffer, whose holders can be found on any version of Python."""

import ctypes

from tensors import Tensor

DeviceBuffer = type(
    "rmm.pylibrmm.device_buffer.DeviceBuffer", (), {"__slots__": ("ptr", "owner")}
)
find_holders = ctypes.PyDLL(None).gputrace_find_holders
find_holders.argtypes = [ctypes.py_object]


def buffer(mib):
    made = DeviceBuffer()
    made.owner = Tensor(mib)
    made.ptr = made.owner.address
    return made
