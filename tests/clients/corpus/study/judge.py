"""Holds gputrace's report of one recorded program against PyTorch's own counters."""

import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass, field

from corpus import HOLDERS

OWN_MODEL = "own_model.py"
LEAST_PLANTED_BYTES = 4 << 20


@dataclass
class Result:
    name: str
    leaks: bool
    dies: bool
    broken: str | None = None  # why the program did not do what the corpus says of it
    hit: bool = False
    findings: int = 0  # of growth, at the lines of the planted leak
    repeated_lines: list[str] = field(default_factory=list)
    false_alarms: list[str] = field(default_factory=list)
    out_of_memory: bool = False
    holder: str | None = None  # the path that holds most of the leak, with --holders
    has_right_holder: bool = False
    unexplained_share: float | None = None  # of the leak's bytes
    verdict: str | None = None
    true_bytes_per_second: float | None = None
    true_seconds_until_full: float | None = None
    rate_error: float | None = None  # 0.1 means that gputrace's figure is 10% too high
    time_error: float | None = None
    time_error_after_warm_up: float | None = None


def read_steps(folder):
    """The counters after each step of rank 0, which is the one that leaks."""
    path = folder / "truth.0.jsonl"
    records = map(json.loads, path.read_text().splitlines() if path.exists() else [])
    return [record for record in records if record["event"] == "step"]


def gained_bytes(steps):
    """From the end of the first step, which also loads the model and warms everything up."""
    return steps[-1]["allocated_bytes"] - steps[0]["allocated_bytes"] if steps else 0


def why_broken(run, steps, folder):
    died = "out of memory" in (folder / "output.txt").read_text(errors="replace")
    if run["dies"] and not (run["status"] and died):
        return "it did not run out of memory"
    if not run["dies"] and run["status"]:
        return f"it exited with {run['status']}"
    if run["leaks"] and gained_bytes(steps) < LEAST_PLANTED_BYTES:
        return "PyTorch's counters show no leak"
    return None


def place_of(finding):
    """The site "step (src/train.py:10)" gives ("train.py", 10)."""
    match = re.search(r"([^/(]+):(\d+)\)$", finding.get("site") or "")
    return (match[1], int(match[2])) if match else (finding.get("site"), None)


def describe(finding):
    return f"{finding['type']} of {finding.get('bytes')} bytes at {finding.get('site')}"


def is_at(finding, run, lines):
    """Where the leaking line calls the user's own model, any line of that model is right too."""
    file, line = place_of(finding)
    return (file == run["script"] and line in lines) or (
        file == OWN_MODEL and run["leaks_in_model"]
    )


def relative_error(measured, true):
    return None if measured is None else measured / true - 1


def compare_rates(result, planted, steps):
    """A leak over several lines has the sum of their rates, and the time of its largest line."""
    last = steps[-1]
    rate = gained_bytes(steps) / (last["seconds"] - steps[0]["seconds"])
    result.true_bytes_per_second = rate
    if planted:
        result.rate_error = relative_error(
            sum(f.get("bytes_per_second") or 0 for f in planted), rate
        )
    if result.dies:
        return
    room_bytes = last["free_bytes"] + last["reserved_bytes"] - last["allocated_bytes"]
    result.true_seconds_until_full = room_bytes / rate
    if planted:
        largest = max(planted, key=lambda finding: finding["bytes"])
        result.time_error = relative_error(
            largest.get("seconds_until_full"), room_bytes / rate
        )
        later = steps[len(steps) // 5 :]
        later_rate = gained_bytes(later) / (last["seconds"] - later[0]["seconds"])
        result.time_error_after_warm_up = relative_error(
            largest.get("seconds_until_full"), room_bytes / later_rate
        )


def compare_holders(result, planted, script):
    paths = Counter()
    for finding in planted:
        paths.update({each["path"]: each["bytes"] for each in finding["holders"]})
    if paths:
        ((result.holder, _),) = paths.most_common(1)
        result.has_right_holder = result.holder.startswith(HOLDERS[script])
        rest = sum(each["holders_census"]["unexplained_bytes"] for each in planted)
        result.unexplained_share = rest / (rest + paths.total())


def judge(gputrace, folder):
    run = json.loads((folder / "run.json").read_text())
    steps = read_steps(folder)
    result = Result(
        folder.name, run["leaks"], run["dies"], why_broken(run, steps, folder)
    )
    if result.broken:
        return result
    ran = subprocess.run(
        [gputrace, "leaks", "--format", "json", folder], capture_output=True, text=True
    )
    if not ran.stdout:
        result.broken = f"gputrace gave no report: {ran.stderr.strip()}"
        return result
    report = json.loads(ran.stdout)
    result.verdict = report["verdict"]

    planted = []
    kept_lines = run["leaking_lines"] + run["other_kept_lines"]
    for finding in report["findings"]:
        if finding["type"] == "out_of_memory" and run["dies"]:
            result.out_of_memory = True
        elif (
            finding["type"] == "growth"
            and run["leaks"]
            and is_at(finding, run, kept_lines)
        ):
            planted.append(finding)
        else:
            result.false_alarms.append(describe(finding))

    result.hit = any(is_at(finding, run, run["leaking_lines"]) for finding in planted)
    result.findings = len(planted)
    places = Counter(map(place_of, planted))
    result.repeated_lines = [
        f"{file}:{line}" for (file, line), n in places.items() if n > 1
    ]
    if run["leaks"]:
        compare_rates(result, planted, steps)
        compare_holders(result, planted, run["script"])
    return result
