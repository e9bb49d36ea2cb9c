"""Code that we did not write: NVIDIA's libraries, PyTorch, JAX and their profilers."""

from collections.abc import Iterator
from functools import partial

import compare
from report import Row, Skipped, note, verdict
from session import ALLOCATORS, Json, Mode, Session

LIBRARIES = {"cublas": "cuBLAS", "cudnn": "cuDNN", "nccl": "NCCL"}


def library(session: Session, name: str) -> Iterator[Row]:
    title, source = LIBRARIES[name], f"{name}.cu"
    ran = session.run(session.cuda(name, "work"), Mode.CUPTI).succeeded()
    yield compare.launches_match_kernels(
        session, f"{title}: launches equal kernels", ran
    )

    report = session.json(ran, "leaks")
    expected, found = compare.planted(ran), compare.reported(report, source)
    fault = compare.mismatch(expected, found)
    bad_frees = sum(f["type"] == "bad_free" for f in report["findings"])
    yield verdict(
        f"{title}: the planted leak",
        not fault and report["complete"],
        f"{fault or compare.describe(expected)}; complete {report['complete']}",
    )
    yield note(
        f"{title}: what the library itself leaves",
        f"{compare.describe(compare.unplanted(expected, found))}; {bad_frees} bad frees",
    )


def libraries(session: Session) -> None:
    for name, title in LIBRARIES.items():
        session.attempt(title, partial(library, session, name))


def is_from_allocator(finding: Json) -> bool:
    return any("libc10_cuda" in (frame["module"] or "") for frame in finding["stack"])


def training(session: Session, segments: str) -> Iterator[Row]:
    program = session.python("torch", "train", "5")
    mode = Mode.CUPTI if segments == "plain" else Mode.HOOKS
    ran = session.run(program, mode, **ALLOCATORS[segments]).succeeded()
    report = session.json(ran, "leaks", "--no-default-suppressions")
    held = [
        f
        for f in report["findings"] + report["live"]
        if f["type"] in ("leak", "live") and f["kind"] in ("device", "vmm")
    ]
    # cuBLAS and cuDNN allocate a little for themselves, which PyTorch does not count.
    ours = sum(f["bytes"] for f in held if is_from_allocator(f))
    others = sum(f["bytes"] for f in held) - ours
    reserved = int(ran.number("reserved"))
    yield verdict(
        f"PyTorch: device bytes equal memory_reserved() ({segments} segments)",
        ours == reserved > 0 and report["complete"],
        f"traced {ours:,} B, reserved {reserved:,} B; {others:,} B from other libraries; "
        f"complete {report['complete']}",
    )
    yield compare.figures(
        f"PyTorch: tensor peaks equal max_memory_allocated() and its kin ({segments} segments)",
        session.summary(ran)["devices"][0]["tensors"],
        ran,
        ("peak_bytes", "peak_reserved_bytes"),
    )
    report = session.json(ran, "leaks")
    yield verdict(
        f"PyTorch: healthy training is clean ({segments} segments)",
        report["verdict"] == "clean" and not report["findings"],
        f"{report['verdict']}; findings: {compare.findings_text(report['findings'])}",
    )
    if mode is Mode.CUPTI:
        yield compare.launches_match_kernels(
            session, "PyTorch: launches equal kernels", ran
        )


def pytorch(session: Session) -> None:
    for segments in ALLOCATORS:
        session.attempt(
            f"PyTorch ({segments} segments)", partial(training, session, segments)
        )


def profiler(session: Session, name: str, module: str, when: str) -> Iterator[Row]:
    program = session.python(module, f"profile_{module}", when)
    ran = session.run(program, Mode.CUPTI)
    if ran.status or not ran.number("gpu_events"):
        alone = session.run(program, Mode.UNTRACED)
        if alone.status or not alone.number("gpu_events"):
            raise Skipped(f"it sees no GPU work untraced either; {alone.describe()}")
    theirs = int(ran.succeeded().number("gpu_events"))
    summary = session.summary(ran)
    launches = summary["coverage"]["launches"]
    # The program does ten operations each time, and only one time is profiled.
    yield verdict(
        name,
        theirs >= 10 and launches >= (30 if when == "late" else 20),
        f"the profiler has {theirs} GPU events and gputrace {launches} launches; "
        + "; ".join(summary["notes"]),
    )


def profilers(session: Session) -> None:
    for module in ("torch", "jax"):
        for when, words in (("late", "after"), ("early", "before")):
            name = f"{module}.profiler started {words} the first GPU work"
            session.attempt(name, partial(profiler, session, name, module, when))
