"""Takes CPU samples of a program with perf, and works out how many of them gputrace caused."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from rig import BenchError, Command

RECORDER = "libgputrace.so"
THREAD_PREFIX = "gputrace"
# Time in these is charged to their caller.
SYSTEM = re.compile(r"\[|libc\.so|libpthread|ld-linux|libgcc_s")
# The recorder calls these for its own sake. Its other calls are the program's, which it forwards.
QUESTIONS = re.compile(
    r"cuCtxGet(Current|Device)|cuMemGetInfo|cuStreamIsCapturing|nvml"
    r"|PyGILState_GetThisThreadState|_?Py_IsFinalizing"
)
FRAME = re.compile(r"^\s+[0-9a-f]+ (.*) \((.*)\)$", re.MULTILINE)


def sampler(data: Path) -> Command:
    """What goes before a command for perf to sample it.

    The top of the stack is enough to find who called the C library or entered the kernel.
    """
    return [
        *("perf", "record", "--quiet", "--no-buildid", "--no-buildid-cache"),
        *("--event", "cpu-clock", "--freq", "997", "--call-graph", "dwarf,512"),
        *("--clockid", "CLOCK_MONOTONIC", "--output", data, "--"),
    ]


def can_sample(folder: Path) -> bool:
    if not shutil.which("perf"):
        return False
    command = [*sampler(folder / "trial.perf"), "true"]
    return not subprocess.run(command, capture_output=True, check=False).returncode


def is_ours(thread: str, frames: list[tuple[str, str]]) -> bool:
    """Judges a sample by its thread's name, and by each frame's function and file, innermost first."""
    if thread.startswith(THREAD_PREFIX):
        return True
    files = [Path(file).name for _, file in frames]
    if RECORDER not in files:
        return False
    inside = files.index(RECORDER)
    if all(SYSTEM.match(file) for file in files[:inside]):
        return True
    return bool(QUESTIONS.match(frames[inside - 1][0]))


def read_samples(data: Path, start_ns: int, end_ns: int) -> Iterator[bool]:
    command: Command = [
        *("perf", "script", "--input", data, "--no-inline", "--no-demangle"),
        *("--fields", "comm,ip,sym,dso"),
        *("--time", f"{start_ns / 1e9:.6f},{end_ns / 1e9:.6f}"),
    ]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    if ran.returncode:
        raise BenchError(f"perf could not read its samples:\n{ran.stderr}")
    for sample in ran.stdout.split("\n\n"):
        if sample.strip():
            yield is_ours(sample.split()[0], FRAME.findall(sample))


def our_share(data: Path, start_ns: int, end_ns: int) -> float:
    """The percentage of the samples between two readings of the monotonic clock."""
    samples = list(read_samples(data, start_ns, end_ns))
    if not samples:
        raise BenchError("perf took no samples of the steps")
    return 100 * sum(samples) / len(samples)
