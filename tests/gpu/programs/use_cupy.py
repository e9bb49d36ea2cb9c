"""Computes with CuPy, and ends while it holds one array that is too large for any cached block."""

import os
import sys

import cupy

ROUNDS = 10


def main() -> None:
    values = cupy.ones(1 << 20, dtype=cupy.float32)
    for _ in range(ROUNDS):
        values = values * 2
    print("result", float(values.max()), 2**ROUNDS)
    print("launches", ROUNDS)
    kept, line = cupy.empty(64 << 20, dtype=cupy.uint8), sys._getframe().f_lineno
    print("kept", line, kept.nbytes)
    cupy.cuda.runtime.deviceSynchronize()
    print("pool_bytes", cupy.get_default_memory_pool().total_bytes(), flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
