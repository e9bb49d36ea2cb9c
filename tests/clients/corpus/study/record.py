"""Runs programs under gputrace on the simulated stack, each into a folder of its own.

A folder holds the traces, PyTorch's counters (truth.RANK.jsonl), what the program printed
(output.txt), and what is expected of it (run.json). That is all that judging it needs.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[4]
PACKAGES = ROOT / "build/outside/pytorch/site-packages"
PYTHON = [sys.executable]
TORCHRUN = [
    *PYTHON,
    *"-m torch.distributed.run --nproc-per-node 2 --rdzv-backend c10d".split(),
    *"--rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1".split(),
]


class Recorder:
    def __init__(self, gputrace, build, packages, variables=()):
        self.gputrace = gputrace
        self.server = None
        self.environment = os.environ | {
            "LD_LIBRARY_PATH": str(build / "sim"),
            "PYTHONPATH": str(packages),
            "PYTHONDONTWRITEBYTECODE": "1",
            "HF_HUB_OFFLINE": "1",
            "OMP_NUM_THREADS": "1",
            "GLOO_SOCKET_IFNAME": "lo",
            **dict(variables),
        }

    def close(self):
        if self.server:
            self.server.communicate()

    def record(self, program, folder):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        environment = {
            "CORPUS_TRUTH": str(folder),
            "GPUTRACE_OUTPUT": f"{folder}/%n.%h.%p.gtrace",
            "SIM_DEVICES": "2" if program.launch == "torchrun" else "1",
            "SIM_DEVICE_BYTES": str(program.device_bytes),
        }
        launch = self.fork if program.launch == "fork" else self.run
        leaking = program.lines_marked("leaks")
        run = {
            "status": launch(program, folder, environment),
            "script": program.script,
            "leaks": program.leaks,
            "dies": program.dies,
            "leaking_lines": list(leaking),
            "leaks_in_model": any(" model(" in line for line in leaking.values()),
            "other_kept_lines": list(program.lines_marked("also kept")),
        }
        (folder / "run.json").write_text(json.dumps(run))
        return run["status"]

    def run(self, program, folder, environment):
        launcher = TORCHRUN if program.launch == "torchrun" else PYTHON
        with open(folder / "output.txt", "w") as output:
            return subprocess.call(
                [self.gputrace, "run", "-o", folder, "--", *launcher, *program.command],
                cwd=folder,
                env=self.environment | environment,
                stdout=output,
                stderr=output,
            )

    def fork(self, program, folder, environment):
        self.server = self.server or self.start_server()
        job = {
            "command": program.command,
            "folder": str(folder),
            "environment": environment,
        }
        print(json.dumps(job), file=self.server.stdin, flush=True)
        status = self.server.stdout.readline()
        if not status:
            sys.exit(
                "corpus: the process that imports PyTorch and transformers has ended"
            )
        return int(status)

    def start_server(self):
        library = subprocess.check_output(
            [self.gputrace, "--library"], text=True
        ).strip()
        return subprocess.Popen(
            [*PYTHON, Path(__file__).with_name("fork_server.py")],
            env=self.environment | {"LD_PRELOAD": library},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
