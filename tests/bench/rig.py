"""Runs the workload untraced, under gputrace and under heaptrack, and measures each run."""

import json
import os
import re
import shutil
import statistics
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

LIVE_BLOCKS = 1024
TOOLS = ("untraced", "gputrace", "heaptrack")

Command = Sequence[str | Path]


class BenchError(Exception):
    """A run failed, or did not do the work that its figure would claim."""


@dataclass
class Cost:
    wall_ns: float
    cpu_ns: float
    peak_bytes: float
    call_ns: float = 0


@dataclass
class Recording:
    path: Path
    cost: Cost


def alternate(runs: int, *jobs: Callable[[], Cost]) -> list[Cost]:
    """Each job's median cost. They take turns, so that a drift in speed touches all alike."""
    rounds = [[job() for job in jobs] for _ in range(runs)]
    names = [field.name for field in fields(Cost)]
    return [
        Cost(*(statistics.median(getattr(c, name) for c in costs) for name in names))
        for costs in zip(*rounds)
    ]


class Rig:
    def __init__(
        self, build: Path, folder: Path, events: int, runs: int, keep: str | None
    ) -> None:
        self.build, self.folder, self.events, self.runs = build, folder, events, runs
        self.keep = keep
        # The ways in which gputrace records, and what each adds to the name of a figure.
        self.recorders = {"gputrace": ""}
        if keep:
            self.recorders["rolling"] = f", GPUTRACE_KEEP={keep}"
        self.gputrace = build / "gputrace"
        self.recordings: dict[tuple[str, int], Recording] = {}
        # Without a display, heaptrack cannot open its viewer after each run.
        unwanted = ("GPUTRACE_", "LD_", "DISPLAY", "WAYLAND_DISPLAY", "DEBUGINFOD_")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(unwanted)}

    def measure(
        self, command: Command, statuses: Sequence[int] = (0,), discard: bool = False
    ) -> tuple[Cost, str]:
        figures = self.folder / "figures"
        ran = subprocess.run(
            [self.build / "tests/bench/measure", figures, *command],
            stdout=subprocess.DEVNULL if discard else subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=self.env,
            check=False,
        )
        if ran.returncode not in statuses:
            words = " ".join(map(str, command))
            raise BenchError(f"status {ran.returncode} from {words}\n{ran.stderr}")
        return Cost(*map(int, figures.read_text().split())), ran.stdout or ""

    def prefix(self, tool: str, folder: Path) -> Command:
        """What goes before a command for the tool to record it in an emptied folder."""
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        if tool in self.recorders:
            return [
                *([f"GPUTRACE_KEEP={self.keep}"] if tool == "rolling" else []),
                "GPUTRACE_CUPTI=off",
                "GPUTRACE_MAX_SIZE=64GiB",
                f"GPUTRACE_OUTPUT={folder}/run.gtrace",
                f"LD_PRELOAD={self.build}/libgputrace.so",
            ]
        return ["heaptrack", "-o", folder / "run"] if tool == "heaptrack" else []

    def run(
        self, tool: str, mode: str, calls: int, threads: int = 1, name: str = "scratch"
    ) -> Cost:
        workload = self.build / "tests/bench/workload"
        return self.run_timed(tool, [workload, mode, str(calls), str(threads)], name)

    def run_python(self, python: Path, frames: int, calls: int) -> Cost:
        """A traced run, checked to have recorded that many Python frames."""
        script = Path(__file__).parent / "programs/python_workload.py"
        library = self.build / "tests/bench/libtimed_calls.so"
        command: Command = [python, script, library, str(frames), str(calls)]
        cost = self.run_timed("gputrace", command, "scratch")
        command = [self.gputrace, "leaks", "--format", "json", self.folder / "scratch"]
        (leak,) = json.loads(self.measure(command, statuses=(1,))[1])["findings"]
        if sum(frame["python"] for frame in leak["stack"]) != frames:
            raise BenchError(f"the trace of {python} lacks its {frames} Python frames")
        return cost

    def run_timed(self, tool: str, command: Command, name: str) -> Cost:
        cost, output = self.measure(
            [
                f"LD_LIBRARY_PATH={self.build}/sim/fast",
                *self.prefix(tool, self.folder / name),
                *command,
            ]
        )
        timed = re.search(r"^call_ns ([\d.]+)$", output, re.MULTILINE)
        if not timed:
            raise BenchError(f"the workload did not finish ({tool}):\n{output}")
        cost.call_ns = float(timed[1])
        if tool != "untraced" and not any((self.folder / name).iterdir()):
            raise BenchError(f"{tool} recorded nothing")
        return cost

    def recording(self, tool: str, events: int) -> Recording:
        """A kept recording of the churn, checked to hold what the workload did."""
        if (tool, events) not in self.recordings:
            name = f"{tool}-{events}"
            cost = self.run(tool, "churn", events, name=name)
            (path,) = (self.folder / name).iterdir()
            if tool in self.recorders:
                self.check_trace(path)
            else:
                self.check_heaptrack(path, events)
            self.recordings[tool, events] = Recording(path, cost)
        return self.recordings[tool, events]

    def check_trace(self, path: Path) -> None:
        command: Command = [self.gputrace, "leaks", "--format", "json", path]
        report = json.loads(self.measure(command, statuses=(1,))[1])
        if not report["complete"] or report["leaked_blocks"] != LIVE_BLOCKS:
            raise BenchError(f"the trace does not show {LIVE_BLOCKS} leaked blocks")

    def check_heaptrack(self, path: Path, events: int) -> None:
        text = self.measure(["heaptrack_print", path])[1]
        calls = re.search(r"^calls to allocation functions: (\d+)", text, re.MULTILINE)
        if not calls or int(calls[1]) < events // 2:
            raise BenchError("heaptrack did not see every allocation")
