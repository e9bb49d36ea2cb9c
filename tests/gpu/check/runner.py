"""Runs commands under a time limit, each in a folder that keeps all that it wrote."""

import contextlib
import itertools
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from report import Failed

Command = Sequence[str | Path]

LOGGED_CHARACTERS = 20_000
# Each would change what is measured, or reach for the network.
UNWANTED = ("GPUTRACE_", "LD_PRELOAD", "DEBUGINFOD_", "PYTORCH_")


@dataclass
class Ran:
    status: int
    out: str
    err: str
    folder: Path

    def lines(self, word: str) -> list[list[str]]:
        """The fields of each line of output that starts with the word."""
        split = (line.split() for line in self.out.splitlines())
        return [fields[1:] for fields in split if fields[:1] == [word]]

    def fields(self, word: str) -> list[str]:
        found = self.lines(word)
        if not found:
            raise Failed(f"no '{word}' line; {self.describe()}")
        return found[-1]

    def number(self, word: str) -> float:
        return float(self.fields(word)[0])

    def describe(self) -> str:
        last = (self.err.strip() or self.out.strip()).splitlines()[-2:]
        return f"status {self.status} from {self.folder.name}: {' '.join(last)[-300:]}"

    def succeeded(self) -> "Ran":
        if self.status:
            raise Failed(self.describe())
        for scenario, *why in self.lines("broken"):
            raise Failed(f"{self.folder.name}: {scenario}: {' '.join(why)}")
        return self


class Runner:
    """The commands of one step, which share its folder and its deadline."""

    def __init__(self, folder: Path, log: Path, limit_s: float) -> None:
        self.folder, self.log, self.limit_s = folder, log, limit_s
        self.deadline = time.monotonic() + limit_s
        self.numbers = itertools.count(1)

    def run(
        self,
        name: str,
        command: Command,
        env: Mapping[str, str] | None = None,
        share: float = 1,
    ) -> Ran:
        """`share` is the most of the step's time that this command may take."""
        start = time.monotonic()
        limit_s = min(self.deadline - start, self.limit_s * share)
        if limit_s <= 0:
            raise Failed(f"the step had no time left for {name}")
        folder = self.folder / f"{next(self.numbers):02}-{name}"
        folder.mkdir(parents=True)
        status = run_in(folder, command, env or {}, limit_s)
        out, err = (
            (folder / file).read_text(errors="replace") for file in ("stdout", "stderr")
        )
        words = [*(f"{k}={v}" for k, v in (env or {}).items()), *map(str, command)]
        with self.log.open("a") as log:
            log.write(
                f"== {self.folder.name}/{folder.name}: status {status}, "
                f"{time.monotonic() - start:.1f} s\n$ {shlex.join(words)}\n"
                f"{shortened(out)}{shortened(err)}\n"
            )
        if status is None:
            raise Failed(f"{folder.name} was stopped after {limit_s:.0f} s")
        return Ran(status, out, err, folder)


def shortened(text: str) -> str:
    half = LOGGED_CHARACTERS // 2
    return text if len(text) <= 2 * half else f"{text[:half]}\n[...]\n{text[-half:]}"


def run_in(
    folder: Path, command: Command, env: Mapping[str, str], limit_s: float
) -> int | None:
    """The exit status, or None past the limit. The command's children end with it."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(UNWANTED)}
    with (folder / "stdout").open("w") as out, (folder / "stderr").open("w") as err:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**inherited, "PYTHONUNBUFFERED": "1", **env},
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
    try:
        return process.wait(limit_s)
    except subprocess.TimeoutExpired:
        return None
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        # A process stuck inside the driver may outlast even that.
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(5)
