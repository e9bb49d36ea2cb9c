"""training_step.py [history]: trains a small transformer in eager mode, a few steps at a time.

The simulated GPU computes nothing, so a step is all dispatch, allocation and launches. That is the
worst case for a recorder. With `history`, PyTorch's own recorder is on.

It first prints its pid. Each line of input is then a number of steps to run, and the answer is the
nanoseconds of CPU time that all threads have taken so far.
"""

import os
import sys
import time

import torch
from torch import nn

VOCABULARY, WIDTH, HEADS, LAYERS = 512, 64, 4, 4
HISTORY_ENTRIES = 100_000


class Norm(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(WIDTH))

    def forward(self, x):
        return self.weight * x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.inputs = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(3))
        self.output = nn.Linear(WIDTH, WIDTH)

    def forward(self, x, mask):
        query, key, value = (
            project(x).unflatten(-1, (HEADS, -1)).transpose(1, 2)
            for project in self.inputs
        )
        scores = query @ key.transpose(-2, -1) * (WIDTH // HEADS) ** -0.5 + mask
        mixed = scores.softmax(dim=-1) @ value
        return self.output(mixed.transpose(1, 2).flatten(2))


class FeedForward(nn.Module):
    def __init__(self):
        super().__init__()
        self.gate, self.up = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, 3 * WIDTH)
        self.down = nn.Linear(3 * WIDTH, WIDTH)

    def forward(self, x):
        return self.down(nn.functional.silu(self.gate(x)) * self.up(x))


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.first_norm, self.attention = Norm(), Attention()
        self.second_norm, self.feed_forward = Norm(), FeedForward()

    def forward(self, x, mask):
        x = x + self.attention(self.first_norm(x), mask)
        return x + self.feed_forward(self.second_norm(x))


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.norm, self.head = Norm(), nn.Linear(WIDTH, VOCABULARY)

    def forward(self, tokens):
        x = self.embedding(tokens)
        mask = x.new_full((x.size(1), x.size(1)), -torch.inf).triu(1)
        for layer in self.layers:
            x = layer(x, mask)
        logits = self.head(self.norm(x))
        return nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten())


def train(steps):
    for _ in range(steps):
        model(batch).backward()
        optimizer.step()
        optimizer.zero_grad()


if sys.argv[1:] == ["history"]:
    torch.cuda.memory._record_memory_history(max_entries=HISTORY_ENTRIES)
model = Model().cuda()
optimizer = torch.optim.AdamW(model.parameters())
batch = torch.randint(VOCABULARY, (4, 32)).cuda()
print(os.getpid(), flush=True)
for line in sys.stdin:
    train(int(line))
    print(time.process_time_ns(), flush=True)
