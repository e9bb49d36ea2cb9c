"""What reaches the driver and the hooks, in what order, and what CUPTI adds to it."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import compare
from report import Row, note, tally, verdict
from session import Event, Mode, Session

GPU_EVENTS = ("kernel", "memcpy", "memset")
MEMORY_KINDS = (
    *("unknown", "pageable", "pinned", "device", "array", "managed"),
    *("device static", "managed static"),
)


def calls_in(events: list[Event]) -> list[str]:
    return [f"{e['event']}:{e['api']}" for e in events if e["event"] not in GPU_EVENTS]


def order(session: Session) -> Iterator[Row]:
    program = session.cuda("calls-static", "order")
    hooked = session.events(session.run(program, Mode.HOOKS).succeeded())
    expected = [
        *(("alloc", kind) for kind in ("device", "pool", "pinned")),
        "launch",
        *(("free", kind) for kind in ("pinned", "pool", "device")),
        "reset",
    ]
    seen = [
        (e["event"], e["kind"]) if e["event"] in ("alloc", "free") else e["event"]
        for e in hooked
        if e["event"] in ("alloc", "free", "launch", "reset")
    ]
    yield verdict(
        "hooks that the static runtime fires, in order",
        seen[: len(expected)] == expected and set(seen[len(expected) :]) <= {"reset"},
        " ".join(calls_in(hooked)),
    )

    ran = session.run(program, Mode.CUPTI).succeeded()
    alone, beside = Counter(calls_in(hooked)), Counter(calls_in(session.events(ran)))
    yield verdict(
        "turning CUPTI on changes no recorded call",
        alone == beside,
        f"added: {tally((beside - alone).elements())}; "
        f"lost: {tally((alone - beside).elements())}",
    )
    yield compare.launches_match_kernels(session, "a launch is tied to its kernel", ran)

    rows = session.json(ran, "kernels")["rows"]
    shapes = [
        (r["name"], r["grid"], r["block"], r["dynamic_shared_bytes"])
        if r["type"] == "kernel"
        else (r["type"], r["bytes"])
        for r in rows
    ]
    kernel = ("scale(float*)", [4, 1, 1], [128, 1, 1], 256)
    durations = [r["duration_ns"] for r in rows]
    yield verdict(
        "the kernel table",
        shapes == [("memset", 4096), kernel, ("memcpy", 2048)] and all(durations),
        f"{shapes}, taking {durations} ns",
    )


def lookups(session: Session) -> Iterator[Row]:
    """gputrace goes by name and version where the two differ, so that is no failure."""
    ran = session.run(session.cuda("lookups", "compare"), Mode.UNTRACED).succeeded()
    other, absent = (tally(f[0] for f in ran.lines(w)) for w in ("other", "absent"))
    yield note(
        "cuGetProcAddress gives the exported address",
        f"for {len(ran.lines('same'))} hooked names; another address: {other}; "
        f"not found: {absent}",
    )


def last_kernel(session: Session, *ending: str) -> Iterator[Row]:
    program = session.cuda("calls-static", "launch_last", *ending)
    events = session.events(session.run(program, Mode.CUPTI).succeeded())
    durations = [int(e["duration_ns"] or 0) for e in events if e["event"] == "kernel"]
    detail = f"{len(durations)} of 1 delivered, taking {durations} ns"
    if ending:
        is_timed = len(durations) == 1 and durations[0] > 0
        yield verdict("the flush at exit delivers the last kernel", is_timed, detail)
    else:
        yield note("the same, when the program does not wait for it", detail)


def late_free(session: Session, runtime: str) -> Iterator[Row]:
    program = session.cuda(f"calls-{runtime}", "own_late")
    ran = session.run(program, Mode.CUPTI).succeeded()
    events = session.events(ran)
    after = events[[e["event"] for e in events].index("alloc") + 1 :]
    outcome = session.json(ran, "leaks")["verdict"]
    name = f"a free in a static destructor ({runtime} runtime)"
    detail = (
        f"cudaFree gave {ran.number('late_free'):.0f}, verdict {outcome}; calls at exit: "
        + tally(f"{e['api']} gave {e['result']}" for e in after)
    )
    is_unseen = not any(e["event"] == "free" for e in after)
    if runtime == "static" and ran.number("late_free") and is_unseen:
        yield note(
            name, f"the runtime refused it before any hook could see it; {detail}"
        )
    else:
        yield verdict(name, outcome == "clean", detail)


def zero_in_the_trace(session: Session) -> Iterator[Row]:
    ran = session.run(session.cuda("calls-static", "zero"), Mode.HOOKS).succeeded()
    result, pointer = ran.fields("empty")
    findings = session.json(ran, "leaks")["findings"]
    yield verdict(
        "cudaFree(0) and cudaMalloc(0) are no findings",
        not findings,
        f"cudaMalloc(0) gave {result} and {pointer}; {len(findings)} findings; "
        f"hooks: {tally(calls_in(session.events(ran)))}",
    )


def zero_in_the_driver(session: Session) -> Iterator[Row]:
    """`plain` shows whether CUPTI's callbacks see allocations at all."""
    watched = {
        "free_zero": "cudaFree(0)",
        "malloc_zero": "cudaMalloc(0)",
        "plain": "a plain cudaMalloc and cudaFree",
    }
    program = session.cuda("cupti_probe", "start", "watch_calls", *watched)
    calls = session.run(program, Mode.UNTRACED).succeeded().lines("driver_call")
    for scenario, title in watched.items():
        names = (name for during, name in calls if during == scenario)
        yield note(f"driver calls that CUPTI sees for {title}", tally(names))


def memory_records(session: Session) -> Iterator[Row]:
    watched = ("start", "plain", "vmm", "graph", "statics", "reset")
    program = session.cuda("cupti_probe", "record_memory", *watched)
    ran = session.run(program, Mode.UNTRACED)
    ran.fields("kernel_records")
    for scenario in watched:
        records = (
            f"{operation} of {int(size):,} B ({memory_kind(int(kind))})"
            for during, operation, kind, size in ran.lines("memory_record")
            if during == scenario
        )
        yield note(f"CUPTI's MEMORY2 records: {scenario}", tally(records))
    ran.succeeded()


def memory_kind(number: int) -> str:
    return MEMORY_KINDS[number] if number < len(MEMORY_KINDS) else f"kind {number}"


def reentry(session: Session) -> Iterator[Row]:
    """gputrace hides its own CUPTI's calls, so this watches another client's."""
    work = ("start", "plain", "graph", "statics", "reset")
    counts = []
    for client in ((), ("record_kernels", "record_transfers")):
        ran = session.run(session.cuda("cupti_probe", *client, *work), Mode.HOOKS)
        counts.append(Counter(calls_in(session.events(ran.succeeded()))))
    yield note(
        "CUPTI's own driver calls that enter the hooks",
        tally((counts[1] - counts[0]).elements()),
    )


def routes(session: Session) -> None:
    session.attempt("the static runtime's calls", partial(order, session))
    session.attempt("cuGetProcAddress", partial(lookups, session))
    session.attempt("null and empty calls", partial(zero_in_the_trace, session))


def shutdown(session: Session) -> None:
    for ending in (("wait",), ()):
        session.attempt("the last kernel", partial(last_kernel, session, *ending))
    for runtime in ("static", "shared"):
        session.attempt(
            f"a late free ({runtime})", partial(late_free, session, runtime)
        )


def cupti(session: Session) -> None:
    session.attempt("null calls in the driver", partial(zero_in_the_driver, session))
    session.attempt("CUPTI's MEMORY2 records", partial(memory_records, session))
    session.attempt("CUPTI's own driver calls", partial(reentry, session))
