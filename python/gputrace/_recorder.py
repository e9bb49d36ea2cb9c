"""The functions that the recorder exports, which are in preload/api/."""

from __future__ import annotations

import ctypes
import os
import shlex
import sys
from ctypes import c_bool, c_char_p, c_int, c_int64, c_uint64, c_void_p, py_object
from functools import cache
from pathlib import Path

from . import _command
from ._errors import Error, NotRecordingError


class Recorder:
    def __init__(self) -> None:
        # The first two may wait for the disk, so they release the GIL.
        process = ctypes.CDLL(None)
        self.trace_path = ctypes.CFUNCTYPE(c_char_p)(("gputrace_trace_path", process))
        self.flush = ctypes.CFUNCTYPE(None)(("gputrace_flush", process))
        self.mark_span = ctypes.PYFUNCTYPE(None, c_uint64, c_bool)(
            ("gputrace_mark_span", process)
        )
        self.put_block = ctypes.PYFUNCTYPE(None, c_char_p, c_uint64, c_int64)(
            ("gputrace_put_block", process)
        )
        self.find_holders = ctypes.PYFUNCTYPE(c_int, py_object)(
            ("gputrace_find_holders", process)
        )

    def path(self) -> Path | None:
        """LD_PRELOAD would not do, since it may hold a link, or a path from another folder."""
        address = ctypes.cast(self.flush, c_void_p).value or 0
        for line in Path("/proc/self/maps").read_bytes().splitlines():
            fields = line.split(maxsplit=5)
            start, end = (int(bound, 16) for bound in fields[0].split(b"-"))
            if start <= address < end:
                return Path(os.fsdecode(fields[5]))
        return None


@cache
def loaded() -> Recorder | None:
    return Recorder() if hasattr(ctypes.CDLL(None), "gputrace_mark_span") else None


def is_recording() -> bool:
    """Whether the recorder is loaded into this process, so that `track` can be used."""
    return loaded() is not None


def own_command_line() -> list[str]:
    """The words that would start this interpreter again."""
    if sys.version_info >= (3, 10):
        return [sys.executable, *sys.orig_argv[1:]]
    words = Path("/proc/self/cmdline").read_bytes().split(b"\0")[1:-1]
    return [sys.executable, *map(os.fsdecode, words)]


def _how_to_load() -> str:
    run = [_command.as_typed(), "run", "--"]
    if "ipykernel" in sys.modules:
        return (
            "start Jupyter with:\n\n"
            f"    {shlex.join([*run, 'jupyter', 'lab'])}\n\n"
            "or install a kernel that always has it, and switch to that kernel:\n\n"
            f"    {shlex.quote(sys.executable)} -m ipykernel install --user --name gputrace "
            f'--env LD_PRELOAD "$({shlex.quote(run[0])} --library)"'
        )
    return f"start it with:\n\n    {shlex.join(run + own_command_line())}"


def require() -> Recorder:
    recorder = loaded()
    if recorder is None:
        raise NotRecordingError(
            f"gputrace's recorder is not loaded into this process; {_how_to_load()}"
        )
    return recorder


def trace_path() -> Path:
    """The path of this process's trace, which then has all that has happened so far."""
    recorder = require()
    path = recorder.trace_path()
    if not path:
        raise Error(
            "this process has no trace: either the recorder could not write it, and said why "
            "on stderr, or 'gputrace run --no-children' left the process out"
        )
    recorder.flush()
    return Path(os.fsdecode(path))
