"""What the scripts share. Each runs those of its functions that its arguments name."""

import contextlib
import sys
from pathlib import Path

MIB = 1 << 20


def here():
    """The number of the caller's line."""
    return sys._getframe(1).f_lineno


def same(actual, expected):
    assert actual == expected, f"{actual!r} is not {expected!r}"


@contextlib.contextmanager
def raises(kind, part):
    try:
        yield
    except kind as error:
        assert part in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__}")


def judges():
    """The process ids of this process's `gputrace judge-spans`."""
    tasks = Path("/proc/self/task").iterdir()
    children = [
        pid for task in tasks for pid in (task / "children").read_text().split()
    ]
    return [
        int(pid)
        for pid in children
        if b"judge-spans" in Path(f"/proc/{pid}/cmdline").read_bytes()
    ]


def run(functions):
    assert sys.argv[1:]
    for name in sys.argv[1:]:
        functions[name]()
