"""The part that times what `pytest --gputrace` adds to a test that leaves nothing behind."""

import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

from rig import Rig
from table import Figure, Target
from training import PYTORCH

ROOT = Path(__file__).resolve().parents[2]
EVENTS_PER_TEST = 10_000  # so that the default run has 400 tests


def seconds_per_test(rig: Rig, *options: str) -> float:
    _, output = rig.measure(
        [
            f"LD_LIBRARY_PATH={rig.build}/sim",
            f"PYTHONPATH={ROOT}/python:{ROOT}/build/outside/pytest:{PYTORCH}",
            f"PATH={rig.build}:/usr/bin:/bin",
            f"TESTS={max(rig.events // EVENTS_PER_TEST, 3)}",
            *("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", sys.executable, "-B", "-m", "pytest"),
            *("-qs", "-p", "no:cacheprovider", "-p", "gputrace.pytest_plugin"),
            *options,
            Path(__file__).parent / "programs/clean_suite.py",
        ]
    )
    return float(output.split("seconds per test: ")[1].split()[0])


def plugin(rig: Rig) -> Iterator[Figure]:
    added = [
        seconds_per_test(rig, "--gputrace") - seconds_per_test(rig)
        for _ in range(rig.runs)
    ]
    yield Figure(
        "time that `pytest --gputrace` adds to a test that leaves nothing",
        "ms",
        1000 * statistics.median(added),
        reach=Target(20),
    )
