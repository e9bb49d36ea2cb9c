"""Small PyTorch tests that leave nothing behind. The last prints the mean time from one to the next."""

import os
import time

import pytest
import torch

TESTS = int(os.environ["TESTS"])
starts = []


@pytest.mark.parametrize("number", range(TESTS))
def test_layer(number):
    starts.append(time.perf_counter())
    layer = torch.nn.Linear(64, 64 + number).cuda()
    layer(torch.empty(8, 64, device="cuda")).sum().backward()


def test_last():
    # The first test starts CUDA.
    print(f"\nseconds per test: {(time.perf_counter() - starts[1]) / (TESTS - 1)}")
