"""snapshot_compare.py OURS REAL: holds our snapshot against PyTorch's, with PyTorch's own tools."""

import os
import pickle
import subprocess
import sys

import snapshot
from torch.cuda import _memory_viz as viz


def python_frames(frames):
    return [(os.path.basename(f["filename"]), f["line"]) for f in frames if f["line"]]


def layout(data):
    return sorted(
        (
            *(s[key] for key in ("address", "total_size", "allocated_size")),
            *(s[key] for key in ("is_expandable", "segment_type", "segment_pool_id")),
            [(b["address"], b["size"], b["state"]) for b in s["blocks"]],
        )
        for s in data["segments"]
    )


def events(data, *actions):
    return [e for e in data["device_traces"][0] if e["action"] in actions]


def main(our_path, real_path):
    ours = snapshot.load(our_path)
    with open(real_path, "rb") as file:
        real = pickle.load(file)
    assert ours["segments"] and layout(ours) == layout(real)

    of_blocks = ("alloc", "free_requested", "free_completed", "oom")
    pairs = list(zip(events(ours, *of_blocks), events(real, *of_blocks), strict=True))
    for our, their in pairs:
        assert (our["action"], our.get("addr")) == (their["action"], their.get("addr"))
        # PyTorch gives the size that was asked for, and we that of the block.
        assert 0 <= our["size"] - their["size"] <= 1 << 20
        assert abs(our["time_us"] - their["time_us"]) < 5_000_000
        if our["action"] == "alloc" and their["frames"]:
            assert python_frames(our["frames"]) == python_frames(their["frames"])
    for action in ("segment_alloc", "segment_free", "segment_map", "segment_unmap"):
        totals = [sum(e["size"] for e in events(data, action)) for data in (ours, real)]
        assert totals[0] == totals[1], (action, totals)

    def reserved_line(data):
        return [line for line in viz.segsum(data).splitlines() if "reserved" in line]

    assert reserved_line(ours) == reserved_line(real)
    assert viz.trace(ours).count("\ndel ") == viz.trace(real).count("\ndel ") > 0
    for flame_graph in (viz.segments, viz.memory):
        lines = flame_graph(ours, format_flamegraph=str).splitlines()
        total = sum(int(line.rsplit(" ", 1)[1]) for line in lines)
        assert total == sum(s["total_size"] for s in real["segments"])
    for command in (["stats"], ["trace"], ["trace_plot", "-f"], ["segment_plot"]):
        subprocess.run(
            [sys.executable, viz.__file__, *command, our_path],
            check=True,
            stdout=subprocess.DEVNULL,
        )
    print(len(pairs))


main(*sys.argv[1:])
