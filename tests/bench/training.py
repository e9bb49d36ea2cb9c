"""The part that runs an eager PyTorch training step, beside PyTorch's own recorder.

The machine's speed drifts by more than gputrace costs. So there is one process for each tool, all
are alive at once, and they take turns at running a few steps. Between its turns a process is
stopped, or the timers of the recorder's threads would be charged for the others' turns too.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from rig import BenchError, Command, Rig
from samples import can_sample, our_share, sampler
from table import Figure, Target

PYTORCH = Path(__file__).resolve().parents[2] / "build/outside/pytorch/site-packages"
WARM_UP_STEPS = 10
STEPS_PER_TURN = 10
# A step makes about 1,500 events. The default run is then 1,500 steps and over two million events,
# which is long enough for the recorder to write checkpoints.
EVENTS_PER_TURN = 26_500


class Trainer:
    """A running training_step.py."""

    def __init__(self, rig: Rig, tool: str, is_sampled: bool) -> None:
        self.folder = rig.folder / f"training-{tool}"
        self.samples = self.folder.with_suffix(".perf")
        self.errors = self.folder.with_suffix(".errors")
        self.pid = 0
        script = Path(__file__).parent / "programs/training_step.py"
        command: Command = [
            *(sampler(self.samples) if is_sampled else []),
            # perf would take its own child's being stopped for the end of the run.
            *(rig.build / "tests/bench/measure", self.folder.with_suffix(".figures")),
            *(f"LD_LIBRARY_PATH={rig.build}/sim", f"PYTHONPATH={PYTORCH}"),
            *("OMP_NUM_THREADS=1", "PYTHONHASHSEED=0"),
            *rig.prefix(tool, self.folder),
            *(sys.executable, script, tool),
        ]
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                env=rig.env,
            )

    def train(self, steps: int) -> int:
        """Returns the CPU time that the process has taken since it started."""
        assert self.process.stdin and self.process.stdout
        try:
            self.pid = self.pid or int(self.process.stdout.readline())
            print(steps, file=self.process.stdin, flush=True)
            os.kill(self.pid, signal.SIGCONT)
            cpu_ns = int(self.process.stdout.readline())
            os.kill(self.pid, signal.SIGSTOP)
        except (OSError, ValueError) as error:
            raise BenchError(f"training failed:\n{self.errors.read_text()}") from error
        return cpu_ns

    def finish(self) -> None:
        if self.pid and self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGCONT)
        self.process.communicate()


def check_trace(rig: Rig, trainer: Trainer) -> None:
    """Only a trace with tensors and Python frames can name a line of the script."""
    command: Command = [rig.gputrace, "summary", "--format", "json", trainer.folder]
    if "training_step.py" not in rig.measure(command)[1]:
        raise BenchError("the trace of the training step has no tensors with stacks")


def training(rig: Rig) -> Iterator[Figure]:
    if not (PYTORCH / "torch").is_dir():
        print("bench: training needs PyTorch (make test-all)", file=sys.stderr)
        return
    # All the processes are sampled, so that perf slows them alike.
    is_sampled = can_sample(rig.folder)
    if not is_sampled:
        print("bench: perf cannot run, so there is no share", file=sys.stderr)
    turns = max(1, rig.events // EVENTS_PER_TURN)

    with ExitStack() as running:
        trainers = {}
        for tool in ("untraced", "history", *rig.recorders):
            trainers[tool] = Trainer(rig, tool, is_sampled)
            running.callback(trainers[tool].finish)
        before = {tool: each.train(WARM_UP_STEPS) for tool, each in trainers.items()}
        start_ns = time.monotonic_ns()
        for _ in range(turns):
            for trainer in trainers.values():
                trainer.train(STEPS_PER_TURN)
        cpu_ns = {tool: each.train(0) - before[tool] for tool, each in trainers.items()}
        end_ns = time.monotonic_ns()

    def added(tool: str) -> float:
        return 100 * (cpu_ns[tool] / cpu_ns["untraced"] - 1)

    step_ms = cpu_ns["untraced"] / (turns * STEPS_PER_TURN) / 1e6
    yield Figure("CPU time of the PyTorch training step, untraced", "ms", step_ms)
    for tool, setting in rig.recorders.items():
        check_trace(rig, trainers[tool])
        yield Figure(
            f"CPU time added to the training step{setting}",
            "%",
            added(tool),
            added("history"),
            peer_name="`_record_memory_history`",
        )
        if is_sampled:
            yield Figure(
                f"share of the training step's CPU samples{setting}",
                "%",
                our_share(trainers[tool].samples, start_ns, end_ns),
                reach=Target(2.5),
                aim=Target(1),
            )
