"""What tracing costs in time, and in memory over a long run."""

import csv
from collections.abc import Iterator
from functools import partial
from statistics import median

from report import Failed, Row, note, verdict
from runner import Ran
from session import Mode, Program, Session, trace_of

MIB = 1 << 20
ROUNDS = 3
STEP_AIMS = {Mode.HOOKS: 0.01, Mode.CUPTI: 0.03}
RECORDER_BYTES = 32 * MIB
# Each of CUPTI's GPU buffers holds about 100,000 records; gputrace allows 16 and the probe 8.
SOAK_KERNELS = 3_000_000
PROBE_KERNELS = 1_500_000


def repeats(session: Session, count: int) -> str:
    """A simulated figure means nothing, so a token run is enough there."""
    return str(2000 if session.is_simulated else count)


def spread(values: list[float], unit: str) -> str:
    return f"{median(values):,.1f} {unit} ({min(values):,.1f} to {max(values):,.1f})"


def run_traced(session: Session, program: Program, mode: Mode, **env: str) -> Ran:
    """Refuses a run in which the tracer did less than the mode says, as that would be cheap."""
    ran = session.run(program, mode, 0.5, **env).succeeded()
    if mode is not Mode.UNTRACED:
        summary = session.summary(ran)
        if not summary["coverage"]["kernels" if mode is Mode.CUPTI else "launches"]:
            raise Failed(f"{ran.folder.name} recorded no GPU work: {summary['notes']}")
    return ran


def call_cost(session: Session) -> Iterator[Row]:
    program, count = session.cuda("calls-static", "cost"), repeats(session, 40_000)
    settings = {
        "untraced": (Mode.UNTRACED, "128"),
        "hooks, no stacks": (Mode.HOOKS, "0"),
        "hooks": (Mode.HOOKS, "128"),
        "CUPTI": (Mode.CUPTI, "128"),
    }
    runs: dict[str, list[Ran]] = {name: [] for name in settings}
    for _ in range(ROUNDS):
        for name, (mode, depth) in settings.items():
            env = {"REPEATS": count, "GPUTRACE_STACK_DEPTH": depth}
            runs[name].append(run_traced(session, program, mode, **env))

    for word, title in (
        ("launch_ns", "empty launch"),
        ("pair_ns", "async allocate+free"),
    ):
        times = {name: [ran.number(word) for ran in runs[name]] for name in runs}
        for name, values in times.items():
            added = median(values) - median(times["untraced"])
            more = "" if name == "untraced" else f", {added:+,.0f} ns"
            yield note(f"{title}: {name}", spread(values, "ns") + more)


def sanitized_launch(session: Session) -> Iterator[Row]:
    ran = session.sanitize(session.cuda("calls-static", "cost"), REPEATS="2000")
    yield note("empty launch: compute-sanitizer", f"{ran.number('launch_ns'):,.1f} ns")


def launch_cost(session: Session) -> None:
    session.attempt("empty launch", partial(call_cost, session))
    session.attempt(
        "empty launch: compute-sanitizer", partial(sanitized_launch, session)
    )


def training_cost(session: Session) -> Iterator[Row]:
    program = session.python("torch", "train", "150")
    times: dict[Mode, list[float]] = {mode: [] for mode in Mode}
    try:
        for _ in range(ROUNDS):
            for mode in Mode:
                times[mode].append(
                    run_traced(session, program, mode).number("step_ns") / 1e3
                )
    except Failed as why:
        yield verdict("PyTorch step: every round ran", False, str(why))

    for mode, values in times.items():
        if not values:
            break
        detail = spread(values, "µs")
        if mode in STEP_AIMS:
            added, aim = (
                median(values) / median(times[Mode.UNTRACED]) - 1,
                STEP_AIMS[mode],
            )
            detail += f", {added:+.1%}; the aim of {aim:.0%} is "
            detail += "met" if added < aim else "MISSED"
        yield note(f"PyTorch step: {mode.value}", detail)


def step_cost(session: Session) -> None:
    session.attempt("PyTorch step", partial(training_cost, session))


def sanitized_training(session: Session) -> Iterator[Row]:
    program = session.python("torch", "train", "2")
    try:
        ran = session.sanitize(program, share=1)
        detail = f"{ran.number('step_ns') / 1e3:,.1f} µs"
    except Failed as why:  # gputrace has no part in this run
        detail = f"no figure: {why}"
    yield note("PyTorch step: compute-sanitizer", detail)


def sanitized_step(session: Session) -> None:
    session.attempt(
        "PyTorch step: compute-sanitizer", partial(sanitized_training, session)
    )


def growth(ran: Ran) -> tuple[int, int]:
    """Of GPU and host memory, over the last three quarters of a soak."""
    early, late = ran.fields("early"), ran.fields("late")
    return int(late[0]) - int(early[0]), int(late[1]) - int(early[1])


def describe_growth(ran: Ran) -> str:
    gpu, host = growth(ran)
    return f"GPU memory {gpu / MIB:+.1f} MiB, host memory {host / MIB:+.1f} MiB"


def last_durations(session: Session, ran: Ran) -> list[int]:
    """The whole table would take hundreds of megabytes."""
    script = '"$0" csv "$1" | { IFS= read -r header; echo "$header"; tail -n 1000; }'
    command = ["sh", "-c", script, str(session.build / "gputrace"), str(trace_of(ran))]
    rows = csv.DictReader(session.runner.run("last-rows", command).out.splitlines())
    return [int(row["duration_ns"] or 0) for row in rows if row["event"] == "kernel"]


def traced_soak(session: Session) -> Iterator[Row]:
    program = session.cuda("calls-static", "replay")
    ran = session.run(program, Mode.CUPTI, REPEATS=repeats(session, SOAK_KERNELS))
    coverage = session.summary(ran.succeeded())["coverage"]
    gpu, host = growth(ran)
    cap = coverage["cupti_buffer_cap_bytes"] or 0
    yield verdict(
        "the tracer's memory in a soak of graph replays",
        gpu <= cap and host <= RECORDER_BYTES,
        f"{describe_growth(ran)}; allowed {cap / MIB:.0f} and {RECORDER_BYTES // MIB} MiB",
    )
    expected, durations = int(ran.number("kernels")), last_durations(session, ran)
    yield verdict(
        "every replayed kernel is recorded, and the last ones have times",
        coverage["kernels"] == expected and bool(durations) and all(durations),
        f"{coverage['kernels']:,} of {expected:,}; {durations.count(0)} of the last "
        f"{len(durations)} have no time; trace of {trace_of(ran).stat().st_size:,} B",
    )


def probe_soak(session: Session, name: str, *kinds: str) -> Iterator[Row]:
    program = session.cuda("cupti_probe", "limit_buffers", *kinds, "replay")
    ran = session.run(
        program, Mode.UNTRACED, 0.3, REPEATS=repeats(session, PROBE_KERNELS)
    )
    timed, untimed = map(int, ran.succeeded().fields("kernel_records"))
    yield note(
        name,
        f"{describe_growth(ran)}; of {ran.number('kernels'):,.0f} kernels {timed:,} have "
        f"times and {untimed:,} have none",
    )


def soak(session: Session) -> None:
    session.attempt("a soak of graph replays", partial(traced_soak, session))
    for words, kinds in (("on", ("record_transfers",)), ("off", ())):
        name = f"CUPTI alone with 8 buffers, copy and memset records {words}"
        session.attempt(
            name, partial(probe_soak, session, name, "record_kernels", *kinds)
        )
