"""The parts of the benchmark. Each yields its rows of the table."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

from holders import holders
from plugin import plugin
from reading import leaks, seek, seek_far
from rig import TOOLS, Command, Cost, Rig, alternate
from table import Figure, Target, count_of
from training import training
from watch import watch

MIB = 1 << 20
THREADS = {1: "one thread", 2: "two threads"}
MANY_THREADS = 256
LONGER = 10
# A ratio that should be 1 counts as level up to this.
LEVEL = 1.1
# The distinct stacks, 512 of about 24 frames, are too small to add to this.
RECORDER_MIB = 32
PYTHON_FRAMES = 30


def allocate(rig: Rig) -> Iterator[Figure]:
    """With two threads, the time is what each of them waits for one of its own pairs."""
    pairs = rig.events // 2
    for count, label in THREADS.items():
        tools = ("untraced", "heaptrack", *rig.recorders)
        jobs = (partial(rig.run, tool, "churn", 2 * pairs, count) for tool in tools)
        bare, peer, *costs = alternate(rig.runs, *jobs)
        for setting, ours in zip(rig.recorders.values(), costs):
            yield Figure(
                f"time added per allocate+free, full stacks, {label}{setting}",
                "ns",
                2 * (ours.call_ns - bare.call_ns),
                2 * (peer.call_ns - bare.call_ns),
                Target(0.2, is_ratio=True),
                Target(0.1, is_ratio=True),
            )
            yield Figure(
                f"CPU time added per pair, with start-up and compression, {label}{setting}",
                "ns",
                (ours.cpu_ns - bare.cpu_ns) / pairs,
                (peer.cpu_ns - bare.cpu_ns) / pairs,
            )


def launch(rig: Rig) -> Iterator[Figure]:
    for count, label in THREADS.items():
        jobs = (
            partial(rig.run, tool, "launch", rig.events, count)
            for tool in ("untraced", *rig.recorders)
        )
        bare, *costs = alternate(rig.runs, *jobs)
        for setting, ours in zip(rig.recorders.values(), costs):
            yield Figure(
                f"time added per launch, CUPTI off, {label}{setting}",
                "ns",
                ours.call_ns - bare.call_ns,
                reach=Target(40),
                aim=Target(20),
            )


def threads(rig: Rig) -> Iterator[Figure]:
    """Each thread makes enough calls to be preempted in the middle of one now and then."""
    calls = 2 * rig.events
    for tool, setting in rig.recorders.items():
        counts = (2, MANY_THREADS)
        jobs = (partial(rig.run, tool, "churn", calls, count) for count in counts)
        few, many = alternate(min(rig.runs, 3), *jobs)
        for count, cost in zip(counts, (few, many)):
            name = f"CPU time per call with {count} busy threads{setting}"
            yield Figure(name, "ns", cost.cpu_ns / calls)
        yield Figure(
            f"CPU time per call with {MANY_THREADS} busy threads, against 2{setting}",
            "times",
            many.cpu_ns / few.cpu_ns,
            reach=Target(2),
            aim=Target(LEVEL),
        )


def interpreters() -> dict[str, Path]:
    """The one that runs this, and those that `make test` has installed."""
    found = {f"3.{sys.version_info.minor}": Path(sys.executable)}
    folder = Path(__file__).resolve().parents[2] / "build/outside/python"
    for minor in range(9, 15):
        if (path := folder / f"3.{minor}/bin/python3").exists():
            found[f"3.{minor}"] = path
    return dict(sorted(found.items(), key=lambda item: int(item[0][2:])))


def python(rig: Rig) -> Iterator[Figure]:
    """With the interpreter's native frames between them, which must be confirmed too."""
    for version, path in interpreters().items():
        jobs = (
            partial(rig.run_python, path, frames, rig.events // 10)
            for frames in (1, 1 + PYTHON_FRAMES)
        )
        shallow, deep = alternate(rig.runs, *jobs)
        yield Figure(
            f"time added to a call by {PYTHON_FRAMES} Python frames, CPython {version}",
            "ns",
            deep.call_ns - shallow.call_ns,
            reach=Target(1000),
        )


def size(rig: Rig) -> Iterator[Figure]:
    ours, peer = (rig.recording(tool, rig.events).path for tool in TOOLS[1:])
    yield Figure(
        "trace size per event (heaptrack keeps no addresses or event times)",
        "B",
        ours.stat().st_size / rig.events,
        peer.stat().st_size / rig.events,
        Target(6),
        Target(3),
    )


def decode(rig: Rig, verb: str, events: int) -> Cost:
    command: Command = [rig.gputrace, verb, rig.recording("gputrace", events).path]
    return rig.measure(command, (1 if verb == "leaks" else 0,), discard=True)[0]


def csv(rig: Rig) -> Iterator[Figure]:
    (cost,) = alternate(rig.runs, partial(decode, rig, "csv", rig.events))
    yield Figure(
        "`csv`, written to /dev/null",
        "million rows/s",
        rig.events * 1e3 / cost.wall_ns,
        reach=Target(3, is_floor=True),
        aim=Target(10, is_floor=True),
    )


def startup(rig: Rig) -> Iterator[Figure]:
    def start(tool: str) -> Cost:
        return rig.measure([*rig.prefix(tool, rig.folder / "scratch"), "/bin/true"])[0]

    bare, ours = alternate(40 * rig.runs, *(partial(start, t) for t in TOOLS[:2]))
    (peer,) = alternate(rig.runs, partial(start, "heaptrack"))
    yield Figure(
        "start-up added to a process that never uses CUDA",
        "ms",
        (ours.wall_ns - bare.wall_ns) / 1e6,
        (peer.wall_ns - bare.wall_ns) / 1e6,
        Target(1),
    )


def memory(rig: Rig) -> Iterator[Figure]:
    bare = rig.run("untraced", "churn", rig.events)
    sizes = (rig.events, LONGER * rig.events)
    for (tool, setting), events in product(rig.recorders.items(), sizes):
        ours = rig.recording(tool, events).cost
        yield Figure(
            f"the recorder's peak memory, {count_of(events)}{setting}",
            "MiB",
            (ours.peak_bytes - bare.peak_bytes) / MIB,
            reach=Target(RECORDER_MIB),
        )


def scale(rig: Rig) -> Iterator[Figure]:
    """Time should grow with the events and memory not at all. The targets allow a tenth more."""
    sizes = (rig.events, LONGER * rig.events)
    for verb in ("leaks", "csv", "summary"):
        jobs = (partial(decode, rig, verb, events) for events in sizes)
        short, long = alternate(min(rig.runs, 3), *jobs)
        for events, cost in zip(sizes, (short, long)):
            name = f"`{verb}` on {count_of(events)}"
            yield Figure(f"{name}: time", "s", cost.wall_ns / 1e9)
            yield Figure(f"{name}: peak memory", "MiB", cost.peak_bytes / MIB)
        name = f"`{verb}` at {LONGER} times the events"
        growth = long.wall_ns / short.wall_ns
        yield Figure(f"{name}: time", "times", growth, reach=Target(LONGER + 1))
        growth = long.peak_bytes / short.peak_bytes
        yield Figure(f"{name}: peak memory", "times", growth, reach=Target(LEVEL))


PARTS: dict[str, Callable[[Rig], Iterator[Figure]]] = {
    part.__name__: part
    for part in (
        training,
        allocate,
        launch,
        threads,
        python,
        size,
        leaks,
        csv,
        startup,
        memory,
        scale,
        seek,
        seek_far,
        holders,
        plugin,
        watch,
    )
}
# `seek_far` records a hundred times --events, which takes minutes and 2 GB of disk.
NAMED_ONLY = ("seek_far", "holders", "plugin", "watch")
DEFAULT_PARTS = [name for name in PARTS if name not in NAMED_ONLY]
