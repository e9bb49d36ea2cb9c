"""The steps, most important first, since the last ones are what a slow machine loses."""

from collections.abc import Callable, Iterator
from functools import partial

import steps_calls
import steps_clients
import steps_corpus
import steps_cost
import steps_memory
import steps_pointers
import steps_python
from report import Row, verdict
from session import Mode, Program, Session


def library_loads(session: Session) -> Iterator[Row]:
    ran = session.run(Program("true", ["true"], {}), Mode.HOOKS)
    is_silent = not ran.status and not ran.err
    yield verdict(
        "libgputrace.so loads", is_silent, ran.err[-300:] or "with no complaint"
    )
    ran = session.runner.run("help", [session.build / "gputrace", "--help"])
    yield verdict(
        "gputrace runs", not ran.status, ran.err[-300:] or "with no complaint"
    )


def install(session: Session) -> None:
    session.attempt("the binaries", partial(library_loads, session))


# With each one's time limit in seconds.
STEPS: dict[str, tuple[Callable[[Session], None], int]] = {
    step.__name__: (step, limit_s)
    for step, limit_s in (
        (install, 20),
        (steps_memory.planted, 90),
        (steps_calls.routes, 40),
        (steps_memory.reports, 40),
        (steps_calls.shutdown, 40),
        (steps_pointers.pointers, 40),
        (steps_clients.pytorch, 100),
        (steps_python.tensors, 80),
        (steps_corpus.dying_job, 150),
        (steps_clients.libraries, 70),
        (steps_python.frameworks, 90),
        (steps_memory.sanitizer, 70),
        (steps_calls.cupti, 40),
        (steps_cost.launch_cost, 60),
        (steps_clients.profilers, 90),
        (steps_cost.soak, 80),
        (steps_cost.step_cost, 130),
        (steps_cost.sanitized_step, 50),
    )
}
