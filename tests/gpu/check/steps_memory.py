"""Planted leaks of every kind, and the other things that the reports say about memory."""

import signal
from collections.abc import Iterator
from functools import partial

import compare
from report import Row, note, verdict
from runner import Ran
from session import Json, Mode, Session

SOURCE = "planted.cu"
KINDS = (
    *("device", "pitched", "managed", "pinned", "registered", "array"),
    *(
        "default_pool",
        "destroyed_pool",
        "vmm_handle",
        "vmm_mapping",
        "graph",
        "imported",
    ),
)


def fault_in(scenario: str, ran: Ran, report: Json) -> str | None:
    for name, *why in ran.lines("broken"):
        if name == scenario:
            return f"the program failed: {' '.join(why)}"
    return compare.mismatch(
        compare.planted(ran, scenario), compare.reported(report, SOURCE)
    )


def every_kind(session: Session, runtime: str, mode: Mode) -> Iterator[Row]:
    ran = session.run(session.cuda(f"planted-{runtime}", "start", *KINDS), mode)
    report = session.json(ran, "leaks")
    setting = f"{runtime} runtime, {mode.value}"
    faults = {kind: fault_in(kind, ran, report) for kind in KINDS}
    for kind, fault in faults.items():
        if fault:
            yield verdict(f"{kind} leak ({setting})", False, fault)
    right = [kind for kind in KINDS if not faults[kind]]
    if right:
        name = f"bytes, blocks and line of each planted leak ({setting})"
        yield verdict(name, True, ", ".join(right))

    extra = compare.unplanted(compare.planted(ran), compare.reported(report, SOURCE))
    bad_frees = sum(f["type"] == "bad_free" for f in report["findings"])
    holders = sorted(f["held_by"] for f in report["findings"] if f["kind"] == "vmm")
    yield verdict(
        f"the rest of the report ({setting})",
        (ran.status, extra, bad_frees, holders, report["verdict"], report["complete"])
        == (0, {}, 0, ["handle", "mapping"], "failed", True),
        f"status {ran.status}, verdict {report['verdict']}, complete {report['complete']}, "
        f"{bad_frees} bad frees, VMM held by {holders}, unplanted: {compare.describe(extra)}",
    )


def planted(session: Session) -> None:
    for runtime in ("static", "shared"):
        for mode in (Mode.HOOKS, Mode.CUPTI):
            name = f"planted leaks ({runtime} runtime, {mode.value})"
            session.attempt(name, partial(every_kind, session, runtime, mode))


def reset(session: Session) -> Iterator[Row]:
    program = session.cuda("planted-static", "device", "default_pool", "reset")
    ran = session.run(program, Mode.CUPTI).succeeded()
    report = session.json(ran, "leaks")
    swept = {f["kind"]: bool(f.get("swept")) for f in report["findings"]}
    fault = compare.mismatch(compare.planted(ran), compare.reported(report, SOURCE))
    yield verdict(
        "cudaDeviceReset sweeps device memory, spares a pool's, and hides no leak",
        not fault and swept == {"device": True, "pool": False},
        fault or f"swept: {swept}",
    )


def objects_and_bad_free(session: Session) -> Iterator[Row]:
    program = session.cuda("planted-static", "start", "objects", "double_free")
    ran = session.run(program, Mode.CUPTI).succeeded()
    fault = fault_in("objects", ran, session.json(ran, "leaks", "--kinds", "all"))
    yield verdict(
        "leaked objects", not fault, fault or compare.describe(compare.planted(ran))
    )

    findings = session.json(ran, "leaks")["findings"]
    seen = [(f["type"], f.get("result"), bool(f.get("freed_at"))) for f in findings]
    yield verdict(
        "a double free is the one finding, with the earlier free",
        seen == [("bad_free", int(ran.number("refused")), True)],
        f"type, result and earlier free: {seen}",
    )


def out_of_memory(session: Session) -> Iterator[Row]:
    ran = session.run(session.cuda("planted-static", "out_of_memory"), Mode.CUPTI)
    summary = session.summary(ran)
    failure = summary["out_of_memory"] or {}
    seen = (failure.get("fatal"), failure.get("bytes"), failure.get("held_bytes"))
    expected = (True, int(ran.number("asked")), int(ran.number("held")))
    yield verdict(
        "out of memory, then abort",
        ran.status == -signal.SIGABRT and seen == expected,
        f"fatal, asked and held: {seen}; planted {expected}",
    )
    driver, sharing = (summary["devices"][0][k] for k in ("driver", "shared_memory"))
    if sharing:
        yield note("the GPU shares memory with the host, and has no count", sharing)
        return
    yield verdict(
        "the driver's used bytes cover the traced bytes",
        bool(driver) and driver["used_bytes"] >= driver["traced_bytes"] > 0,
        str(driver or "no sample"),
    )


def reports(session: Session) -> None:
    for check in (reset, objects_and_bad_free, out_of_memory):
        session.attempt(check.__name__.replace("_", " "), partial(check, session))


def same_total(session: Session, name: str, *scenarios: str) -> Iterator[Row]:
    program = session.cuda(name, *scenarios)
    theirs, _ = compare.sanitizer_leaks(session.sanitize(program))
    ran = session.run(program, Mode.CUPTI).succeeded()
    ours = session.json(ran, "leaks")["leaked_bytes"]
    yield verdict(
        f"leaked bytes equal compute-sanitizer's ({name})",
        ours == theirs > 0,
        f"gputrace {ours:,} B, compute-sanitizer {theirs:,} B",
    )


def kinds_it_knows(session: Session) -> Iterator[Row]:
    ran = session.sanitize(
        session.cuda("planted-static", "start", *KINDS[:-1], "reset")
    )
    total, sizes = compare.sanitizer_leaks(ran)
    named = {name for name, _, size, _ in ran.lines("planted") if int(size) in sizes}
    yield note(
        "planted kinds that compute-sanitizer also reports",
        f"{', '.join(sorted(named)) or 'none'}; {total:,} B in all",
    )


def both_at_once(session: Session) -> Iterator[Row]:
    ran = session.sanitize(
        session.cuda("planted-static", "device", "reset"), Mode.CUPTI
    )
    report = session.json(ran, "leaks")
    fault = fault_in("device", ran, report)
    detail = fault or "; ".join(report["notes"]) or "the planted leak is reported"
    yield verdict("tracing under compute-sanitizer", not fault, detail)


def sanitizer(session: Session) -> None:
    for name, work in (("planted-static", "device"), ("cublas", "work")):
        check = partial(same_total, session, name, work, "reset")
        session.attempt(f"leaked bytes equal compute-sanitizer's ({name})", check)
    session.attempt("compute-sanitizer's kinds", partial(kinds_it_knows, session))
    session.attempt("tracing under compute-sanitizer", partial(both_at_once, session))
