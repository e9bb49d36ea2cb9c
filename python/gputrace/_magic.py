"""`%%gputrace`, which tracks one cell of a notebook."""

from __future__ import annotations

import ast
import importlib
import shlex
from typing import Any, NoReturn

from . import _recorder
from ._errors import Error
from ._track import Tracker, track

HELP = """Says what the cell left on the GPU, what holds it, and the cell's peak.

    %%gputrace [-o NAME] [--no-holders] [--no-collect] [--suppressions FILE]

With -o, the variable NAME gets the tracker, as gputrace.track() gives it.
"""


def _refuse(message: str) -> NoReturn:
    """IPython shows this exception without a traceback."""
    raise importlib.import_module("IPython.core.error").UsageError(message) from None


def _parse(line: str) -> tuple[Tracker, str | None]:
    import argparse

    class Parser(argparse.ArgumentParser):
        def error(self, message: str) -> NoReturn:
            _refuse(f"%%gputrace: {message}; see %%gputrace?")

    parser = Parser(add_help=False)
    parser.add_argument("-o", dest="name")
    parser.add_argument("--no-holders", action="store_true")
    parser.add_argument("--no-collect", action="store_true")
    parser.add_argument("--suppressions", action="append", default=[])
    options = parser.parse_args(shlex.split(line))
    tracker = track(
        suppressions=options.suppressions,
        holders=not options.no_holders,
        collect=not options.no_collect,
    )
    return tracker, options.name


def _compile(shell: Any, cell: str, number: int) -> tuple[Any, Any]:
    """Returns the code of the statements, and that of a last expression or None."""
    # IPython drops the magic's line and any blank ones after it, but the user sees them.
    blank_lines = cell[: len(cell) - len(cell.lstrip())].count("\n")
    source = "\n" * (1 + blank_lines) + shell.transform_cell(cell)
    file = shell.compile.cache(source, number, raw_code=f"%%gputrace\n{cell}")
    tree = shell.transform_ast(shell.compile.ast_parse(source, filename=file))
    last = None
    if tree.body and isinstance(tree.body[-1], ast.Expr):
        last = shell.compile(ast.Expression(tree.body.pop().value), file, "eval")
    return shell.compile(tree, file, "exec"), last


def _run_cell(shell: Any, line: str, cell: str) -> object:
    __tracebackhide__ = True
    tracker, name = _parse(line)
    number = len(shell.history_manager.input_hist_parsed) - 1
    statements, last = _compile(shell, cell, number)
    try:
        tracker.__enter__()
    except Error as error:
        _refuse(str(error))
    value = None
    try:
        exec(statements, shell.user_global_ns, shell.user_ns)
        if last:
            value = eval(last, shell.user_global_ns, shell.user_ns)
        if cell.rstrip().endswith(";"):
            value = None
        # IPython is about to keep the value under this name.
        tracker._roots[f"Out[{number}]"] = value
    except BaseException as error:
        tracker.__exit__(type(error), error, error.__traceback__)
        raise
    else:
        tracker.__exit__(None, None, None)
    finally:
        print(tracker)
        if name:
            shell.user_ns[name] = tracker
    return value


def load_ipython_extension(shell: Any) -> None:
    """Adds `%%gputrace`. IPython calls this for `%load_ext gputrace`."""
    try:
        _recorder.require()
    except Error as error:
        _refuse(str(error))

    def gputrace(line: str, cell: str) -> object:
        __tracebackhide__ = True
        return _run_cell(shell, line, cell)

    gputrace.__doc__ = HELP
    shell.register_magic_function(gputrace, "cell")
