"""train.py STEPS: trains a small network, and prints its step time and memory figures."""

import statistics
import sys
import time

import torch
from torch import nn

WIDTH = 512
WARM_UP_STEPS = 3


def main() -> None:
    torch.manual_seed(0)
    front = nn.Conv1d(64, WIDTH, 3, padding=1)
    layers = (nn.TransformerEncoderLayer(WIDTH, 8, batch_first=True) for _ in range(4))
    body = nn.Sequential(*layers)
    model = nn.ModuleList([front, body]).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    inputs = torch.randn(32, 64, 128, device="cuda")
    targets = torch.randn(32, 128, WIDTH, device="cuda")

    times = []
    for _ in range(WARM_UP_STEPS + int(sys.argv[1])):
        start = time.perf_counter_ns()
        optimizer.zero_grad()
        nn.functional.mse_loss(body(front(inputs).transpose(1, 2)), targets).backward()
        optimizer.step()
        torch.cuda.synchronize()
        times.append(time.perf_counter_ns() - start)
    print("step_ns", statistics.median(times[WARM_UP_STEPS:]))

    # Gives some segments back, so that the figure depends on frees being traced too.
    optimizer.zero_grad()
    torch.cuda.empty_cache()
    print("reserved", torch.cuda.memory_reserved())
    print("peak_bytes", torch.cuda.max_memory_allocated())
    print("peak_reserved_bytes", torch.cuda.max_memory_reserved())


if __name__ == "__main__":
    main()
