"""Finds the `gputrace` command, which does all the judging."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from ._errors import Error

LIBRARY_NAME = "libgputrace.so"


def _candidates(recorder: Path | None) -> Iterator[Path]:
    # The recorder's own command is certain to understand its trace.
    if recorder:
        yield recorder.parent / "gputrace"
        yield recorder.parent / "../../bin/gputrace"
    site = Path(__file__).resolve().parents[1]
    yield site / "bin/gputrace"  # pip install --target
    yield site / "../../../bin/gputrace"  # PREFIX/lib/python3.N/site-packages
    if site.name == "python":
        yield site / "../build/gputrace"  # a checkout
    on_path = shutil.which("gputrace")
    if on_path:
        yield Path(on_path)


def find(recorder: Path | None = None) -> str:
    for path in _candidates(recorder):
        if path.is_file() and os.access(path, os.X_OK):
            return str(path.resolve())
    raise Error(
        "the gputrace command is neither installed with this package nor on the PATH; "
        "install gputrace again"
    )


def as_typed() -> str:
    """What the user has to type in order to run the command."""
    path = find()
    on_path = shutil.which("gputrace")
    return "gputrace" if on_path and os.path.samefile(on_path, path) else path


def untraced_environment() -> dict[str, str]:
    environment = dict(os.environ)
    preloaded = re.split("[ :]", environment.pop("LD_PRELOAD", ""))
    others = [path for path in preloaded if path and not path.endswith(LIBRARY_NAME)]
    if others:
        environment["LD_PRELOAD"] = ":".join(others)
    return environment


def message_in(stderr: bytes) -> str:
    """What the command said, without its name at the start of each line."""
    return re.sub("(?m)^gputrace: ", "", stderr.decode(errors="replace")).strip()
