"""Figures, their targets and the Markdown table that shows both."""

import os
import platform
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def count_of(events: int) -> str:
    return f"{events / 1e6:g} million events"


@dataclass
class Figure:
    name: str
    unit: str
    value: float
    peer: float | None = None
    reach: "Target | None" = None
    aim: "Target | None" = None
    peer_name: str = "heaptrack"

    @property
    def ratio(self) -> float | None:
        return self.value / self.peer if self.peer and self.peer > 0 else None


@dataclass
class Target:
    limit: float
    is_ratio: bool = False
    is_floor: bool = False

    def judge(self, figure: Figure) -> str:
        value = figure.ratio if self.is_ratio else figure.value
        unit = f"of {figure.peer_name}" if self.is_ratio else figure.unit
        stated = f"{'≥' if self.is_floor else '≤'} {self.limit:g} {unit}"
        if value is None:
            return f"{stated}: too small a run to tell"
        is_met = value >= self.limit if self.is_floor else value <= self.limit
        return f"{stated}: {'met' if is_met else '**missed**'}"


def describe_machine() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", cpuinfo, re.MULTILINE)
    return (
        f"{model[1] if model else platform.machine()}, "
        f"{len(os.sched_getaffinity(0))} cores, Linux {platform.release()}, "
        f"{' '.join(platform.libc_ver())}, load {os.getloadavg()[0]:.1f} at the start"
    )


def render(figures: Iterable[Figure]) -> str:
    rows = [["Figure", "gputrace", "Peer", "Ratio", "Reach now", "Aim"]]
    rows.append(["---"] * len(rows[0]))
    for figure in figures:
        peer = f"{figure.peer_name}: {number(figure.peer or 0)} {figure.unit}"
        rows.append(
            [
                figure.name,
                f"{number(figure.value)} {figure.unit}",
                "" if figure.peer is None else peer,
                "" if figure.ratio is None else f"{figure.ratio:.2f}",
                figure.reach.judge(figure) if figure.reach else "",
                figure.aim.judge(figure) if figure.aim else "",
            ]
        )
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
