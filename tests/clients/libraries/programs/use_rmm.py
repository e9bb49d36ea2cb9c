"""use_rmm.py DEVICE_LIBRARY: RMM's Python package, with a leak, a refusal and a list that grows.

As in use_rmm.cc, the pool gets its memory through callbacks into the simulated runtime.
"""

import ctypes
import importlib
import sys

ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
rmm = importlib.import_module("rmm")

MIB = 1 << 20
runtime = ctypes.CDLL("libcudart.so.13")


def allocate(size, _stream):
    address = ctypes.c_void_p()
    if runtime.cudaMalloc(ctypes.byref(address), ctypes.c_size_t(size)):
        raise MemoryError
    return address.value


def deallocate(address, _size, _stream):
    runtime.cudaFree(ctypes.c_void_p(address))


pool = rmm.mr.PoolMemoryResource(
    rmm.mr.CallbackMemoryResource(allocate, deallocate), 256 * MIB, 256 * MIB
)
pool.allocate(3 * MIB)  # the leak
try:
    pool.allocate(300 * MIB)
except MemoryError:
    print("refused")
results = []
for _ in range(100):
    for _ in range(20):
        pool.deallocate(pool.allocate(2 * MIB), 2 * MIB)
    results.append(pool.allocate(MIB))  # the result
for address in results:
    pool.deallocate(address, MIB)
del pool
