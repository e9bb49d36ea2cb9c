"""Starts pytest again under the recorder, which cannot be loaded into a running process."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import tempfile
import traceback

import pytest

from . import _command, _recorder
from ._errors import Error

# Its value is the descriptor that keeps the temporary folder alive, or is empty.
RESTARTED = "GPUTRACE_PYTEST_RESTARTED"
TEMPORARY_TRACE_SIZE = "256MiB"


def _is_the_whole_program() -> bool:
    """A script that calls pytest.main() must not be run a second time."""
    return any(
        frame.f_globals.get("__name__") == "_pytest.config"
        and frame.f_code.co_name.endswith("console_main")
        for frame, _ in traceback.walk_stack(None)
    )


def refusal() -> str:
    words = [_command.as_typed(), "run", "--", *_recorder.own_command_line()]
    return (
        "--gputrace needs the recorder, and can load it only when the pytest command loads "
        f"the plugin at its start; run:\n\n    {shlex.join(words)}"
    )


def _remove_at_exit(folder: str) -> int:
    """Returns a descriptor. The folder goes once that is closed, even if by a kill.

    pytest itself cannot remove it, because the recorder writes until the process's last moment.
    """
    read_end, write_end = os.pipe()
    subprocess.run(
        ["sh", "-c", 'exec 3<&0; (read -r _ <&3; rm -rf -- "$1") &', "sh", folder],
        stdin=read_end,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        check=True,
    )
    os.set_inheritable(write_end, True)
    return write_end


def _pattern_in(folder: str) -> str:
    return os.path.join(
        os.path.abspath(folder).replace("%", "%%"), "pytest.%h.%p.gtrace"
    )


def _library() -> str:
    ran = subprocess.run([_command.find(), "--library"], capture_output=True)
    if ran.returncode:
        raise Error(_command.message_in(ran.stderr))
    return os.fsdecode(ran.stdout.rstrip(b"\n"))


def _restart(output: str | None) -> None:
    environment = {"GPUTRACE_QUIET": "1", **os.environ, RESTARTED: ""}
    preloaded = _library(), environment.get("LD_PRELOAD")
    environment["LD_PRELOAD"] = ":".join(filter(None, preloaded))
    if not output and not environment.get("GPUTRACE_OUTPUT"):
        output = tempfile.mkdtemp(prefix="gputrace-pytest-")
        environment[RESTARTED] = str(_remove_at_exit(output))
        environment.setdefault("GPUTRACE_KEEP", TEMPORARY_TRACE_SIZE)
    if output:
        environment["GPUTRACE_OUTPUT"] = _pattern_in(output)
    sys.stdout.flush()
    sys.stderr.flush()
    os.execve(sys.executable, _recorder.own_command_line(), environment)


def load_recorder(output: str | None) -> None:
    """Replaces the process if that is needed and safe. Otherwise it returns."""
    descriptor = os.environ.pop(RESTARTED, None)
    if descriptor:
        os.set_inheritable(int(descriptor), False)
    if _recorder.is_recording():
        # The recorder reads this when it opens its trace.
        if output and descriptor is None:
            os.environ["GPUTRACE_OUTPUT"] = _pattern_in(output)
    elif descriptor is not None:
        raise pytest.UsageError(
            f"--gputrace: {sys.executable} did not load the recorder, or the recorder is older "
            "than this package; check GPUTRACE_LIBRARY, or install gputrace again"
        )
    elif _is_the_whole_program():
        try:
            _restart(output)
        except Error as error:
            raise pytest.UsageError(f"--gputrace: {error}") from None
