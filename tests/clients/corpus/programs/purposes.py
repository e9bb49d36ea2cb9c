"""Works out from inside the program what each tensor is for: the truth for `summary --by category`.

The sizes and the order of allocations come from PyTorch's own history. Parameters, gradients and
optimizer state are whatever the model and the optimizer refer to. Of the rest, activations are made
while the forward pass runs, and temporaries while the backward pass or the optimizer does.
"""

import contextlib
import json
import os
from collections import Counter

import torch

# An odd size, by which cuBLAS's workspace can be recognised in the history.
WORKSPACE_BYTES = 4099 * 1024
os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4099:1"
os.environ["CUBLASLT_WORKSPACE_SIZE"] = "4099"

phases = [(0, "other")]  # from which allocation on each holds
sightings = []  # how many allocations there had been, an address, and its category
open_phases = ["other"]


def start():
    # With these, a block is no larger than its request, which is all that the history has.
    torch._C._accelerator_setAllocatorSettings("expandable_segments:True")
    torch.cuda.memory._record_memory_history(context=None, max_entries=10**7)
    # A tied weight is a parameter only until the model has been put together.
    torch.nn.modules.module.register_module_parameter_registration_hook(
        lambda module, name, parameter: see("parameters", [parameter])
    )


def allocations():
    return torch.cuda.memory_stats_as_nested_dict()["allocation"]["all"]["allocated"]


@contextlib.contextmanager
def phase(category):
    open_phases.append(category)
    phases.append((allocations(), category))
    try:
        yield
    finally:
        open_phases.pop()
        phases.append((allocations(), open_phases[-1]))


def as_forward(function):
    """For a function that checkpointing runs again during the backward pass."""

    def wrapper(*args, **kwargs):
        with phase("activations"):
            return function(*args, **kwargs)

    return wrapper


def see(category, tensors):
    count = allocations()
    for tensor in tensors:
        if torch.is_tensor(tensor) and tensor.is_cuda:
            sightings.append((count, tensor.untyped_storage().data_ptr(), category))


def look(model, optimizer=None):
    see("parameters", [*model.parameters(), *model.buffers()])
    see("gradients", [parameter.grad for parameter in model.parameters()])
    for state in optimizer.state.values() if optimizer else ():
        see("optimizer", state.values())


def label(entries):
    """Gives each allocation a category, and each free its allocation."""
    live, count = {}, 0
    seen, changes = sorted(sightings, reverse=True), phases[::-1]
    for entry in entries:
        if entry["action"] == "free_requested":
            entry["block"] = live.pop(entry["addr"])
        if entry["action"] != "alloc":
            continue
        while changes and changes[-1][0] <= count:
            current = changes.pop()[1]
        is_workspace = entry["size"] == WORKSPACE_BYTES
        entry["category"] = "temporaries" if is_workspace else current
        entry["bytes"] = -(-entry["size"] // 512) * 512
        live[entry["addr"]] = entry
        count += 1
        while seen and seen[-1][0] <= count:
            _, address, category = seen.pop()
            if address in live:
                live[address]["category"] = category


def write():
    """Writes the bytes of each category: at the peak, at a failure, now, and in all."""
    entries = torch.cuda.memory._snapshot()["device_traces"][0]
    label(entries)
    held, allocated, at_peak, at_failure = Counter(), Counter(), Counter(), None
    for entry in entries:
        if entry["action"] == "alloc":
            held[entry["category"]] += entry["bytes"]
            allocated[entry["category"]] += entry["bytes"]
            if held.total() > at_peak.total():
                at_peak = held.copy()
        elif entry["action"] == "free_requested":
            held[entry["block"]["category"]] -= entry["block"]["bytes"]
        elif entry["action"] == "oom":
            at_failure = held.copy()
    truth = {
        "at_peak": at_peak,
        "at_failure": at_failure,
        "held": held,
        "allocated": allocated,
    }
    with open(f"{os.environ['CORPUS_TRUTH']}/categories.json", "w") as file:
        json.dump(truth, file)
