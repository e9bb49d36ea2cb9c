"""The parts of the benchmark that show what checkpoints save a reader."""

import json
import struct
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from rig import BenchError, Command, Cost, Rig, alternate
from table import Figure, Target, count_of

# From docs/internals/trace-format.md.
FILE_HEADER_BYTES = 56
CHUNK_MAGIC, CHUNK = 0x184D2A5B, struct.Struct("<I16xI16x")
CHECKPOINT_MAGIC, CHECKPOINT = 0x184D2A5E, struct.Struct("<I36xQ24x")
COMMITTED = struct.Struct("<40xQ8x")

QUESTIONS = ("summary --since", "summary --at", "export --format perfetto --since")


def check_of(data: bytes) -> bytes:
    """The FNV-1a hash that ends each header."""
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return struct.pack("<Q", value)


@cache
def without_checkpoints(trace: Path) -> Path:
    """Returns a copy that can only be read from its start, or the trace if it has none."""
    copy = trace.parent.with_name(f"{trace.parent.name}-whole") / trace.name
    copy.parent.mkdir()
    with trace.open("rb") as source, copy.open("wb") as out:
        header = source.read(FILE_HEADER_BYTES)
        (committed_bytes,) = COMMITTED.unpack(header)
        out.write(header)
        while source.tell() < committed_bytes:
            start = source.read(CHUNK.size)
            magic, packed_bytes = CHUNK.unpack(start)
            if magic == CHUNK_MAGIC:
                out.write(start + source.read(packed_bytes))
                continue
            start += source.read(CHECKPOINT.size - CHUNK.size)
            magic, body_bytes = CHECKPOINT.unpack(start)
            if magic != CHECKPOINT_MAGIC:
                raise BenchError(f"{trace} has a frame of an unknown kind")
            source.seek(body_bytes, 1)
        copied_bytes = out.tell()
        header = header[:40] + struct.pack("<Q", copied_bytes)
        out.seek(0)
        out.write(header + check_of(header))
    return copy if copied_bytes < committed_bytes else trace


def leaks(rig: Rig) -> Iterator[Figure]:
    trace = rig.recording("gputrace", rig.events).path
    whole = without_checkpoints(trace)
    rig.check_trace(whole)
    # A short trace has no checkpoint, and so only the second row.
    starts = {trace: "from its last checkpoint", whole: "from its first event"}
    commands: list[Command] = [[rig.gputrace, "leaks", path] for path in starts]
    peer_command: Command = [
        "heaptrack_print",
        rig.recording("heaptrack", rig.events).path,
    ]
    *ours, peer = alternate(
        rig.runs,
        *(partial(time_of, rig, command, status=1) for command in commands),
        partial(time_of, rig, peer_command),
    )
    for start, cost in zip(starts.values(), ours):
        yield Figure(
            f"`leaks` on {count_of(rig.events)}, {start}, beside `heaptrack_print`",
            "s",
            cost.wall_ns / 1e9,
            peer.wall_ns / 1e9,
            Target(0.25, is_ratio=True),
            Target(0.1, is_ratio=True),
        )


def time_of(rig: Rig, command: Command, status: int = 0) -> Cost:
    return rig.measure(command, (status,), discard=True)[0]


def start_of_last(rig: Rig, trace: Path, share: float) -> str:
    """The workload's pace is steady, so a share of its time has about that share of its events."""
    command: Command = [rig.gputrace, "summary", "--format", "json", trace]
    (process,) = json.loads(rig.measure(command)[1])["processes"]
    return f"{process['duration_ns'] * (1 - share) / 1e6:.3f}ms"


def time_questions(rig: Rig, trace: Path, share: float, whole: Path) -> list[Cost]:
    """The cost of each question about the last share of `trace`, then of a summary of `whole`."""
    moment = start_of_last(rig, trace, share)
    commands: list[Command] = [
        *([rig.gputrace, *words.split(), moment, trace] for words in QUESTIONS),
        [rig.gputrace, "summary", whole],
    ]
    jobs = (partial(time_of, rig, command) for command in commands)
    return alternate(min(rig.runs, 3), *jobs)


def compare_with_whole_pass(rig: Rig, events: int, share: float) -> Iterator[Figure]:
    """The whole pass is always that of the trace of ten times --events."""
    whole_events = 10 * rig.events
    whole = without_checkpoints(rig.recording("gputrace", whole_events).path)
    trace = rig.recording("gputrace", events).path
    *costs, whole_cost = time_questions(rig, trace, share, whole)
    for words, cost in zip(QUESTIONS, costs):
        yield Figure(
            f"`{words}` for the last {share * 100:g}% of {count_of(events)}",
            "s",
            cost.wall_ns / 1e9,
            whole_cost.wall_ns / 1e9,
            Target(0.1, is_ratio=True),
            peer_name=f"a whole pass over {count_of(whole_events)}",
        )


def seek(rig: Rig) -> Iterator[Figure]:
    yield from compare_with_whole_pass(rig, 10 * rig.events, 0.01)


def seek_far(rig: Rig) -> Iterator[Figure]:
    """Ten times the trace of `seek`. Its last 0.1% has as many events as the last 1% there."""
    for share in (0.001, 0.01):
        yield from compare_with_whole_pass(rig, 100 * rig.events, share)
