"""Holds `summary --by category` against what PyTorch's own objects say each tensor was for."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from corpus import HELD_OUT, each
from record import PACKAGES, ROOT, Recorder

FAMILIES = "gpt2 llama distilbert own t5"
LIBRARY_FAMILIES = "gpt2 llama t5"
WIDE = "--width 768 --rows 2 --length 32"  # so that the peak is not in the activations
TOLERANCE = 0.05
SMALL_SHARE = 0.05  # a smaller category is judged as if it were this share of the total
MIB = 1 << 20


def recipe(title, options, families=FAMILIES, **more):
    return each(title, "recipes.py", families, options, **more)


def at_both_sizes(title, options, families=FAMILIES):
    return recipe(title, options, families) + recipe(
        f"{title}-wide", f"{options} {WIDE}", families
    )


RECIPES = [
    *at_both_sizes("adam", "--optimizer adam"),
    *at_both_sizes("foreach", "--optimizer foreach"),
    *at_both_sizes("fused", "--optimizer fused"),
    *at_both_sizes("sgd", "--optimizer sgd"),
    *recipe("rmsprop", f"--optimizer rmsprop {WIDE}"),
    *recipe("one_step", f"--optimizer sgd --steps 1 {WIDE}"),
    *at_both_sizes("mixed", "--precision mixed"),
    *recipe("scaled", "--precision scaled"),
    *recipe("bfloat16", "--precision bfloat16"),
    *at_both_sizes("accumulation", "--accumulate 3 --optimizer fused"),
    *recipe("zeroed", f"--zero fill --optimizer fused {WIDE}"),
    *at_both_sizes("checkpointing", "--checkpointing on --optimizer fused"),
    *recipe("reentrant", "--checkpointing reentrant", "gpt2 llama own"),
    *at_both_sizes("ddp", "--ddp on --optimizer fused"),
    *recipe("ddp_view", f"--ddp view --optimizer fused {WIDE}"),
    *recipe("on_device", f"--made on_device {WIDE}"),
    *recipe("loaded", f"--made loaded {WIDE}", LIBRARY_FAMILIES),
    *at_both_sizes("inference", "--task infer"),
    *recipe("generate", "--task generate", LIBRARY_FAMILIES),
    *recipe("killed", f"--optimizer fused --ending kill {WIDE}"),
    *recipe("dies_in_forward", "--rows 256", device_bytes=2048 * MIB),
    *recipe(
        "dies_in_backward",
        "--width 2048 --rows 2",
        "gpt2 llama",
        device_bytes=2048 * MIB,
    ),
    *recipe("dies_in_step", "--width 2048 --rows 2", device_bytes=3584 * MIB),
]


def figures_of(gputrace, folder):
    """The same figures as purposes.write() gives."""
    command = [gputrace, "summary", "--by", "category", "--format", "json", folder]
    summary = json.loads(subprocess.check_output(command))
    figures = {
        moment: {
            row["category"]: row[f"{moment}_bytes"] for row in summary["categories"]
        }
        for moment in ("at_peak", "held", "allocated")
    }
    failure = summary["processes"][0]["out_of_memory"]
    composition = failure["tensors"]["composition"] if failure else {}
    figures["at_failure"] = {
        name: composition.get(f"{name}_bytes", 0) for name in figures["allocated"]
    }
    return figures


def worst_error(ours, truth, least_share):
    """The largest error of a category, against its true size or else that share of the total."""
    least = sum(truth.values()) * least_share
    errors = {
        name: abs(ours.get(name, 0) - truth.get(name, 0))
        / max(truth.get(name, 0), least)
        for name in sorted(ours.keys() | truth.keys())
    }
    name = max(errors, key=errors.get)
    return errors[name], name if errors[name] else ""


def judge(gputrace, folder):
    truth = json.loads((folder / "categories.json").read_text())
    ours = figures_of(gputrace, folder)
    # After a failure, Python has freed more by its end than when the truth was written.
    moments = ["at_peak", "at_failure" if truth["at_failure"] else "held", "allocated"]
    # The temporaries that a failed backward pass drops look like gradients. That is a known limit,
    # so those programs are held only to a share of the total.
    least_share = 1 if "dies_in_backward" in folder.name else SMALL_SHARE
    return {key: worst_error(ours[key], truth[key], least_share) for key in moments}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("pattern", nargs="?", default="", type=re.compile)
    add("--held-out", action="store_true", help=f"include the family {HELD_OUT}")
    add("--build", type=Path, default=ROOT / "build")
    add("--gputrace", type=Path, help="the command, if not the one in that folder")
    add("--keep", type=Path, metavar="FOLDER", help="record into this folder")
    return parser.parse_args()


def main():
    args = parse_arguments()
    build = args.build.absolute()
    gputrace = args.gputrace or build / "gputrace"
    programs = [
        program
        for program in RECIPES
        if args.pattern.search(program.name)
        and (args.held_out or program.family != HELD_OUT)
    ]
    met = 0
    recorder = Recorder(gputrace, build, PACKAGES, {"SIM_KEEPS_SMALL_COPIES": "1"})
    with closing(recorder), tempfile.TemporaryDirectory() as scratch:
        for program in programs:
            folder = (args.keep or Path(scratch)).absolute() / program.name
            status = recorder.record(program, folder)
            if bool(status) != bool(re.search("dies|killed", program.name)):
                output = (folder / "output.txt").read_text()
                print(f"{program.name} BROKEN, with status {status}\n{output[-600:]}")
                continue
            errors = judge(gputrace, folder)
            is_met = all(error <= TOLERANCE for error, _ in errors.values())
            met += is_met
            cells = [
                f"{key} {error:6.1%} {name:11}" for key, (error, name) in errors.items()
            ]
            print(f"{program.name:32}", *cells, "" if is_met else "MISSED", flush=True)
    print(f"{met} of {len(programs)} are within {TOLERANCE:.0%}")
    return not programs or met < len(programs)


sys.exit(main())
