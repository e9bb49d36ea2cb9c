"""The part that measures what it costs to follow running processes, and to start doing so."""

import re
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from rig import BenchError, Rig, alternate
from table import Figure, Target, count_of

RANKS = 64
EVENTS_PER_SECOND = 20_000
EVENTS_PER_REQUEST = 2
SCRAPE_SECONDS = 5
LONG_RUN_FACTOR = 25  # so that the default run has 100 million events


class Exporter:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stderr
        self.url = process.stderr.readline().split()[-1]
        self.proc = Path(f"/proc/{process.pid}")
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def total(self, metric: str) -> float:
        page = self.opener.open(self.url).read().decode()
        values = re.findall(rf"^gputrace_{metric}\{{.* (\S+)$", page, re.MULTILINE)
        return sum(map(float, values))

    def events(self) -> float:
        return EVENTS_PER_REQUEST * self.total("allocations_total")

    def cpu_seconds(self) -> float:
        return int((self.proc / "schedstat").read_text().split()[0]) / 1e9

    def memory_mib(self) -> float:
        status = (self.proc / "status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1024


@contextmanager
def watched(rig: Rig, ranks: int, requests: int, per_second: int) -> Iterator[Exporter]:
    folder = rig.folder / f"watch-{ranks}-{requests}"
    folder.mkdir()
    with ExitStack() as stack:

        def start(*command: object) -> "subprocess.Popen[str]":
            process = subprocess.Popen(
                ["env", *map(str, command)],
                env=rig.env,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                text=True,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        exporter = Exporter(start(rig.gputrace, "metrics", "--listen", 0, folder))
        for rank in range(ranks):
            start(
                *(f"RANK={rank}", "GPUTRACE_KEEP=64MiB", "GPUTRACE_CUPTI=off"),
                f"GPUTRACE_OUTPUT={folder}/{rank}.gtrace",
                f"LD_LIBRARY_PATH={rig.build}/sim",
                f"LD_PRELOAD={rig.build}/libgputrace.so",
                *(rig.build / "tests/watch/service", requests, 0, per_second),
            )
        deadline = time.monotonic() + 60
        while exporter.total("process_running") < ranks:
            if time.monotonic() > deadline:
                raise BenchError(f"the exporter did not find {ranks} running ranks")
            time.sleep(0.5)
        time.sleep(2)
        yield exporter
        if exporter.total("trace_incomplete"):
            raise BenchError("the exporter missed events")


def load_of(rig: Rig, exporter: Exporter) -> tuple[float, float]:
    """Returns the cores that the exporter uses, and the events that it reads a second."""
    events, cpu, start = exporter.events(), exporter.cpu_seconds(), time.monotonic()
    for _ in range(rig.runs):
        time.sleep(SCRAPE_SECONDS)
        later_events = exporter.events()
    seconds = time.monotonic() - start
    return (exporter.cpu_seconds() - cpu) / seconds, (later_events - events) / seconds


def first_screen(rig: Rig) -> Iterator[Figure]:
    for events in rig.events, 10 * rig.events:
        trace = rig.recording("gputrace", events).path
        command = [str(rig.gputrace), "top", "--once", str(trace)]
        (cost,) = alternate(rig.runs, partial(lambda c: rig.measure(c)[0], command))
        name = f"`top --once` on {count_of(events)}"
        yield Figure(name, "s", cost.wall_ns / 1e9, reach=Target(1))


def flat_memory(rig: Rig) -> Iterator[Figure]:
    events = LONG_RUN_FACTOR * rig.events
    memory = []
    with watched(rig, 1, events // EVENTS_PER_REQUEST, 1_000_000) as exporter:
        for wanted in events // 10, events:
            while exporter.events() < wanted:
                if not exporter.total("process_running"):
                    raise BenchError("the long run ended early")
                time.sleep(1)
            memory.append(exporter.memory_mib())
            name = f"`metrics` after {count_of(wanted)}: memory"
            yield Figure(name, "MiB", memory[-1])
    name = "`metrics` at 10 times the events: memory"
    yield Figure(name, "times", memory[1] / memory[0], reach=Target(1.1))


def watch(rig: Rig) -> Iterator[Figure]:
    yield from first_screen(rig)
    with watched(rig, 1, 1000, 0) as exporter:
        cores, _ = load_of(rig, exporter)
    name = "`metrics` following one idle process"
    yield Figure(name, "% of a core", 100 * cores, reach=Target(0.5))
    with watched(rig, RANKS, 0, EVENTS_PER_SECOND // EVENTS_PER_REQUEST) as exporter:
        cores, rate = load_of(rig, exporter)
    name = (
        f"`metrics` following {RANKS} ranks at {rate / RANKS:,.0f} events a second each"
    )
    yield Figure(name, "cores", cores, reach=Target(0.5))
    yield from flat_memory(rig)
