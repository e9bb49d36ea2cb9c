"""Records the corpus of real programs, and prints gputrace's hits and false alarms over it."""

import argparse
import dataclasses
import json
import re
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import table
from corpus import CORPUS, HELD_OUT
from judge import judge
from record import PACKAGES, ROOT, Recorder


def absolute(text):
    return Path(text).absolute()


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="tests/clients/corpus/study", description=__doc__
    )
    add = parser.add_argument
    add(
        "pattern",
        nargs="?",
        default="",
        type=re.compile,
        help="only programs whose name matches",
    )
    add("--held-out", action="store_true", help=f"include the family {HELD_OUT}")
    add(
        "--build",
        type=absolute,
        default=ROOT / "build",
        help="where the simulated stack is built",
    )
    add(
        "--gputrace",
        type=absolute,
        help="the command under study, if not the one in that folder",
    )
    add("--holders", action="store_true", help="only the leaks, and name their holders")
    add("--json", action="store_true", help="print the results as JSON")
    folder = parser.add_mutually_exclusive_group().add_argument
    folder("--keep", type=absolute, metavar="FOLDER", help="record into this folder")
    folder(
        "--again", type=absolute, metavar="FOLDER", help="judge what --keep recorded"
    )
    return parser.parse_args()


def choose_programs(args):
    programs = [
        program
        for program in CORPUS
        if args.pattern.search(program.name)
        and (args.held_out or program.family != HELD_OUT)
        and (program.leaks or not args.holders)
    ]
    if args.again:
        programs = [
            each for each in programs if (args.again / each.name / "run.json").exists()
        ]
    elif not (PACKAGES / "torch").exists():
        sys.exit("corpus: PyTorch is not installed; run scripts/install-deps test-all")
    return programs or sys.exit("corpus: no program matches")


def study(programs, args, folder):
    gputrace = args.gputrace or args.build / "gputrace"
    variables = {"GPUTRACE_HOLDERS": str(int(args.holders))}
    with closing(Recorder(gputrace, args.build, PACKAGES, variables)) as recorder:
        for program in programs:
            if not args.again:
                recorder.record(program, folder / program.name)
            yield judge(gputrace, folder / program.name)


def main():
    args = parse_arguments()
    programs = choose_programs(args)
    results = []
    if not args.json:
        table.print_heading()
    with tempfile.TemporaryDirectory() as scratch:
        for result in study(programs, args, args.again or args.keep or Path(scratch)):
            results.append(result)
            if not args.json:
                table.print_row(result)
    if args.json:
        print(json.dumps([dataclasses.asdict(result) for result in results], indent=1))
    else:
        table.print_totals(results, args.holders)
    return any(result.broken for result in results)


sys.exit(main())
