"""tensors.py leak|in_use|fragmented: PyTorch's tensors, with what PyTorch itself says of them.

It needs no cuBLAS or cuDNN. It ends through os._exit, so that the trace ends with what it printed.
"""

import os
import sys

import torch

STEPS = 200
MIB = 1 << 20


def line_before() -> int:
    return sys._getframe(1).f_lineno - 1


def empty(size: int) -> torch.Tensor:
    return torch.empty(size, dtype=torch.uint8, device="cuda")


def leak() -> None:
    weights = torch.ones(4 * MIB, device="cuda", requires_grad=True)
    kept = []
    for _ in range(STEPS):
        with torch.cuda.nvtx.range("step"):
            (weights * weights).sum().backward()
            weights.grad = None
            with torch.cuda.nvtx.range("log"):
                kept.append(weights.detach()[:1024].clone())
                line = line_before()
    torch.cuda.nvtx.mark("trained")
    # Gives a segment back, so that the figures depend on frees being traced too.
    empty(256 * MIB)
    torch.cuda.empty_cache()
    print("kept", line, sum(tensor.nbytes for tensor in kept), len(kept))
    finish()


def sixteenth_of_the_device() -> int:
    """A little less, so that what sixteen leave over is too little for one more."""
    return torch.cuda.mem_get_info()[0] * 2 // 33 // (2 * MIB) * (2 * MIB)


def ask_in_vain(size: int) -> None:
    try:
        empty(size)
    except torch.cuda.OutOfMemoryError:
        print("asked", size)
    segments = torch.cuda.memory_snapshot()
    blocks = (block for segment in segments for block in segment["blocks"])
    free = (block["size"] for block in blocks if block["state"] == "inactive")
    print("largest_free_bytes", max(free, default=0))
    finish()


def in_use() -> None:
    size = sixteenth_of_the_device()
    _held = [empty(size) for _ in range(15)]
    ask_in_vain(3 * size)


def fragmented() -> None:
    size = sixteenth_of_the_device()
    empty(16 * size)
    _held = [empty(size) for _ in range(16)][::2]
    ask_in_vain(2 * size)


def finish() -> None:
    torch.cuda.synchronize()
    print("allocated_bytes", torch.cuda.memory_allocated())
    print("reserved_bytes", torch.cuda.memory_reserved())
    print("peak_bytes", torch.cuda.max_memory_allocated())
    print("peak_reserved_bytes", torch.cuda.max_memory_reserved(), flush=True)
    os._exit(0)


if __name__ == "__main__":
    {"leak": leak, "in_use": in_use, "fragmented": fragmented}[sys.argv[1]]()
