"""profile_torch.py early|late: runs torch.profiler from before or after CUDA's first use."""

import sys

import torch
from torch.profiler import ProfilerActivity, profile


def work() -> None:
    values = torch.ones(1 << 20, device="cuda")
    for _ in range(10):
        values.mul_(1.5)
    torch.cuda.synchronize()


def main() -> None:
    if sys.argv[1] == "late":
        work()
    with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as profiler:
        work()
    work()
    on_gpu = torch.autograd.DeviceType.CUDA
    print("gpu_events", sum(e.device_type == on_gpu for e in profiler.events()))


if __name__ == "__main__":
    main()
