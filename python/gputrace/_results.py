"""What a tracker found, as typed values."""

from __future__ import annotations

from typing import NamedTuple

from ._judge import Json


class Holder(NamedTuple):
    """A path of references that keeps memory alive, such as `trainer.history[*]`."""

    path: str
    bytes: int
    blocks: int
    dtype: str | None
    """Of the largest array that the path leads to, as is `shape`."""
    shape: tuple[int, ...] | None


class Site(NamedTuple):
    """A line of code, and the memory that it had allocated."""

    site: str
    """As reports print it: "step (train.py:10)"."""
    function: str | None
    file: str | None
    line: int | None
    bytes: int
    blocks: int
    kind: str
    device: int | None
    callers: tuple[str, ...]
    holders: tuple[Holder, ...]


def _holder_from(row: Json) -> Holder:
    shape = tuple(row["shape"]) if "shape" in row else None
    return Holder(row["path"], row["bytes"], row["blocks"], row.get("dtype"), shape)


def site_from(row: Json) -> Site:
    holders = tuple(map(_holder_from, row.get("holders", ())))
    return Site(**{**row, "callers": tuple(row["callers"]), "holders": holders})
