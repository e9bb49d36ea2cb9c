"""keeps.py outputs|cycles: keeps tensors in a list, or leaves them to the cycle collector."""

import sys

import torch

layer = torch.nn.Linear(1024, 1024).cuda().requires_grad_(False)
batch = torch.ones(2048, 1024, device="cuda")
kept = []
for _ in range(3000):
    record = [layer(batch)]
    if sys.argv[1] == "cycles":
        record.append(record)
    else:
        kept.append(record)
