"""Talks to `gputrace judge-spans`, a child that follows this process's trace.

Each request and each answer is one line of JSON. decoder/cli/verbs/judge_spans.c lists them.
"""

from __future__ import annotations

import atexit
import json
import os
import subprocess
import tempfile
import threading
from typing import Any

from . import _command, _recorder
from ._errors import Error

Json = dict[str, Any]


class Judge:
    def __init__(self) -> None:
        trace = _recorder.trace_path()
        self._lock = threading.Lock()
        self._messages = tempfile.TemporaryFile()
        # In a session of its own, it is spared the Ctrl-C that interrupts a notebook's cell.
        # Without buffers, a forked child can close the pipes whatever a thread was doing.
        self._child = subprocess.Popen(
            [_command.find(_recorder.require().path()), "judge-spans", trace],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._messages,
            bufsize=0,
            env=_command.untraced_environment(),
            start_new_session=True,
        )
        self.has_ended = False

    def ask(self, **request: object) -> Json:
        with self._lock:
            if self.has_ended:
                raise Error("'gputrace judge-spans' has ended, so nothing was measured")
            try:
                answer: Json = json.loads(self._exchange(json.dumps(request).encode()))
            except BaseException:
                # After an interruption, the next request would get this one's answer.
                self.end()
                raise
        if "error" in answer:
            raise Error(answer["error"])
        return answer

    def _exchange(self, request: bytes) -> bytes:
        assert self._child.stdin and self._child.stdout
        answer = b""
        try:
            self._child.stdin.write(request + b"\n")
        except BrokenPipeError:
            raise self._death() from None
        while not answer.endswith(b"\n"):
            more = self._child.stdout.read(1 << 16)
            if not more:
                raise self._death()
            answer += more
        return answer

    def _death(self) -> Error:
        status = self._child.wait()
        self._messages.seek(0)
        message = _command.message_in(self._messages.read()) or f"status {status}"
        return Error(f"'gputrace judge-spans' ended early: {message}")

    def end(self) -> None:
        self._child.kill()
        self._child.wait()
        self._close_files()

    def disown(self) -> None:
        """For a forked child, which must leave its parent's judge alone."""
        self._child.returncode = 0
        self._lock = threading.Lock()
        self._close_files()

    def _close_files(self) -> None:
        self.has_ended = True
        for file in self._child.stdin, self._child.stdout, self._messages:
            assert file
            file.close()


_current: Judge | None = None
_starting = threading.Lock()


def current() -> Judge:
    global _current
    with _starting:
        if _current is None or _current.has_ended:
            _current = Judge()
        return _current


@atexit.register
def _end_at_exit() -> None:
    if _current:
        _current.end()


def _reset_in_child() -> None:
    global _current, _starting
    if _current:
        _current.disown()
    _current, _starting = None, threading.Lock()


os.register_at_fork(after_in_child=_reset_in_child)
