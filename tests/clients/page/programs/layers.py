"""Trains a model of the user's own modules, with gradient accumulation.

Each of the --classes has its own code, so that there can be any number of modules and stacks.
"""

import argparse
import time

import torch
from torch import nn

WIDTH = 512
SOURCE = """
class Stage{number}(nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = nn.Linear(WIDTH, WIDTH)

    def forward(self, x):
        x = self.mix(x).tanh()
        return x.sigmoid().exp() + x.sin()
"""

parser = argparse.ArgumentParser()
parser.add_argument("--classes", type=int, default=3)
parser.add_argument("--steps", type=int, default=4)
parser.add_argument("--idle-tensors", type=int, default=0, help="to make at the end")
parser.add_argument("--no-classes", action="store_true", help="as PyTorch 2.0 calls")
parser.add_argument("--rest", action="store_true", help="for as long as the work took")
args = parser.parse_args()
if args.no_classes:
    nn.Module.__call__ = nn.Module._call_impl

start = time.monotonic()
stages = []
for number in range(args.classes):
    exec(compile(SOURCE.format(number=number), f"stage_{number}.py", "exec"))
    stages.append(globals()[f"Stage{number}"]())
# The wide last layer puts the peak in the backward pass, when a second gradient is made for it.
model = nn.Sequential(*stages, nn.Linear(WIDTH, 64 * WIDTH)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)

for step in range(args.steps):
    model(torch.ones(64, WIDTH, device="cuda")).sum().backward()
    if step % 2:
        optimizer.step()
        optimizer.zero_grad()
for _ in range(args.idle_tensors):
    torch.empty(1, device="cuda")
if args.rest:
    time.sleep(time.monotonic() - start)
