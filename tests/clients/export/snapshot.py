"""snapshot.py FILE: checks a snapshot as PyTorch's viewer needs it, and prints its figures as JSON.

The viewer starts from the segments and undoes the events. So we play the events from nothing, and
must arrive at exactly those segments.
"""

import collections
import json
import pickle
import pickletools
import sys

# None of these runs code, and the viewer's own unpickler has them all.
PLAIN_OPCODES = {
    *("PROTO", "STOP", "MARK", "MEMOIZE", "BINGET", "LONG_BINGET"),
    *("BININT1", "LONG1", "NEWTRUE", "NEWFALSE", "BINUNICODE", "TUPLE2"),
    *("EMPTY_LIST", "APPEND", "EMPTY_DICT", "SETITEMS"),
}


def load(path):
    with open(path, "rb") as file:
        data = file.read()
    used = {opcode.name for opcode, _, _ in pickletools.genops(data)}
    assert used <= PLAIN_OPCODES, used - PLAIN_OPCODES
    return pickle.loads(data)


def overlapping(spans, start, end):
    return [(a, b) for a, b in spans if a < end and start < b]


def with_mapping(mapped, start, end):
    touching = overlapping(mapped, start - 1, end + 1)
    bounds = [start, end, *(bound for span in touching for bound in span)]
    return mapped - set(touching) | {(min(bounds), max(bounds))}


def without_mapping(mapped, start, end):
    [(a, b)] = overlapping(mapped, start, end)
    assert a <= start and end <= b
    return mapped - {(a, b)} | {s for s in [(a, start), (end, b)] if s[0] < s[1]}


def play(events):
    """Returns the segments and the blocks that are left, and the peak of the blocks."""
    segments, mapped, blocks, held, peak = set(), set(), {}, 0, 0
    for event in events:
        action, start = event["action"], event.get("addr", 0)
        end = start + event["size"]
        if action in ("segment_alloc", "segment_map"):
            assert not overlapping(segments | mapped, start, end), event
        if action in ("segment_free", "segment_unmap"):
            assert not overlapping(blocks.items(), start, end), event
        if action == "segment_alloc":
            segments.add((start, end))
        elif action == "segment_free":
            segments.remove((start, end))
        elif action == "segment_map":
            mapped = with_mapping(mapped, start, end)
        elif action == "segment_unmap":
            mapped = without_mapping(mapped, start, end)
        elif action == "alloc":
            assert any(a <= start and end <= b for a, b in segments | mapped), event
            assert not overlapping(blocks.items(), start, end), event
            blocks[start] = end
            held += event["size"]
            peak = max(peak, held)
        elif action == "free_completed":
            assert blocks.pop(start) == end, event
            held -= event["size"]
    return segments | mapped, blocks, peak


def state_of(segments):
    spans, blocks = set(), {}
    for segment in segments:
        at = segment["address"]
        for block in segment["blocks"]:
            assert block["address"] == at
            at += block["size"]
            if block["state"] == "active_allocated":
                blocks[block["address"]] = at
        assert at == segment["address"] + segment["total_size"]
        spans.add((segment["address"], at))
    return spans, blocks


def names_in(frames):
    return " < ".join(f"{f['name']} {f['filename']}:{f['line']}" for f in frames)


def figures_of(snapshot, device):
    events = snapshot["device_traces"][device]
    own = [s for s in snapshot["segments"] if s["device"] == device]
    segments, blocks, peak = play(events)
    assert (segments, blocks) == state_of(own)
    # With categories but not this one, the viewer throws.
    categories = {event["category"] for event in events if "category" in event}
    assert not categories or "unknown" in categories
    allocations = [event for event in events if event["action"] == "alloc"]
    held = collections.Counter()
    for address, event in {event["addr"]: event for event in allocations}.items():
        if address in blocks and "category" in event:
            held[event["category"]] += event["size"]
    return {
        "actions": collections.Counter(event["action"] for event in events),
        "peak_bytes": peak,
        "allocated_bytes": sum(event["size"] for event in allocations),
        "held_bytes": sum(segment["allocated_size"] for segment in own),
        "reserved_bytes": sum(segment["total_size"] for segment in own),
        "segments": len(own),
        "categories": held,
        "stacks": "\n".join({names_in(event["frames"]) for event in allocations}),
        "failures": [
            {**event, "frames": names_in(event["frames"])}
            for event in events
            if event["action"] == "oom"
        ],
    }


if __name__ == "__main__":
    snapshot = load(sys.argv[1])
    devices = range(len(snapshot["device_traces"]))
    json.dump([figures_of(snapshot, device) for device in devices], sys.stdout)
