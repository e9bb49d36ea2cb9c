"""The parts of the benchmark. Each yields its rows of the table."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from rig import TOOLS, Command, Cost, Rig, alternate
from table import Figure, Target

MIB = 1 << 20
THREADS = {1: "one thread", 2: "two threads"}
LONGER = 10
# The distinct stacks, 512 of about 24 frames, are too small to add to this.
RECORDER_MIB = 32
PYTHON_FRAMES = 30


def count_of(events: int) -> str:
    return f"{events / 1e6:g} million events"


def allocate(rig: Rig) -> Iterator[Figure]:
    """With two threads, the time is what each of them waits for one of its own pairs."""
    pairs = rig.events // 4
    for threads, label in THREADS.items():
        jobs = (partial(rig.run, tool, "churn", 2 * pairs, threads) for tool in TOOLS)
        bare, ours, peer = alternate(rig.runs, *jobs)
        yield Figure(
            f"time added per allocate+free, full stacks, {label}",
            "ns",
            2 * (ours.call_ns - bare.call_ns),
            2 * (peer.call_ns - bare.call_ns),
            Target(0.4, is_ratio=True),
            Target(0.1, is_ratio=True),
        )
        yield Figure(
            f"CPU time added per pair, with start-up and compression, {label}",
            "ns",
            (ours.cpu_ns - bare.cpu_ns) / pairs,
            (peer.cpu_ns - bare.cpu_ns) / pairs,
        )


def launch(rig: Rig) -> Iterator[Figure]:
    for threads, label in THREADS.items():
        jobs = (
            partial(rig.run, tool, "launch", rig.events, threads)
            for tool in ("untraced", "gputrace")
        )
        bare, ours = alternate(rig.runs, *jobs)
        yield Figure(
            f"time added per launch, CUPTI off, {label}",
            "ns",
            ours.call_ns - bare.call_ns,
            reach=Target(60),
            aim=Target(25),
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


def leaks(rig: Rig) -> Iterator[Figure]:
    command: Command = ["heaptrack_print", rig.recording("heaptrack", rig.events).path]
    ours, peer = alternate(
        rig.runs,
        partial(decode, rig, "leaks", rig.events),
        lambda: rig.measure(command, discard=True)[0],
    )
    yield Figure(
        f"`leaks` on {count_of(rig.events)}, beside `heaptrack_print`",
        "s",
        ours.wall_ns / 1e9,
        peer.wall_ns / 1e9,
        Target(0.5, is_ratio=True),
        Target(0.1, is_ratio=True),
    )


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
    for events in (rig.events, LONGER * rig.events):
        ours = rig.recording("gputrace", events).cost
        yield Figure(
            f"the recorder's peak memory, {count_of(events)}",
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
        yield Figure(f"{name}: peak memory", "times", growth, reach=Target(1.1))


PARTS: dict[str, Callable[[Rig], Iterator[Figure]]] = {
    part.__name__: part
    for part in (allocate, launch, python, size, leaks, csv, startup, memory, scale)
}
