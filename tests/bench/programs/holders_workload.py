"""holders_workload.py SECONDS: times searches for holders, with PyTorch and transformers loaded.

It then runs out of memory again and again for that long, which asks for as many repeats as the
recorder will allow. It prints its figures as JSON.
"""

import ctypes
import gc
import json
import statistics
import sys
import time
from contextlib import suppress

import torch
import transformers

LONG_PAUSE_S = 0.02

find_holders = ctypes.PyDLL(None).gputrace_find_holders
find_holders.argtypes = [ctypes.py_object]


def seconds_of(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def run_out():
    with suppress(torch.OutOfMemoryError):
        torch.empty(1 << 40, device="cuda")


config = transformers.GPT2Config(n_embd=96, attn_implementation="eager")
model = transformers.GPT2LMHeadModel(config).cuda()
start = time.perf_counter()
tokens = torch.zeros(1, 8, dtype=torch.long).cuda()
loss = model(tokens, labels=tokens).loss
run_out()
pauses = []
while time.perf_counter() - start < float(sys.argv[1]):
    pauses.append(seconds_of(run_out))
repeats = [pause for pause in pauses if pause > LONG_PAUSE_S]
figures = {"repeat_share": sum(repeats) / (time.perf_counter() - start)}

assert find_holders(None) == 0
figures["objects"] = len(gc.get_objects())
figures["search_s"] = statistics.median(
    seconds_of(find_holders, None) for _ in range(5)
)
figures["collect_s"] = statistics.median(seconds_of(gc.collect) for _ in range(5))
print(json.dumps(figures))
