"""Measures gputrace beside heaptrack on a simulated driver, and prints one table."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from parts import DEFAULT_PARTS, NAMED_ONLY, PARTS
from rig import LIVE_BLOCKS, BenchError, Rig
from table import Figure, describe_machine, render


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        help=f"of {', '.join(PARTS)}; default all but {', '.join(NAMED_ONLY)}",
    )
    parser.add_argument(
        "--without", choices=PARTS, action="append", default=[], help="skip a part"
    )
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--events", type=int, default=4_000_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument(
        "--keep", metavar="SIZE", help="also time recording with GPUTRACE_KEEP=SIZE"
    )
    arguments = parser.parse_args()
    for name in arguments.parts:
        if name not in PARTS:
            parser.error(f"no part is named {name}; choose from {', '.join(PARTS)}")
    if arguments.events < 4 * LIVE_BLOCKS or arguments.runs < 1:
        parser.error(f"the least is --events {4 * LIVE_BLOCKS} and --runs 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    if not shutil.which("heaptrack"):
        print("bench: needs heaptrack (apt-get install heaptrack)", file=sys.stderr)
        return 2

    machine = describe_machine()
    figures: list[Figure] = []
    status = 0
    with tempfile.TemporaryDirectory(prefix="gputrace-bench-") as folder:
        build = arguments.build.resolve()
        rig = Rig(build, Path(folder), arguments.events, arguments.runs, arguments.keep)
        peer = rig.measure(["heaptrack", "--version"])[1].strip()
        for name in (
            n for n in arguments.parts or DEFAULT_PARTS if n not in arguments.without
        ):
            print(f"bench: {name}", file=sys.stderr)
            try:
                figures.extend(PARTS[name](rig))
            except BenchError as error:
                print(f"bench: {name} failed: {error}", file=sys.stderr)
                status = 1

    print(f"Simulated driver, no GPU. {machine}; {peer}.")
    print(f"Times are medians of alternating runs (--runs {arguments.runs}).\n")
    print(render(figures))
    return status


if __name__ == "__main__":
    sys.exit(main())
