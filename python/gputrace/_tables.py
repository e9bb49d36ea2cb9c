"""Loads the findings and the events of traces, as plain Python or for pandas."""

from __future__ import annotations

import csv
import importlib
import io
import json
import os
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from . import _command, _recorder
from ._errors import Error, IncompleteTraceWarning
from ._judge import Json
from ._span import PathLike

EXIT_STATUSES_WITH_A_RESULT = 0, 1, 3  # clean, failed and inconclusive

INTEGER_COLUMNS = frozenset(
    "seq time_ns pid tid device bytes result duration_ns correlation registers "
    "static_shared_bytes dynamic_shared_bytes".split()
)
FINDING_COLUMNS = "type fails kind device bytes blocks site holder api library".split()


@contextmanager
def _output_of(words: Sequence[str], traces: Sequence[PathLike]) -> Iterator[IO[bytes]]:
    """The output goes to a file, so that a failure is known before any of it is used."""
    recorder = _recorder.loaded()
    command = _command.find(recorder.path() if recorder else None)
    paths = [os.fspath(path) for path in traces or [_recorder.trace_path()]]
    with tempfile.TemporaryFile() as output:
        ran = subprocess.run(
            [command, *words, "--", *paths],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            env=_command.untraced_environment(),
        )
        message = _command.message_in(ran.stderr)
        if ran.returncode not in EXIT_STATUSES_WITH_A_RESULT:
            raise Error(
                message or f"'gputrace {words[0]}' ended with status {ran.returncode}"
            )
        if message:
            warnings.warn(message, IncompleteTraceWarning, stacklevel=4)
        output.seek(0)
        yield output


def _pandas() -> Any:
    try:
        return importlib.import_module("pandas")
    except ModuleNotFoundError as error:
        raise Error("a data frame needs pandas; run: pip install pandas") from error


def load_findings(*traces: PathLike, options: Sequence[str] = ()) -> list[Json]:
    """The findings of `gputrace leaks --format json`, and then the memory that is only live.

    A trace may be a folder of traces. With none, this process's own trace is read. `options` are
    those of `gputrace leaks`, as in ["--kinds", "tensor"].
    """
    with _output_of(["leaks", *options, "--format", "json"], traces) as output:
        report = json.load(output)
    if report["verdict"] == "inconclusive" or not report["complete"]:
        warnings.warn("; ".join(report["notes"]), IncompleteTraceWarning, stacklevel=2)
    return [*report["findings"], *report["live"]]


def findings_dataframe(*traces: PathLike, options: Sequence[str] = ()) -> Any:
    """`load_findings` as a pandas.DataFrame. Its column `holder` has the largest holder's path."""
    pandas = _pandas()
    rows = load_findings(*traces, options=options)
    for row in rows:
        row["holder"] = row["holders"][0]["path"] if row["holders"] else None
    columns = dict.fromkeys([*FINDING_COLUMNS, *(key for row in rows for key in row)])
    frame = pandas.DataFrame(rows, columns=list(columns))
    return frame.astype({"device": "Int64", "bytes": "int64", "blocks": "int64"})


def _typed(column: str, text: str) -> int | str | None:
    if not text:
        return None
    return int(text) if column in INTEGER_COLUMNS else text


def load_events(*traces: PathLike) -> Iterator[dict[str, int | str | None]]:
    """The rows of `gputrace csv`, one at a time. An empty field is None."""
    with _output_of(["csv"], traces) as output:
        for row in csv.DictReader(io.TextIOWrapper(output, "utf-8", newline="")):
            yield {column: _typed(column, text) for column, text in row.items()}


def events_dataframe(*traces: PathLike) -> Any:
    """The rows of `gputrace csv` as a pandas.DataFrame, with integer and string columns."""
    pandas = _pandas()
    with _output_of(["csv"], traces) as output:
        columns = output.readline().decode().strip().split(",")
        output.seek(0)
        types = {
            name: "Int64" if name in INTEGER_COLUMNS else "string" for name in columns
        }
        # A range may well be named "NA" or "null".
        return pandas.read_csv(
            output, dtype=types, keep_default_na=False, na_values=[""]
        )
