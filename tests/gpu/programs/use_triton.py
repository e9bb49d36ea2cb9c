"""Runs a Triton kernel on PyTorch's tensors."""

import torch
import triton
import triton.language as tl

ROUNDS = 10
COUNT, BLOCK = 1 << 20, 1024


@triton.jit
def double_in_place(values, block: tl.constexpr):
    places = values + tl.program_id(0) * block + tl.arange(0, block)
    tl.store(places, tl.load(places) * 2)


def main() -> None:
    values = torch.ones(COUNT, device="cuda")
    for _ in range(ROUNDS):
        double_in_place[(COUNT // BLOCK,)](values, BLOCK)
    print("result", float(values.max()), 2**ROUNDS)
    print("launches", ROUNDS)
    print("pool_bytes", torch.cuda.memory_reserved())


if __name__ == "__main__":
    main()
