"""Hatchling's build hook, which adds the command and the recorder to the wheel.

The tree that `make install` leaves goes in as data files, so bin/gputrace is the program itself and
no Python stands between it and the user. docs/guides/install.md describes the variables.
"""

from __future__ import annotations

import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# Hatchling loads this file by its path, and not as part of a package.
sys.path.insert(0, os.path.dirname(__file__))

from toolchain import CONDA_PLATFORMS, Toolchain

REQUIREMENTS = Path(__file__).with_name("requirements.txt")


def run(*command: str | Path) -> None:
    # If a make called pip, its jobs and variables must not reach the make that we start.
    environment = {k: v for k, v in os.environ.items() if k != "MAKEFLAGS"}
    if subprocess.run(command, env=environment, check=False).returncode:
        sys.exit("gputrace: the build failed, for the reason above")


def cuda_flags() -> list[str]:
    for folder in sys.path:
        headers = Path(folder, "nvidia/cu13/include")
        if (headers / "cupti.h").exists():
            return ["-isystem", str(headers)]
    sys.exit(f"gputrace: CUDA's headers are missing; install {REQUIREMENTS}")


def fetch_bokeh() -> None:
    """Fetches Bokeh, of which the page needs only the JavaScript.

    As a build requirement it would also bring in NumPy, and demand a recent Python.
    """
    makefile = Path("decoder/output/page/page.mk").read_text()
    version = re.findall(r"^BOKEH_VERSION *[:?]?= *(\S+)", makefile, re.MULTILINE)[0]
    if not Path(f"build/bokeh/bokeh-{version}.dist-info").exists():
        flags = "--no-deps --no-compile --ignore-requires-python --no-user --upgrade"
        pip = f"-m pip install --quiet {flags} --target build/bokeh bokeh=={version}"
        run(sys.executable, *pip.split())


def what_the_machine_lacks() -> str:
    if not shutil.which("make"):
        return "gputrace cannot be built without make.\n"
    compiler = [os.environ.get("CC", "cc")]
    compiler += (os.environ.get(name, "") for name in ("CPPFLAGS", "LDFLAGS"))
    check = ["scripts/check-build-needs", *shlex.split(" ".join(compiler))]
    check += cuda_flags()
    return subprocess.run(check, capture_output=True, text=True, check=False).stderr


def choose_toolchain() -> Toolchain | None:
    """Returns None if the machine's own compiler and libraries are to be used."""
    choice = os.environ.get("GPUTRACE_WHEEL", "auto")
    if choice not in ("auto", "system", "portable"):
        sys.exit(f"gputrace: GPUTRACE_WHEEL is auto, system or portable, not {choice}")
    architecture = os.environ.get("GPUTRACE_WHEEL_ARCH", platform.machine())
    if architecture not in CONDA_PLATFORMS:
        sys.exit(
            f"gputrace: GPUTRACE_WHEEL_ARCH is x86_64 or aarch64, not {architecture}"
        )
    if architecture != platform.machine() and choice != "portable":
        sys.exit("gputrace: another GPUTRACE_WHEEL_ARCH needs GPUTRACE_WHEEL=portable")
    lacks = "" if choice == "portable" else what_the_machine_lacks()
    if choice == "system" and lacks:
        sys.exit(lacks)
    if choice != "portable" and not lacks:
        return None
    folder = os.environ.get("GPUTRACE_TOOLCHAIN", "build/outside/toolchain")
    toolchain = Toolchain(Path(folder), architecture)
    if not toolchain.fetch():
        sys.exit(lacks or 1)
    return toolchain


def install(toolchain: Toolchain | None, work: Path, root: Path) -> None:
    variables = {
        "B": str(work / "objects"),
        "WERROR": "",
        "DESTDIR": "",
        "PREFIX": str(root),
        "PYTHON_DIR": "",  # Hatchling adds the Python package.
        "CUDA_CPPFLAGS": shlex.join(cuda_flags()),
    }
    if toolchain:
        variables.update(toolchain.make_variables())
        # The build runs the command to write the man page, so it needs the libraries too.
        toolchain.bundle_libraries(work)
        toolchain.bundle_libraries(root)
        toolchain.bundle_licences(root)
    run(
        toolchain.make if toolchain else "make",
        "--silent",
        f"--jobs={min(len(os.sched_getaffinity(0)), 8)}",
        "install",
        *(f"{name}={value}" for name, value in variables.items()),
    )


class NativeTree(BuildHookInterface[Any]):
    def dependencies(self) -> list[str]:
        if sys.platform != "linux" or platform.machine() not in CONDA_PLATFORMS:
            sys.exit("gputrace: only Linux on x86-64 or aarch64 is supported")
        lines = REQUIREMENTS.read_text().splitlines()
        return [line for line in lines if not line.startswith("#")]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        toolchain = choose_toolchain()
        fetch_bokeh()
        self.scratch = tempfile.TemporaryDirectory(prefix="wheel-", dir="build")
        # A relative path avoids any space in the folders above, which make cannot handle.
        scratch = Path(os.path.relpath(self.scratch.name))
        root = scratch / "tree"
        install(toolchain, Path(os.environ.get("GPUTRACE_WHEEL_BUILD", scratch)), root)

        build_data["shared_data"] = {
            str(top): top.name for top in sorted(root.iterdir())
        }
        system = toolchain.platform if toolchain else f"linux_{platform.machine()}"
        build_data["tag"] = f"py3-none-{system}"
        build_data["pure_python"] = False

    def finalize(
        self, version: str, build_data: dict[str, Any], artifact_path: str
    ) -> None:
        self.scratch.cleanup()
