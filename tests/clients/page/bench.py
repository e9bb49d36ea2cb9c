"""bench.py BUILD [EVENTS]: what pages of long traces cost to make and to open."""

import os
import pathlib
import statistics
import subprocess
import sys
import tempfile

from browser import Tab, chromium
from pytorch import PROGRAMS, pytorch_variables

OPENINGS = 5
RANKS = 64
CALLS_PER_ROUND = 5
CLASSES = 500
CALLS_PER_CLASS = 50  # in one step of layers.py, roughly
PYTORCH_SHARE = 10  # real PyTorch is slow, so it makes this many times fewer calls


def workloads(build, events):
    """Each is a name, a number of processes, the command and its variables."""
    crowd = [build / "tests/page/scenarios", "crowd"]
    churn = [build / "tests/bench/workload", "churn", str(events), "1"]
    rounds = events // CALLS_PER_ROUND
    yield "allocations, 256 sites", 1, churn, {"LD_LIBRARY_PATH": build / "sim/fast"}
    yield (
        "with kernels and ranges, 50,000 sites",
        1,
        crowd,
        {"ROUNDS": rounds, "SITES": 50_000},
    )
    yield (
        f"{RANKS} ranks, 1,000 sites",
        RANKS,
        crowd,
        {"ROUNDS": rounds // RANKS, "SITES": 1000},
    )
    if pytorch_variables():
        steps = max(2, events // PYTORCH_SHARE // (CLASSES * CALLS_PER_CLASS))
        yield (
            f"PyTorch, {CLASSES} module classes, {steps} steps",
            1,
            [
                "python3",
                PROGRAMS / "layers.py",
                f"--classes={CLASSES}",
                f"--steps={steps}",
            ],
            pytorch_variables(),
        )


def record(build, folder, processes, command, variables):
    for rank in range(processes):
        added = {
            "LD_PRELOAD": build / "libgputrace.so",
            "GPUTRACE_OUTPUT": f"{folder}/{rank}.gtrace",
            "GPUTRACE_QUIET": 1,
            "RANK": rank,
            **variables,
        }
        env = os.environ | {name: str(value) for name, value in added.items()}
        subprocess.run(command, env=env, stdout=subprocess.DEVNULL, check=True)


def make_page(build, folder, page):
    """Seconds of CPU, and the peak of resident memory in MiB."""
    command = subprocess.Popen([build / "gputrace", "report", "-o", page, folder])
    _, status, usage = os.wait4(command.pid, 0)
    if status:
        sys.exit("gputrace report failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def open_page(browser, page):
    """Seconds from the start of navigation until the charts are drawn."""
    tab = Tab(browser, page)
    milliseconds = tab.page.evaluate(
        "performance.getEntriesByName('drawn')[0].startTime"
    )
    tab.page.context.close()
    return milliseconds / 1000


def main(build, events="40000000"):
    build = pathlib.Path(build).resolve()
    print(f"{int(events):,} calls; opening is the median of {OPENINGS} fresh tabs\n")
    print(
        "| Trace | Page | Opens in | Command's CPU time | Command's memory |\n|---|---|---|---|---|"
    )
    for name, *workload in workloads(build, int(events)):
        with tempfile.TemporaryDirectory() as folder:
            page = pathlib.Path(folder, "page.html")
            record(build, folder, *workload)
            cpu_seconds, mebibytes = make_page(build, folder, page)
            with chromium() as browser:
                seconds = statistics.median(
                    open_page(browser, page) for _ in range(OPENINGS)
                )
            print(
                f"| {name} | {page.stat().st_size / 1e6:.1f} MB | {seconds:.1f} s "
                f"| {cpu_seconds:.1f} s | {mebibytes:.0f} MiB |",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
