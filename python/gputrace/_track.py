"""`track`: what a block of code left on the GPU, and its peak."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable
from types import TracebackType

from . import _cells
from ._errors import Error, IncompleteTraceWarning
from ._judge import Json
from ._results import Site, site_from
from ._span import PathLike, Roots, Span


class Tracker:
    """The result of `track`. Its figures can be read once its block has ended."""

    def __init__(
        self, suppressions: Iterable[PathLike], finds_holders: bool, collects: bool
    ) -> None:
        self._suppressions = list(suppressions)
        self._finds_holders = finds_holders
        self._collects = collects
        self._span: Span | None = None
        self._answer: Json | None = None
        self._why_no_answer = "its 'with' block has not ended"
        self._roots: Roots = {}

    def __enter__(self) -> Tracker:
        if self._span:
            raise Error("a tracker measures one block; call gputrace.track() again")
        self._span = Span(self._suppressions)
        self._span.set_counting(True)
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        assert self._span
        if self._span.is_inherited:
            self._why_no_answer = "its block began in the parent process"
            return
        if error:
            self._roots["<the exception>"] = error
        try:
            self._measure(self._span)
        except Error as failure:
            self._why_no_answer = str(failure)
            # The block's own exception matters more than ours.
            if not error:
                raise
        finally:
            self._roots.clear()
        if self._answer and not self.is_complete:
            gaps = "; ".join(self._answer["gaps"])
            warnings.warn(gaps, IncompleteTraceWarning, stacklevel=2)

    def _measure(self, span: Span) -> None:
        try:
            answer = span.settle(
                with_peak_lines=True,
                roots=(lambda: self._roots) if self._finds_holders else None,
                collects=self._collects,
            )
        finally:
            span.close()
        self._answer = _cells.renamed(answer)

    @property
    def _result(self) -> Json:
        if self._answer is None:
            raise Error(f"the tracker has no result: {self._why_no_answer}")
        return self._answer

    @property
    def left_bytes(self) -> int:
        """The GPU memory that the block allocated and did not free, less what is suppressed."""
        return int(self._result["left_bytes"])

    @property
    def left_blocks(self) -> int:
        return int(self._result["left_blocks"])

    @property
    def suppressed_bytes(self) -> int:
        """What was left but is covered by a suppression, such as cuBLAS's workspace."""
        return int(self._result["suppressed_bytes"])

    @property
    def peak_bytes(self) -> int:
        """The most that was alive at once of what the block allocated, on all GPUs together."""
        return int(self._result["peak_bytes"])

    @property
    def sites(self) -> list[Site]:
        """The lines that allocated what was left, largest first."""
        return [site_from(row) for row in self._result["sites"]]

    @property
    def peak_sites(self) -> list[Site]:
        """The lines that allocated what was alive at the peak, largest first."""
        return [site_from(row) for row in self._result["peak_sites"]]

    @property
    def is_complete(self) -> bool:
        """False if the trace lacks something that the figures depend on."""
        return not self._result["gaps"]

    @property
    def notes(self) -> list[str]:
        """Why the figures are incomplete, and what else a reader should know."""
        return [*self._result["gaps"], *self._result["notes"]]

    def __repr__(self) -> str:
        if self._answer is None:
            return f"<gputrace.Tracker with no result: {self._why_no_answer}>"
        return str(self._answer["text"]).rstrip("\n")


def track(
    *,
    suppressions: PathLike | Iterable[PathLike] = (),
    holders: bool = True,
    collect: bool = True,
) -> Tracker:
    """Measures the GPU memory that any thread allocates during a `with` block.

    If something is left when the block ends, the tracker runs Python's cycle collector, unless
    `collect` is false. It then looks for what refers to the rest, unless `holders` is false.
    `suppressions` names one suppression file, or several.
    """
    if isinstance(suppressions, (str, os.PathLike)):
        suppressions = [suppressions]
    return Tracker(suppressions, holders, collect)
