"""Lost against reachable, beside a real driver and runtime that know every address."""

from collections.abc import Iterator
from functools import partial

import compare
from report import Row, verdict
from session import Mode, Session


def standings(session: Session, runtime: str, mode: Mode) -> Iterator[Row]:
    program = session.cuda(f"pointers-{runtime}", "keep", "lose")
    ran = session.run(program, mode, GPUTRACE_HOLDERS="1").succeeded()
    by_line = {
        compare.line_in(finding["stack"], "pointers.cu"): finding
        for finding in session.json(ran, "leaks")["findings"]
    }
    for scenario, word, expected in (
        ("keep", "reachable", True),
        ("lose", "lost", False),
    ):
        found = [by_line.get(line, {}) for _, line in compare.planted(ran, scenario)]
        said = [f.get("reachable_doubt") or f.get("reachable") for f in found]
        yield verdict(
            f"{word} blocks are called so ({runtime} runtime, {mode.value})",
            said == [expected] * 3,
            f"reachable: {said}",
        )


def pointers(session: Session) -> None:
    for runtime in ("static", "shared"):
        for mode in (Mode.HOOKS, Mode.CUPTI):
            name = f"the search for pointers ({runtime} runtime, {mode.value})"
            session.attempt(name, partial(standings, session, runtime, mode))
