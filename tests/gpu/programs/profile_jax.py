"""profile_jax.py early|late: runs jax.profiler from before or after the first computation."""

import sys
import tempfile
from pathlib import Path

import jax


def work() -> None:
    values = jax.numpy.ones(1 << 20)
    for _ in range(10):
        values = values * 1.5
    values.block_until_ready()


def main() -> None:
    if sys.argv[1] == "late":
        work()
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder):
            work()
        work()
        (path,) = Path(folder).rglob("*.xplane.pb")
        data = jax.profiler.ProfileData.from_file(str(path))
        planes = [p for p in data.planes if p.name.startswith("/device:GPU")]
        events = [e for plane in planes for line in plane.lines for e in line.events]
        print("gpu_events", len(events))


if __name__ == "__main__":
    main()
