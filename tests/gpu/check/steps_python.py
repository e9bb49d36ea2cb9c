"""Python's lines, PyTorch's tensors and ranges, and other frameworks under the library."""

from collections.abc import Iterator
from functools import partial

import compare
from report import Row, Skipped, note, tally, verdict
from runner import Ran
from session import ALLOCATORS, FRAMEWORKS, Json, Mode, Session

TOTALS = ("allocated_bytes", "reserved_bytes", "peak_bytes", "peak_reserved_bytes")
AT_FAILURE = ("allocated_bytes", "reserved_bytes", "largest_free_bytes")


def run_tensors(session: Session, scenario: str, segments: str = "plain") -> Ran:
    program = session.python("torch", "tensors", scenario, can_be_simulated=True)
    return session.run(program, Mode.HOOKS, **ALLOCATORS[segments]).succeeded()


def is_at(holder: Json, script: str, line: int) -> bool:
    return (holder["site"] or "").endswith(f"{script}.py:{line})")


def ranges(session: Session, ran: Ran, segments: str) -> Iterator[Row]:
    line, size, blocks = map(int, ran.fields("kept"))
    rows = session.json(ran, "summary", "--by", "range")["processes"][0]["ranges"]
    held = {
        row["range"]: row["held_bytes"]
        for row in rows
        if row["memory"] == "tensor" and row["range"] and row["held_bytes"]
    }
    marks = [e["name"] for e in session.events(ran) if e["event"] == "mark"]
    yield verdict(
        f"torch.cuda.nvtx ranges hold their tensors, and marks arrive ({segments} segments)",
        list(held.values()) == [size] and "log" in min(held) and marks == ["trained"],
        f"held by range: {held}; kept {size:,} B; marks: {tally(marks)}",
    )
    findings = session.json(ran, "leaks", "--range", "log")["findings"]
    left = [f for f in findings if (f["type"], f["kind"]) == ("leak", "tensor")]
    yield verdict(
        f"leaks --range names what a range left behind ({segments} segments)",
        [(f["bytes"], f["blocks"], is_at(f, "tensors", line)) for f in left]
        == [(size, blocks, True)],
        "; ".join(f"{f['bytes']:,} B at {f['site']}" for f in left) or "nothing",
    )


def kept_tensors(session: Session, segments: str) -> Iterator[Row]:
    ran = run_tensors(session, "leak", segments)
    yield compare.figures(
        f"tensor totals equal torch.cuda.memory_allocated() and its kin ({segments} segments)",
        session.summary(ran)["devices"][0]["tensors"],
        ran,
        TOTALS,
    )
    line, size, _ = map(int, ran.fields("kept"))
    findings = session.json(ran, "leaks")["findings"]
    yield verdict(
        f"the one finding is growth at the Python line ({segments} segments)",
        [
            (f["type"], f["kind"], f["bytes"], is_at(f, "tensors", line))
            for f in findings
        ]
        == [("growth", "tensor", size, True)],
        f"kept {size:,} B at line {line}; reported {compare.findings_text(findings)}",
    )
    yield from ranges(session, ran, segments)


def out_of_memory(session: Session, cause: str) -> Iterator[Row]:
    ran = run_tensors(session, cause)
    failure = session.summary(ran)["out_of_memory"] or {}
    shortage = failure.get("tensors") or {}
    seen = (shortage.get("cause"), failure.get("bytes"))
    expected = (cause, int(ran.number("asked")))
    yield verdict(
        f"out of memory, {cause}: cause and request",
        seen == expected,
        f"{seen}; planted {expected}",
    )
    yield compare.figures(
        f"out of memory, {cause}: figures equal PyTorch's", shortage, ran, AT_FAILURE
    )


def tensors(session: Session) -> None:
    for segments in ALLOCATORS:
        name = f"PyTorch's tensors ({segments} segments)"
        session.attempt(name, partial(kept_tensors, session, segments))
    for cause in ("in_use", "fragmented"):
        name = f"PyTorch out of memory, {cause}"
        session.attempt(name, partial(out_of_memory, session, cause))


def runs_traced(session: Session, module: str, ran: Ran) -> Iterator[Row]:
    title, summary = FRAMEWORKS[module], session.summary(ran)
    result, expected = map(float, ran.fields("result"))
    yield verdict(
        f"{title} computes the right result",
        result == expected,
        f"{result:g}, for {expected:g}",
    )
    launches, least = summary["coverage"]["launches"], int(ran.number("launches"))
    peak_bytes = max((device["peak_bytes"] for device in summary["devices"]), default=0)
    pool_bytes = int(ran.number("pool_bytes"))
    yield verdict(
        f"{title}: its launches and its pool are traced",
        launches >= least and peak_bytes >= pool_bytes > 0,
        f"{launches} launches, of at least {least}; peak {peak_bytes:,} B, pool {pool_bytes:,} B",
    )
    report = session.json(ran, "leaks")
    yield verdict(
        f"{title}: a healthy program is clean",
        report["verdict"] == "clean",
        f"{report['verdict']}; findings: {compare.findings_text(report['findings'])}",
    )


def run_framework(session: Session, module: str) -> Ran:
    program = session.python(module, f"use_{module}")
    ran = session.run(program, Mode.CUPTI)
    if ran.status and (alone := session.run(program, Mode.UNTRACED)).status:
        raise Skipped(f"it fails untraced too; {alone.describe()}")
    return ran.succeeded()


def cupy(session: Session) -> Iterator[Row]:
    ran = run_framework(session, "cupy")
    yield from runs_traced(session, "cupy", ran)
    line, size = map(int, ran.fields("kept"))
    held = session.summary(ran)["held"]
    there = sum(holder["bytes"] for holder in held if is_at(holder, "use_cupy", line))
    yield verdict(
        "CuPy: a new block of its pool is named for the Python line",
        there == size,
        f"kept {size:,} B at line {line}, reported {there:,} B there",
    )


def jax(session: Session) -> Iterator[Row]:
    ran = run_framework(session, "jax")
    yield from runs_traced(session, "jax", ran)
    holders = [h for d in session.summary(ran)["devices"] for h in d["peak_holders"]]
    yield note("JAX: the sites of its pool", tally(str(h["site"]) for h in holders))


def triton(session: Session) -> Iterator[Row]:
    session.need_package("torch")
    ran = run_framework(session, "triton")
    yield from runs_traced(session, "triton", ran)
    names = [e["name"] for e in session.events(ran) if e["event"] == "launch"]
    named = sum(name.startswith("double_in_place") for name in names)
    yield verdict(
        "Triton: each launch has the kernel's name",
        named == ran.number("launches"),
        f"{named} of double_in_place, among {len(names)}",
    )


def frameworks(session: Session) -> None:
    for check in (cupy, jax, triton):
        session.attempt(FRAMEWORKS[check.__name__], partial(check, session))
