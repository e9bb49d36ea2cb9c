"""A span is a part of the run whose allocations are judged together. It covers every thread."""

from __future__ import annotations

import gc
import itertools
import os
import time
from collections.abc import Callable, Iterable
from typing import Union

from . import _cupy, _judge, _recorder
from ._errors import Error
from ._judge import Json

PathLike = Union[str, "os.PathLike[str]"]
Roots = dict[str, object]

# The trace cannot be read past a cudaFree that another thread is still in.
PATIENCE_SECONDS = 120

_ids = itertools.count(1)


class Span:
    """It starts paused. While it is paused, frees still count but allocations do not."""

    def __init__(
        self,
        suppressions: Iterable[PathLike] = (),
        max_leak: str | None = None,
        max_peak: str | None = None,
    ) -> None:
        self._recorder = _recorder.require()
        self._judge = _judge.current()
        self._id = next(_ids)
        self._marks = 0
        self._pid = os.getpid()
        self.is_counting = False
        _cupy.wrap_current_allocator()
        self._judge.ask(
            do="open",
            span=self._id,
            suppressions=[os.path.abspath(path) for path in suppressions],
            max_leak=max_leak,
            max_peak=max_peak,
        )

    @property
    def is_inherited(self) -> bool:
        return self._pid != os.getpid()

    def set_counting(self, is_counting: bool) -> None:
        self.is_counting = is_counting
        if not self.is_inherited:
            self._recorder.mark_span(self._id, is_counting)
            self._marks += 1

    def judge(self, *, with_peak_lines: bool) -> Json:
        """Pauses the span, and returns the answer about all that has happened until now."""
        self.set_counting(False)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            self._recorder.flush()
            answer = self._judge.ask(
                do="judge", span=self._id, marks=self._marks, peak_lines=with_peak_lines
            )
            if "pending" not in answer:
                return answer
            time.sleep(0.002)
        raise Error(
            f"the trace has not caught up in {PATIENCE_SECONDS} s: either the disk is held up, "
            "or another thread has been in a CUDA call that frees memory for that long"
        )

    def settle(
        self,
        *,
        with_peak_lines: bool,
        roots: Callable[[], Roots] | None,
        collects: bool = True,
        let_go: Callable[[], object] | None = None,
    ) -> Json:
        """Judges the span. While too much is left, it takes ever slower steps and asks again.

        It looks for holders unless `roots` is None.
        """
        steps = [let_go] if let_go else []
        if collects:
            # With PyTorch loaded, a full collection takes about a tenth of a second.
            steps += [lambda: gc.collect(1), gc.collect]
        if roots:
            steps.append(lambda: self._recorder.find_holders(roots()))
        answer = self.judge(with_peak_lines=with_peak_lines)
        for step in steps:
            if not answer["leaves_too_much"]:
                break
            step()
            answer = self.judge(with_peak_lines=with_peak_lines)
        return answer

    def close(self) -> None:
        if not self._judge.has_ended:
            self._judge.ask(do="close", span=self._id)
