"""The rows of the result, and the table that shows them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum


class Result(Enum):
    PASSED = "pass"
    FAILED = "FAIL"
    SKIPPED = "skipped"
    NOTED = "noted"  # an answer or a measurement, with no right value


@dataclass
class Row:
    name: str
    result: Result
    detail: str


class Skipped(Exception):
    """Something that the check needs is not on this machine."""


class Failed(Exception):
    """The check could not reach a figure to compare."""


def verdict(name: str, is_right: bool, detail: str) -> Row:
    return Row(name, Result.PASSED if is_right else Result.FAILED, detail)


def note(name: str, detail: str) -> Row:
    return Row(name, Result.NOTED, detail)


def tally(words: Iterable[str]) -> str:
    """Such as "a, b x3", in order of first appearance."""
    counts = Counter(words).items()
    return ", ".join(w if n == 1 else f"{w} x{n}" for w, n in counts) or "none"


@dataclass
class Table:
    machine: str
    is_simulated: bool
    rows: list[tuple[str, Row]]

    def has_failure(self) -> bool:
        return any(row.result is Result.FAILED for _, row in self.rows)

    def line(self, step: str, row: Row) -> str:
        # On every row, so that none can be quoted as a GPU's.
        result = row.result.value + (" (simulated)" if self.is_simulated else "")
        cells = (step, row.name, result, " ".join(row.detail.split()))
        return "| " + " | ".join(cell.replace("|", "/") for cell in cells) + " |"

    def render(self, ending: str) -> str:
        title = "SIMULATED run, no GPU was used" if self.is_simulated else "GPU check"
        counts = Counter(row.result for _, row in self.rows)
        totals = ", ".join(f"{counts[r]} {r.name.lower()}" for r in Result)
        return "\n".join(
            [
                f"{title}: {self.machine}\n",
                "| Step | Check | Result | Detail |",
                "| --- | --- | --- | --- |",
                *(self.line(step, row) for step, row in self.rows),
                f"\n{totals}; {ending}\n",
            ]
        )
